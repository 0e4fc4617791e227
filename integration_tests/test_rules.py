"""The exact rows that each rule returns. All rules here warn, so that one build runs them all."""

import json

import pytest
from agreement import assert_check_agrees
from harness import rule, warn

PEOPLE = """\
id,part,name,age,score,born,team,paid,due
1,a-,Ann,30,0.5,2000-01-01,red,5,10
2,a,Bo,-1,1.5,2026-06-29,blue,20,10
2,a,,131,,,green,5,
4,b,  ,,0,1999-12-31,,10,10
,,Ed,130,1,2026-06-28,it's,0,0
,,Flo,0,1,2001-01-01,red,0,0
"""
COLUMNS = {"id": "integer", "part": "text", "name": "text", "age": "integer", "score": "double", "born": "date"}
COLUMNS |= {"team": "text", "paid": "decimal(6,2)", "due": "decimal(6,2)"}
LINE = "cast(right(_row_id, 10) as integer)"


def given(kind, **arguments):
    return kind, arguments


ROW_RULES = {
    "required_many": (given("required", columns=["id", "name"]), [4, 5, 6, 7]),
    "unique_one": (given("unique_key", columns=["id"]), [3, 4]),
    "unique_two": (given("unique_key", columns=["part", "name"]), []),
    "one_of_text": (given("one_of", column_name="team", values=["red", "it's"]), [3, 4]),
    "one_of_number": (given("one_of", column_name="age", values=[0, 30, 130]), [3, 4]),
    "range_both": (given("in_range", column_name="age", min=0, max=130), [3, 4]),
    "range_zero": (given("in_range", column_name="score", max=0), [2, 3, 6, 7]),
    "range_fraction": (given("in_range", column_name="age", min="29.5"), [3, 7]),
    "range_dates": (given("in_range", column_name="born", min="2000-01-01", max="2026-06-28"), [3, 5]),
    "range_columns": (given("in_range", column_name="paid", columns={"age": {"max": 130}}, min=1), [3, 4, 6, 7]),
    "matches_whole": (given("matches", column_name="name", pattern="[A-Z][a-z]"), [2, 5, 7]),
    "exists_despite_null": (given("exists_in", column_name="team", to="ref('teams')", field="colour"), [4, 6]),
    "holds_unknown_fails": (given("holds", expression="paid <= due -- a comment"), [3, 4]),
    "holds_unknown_passes": (given("holds", expression="paid <= due", unknown="pass"), [3]),
    "only_where": (given("in_range", column_name="age", min=0, max=130, config={"where": "team = 'blue'"}), [3]),
}
NUMBERS = "select range as n, 'b' || (range // 1000) as _batch from range(2000)"


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project
    rules = [warn(kind, name, **arguments) for name, ((kind, arguments), _) in ROW_RULES.items()]
    rules += [
        warn("one_of", "where_matches_nothing", column_name="team", values=["red"], config={"where": "age = 7"}),
        warn("has_columns", "shape", columns={**COLUMNS, "age": "text", "email": "text"} | {"due": None}),
        warn("has_columns", "shape_extra", columns=[name for name in COLUMNS if name != "paid"]),
        warn("has_columns", "shape_from_yaml"),
        warn("never_columns", "never", columns="PAID, salary"),
        rule("one_of", column_name="team", values=[f"{n:060}" for n in range(5)], on_fail="warn"),
    ]
    project.seed("people", COLUMNS, {"p.csv": PEOPLE}, rules)
    project.model("teams", "select * from (values ('red'), ('blue'), (null)) t(colour)")
    project.model(
        "oddities",
        "select * from (values ('a-', 'b', 'nan'::double), ('a', '-b', 'inf'), ('a', 'b', 1)) t(x, y, v)",
        [
            warn("unique_key", "keys_do_not_collide", columns=["x", "y"]),
            warn("in_range", "nan", column_name="v", min=0),
        ],
    )
    project.model(
        "numbers",
        NUMBERS,
        [
            warn("in_range", "uncapped", column_name="n", min=350),
            warn("holds", "tolerated", expression="n >= 50", mostly=0.9),
            warn("holds", "exactly_mostly", expression="n >= 100", mostly=0.9),
            warn("holds", "mostly_by_batch", expression="n % 1000 >= 10 and n < 1850", mostly=0.9),
            warn("row_count", "count_passes", min=2000, max=2000),
            warn("row_count", "count_fails", max=1999),
            warn("row_count", "count_by_batch", min=1, by_batch=True, config={"where": "n < 10"}),
            warn("rate_between", "rate_zero", condition="n < 0", max=0.05),
            warn("rate_between", "rate_on_the_limit", condition="n % 10 < 3", min=0.3, max=0.3),
            warn("rate_between", "rate_tiny", condition="n = 0", min=0.01),
            warn("rate_between", "rate_groups", condition="n < 300", max=0.2, group_by="nullif(n // 500, 0) * 0"),
            warn("rate_between", "rate_pairs", condition="n < 300", max=0.2, group_by=["_batch", "n % 2"]),
            warn("rate_between", "rate_batches", condition="n < 300", max=0.2, by_batch=True),
            warn("rate_between", "rate_unknown", condition="n = null", max=0.2),
        ],
    )
    project.model("early", "select * from {{ ref('events') }} where t in (1, 2, 4)")
    project.model("late", "select id, t from {{ ref('events') }} where t in (2, 5) union all select 9, null")
    splits = ["ref('early')", "ref('late')"]
    project.model(
        "events",
        "select range as id, range as t from range(1, 6)",
        [
            warn("splits_cover", "cover", splits=splits),
            warn("splits_disjoint", "disjoint", splits=splits, key="id"),
            warn("splits_in_time_order", "time_order", splits=splits, time="t"),
        ],
    )
    project.model(
        "survivors",
        "select id from {{ ref('events') }} where id <= 3 and id > 1 union all select 3 union all select 8",
        [warn("reconciles", "account", source="ref('events')", key="id", dropped={"last": "t = 5", "none": "t > 9"})],
    )
    project.write("tests/singular.sql", "{{ airlock.rule('warn') }} select * from {{ ref('events') }} where t = 4")
    project.gather("all", "people", "oddities", "numbers", "survivors")
    project.run = project.build()
    return project


@pytest.mark.parametrize("name", ROW_RULES)
def test_row_rule_returns_exactly_the_rows_that_break_it(built, name):
    assert built.returned(name, LINE) == [(line,) for line in ROW_RULES[name][1]]
    assert built.rules("all")[name]["failures"] == len(ROW_RULES[name][1])


def test_a_failure_is_the_whole_row_with_its_place_and_reason(built):
    columns = "action, batch, file, line, column_name, value, reason, row_json"
    *place, row = built.query(f"select {columns} from audit.quarantine where rule = 'only_where'")[0]
    assert place == ["warn", "p.csv", "p.csv", 3, "age", "-1", "age must be between 0 and 130"]
    assert list(json.loads(row).values()) == [2, "a", "Bo", -1, 1.5, "2026-06-29", "blue", 20, 10]
    assert built.returned("required_many", "_airlock_column") == [("id",), ("id",), ("name",), ("name",)]


def test_keys_do_not_collide_and_nan_is_in_no_range(built):
    assert built.returned("keys_do_not_collide", "x") == []
    assert built.returned("nan", "x, y") == [("a", "-b"), ("a-", "b")]


def test_a_rule_with_long_arguments_runs(built):
    (entry,) = [entry for name, entry in built.rules("all").items() if len(name) > 300]
    assert (entry["status"], entry["failures"]) == ("warn", 5)


def test_the_count_is_not_capped(built):
    assert built.rules("all")["uncapped"]["failures"] == 350
    assert built.query("select count(*) from audit.quarantine where rule = 'uncapped'") == [(350,)]


def test_mostly_is_measured_in_each_batch_and_records_what_it_tolerates(built):
    rules = built.rules("all")
    assert (rules["tolerated"]["status"], rules["tolerated"]["failures"]) == ("pass", 50)
    assert (rules["exactly_mostly"]["status"], rules["exactly_mostly"]["failures"]) == ("pass", 100)
    assert rules["mostly_by_batch"]["failed_batches"] == ["b1"]
    assert built.query(
        "select rule, batch, action, count(*) from audit.quarantine "
        "where rule in ('tolerated', 'mostly_by_batch') group by all order by all"
    ) == [
        ("mostly_by_batch", "b0", "tolerated", 10),
        ("mostly_by_batch", "b1", "warn", 160),
        ("tolerated", "b0", "tolerated", 50),
    ]


def test_a_rule_that_saw_no_rows_has_not_passed(built):
    entry = built.rules("all")["where_matches_nothing"]
    assert (entry["status"], entry["rows_examined"], entry["failures"]) == ("not_judged", 0, 0)
    assert "PASS where_matches_nothing" not in built.run.out


def test_shape_rules(built):
    assert built.returned("shape", "_airlock_reason") == [
        ("column age is integer, not text",),
        ("column email is missing",),
    ]
    assert built.returned("shape_extra", "column_name") == [("paid",)]
    assert built.returned("shape_from_yaml", "column_name") == []
    assert built.returned("never", "column_name") == [("PAID",)]


def test_row_count(built):
    assert built.returned("count_passes", "measured") == []
    assert built.returned("count_fails", "measured, min_allowed, max_allowed") == [(2000, None, 1999)]
    assert built.returned("count_by_batch", "_batch, measured") == [("b1", 0)]


def test_rate_between(built):
    assert built.returned("rate_zero", "measured") == []
    assert [found["measured"] for found in built.rules("all")["rate_zero"]["measurements"]] == [0]
    assert built.returned("rate_on_the_limit", "measured") == []
    assert "is 0.05% overall (1 of 2000)" in built.returned("rate_tiny", "_airlock_reason")[0][0]
    assert built.returned("rate_groups", "label, measured") == [("(missing)", 0.6)]
    assert [found["label"] for found in built.rules("all")["rate_groups"]["measurements"]] == [None, "(missing)", "0"]
    assert built.returned("rate_pairs", "label, measured") == [("b0, 0", 0.3), ("b0, 1", 0.3)]
    assert built.returned("rate_batches", "_batch, measured") == [("b0", 0.3)]
    assert built.returned("rate_unknown", "measured, _airlock_action") == [(None, "warn")]


def test_split_rules(built):
    assert built.returned("cover", "id, _airlock_reason") == [
        (2, "a row of early is in the splits more often than in the table"),
        (2, "a row of late is in the splits more often than in the table"),
        (3, "a row of the table is in no split"),
        (9, "a row of late is in the splits more often than in the table"),
    ]
    assert built.returned("disjoint", "id, t") == [(2, 2), (2, 2)]
    assert built.returned("time_order", "id, t") == [(2, 2), (9, None)]


def test_reconciles_returns_lost_doubled_and_invented_rows(built):
    assert built.returned("account", "id, _airlock_value") == [(1, None), (3, "id=3"), (4, None), (None, "id=8")]
    (step,) = [step for step in built.report("all")["steps"] if step["name"] == "survivors"]
    assert step["dropped"] == {"last": 1, "none": 0}


def test_a_singular_test_is_a_rule(built):
    assert built.query("select action, row_json from audit.quarantine where rule = 'singular'") == [
        ("warn", '{"id":4,"t":4}')
    ]


def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)


def test_exists_in_never_finds_a_partner_among_rows_that_are_kept_out(project):
    small = rule("in_range", "small", column_name="id", max=19, on_fail="set_aside")
    itself = rule("exists_in", "itself", column_name="boss", to="ref('chain')", field="id", on_fail="set_aside")
    project.model("chain", "select range as id, range + 1 as boss from range(21)", [itself], key="id")
    project.model("staff", "{{ airlock.passed(ref('chain')) }}", publish="staff")
    project.model("everyone", "select range as id from range(21)", [small], key="id")
    project.model("customers", "{{ airlock.passed(ref('everyone')) }}", publish="customers")
    for name, to in {"direct": "everyone", "through": "customers"}.items():
        known = rule("exists_in", f"known_{name}", column_name="id", to=f"ref('{to}')")
        project.model(name, "select 20 as id", [known], publish=name)
    assert "everyone also holds the rows that its rules keep out" in project.build(expect=1).out
    assert project.rules("direct")["known_direct"]["status"] == "error"
    assert (project.rules("staff")["itself"]["status"], project.latest("staff")) == ("error", None)
    assert project.rules("through")["known_through"]["failures"] == 1
    assert len(project.delivered("customers")) == 20
