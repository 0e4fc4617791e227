site_name: Airlock
strict: true
theme:
  name: material
  font: false  # so that the site fetches nothing from elsewhere
  features: [content.code.copy, navigation.sections]
plugins: [search]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
nav:
  - Overview: index.md
  - tutorial.md
  - Guides:
      - guides/your-files.md
      - guides/failed-build.md
      - guides/rules.md
      - guides/check.md
      - guides/schedule.md
      - guides/dbt-project.md
      - guides/leakage.md
      - guides/erase.md
  - Concepts:
      - concepts/gate.md
      - concepts/feeds.md
      - concepts/learning.md
  - Reference:
      - reference/commands.md
      - reference/rules.md
      - reference/settings.md
      - reference/files.md
      - reference/stops.md
      - reference/outputs.md
      - reference/ledger.md
      - reference/learnt.md
      - reference/baselines.md
      - reference/evidence.md
      - reference/own-rules.md
      - reference/other-packages.md
      - reference/contracts.md
      - reference/engines.md
      - reference/examples.md
      - reference/figures.md
