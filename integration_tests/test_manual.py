"""The README and the manual: their examples do what they show, the reference is up to date, and no link is dead."""

import re
import shutil
import sys

import duckdb
import pytest
import yaml
from dbt_airlock.cli import COMMANDS
from following import follow
from generate import generated
from generate.rules import FOLDERS, rules_in
from harness import ROOT, Project, airlock, process
from markdown_it import MarkdownIt

RULES = [rule for folder in FOLDERS for rule in rules_in(ROOT / "macros/rules" / folder)]
MACROS = "\n".join(path.read_text() for path in ROOT.glob("macros/**/*.sql"))


def clone(folder):
    project = Project.examples(folder / "airlock")
    project.write("scripts/build", '#!/bin/sh\nexec dbt build "$@"\n').chmod(0o755)
    return project.path


@pytest.fixture(scope="module")
def after_tutorial(tmp_path_factory):
    return follow("docs/tutorial.md", clone(tmp_path_factory.mktemp("tutorial")))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["README.md", "docs/guides/your-files.md", "docs/guides/leakage.md", "docs/reference/examples.md"]
)
def test_a_page_that_starts_in_a_clone(tmp_path, page):
    follow(page, clone(tmp_path))


@pytest.mark.slow
def test_the_tutorial_and_the_guides_that_go_on_from_it(after_tutorial, tmp_path):
    kept = shutil.copytree(after_tutorial, tmp_path / "kept", symlinks=True)
    for guide in ("failed-build", "rules", "check", "erase"):
        follow(f"docs/guides/{guide}.md", after_tutorial)
        shutil.rmtree(after_tutorial)
        shutil.copytree(kept, after_tutorial, symlinks=True)


@pytest.mark.slow
def test_the_guide_for_a_project_with_a_source(project):
    with duckdb.connect(project.path / "warehouse.duckdb") as warehouse:
        warehouse.execute("""
            create schema erp;
            create table erp.items as
            select
                range as id, case when range = 7 then -1 else 10 + range % 13 end as price,
                timestamp '2026-01-01' + to_hours(range) as created_at
            from range(480)""")
    follow("docs/guides/dbt-project.md", project.path)
    assert project.query("select count(*), min(price) from main_published.items") == [(479, 10)]


@pytest.mark.slow
def test_each_rules_example_runs(project):
    columns = dict.fromkeys(["order_id", "customer_id", "country", "vehicle", "region", "store_id"], "text")
    columns |= dict.fromkeys(["quantity", "amount", "paid", "odometer", "temp", "is_refunded"], "integer")
    columns |= dict.fromkeys(["ordered_on", "read_at", "valid_from", "valid_to"], "date")
    files = {}
    for day in range(10, 20):
        cells = {"text": "c{}", "integer": "{}", "date": f"2026-03-{day}"}
        rows = [",".join(cells[kind].format(row % 2) for kind in columns.values()) for row in range(day)]
        files[f"2026-03-{day}.csv"] = "\n".join([",".join(columns), *rows, ""])
    project.feed("orders", columns, files, period="%Y-%m-%d")
    assert project.airlock("learn", "orders").code == 0

    examples = {}
    for rule in RULES:
        ((kind, given),) = yaml.safe_load(rule.as_yaml)[0].items()
        examples[rule.name] = {kind: {"name": rule.name, "arguments": given["arguments"] | {"on_fail": "warn"}}}
    on_model = [examples.pop("reconciles"), examples.pop("restated")]
    project.seed("raw_orders", columns, files, examples.values(), intake=(), period="%Y-%m-%d")
    project.model("orders", "from {{ ref('raw_orders') }}", on_model, publish="orders")
    project.model("train", "from {{ ref('raw_orders') }} where ordered_on < date '2026-03-15'")
    project.model("test", "from {{ ref('raw_orders') }} where ordered_on >= date '2026-03-15'")
    for name in ("station", "customers"):
        project.model(name, "select *, customer_id as id from {{ ref('raw_orders') }}")
    project.gather("orders", "train", "test", "station", "customers")
    project.baseline("trusted", "raw_orders")
    project.freeze("orders")
    project.build()
    assert {rule.name for rule in RULES} <= project.rules("orders").keys()


def test_the_generated_files_are_up_to_date():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], "python -m generate"


def test_each_rule_is_documented_with_its_arguments():
    assert sorted(rule.name for rule in RULES) == sorted(re.findall(r"{% test (\w+)\(", MACROS))
    shared = (ROOT / "docs/reference/rules.md").read_text().partition("\n## ")[0]
    for rule in RULES:
        names = [argument.partition("=")[0] for argument in rule.arguments]
        assert [name for name in names if f"`{name}`" not in shared + rule.text] == [], rule.name


def test_each_var_is_documented():
    read_by_macros = set(re.findall(r"var\('(airlock_\w+)'", MACROS))
    page = (ROOT / "docs/reference/settings.md").read_text()
    assert "airlock_check_only" in read_by_macros
    assert [name for name in read_by_macros if f"| `{name}` |" not in page] == []


def test_the_help_lists_every_command_and_a_newcomers_four_first():
    listed = re.findall(r"(?m)^  ([a-z]+) {2,}[A-Z]", airlock("--help").out)
    assert (listed[:4], sorted(listed)) == (["init", "learn", "check", "status"], sorted(COMMANDS))


def test_the_site_builds_with_search_and_no_dead_link(tmp_path):
    run = process(sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path, cwd=ROOT)
    assert run.code == 0, run.out
    assert "reference/rules/#unique_key" in (tmp_path / "search/search_index.json").read_text()


def anchors_of(path):
    tokens = MarkdownIt().parse(path.read_text())
    headings = [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"])
def test_the_links_of_a_page_outside_the_site_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", (ROOT / page).read_text()):
        file, _, anchor = link.partition("#")
        assert (ROOT / file).exists(), link
        assert not anchor or anchor in anchors_of(ROOT / file), link
