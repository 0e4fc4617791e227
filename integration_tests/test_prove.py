"""`airlock prove`: rules that can fail are proven, and rules that cannot are not."""

import pytest
from harness import rule, warn

pytestmark = pytest.mark.slow

ROWS = """
    select
        range as id, 'b' || range // 100 as _batch, range % 50 as x, (range % 7)::decimal(3, 1) as capped,
        ['a', 'b'][range % 2 + 1] as side, range % 2 = 0 as flag, nullif(range - 1, -1) as parent,
        timestamp '2026-01-01' + to_hours(range) as t, 'free' as unwatched
    from range(400)"""
BASE = "ref('base')"
ABLE = [
    rule("holds", "able_holds", expression="x < 50 or side = 'c'"),
    rule("in_range", "able_mostly", column_name="x", min=0, max=60, mostly=0.9),
    rule("in_range", "able_where", column_name="x", max=49, config={"where": "side = 'b' and id > 300"}),
    rule("unique_key", "able_unique", columns="id", mostly=0.95),
    rule("exists_in", "able_exists", column_name="parent", to="ref('rows')", field="id"),
    rule("rate_between", "able_rate", condition="x < 0", max=0.05),
    rule("row_count", "able_count", min=50, max=150, by_batch=True),
    rule("no_gaps", "able_gaps", column_name="t", every="1 hour"),
    rule("fresh", "able_fresh", column_name="t", as_of="2026-01-18", max_age="2 days"),
    rule("distribution", "able_drift", baseline=BASE),
    rule("special_values", "able_special", baseline=BASE, values=[{"value": -1, "threshold": 0.03}]),
    rule("same_schema", "able_schema", baseline=BASE),
    rule("known_categories", "able_known", baseline=BASE),
    warn("in_range", "able_and_failing", column_name="x", max=40),
    {"not_null": {"name": "able_foreign", "column_name": "id"}},
    {"unique": {"name": "able_foreign_unique", "column_name": "id"}},
]
UNABLE = [
    rule("holds", "tautology", expression="x = x or x is null"),
    rule("in_range", "nothing_in_scope", column_name="x", max=5, config={"where": "side = 'z'"}),
    rule("in_range", "beyond_the_type", column_name="capped", max=99.9),
    rule("matches", "any_text", column_name="side", pattern=".*"),
    rule("one_of", "both_booleans", column_name="flag", values=[True, False]),
    rule("distribution", "absurd_threshold", baseline=BASE, columns="x", threshold=1),
    rule("row_count", "at_least_none", min=0),
    rule("holds", "misses_its_declared_fault", expression="x >= 0"),
    {"not_null": {"name": "never_counts", "column_name": "x", "config": {"error_if": "> 999", "warn_if": "> 999"}}},
]
SINGULAR = {
    "able_singular": "select * from {{ ref('rows') }} where parent not in (select id from {{ ref('rows') }})",
    "able_by_declaration": "select * from {{ ref('rows') }} where md5(side) = md5('se' || 'cret')",
    "silenced": "select * from {{ ref('others') }} where n not in (select parent from {{ ref('rows') }})",
    "silenced_on_itself": "select * from {{ ref('rows') }} where x not in (select parent from {{ ref('rows') }})",
    "only_errors": "select * from {{ ref('others') }} where cast(code as integer) is null and code is not null",
    "broken": "select nope from {{ ref('rows') }}",
}
FAULTS = {
    "secret": {"kind": "rename", "column": "side", "from": "a", "to": "secret", "must_break": "able_by_declaration"},
    "tenfold": {"kind": "scale", "column": "x", "by": 10, "must_break": ["misses_its_declared_fault"]},
}


@pytest.fixture(scope="module")
def proved(module_project):
    project = module_project
    project.model("rows", ROWS, ABLE + UNABLE, key="id", faults=FAULTS)
    project.model("others", "select range as n, '7' as code from range(5)")
    project.model(
        "kept", "select * from {{ ref('rows') }}", [rule("required", "able_downstream", columns="id")], publish="d"
    )
    project.baseline("base", "rows")
    project.write("seeds/base.csv", "season,column_name,statistic,label,value\n")
    project.freeze("d")
    for name, sql in SINGULAR.items():
        project.write(f"tests/{name}.sql", sql)
    return project.airlock("prove", "--json")


def test_exactly_the_rules_that_can_fail_are_proven(proved):
    rules = proved.json()["rules"]
    assert len(rules) == len(ABLE) + len(UNABLE) + len(SINGULAR) + 1
    assert {entry["name"]: entry["status"] for entry in rules} == {
        entry["name"]: "proven" if entry["name"].startswith("able_") else "unproven" for entry in rules
    }
    assert proved.code == 1


def test_it_says_what_was_tried(proved):
    rules = {entry["name"]: entry for entry in proved.json()["rules"]}
    assert rules["able_mostly"]["tried"] == [
        {"damage": "x = -1 in 11 rows", "result": "caught"},
        {"damage": "x = 61 in 11 rows", "result": "caught"},
    ]
    assert rules["nothing_in_scope"]["note"] == "no row meets its condition"
    assert any(trial["result"].startswith("error") for trial in rules["only_errors"]["tried"])
    assert rules["broken"]["note"].startswith("it could not run")


def test_it_lists_the_columns_that_no_rule_judges(project):
    project.model(
        "t", "select 1 as a, 2 as b, 3 as c", [rule("in_range", column_name="a", min=0), rule("row_count", min=1)]
    )
    project.model("u", "select * from {{ ref('t') }}", [rule("holds", expression="b > 0")], publish="d")
    run = project.airlock("prove", "d")
    assert (run.code, "No rule judges the values of these columns of u: c." in run.out) == (0, True)


def test_every_rule_of_the_examples_is_proven_and_nothing_that_counts_is_touched(examples):
    examples.build("--select", "tag:orders")
    before = examples.snapshot()
    run = examples.airlock("prove", "--json")
    assert [entry["name"] for entry in run.json()["rules"] if entry["status"] != "proven"] == []
    assert (run.code, len(run.json()["rules"])) == (0, 77)
    assert run.err == ""
    assert examples.snapshot() == before
