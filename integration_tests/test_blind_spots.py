"""Data that a rule might wave through, and rules that are written wrongly."""

import os
import re

import pytest
from harness import ROOT, read_records, rule, warn

pytestmark = pytest.mark.slow

BASE = "ref('base')"
WIDTH = int(os.environ.get("AIRLOCK_WIDTH", 2000))
FLAGS = "select (range % 20 > 0)::int as flag, (range % 8 = 0)::int as rare from range(1000)"
GAPS = """
    select null::int as nothing, null::text as no_text, range as n, timestamp '2026-01-01' as once,
        (range = 9)::int as part, date '2026-01-01' + range::int as day, range::text as _batch
    from range(10)"""
UNSEEN = [
    warn("in_range", "unseen_range", column_name="nothing", min=0),
    warn("in_range", "unseen_one_range", columns=["n", "nothing"], min=0),
    warn("one_of", "unseen_list", column_name="no_text", values=["a"]),
    warn("matches", "unseen_pattern", column_name="no_text", pattern="a"),
    warn("exists_in", "unseen_lookup", column_name="nothing", to="ref('gaps')", field="n"),
    warn("unique_key", "unseen_key", columns=["nothing", "no_text"]),
    warn("holds", "unseen_holds", expression="nothing > 0", unknown="pass"),
    warn("no_gaps", "unseen_gaps", column_name="once", every="1 hour"),
    warn("no_gaps", "unseen_group", column_name="day", every="1 day", group_by="part"),
]
PAIRS = "from (values (1, null), (1, null), (1, 1), (2, null), (null, null), (null, null)) as t(a, b)"


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project
    project.model("trusted", FLAGS)
    project.baseline("base", "trusted")
    for name, value in {"zeros": "0", "sentinels": "-999", "same": "flag"}.items():
        drift = warn("distribution", f"flag_{name}", baseline=BASE, columns="flag")
        project.model(name, f"select * replace ({value} as flag) from {{{{ ref('trusted') }}}}", [drift])
    below = "select * replace (case when rare = 0 then -999 else 1 end as rare) from {{ ref('trusted') }}"
    project.model("below", below, [warn("distribution", "rare_sentinels", baseline=BASE, columns="rare")])
    daily = warn("no_gaps", "seen_daily", column_name="day", every="1 day", by_batch=True)
    project.model("gaps", GAPS, [*UNSEEN, daily, warn("in_range", "seen_range", column_name="n", min=0)])
    project.model("left_half", "select 1 as a, null::int as b union all select null, null")
    disjoint = warn("splits_disjoint", "halves", splits=["ref('left_half')", "ref('pairs')"], key=["a", "b"])
    project.model("pairs", PAIRS, [warn("unique_key", "pair", columns=["a", "b"]), disjoint])
    unread = {"a.csv": "a,b\n1,x\n1,y\n2,\n2,\n" + "".join(f"{n},1\n" for n in range(3, 30))}
    intake = [rule("matches_header"), rule("parses", on_fail="set_aside")]
    project.feed(
        "keys", {"a": "integer", "b": "integer"}, unread, [warn("unique_key", "read_pair", columns=["a", "b"])], intake
    )
    project.gather("all", "zeros", "sentinels", "same", "below", "gaps", "pairs")
    project.freeze("all")
    project.build()
    return project


def statuses(project, *prefixes):
    return {name: entry["status"] for name, entry in project.rules("all").items() if name.startswith(prefixes)}


def test_g12_a_value_that_fills_a_bin_is_told_from_those_below_it(built):
    found = {name: built.returned(name, "round(measured, 6)") for name in statuses(built, "flag_", "rare_")}
    assert found == {
        "flag_zeros": [(0.95,)],
        "flag_sentinels": [(0.95,)],
        "flag_same": [],
        "rare_sentinels": [(0.875,)],
    }


def test_g12_a_stored_baseline_that_cannot_tell_does_not_judge(built, tmp_path):
    project = built.copy(tmp_path)
    lines = (project.path / "seeds/base.csv").read_text().splitlines(keepends=True)
    project.write("seeds/base.csv", "".join(line for line in lines if ",alone," not in line))
    out = project.build("--select", "+zeros", "+below", "base").out
    assert [project.rules("all")[name]["status"] for name in ("flag_zeros", "rare_sentinels")] == ["not_judged", "warn"]
    assert "base cannot tell the commonest values of flag from those below them. Run `airlock freeze`" in out


def test_g14_a_rule_with_no_values_to_look_at_has_not_passed(built):
    unseen = statuses(built, "unseen_")
    assert (len(unseen), set(unseen.values())) == (len(UNSEEN), {"not_judged"})
    assert statuses(built, "seen_") == {"seen_daily": "pass", "seen_range": "pass"}


def test_g15_missing_parts_of_a_key_are_equal_unless_all_are_missing_or_unreadable(built):
    assert built.returned("pair", "a, b") == [(1, None)] * 2
    assert built.returned("halves", "a, b") == [(1, None)] * 3
    assert built.returned("read_pair", "a, b") == [(2, None)] * 2


@pytest.mark.long
def test_g13_every_rule_on_many_columns_takes_a_wide_table(project):
    numbers, texts = [f"n{n}" for n in range(WIDTH - WIDTH // 4)], [f"t{n}" for n in range(WIDTH // 4)]
    cells = [
        *(f"range % 10 as {name}" for name in numbers),
        *(f"['a', 'b'][range % 2 + 1] as {name}" for name in texts),
    ]
    project.model("trusted", f"select {', '.join(cells)} from range(50)")
    project.baseline("base", "trusted")
    number, text = numbers[-1], texts[-1]
    changed = f"select * replace (99 as {number}, 'z' as {text}) from {{{{ ref('trusted') }}}}"
    expected = {
        "within_baseline": ({"baseline": BASE}, [number]),
        "known_categories": ({"baseline": BASE}, [text]),
        "distribution": ({"baseline": BASE}, [number, text]),
        "mean_shift": ({"baseline": BASE}, [number]),
        "median_ratio": ({"baseline": BASE}, [number]),
        "special_values": ({"baseline": BASE, "values": [{"value": 99, "threshold": 0}]}, [number]),
        "same_schema": ({"baseline": BASE}, []),
        "in_range": ({"columns": numbers, "max": 9}, [number]),
        "not_stuck": ({"columns": numbers + texts}, [number, text]),
        "required": ({"columns": numbers + texts}, []),
    }
    project.model("wide", changed, [warn(kind, kind, **given) for kind, (given, _) in expected.items()], publish="wide")
    project.freeze("wide")
    project.build()
    for kind, (_, columns) in expected.items():
        assert project.returned(kind, "distinct _airlock_column") == [(name,) for name in columns], kind
    assert {row["statistic"] for row in read_records(project.path / "seeds/base.csv")} >= {"alone", "category"}


MISWRITTEN = {
    "aggregate": (rule("holds", expression="sum(x) < 10"), "For the whole table, write `sum(...) over ()`"),
    "every": (rule("no_gaps", column_name="t", every="hourly"), "every is a length of time such as"),
    "not_a_time": (rule("no_gaps", column_name="x", every="1 hour"), "x is not a date or time"),
    "action": (rule("required", columns="x", on_fail="halt"), "on_fail is one of stop, hold_batch, set_aside, warn"),
    "misspelt": (rule("in_range", column_name="x", maxx=3), "no argument 'maxx' (did you mean max?)"),
    "left_out": (rule("one_of", column_name="x"), "This rule needs the argument `values`."),
    "no_ref": (rule("exists_in", column_name="x", to="sound"), "to takes a ref() or source()"),
}
TIMES = "select range as x, timestamp '2026-01-01' + to_hours(range) as t from range(5)"


def test_g20_a_miswritten_rule_says_what_to_do_and_stops_only_its_dataset(project):
    for name, (miswritten, _) in MISWRITTEN.items():
        project.model(f"d_{name}", TIMES, [miswritten], publish=name)
    project.model("inlined", TIMES, [rule("in_range", column_name="x", min=0)], {"materialized": "ephemeral"})
    project.model("d_ephemeral", "from {{ ref('inlined') }}", publish="ephemeral")
    whole = [
        warn("holds", "too_much", expression="sum(x) over () < 10"),
        rule("holds", expression="max(x) over () = 4"),
    ]
    project.model("sound", TIMES, whole, publish="sound")
    project.build(expect=1)
    expected = {name: words for name, (_, words) in MISWRITTEN.items()} | {"ephemeral": "Give it `materialized: view`"}
    for name, words in expected.items():
        (entry,) = project.rules(name).values()
        assert (entry["status"], words in entry["message"]) == ("error", True), entry["message"]
    assert (len(project.delivered("sound")), project.rules("sound")["too_much"]["failures"]) == (5, 5)


def test_g20_no_argument_of_any_rule_can_keep_the_project_from_parsing(project):
    rules = []
    for path in ROOT.glob("macros/rules/*/*.sql"):
        for kind, signature in re.findall(r"(?s){% test (\w+)\(model,(.*?)\) %}", path.read_text()):
            names = [name for name in re.findall(r"(?:^|,)\s*(\w+)", signature) if name != "column_name"]
            rules.append(rule(kind, f"{kind}_bare"))
            for number, junk in enumerate(["a %s", -1, [[1]], {"a": 1}]):
                rules.append(rule(kind, f"{kind}_{number}", **dict.fromkeys(names, junk)))
    project.model("t", "select 1 as x", rules)
    assert len(rules) == 5 * 38
    run = project.dbt("parse")
    assert run.code == 0, run.out
