"""A compiled rule is the whole rule, and is written for people."""

import json
import re

import duckdb
import pytest
from harness import ROOT, Project, airlock, rule, warn


@pytest.fixture(scope="module", params=["learnt", pytest.param("examples", marks=pytest.mark.slow)])
def built(request, tmp_path_factory):
    """The README's project with its bad week, or the examples; and each rule's name, place and compiled file."""
    project = Project(tmp_path_factory.mktemp(request.param) / "shop")
    if request.param == "examples":
        Project.examples(project.path)
    else:
        history = sorted(ROOT.glob("samples/orders/history/*.csv"))[-12:]
        assert airlock("init", project.path, "--name", "orders", "--from", *history).code == 0
        assert project.airlock("learn", "orders").code == 0
        project.write("inbox/orders/2026-W14.csv", (ROOT / "samples/orders/2026-W14.csv").read_bytes())
    project.dbt("build")
    nodes = json.loads((project.path / "target/manifest.json").read_text())["nodes"].values()
    rules = [node for node in nodes if node["resource_type"] == "test" and "airlock" in node["config"]["meta"]]
    return project, [(node, (project.path / node["compiled_path"]).read_text()) for node in rules]


def test_each_runs_by_itself_gives_the_stored_rows_and_is_what_the_ledger_has(built):
    project, rules = built
    with duckdb.connect(project.path / "warehouse.duckdb", read_only=True) as connection:
        connection.execute("set TimeZone = 'UTC'")
        recorded = "select rule_id, compiled_sql from audit.results inner join audit.rule_sql using (sql_hash)"
        assert {node["unique_id"]: text for node, text in rules}.items() <= set(connection.sql(recorded).fetchall())
        failing = 0
        for node, text in rules:
            stored = connection.sql(f"from {node['relation_name']} order by all").fetchall()
            assert connection.sql(text).order("all").fetchall() == stored, node["name"]
            failing += bool(stored)
        beside = connection.sql("select table_name from duckdb_tables() where schema_name = 'dbt_test__audit'")
        assert {name for (name,) in beside.fetchall()} == {node["alias"] for node, _ in rules}
    assert failing


def test_each_starts_with_its_sentence_and_is_laid_out(built):
    _, rules = built
    for node, text in rules:
        sentence = re.match(r"(?s)-- (.*?)\.\n-- A failure \w", text.lstrip())
        assert sentence[1].replace("\n-- ", " ").endswith(node["config"]["meta"]["airlock"]["claim"]), node["name"]
    lines = [line for _, text in rules for line in text.splitlines()]
    assert sum(not line.strip() for line in lines) <= len(lines) / 10
    assert sum(len(line) > 120 for line in lines) <= len(lines) / 100


def test_laying_out_changes_no_text_and_the_sentence_has_the_values_of_this_run(project):
    odd = ["two  spaces , (case", "line\n\n  end -- no comment", "it's \t" + "long, " * 40, "back\\", "/* $$"]
    rows = ", ".join(f"({place}, '{text.replace(chr(39), chr(39) * 2)}')" for place, text in enumerate([*odd, "x"]))
    rules = [
        warn("one_of", "plain", column_name="word", values=odd[:3]),
        warn("one_of", "odd", column_name="word", values=odd),
        warn("holds", "commented", expression="n < 1 -- isn't it\n  or word = 'two  spaces , (case' -- (end"),
        rule("row_count", "late", min="{{ (6 if execute else 1) | as_number }}"),
    ]
    project.model("words", f"from (values {rows}) as words (n, word)", rules, publish="words")
    project.build()
    assert project.returned("plain", "n") == [(3,), (4,), (5,)]
    assert project.returned("odd", "n") == [(5,)]
    assert project.returned("commented", "n") == [(1,), (2,), (3,), (4,), (5,)]
    assert project.rules("words")["late"]["claim"] == "the number of rows is at least 6"
