name: airlock

on:
  pull_request:

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    env:
      DO_NOT_TRACK: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"

      # SET THIS UP: the repository variable AIRLOCK_SOURCE is what pip installs Airlock from,
      # such as git+https://HOST/PATH.git@TAG.
      - name: Install Airlock
        env:
          SOURCE: ${{ vars.AIRLOCK_SOURCE }}
        run: pip install "${SOURCE:?Set the repository variable AIRLOCK_SOURCE}"

      # SET THIS UP: inbox/ is not in git. Commit harmless files under samples/, laid out like inbox/, or fetch
      # the files here. The job summary quotes their rows to all who can read this repository.
      - name: Supply the files
        run: |
          mkdir -p inbox
          cp -r samples/. inbox/

      # The checkout is the pull request merged into its base, so its first parent is that base as it is now.
      - name: Review
        run: airlock review --base HEAD^1 >> "$GITHUB_STEP_SUMMARY"
      - name: Build
        if: ${{ !cancelled() }}
        run: dbt build
      - name: Prove
        if: ${{ !cancelled() }}
        run: |
          printf '\n## Can the rules fail?\n\n' >> "$GITHUB_STEP_SUMMARY"
          airlock prove | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
