"""`aggregate`, `in_order`, `no_overlap`, and rules by group: what they return, and that they can fail."""

import re

import pytest
import yaml
from agreement import assert_check_agrees
from common_rules import EXPECTED, add_common_rules, found_in
from harness import ROOT, rule, warn

SOUND = """
    select
        range as n, range % 2 as side, range + 1 as next, 'b' || range // 50 as _batch,
        10000000000000000 + range as big,
        date '2026-01-05' + (range // 5 * 7 + range % 5)::int as day
    from range(100)"""
MISWRITTEN = {
    "no_aggregate": (("aggregate", {"expression": "n", "min": 0}), "is no aggregate"),
    "of_each_row": (("aggregate", {"expression": "abs(n)", "min": 0}), "GROUP BY"),
    "no_number": (
        ("aggregate", {"expression": "max(day)", "min": 0}),
        "max(day) is date, and this rule judges a number",
    ),
    "no_limit": (("aggregate", {"expression": "count(*)"}), "needs `min`, `max` or both"),
    "no_other": (("aggregate", {"expression": "count(*)", "compare_where": "n > 0", "min": 1}), "needs `compare_to`"),
    "no_order": (("in_order", {"column_name": "n"}), "Give `order_by`"),
    "backwards": (("in_order", {"column_name": "n", "order_by": "day desc"}), "Leave out its last word"),
    "no_unit": (("no_gaps", {"column_name": "day", "every": 1}), "give `every` a unit"),
    "no_weekday": (("no_gaps", {"column_name": "day", "every": "1 day", "except_for": "sat"}), "'sat' is not a date"),
    "too_few": (("exists_in", {"columns": ["n", "side"], "to": "ref('sound')", "field": "n"}), "one name for each"),
}


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project
    add_common_rules(project)
    miswritten = [warn(kind, name, **arguments) for name, ((kind, arguments), _) in MISWRITTEN.items()]
    edges = [
        warn("aggregate", "not_finite", expression="sum(n) * 'nan'::double", min=0),
        warn("aggregate", "of_nothing", expression="sum(n)", min=0, config={"where": "n < 0"}),
        warn(
            "aggregate",
            "last_digit",
            expression="sum(big) + 1",
            compare_to="ref('twin')",
            compare_expression="sum(big)",
        ),
        warn("aggregate", "long_limit", expression="min(big) + 1", max=10**16),
        warn("row_count", "no_groups", min=1, group_by="side", config={"where": "n < 0"}),
        warn(
            "fresh",
            "no_times",
            column_name="day",
            as_of="2026-01-09",
            max_age="9 days",
            group_by="side",
            config={"where": "n < 0"},
        ),
        warn("in_order", "alone", column_name="n", order_by="day", group_by="n"),
    ]
    project.model("sound", SOUND, miswritten + edges, publish="sound")
    project.model("twin", SOUND)
    rows = "('a, b', 'c', 1), ('a', 'b, c', 2), ('(missing)', 'c', 3), (null, 'c', 4)"
    odd = f'from (values {rows}) t("shop id", b, "2024")'
    groups = {"by_pair": ["shop id", "b"], "by_year": 2024}
    project.model(
        "odd", odd, [warn("row_count", name, min=2, group_by=by) for name, by in groups.items()], publish="odd"
    )
    together = [warn("no_overlap", "of_updates", start="id", end="id + 1")]
    project.feed("updates", {"id": "integer"}, {"1.csv": "id\n1\n"}, together, mode="upsert", key=["id"])
    project.build(expect=1)
    return project


@pytest.mark.slow
def test_each_rule_returns_exactly_what_breaks_it(built):
    quarantine = built.query("select rule, line, column_name from audit.quarantine")
    assert found_in(built.report("stays"), quarantine) == EXPECTED


@pytest.mark.slow
def test_a_failure_says_what_was_found(built):
    def said(name):
        return built.query(f"select value, reason from audit.quarantine where rule = '{name}' order by line, reason")

    assert said("rising")[0] == ("4 after 9", "ticket must be in rising order")
    assert said("guests")[0][1] == "count(distinct guest) is 1 for d; it must be at least 2"
    assert [reason for _, reason in said("to_a_cent")] == [
        "sum(price) is 1.00 and sum(total) of booked is none for c; the first must be within 0.01 of the second"
    ]
    assert [(value, reason.partition(" must ")[2]) for value, reason in said("seamless")[:4]] == [
        ("2026-01-12 to 2026-02-20", "leave no gap"),
        ("2026-01-02 to 2026-03-01", "not overlap"),
        ("2026-01-06 to 2026-01-07", "not overlap"),
        ("2026-01-08 to 2026-01-03", "not end before they start"),
    ]


@pytest.mark.slow
def test_what_cannot_be_judged_does_not_pass(built):
    rules = built.rules("sound")
    statuses = [rules[name]["status"] for name in ("not_finite", "last_digit", "of_nothing", "alone")]
    assert statuses == ["warn", "warn", "not_judged", "not_judged"]
    assert [rules[name]["status"] for name in ("long_limit", "no_groups", "no_times")] == ["warn"] * 3
    assert [entry["failures"] for entry in built.rules("odd").values()] == [4, 4]
    assert "also holds superseded rows" in built.rules("updates")["of_updates"]["message"]
    for name, (_, words) in MISWRITTEN.items():
        assert (rules[name]["status"], words in rules[name]["message"]) == ("error", True), rules[name]["message"]


@pytest.mark.slow
def test_only_the_newcomer_is_held_for_a_range_or_an_order(project):
    rules = [
        rule("no_overlap", "ranges", start="first", end="last", gaps="fail", on_fail="hold_batch"),
        rule("in_order", "rising", column_name="n", order_by="first", on_fail="hold_batch"),
        rule("aggregate", "paid", expression="count(*)", min=1, on_fail="hold_batch", config={"where": "n > 0"}),
    ]
    published = [(first, first + 10, first) for first in range(10, 100, 10)]
    project.feed("t", dict.fromkeys(("first", "last", "n"), "integer"), {}, rules)
    project.write("inbox/raw_t/2.csv", "first,last,n\n" + "".join(f"{a},{b},{n}\n" for a, b, n in published))
    project.build()
    for name, row in {"3.csv": "5,12,9", "4.csv": "-9,-5,0", "5.csv": "100,110,101"}.items():
        project.write(f"inbox/raw_t/{name}", f"first,last,n\n{row}\n")
    project.build(expect=1)
    failed = {name: entry["failed_batches"] for name, entry in project.rules("t").items() if entry["failures"]}
    assert failed == {"ranges": ["3.csv"], "paid": ["4.csv"]}

    (project.path / "inbox/raw_t/4.csv").unlink()
    project.write("inbox/raw_t/3.csv", "first,last,n\n1,5,15\n")
    project.build(expect=1)
    assert project.returned("ranges", "_batch, _airlock_value") == [("3.csv", "1 to 5")]
    assert project.returned("rising", "_batch, _airlock_value") == [("3.csv", "15 before 10")]
    assert project.delivered("t") == [*published, (100, 110, 101)]


def test_a_rule_that_compares_a_child_with_its_parent_stops_only_the_childs_dataset(project):
    def same_count(name, other):
        return rule("aggregate", name, expression="count(*)", compare_to=f"ref('{other}')")

    on_parent = [rule("required", "own", columns="n"), same_count("down", "child"), same_count("also_down", "twig")]
    on_parent.append(warn("exists_in", "lookup", column_name="n", to="ref('leaf')"))
    project.model("leaf", "from {{ ref('parent') }}", publish="leaf")
    project.model("parent", "select range as n from range(3)", on_parent, publish="parent")
    project.model("child", "from {{ ref('parent') }} where n > 0", publish="child")
    project.model("twig", "from {{ ref('parent') }}", publish="twig")
    project.model("cousin", "from {{ ref('parent') }} where n > 1", [same_count("up", "parent")], publish="cousin")
    project.build(expect=1)
    assert {
        name: (sorted(project.rules(name)), bool(project.latest(name)))
        for name in ("parent", "child", "twig", "cousin")
    } == {
        "parent": (["lookup", "own"], True),
        "child": (["down", "lookup", "own"], False),
        "twig": (["also_down", "lookup", "own"], True),
        "cousin": (["lookup", "own", "up"], False),
    }


@pytest.mark.slow
def test_prove_proves_them_on_data_that_passes(project):
    weekdays = {"column_name": "day", "except_for": ["saturday", "sunday"]}
    rules = [
        rule("aggregate", "mean", expression="avg(n)", min=40, max=60, group_by="side"),
        rule("aggregate", "median", expression="quantile_cont(n, 0.5)", max=80, by_batch=True),
        rule("aggregate", "kinds", expression="count(distinct side)", min=2),
        rule("aggregate", "at_most", expression="count(*)", max=5000),
        rule("aggregate", "same", expression="sum(n)", compare_to="ref('twin')", tolerance_percent=5),
        rule("aggregate", "unable", expression="count(*)", min=0),
        rule("in_order", "rising", column_name="n", order_by="day", group_by="side"),
        rule("no_overlap", "apart", start="n", end="next", gaps="fail"),
        rule("exists_in", "pairs", columns=["n", "side"], to="ref('twin')"),
        rule("has_columns", "some", columns=["big"], extra="pass"),
        rule("row_count", "counted", min=10, max=70, group_by="side"),
        rule("not_stuck", "varied", columns="n", group_by="side"),
        rule("fresh", "recent", column_name="day", as_of="2026-05-23", max_age="3 days", group_by="side"),
        rule("no_gaps", "numbers", column_name="n", every=1),
        rule("no_gaps", "months", column_name="day", every="1 month"),
        rule("no_gaps", "weekdays", every="1 day", **weekdays),
    ]
    project.model("sound", SOUND, rules, publish="sound")
    project.model("twin", SOUND)
    project.build()
    proof = project.airlock("prove", "--json").json()["rules"]
    assert {each["name"]: each["note"] for each in proof if each["status"] != "proven" or each["note"]} == {
        "unable": None
    }


@pytest.mark.long
def test_the_manuals_rule_for_each_test_of_other_packages_passes_on_good_rows_and_can_fail(project):
    page = (ROOT / "docs/reference/other-packages.md").read_text()
    rows = re.findall(r"(?m)^\| `(\w+)` \| `?(\w+)`? \| `?(.*?)`? ?\| ?(.*)\|$", page)
    assert (len({name for name, *_ in rows}), len(rows)) == (78, 78)
    assert [bool(reason) for _, kind, _, reason in rows if kind == "None"] == [True] * 4
    rules = [rule(kind, name.lower(), **yaml.safe_load(given)) for name, kind, given, _ in rows if kind != "None"]
    good = """
        select
            range as id, range + 1 as next_id, ['AA', 'BB'][range % 2 + 1] as code, 210.5 - range as amount,
            date '2026-01-01' + range::int as day, null::text as note
        from range(100)"""
    project.model("t", good, rules, publish="t")
    project.model("other", good)
    project.model("larger", "from range(200)")
    project.build()
    assert {entry["status"] for entry in project.rules("t").values()} == {"pass"}
    proof = project.airlock("prove", "--json").json()["rules"]
    assert (len(proof), [each["name"] for each in proof if each["status"] != "proven"]) == (74, [])


@pytest.mark.slow
def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)


def test_a_number_that_is_nan_fails_by_itself(project):
    x = "case when range = 38 then cast('nan' as double) else range end"
    rules = [
        rule("in_order", "rising", column_name="x", order_by="id", on_fail="set_aside"),
        rule("no_overlap", "apart", start="id - 1", end="x", on_fail="warn"),
        rule("aggregate", "total", expression="sum(x)", min=0, on_fail="warn"),
    ]
    project.model("points", f"select range as id, {x} as x from range(1, 41)", rules, key=["id"])
    project.model("line", "{{ airlock.passed(ref('points')) }}", publish="line")
    project.build()
    assert (project.returned("rising", "id"), project.returned("apart", "id")) == ([(38,)], [(38,)])
    assert project.rules("line")["total"]["status"] == "warn"
    assert [key for key, _ in project.delivered("line")] == [*range(1, 38), 39, 40]
