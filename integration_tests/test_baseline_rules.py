"""The exact rows that the rules on batches and baselines return."""

import math
import re

import duckdb
import pytest
from agreement import assert_check_agrees
from harness import read_records, rule, warn

pytestmark = pytest.mark.slow

BASE = "ref('base')"
TRUSTED = """
    select
        range as id, 'b' || range // 200 as _batch, date '2025-01-01' + (range // 20)::int as day,
        range % 100 as n, 'EU' as region, ['a', 'null'][range % 2 + 1] as side, range % 2 = 0 as flag, 0 as zero,
        99 + range // 200 % 3 as level, date '2000-01-01' + (range % 50)::int as born,
        case when range % 10 = 0 then null when range % 10 = 1 then -1 else 5 end as score,
        'call me on ' || range as remark
    from range(2000)"""


def current(change="", where="true"):
    replaced = f"replace ({change})" if change else ""
    return f"select * {replaced} from {{{{ ref('trusted') }}}} where {where}"


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project
    project.model("trusted", TRUSTED, key="id")
    project.baseline("base", "trusted")
    every = ["same_schema", "distribution", "within_baseline", "known_categories", "mean_shift", "median_ratio"]
    cases = {
        "same": (current(), [warn(kind, f"same_{kind}_rule", baseline=BASE) for kind in every]),
        "forty": (current(where="id < 40"), [warn("distribution", "constant", baseline=BASE, columns="region")]),
        "eight": (current(where="id < 8"), [warn("distribution", "tiny", baseline=BASE, columns="n")]),
        "nothing": (
            current(where="false"),
            [
                warn("distribution", "no_data", baseline=BASE, columns="n"),
                warn("fresh", "fresh_on_nothing", column_name="day", as_of="2025-04-11", max_age="1 day"),
            ],
        ),
        "moved": (
            current("'a' as side, true as flag, born + 25 as born, n + 1 as n, day + 500 as day"),
            [
                warn("distribution", "defaults", baseline=BASE),
                warn("distribution", "empty_bin", baseline=BASE, columns="side", method="psi"),
                warn(
                    "distribution",
                    "tuned",
                    baseline=BASE,
                    exclude=["born"],
                    by_column={"side": {"threshold": 0.5}, "n": {"method": "psi", "threshold": 0.001}},
                ),
            ],
        ),
        "retyped": (
            "select * exclude (zero) replace (n::text as n), 1 as extra from {{ ref('trusted') }}",
            [warn(kind, f"retyped_{kind}", baseline=BASE) for kind in every],
        ),
        "strays": (
            current(
                "case id when 3 then 100 when 4 then -50 when 5 then null else n end as n, "
                "case id when 7 then 'NULL' else side end as side"
            ),
            [
                warn("within_baseline", "within", baseline=BASE),
                warn("within_baseline", "within_margin", baseline=BASE, columns="n", margin=0.1),
                warn("known_categories", "known", baseline=BASE),
            ],
        ),
        "scaled": (
            current(
                "case _batch when 'b1' then 500 else level end as level, "
                "case _batch when 'b2' then 1 else 0 end as zero,"
                "case _batch when 'b3' then 15 when 'b4' then 14 when 'b5' then 1 "
                "when 'b6' then null else 5 end as score"
            ),
            [
                warn("mean_shift", "shifted", baseline=BASE, columns=["level", "zero"]),
                warn("median_ratio", "ratio", baseline=BASE, columns=["score", "zero"], by_batch=True),
                warn("not_stuck", "stuck", columns=["n", "region"]),
                warn(
                    "not_stuck",
                    "stuck_batches",
                    columns="flag",
                    min_distinct=3,
                    by_batch=True,
                    config={"where": "id < 202"},
                ),
            ],
        ),
        "holes": (
            current("case when id % 20 = 2 then null when id % 20 in (3, 4) then -999 else score end as score"),
            [
                warn(
                    "special_values",
                    "special",
                    baseline=BASE,
                    values=[
                        {"value": value, "threshold": limit}
                        for value, limit in [("missing", 0.05), (-1, 0), (-999, 0.01)]
                    ],
                )
            ],
        ),
    }
    for name, (sql, rules) in cases.items():
        project.model(name, sql, rules)

    hours = (
        "select timestamp '2026-03-28' + to_hours(range) as t, 'd' || range // 24 as _batch "
        "from range(72) where range not in ({})"
    )
    hourly = {"column_name": "t", "every": "1 hour"}
    as_of = {"column_name": "t", "as_of": "2026-03-31 01:00"}
    project.model(
        "berlin",
        hours.format(26),
        [warn("no_gaps", "zone_declared", time_zone="Europe/Berlin", **hourly), warn("no_gaps", "no_zone", **hourly)],
    )
    project.model(
        "gappy",
        hours.format("46, 47") + " union all select timestamp '2062-01-01', 'd9'",
        [
            warn("no_gaps", "between_batches", by_batch=True, config={"where": "_batch <> 'd9'"}, **hourly),
            warn("fresh", "just_fresh", max_age="2 hours", **as_of),
            warn("fresh", "stale", max_age="119 minutes", **as_of),
        ],
    )
    project.model("other", "select day, 4 as level from {{ ref('trusted') }} where id % 20 = 0 and id < 1900")
    agree = {"column_name": "level", "to": "ref('other')", "time": "day", "baseline": BASE, "since": "2025-04-01"}
    project.model(
        "drifting",
        current("case when day = '2025-04-03' then 120 else 100 end as level"),
        [warn("agrees_with", "agrees", window_days=2, threshold=5, **agree)],
    )
    project.gather("all", *cases, "berlin", "gappy", "drifting")
    project.edit("models/all_of_all.yml", "publish: all", "publish: all\n        allow_empty: [nothing]")
    project.freeze("all")
    project.run = project.build()
    return project


def status(project, name):
    return project.rules("all")[name]["status"]


def test_the_baseline_has_no_free_text_keys_or_batch_times(built):
    path = built.path / "seeds/base.csv"
    rows = read_records(path)
    roles = {row["column_name"]: row["value"] for row in rows if row["statistic"] == "role"}
    assert (roles["id"], roles["day"], roles["remark"], roles["born"]) == ("key", "time", "free_text", "measure")
    assert "call me" not in path.read_text()
    figures = {(row["column_name"], row["statistic"], row["label"]): row["value"] for row in rows}
    assert figures["born", "maximum", ""] == "2000-02-19 00:00:00"
    assert [figures["n", name, ""] for name in ("minimum", "median", "batch_spread")] == ["0", "49.5", "0"]
    assert (figures["score", "special", "[missing]"], figures["score", "special", "[-1]"]) == ("0.1", "0.1")


def test_the_trusted_data_passes_every_rule(built):
    assert {entry["status"] for name, entry in built.rules("all").items() if name.startswith("same_")} == {"pass"}


def test_distribution(built):
    assert built.returned("defaults", "_airlock_column, round(measured, 6), max_allowed") == [
        ("born", 0.5, 0.1),
        ("flag", 0.5, 0.1),
        ("side", 0.5, 0.1),
    ]
    assert built.returned("tuned", "_airlock_column, measure") == [("flag", "l_infinity"), ("n", "psi")]
    ((psi,),) = built.returned("empty_bin", "measured")
    assert psi == pytest.approx(0.5 * math.log(2) + (0.0001 - 0.5) * math.log(0.0002))
    assert status(built, "constant") == "pass"
    assert built.returned("no_data", "_airlock_reason, _airlock_action") == [("n has no data", "warn")]


def test_a_tiny_sample_is_neither_drift_nor_a_pass(built):
    assert (status(built, "tiny"), built.rules("all")["tiny"]["failures"]) == ("not_judged", 0)
    (finding,) = built.rules("all")["tiny"]["findings"]
    assert "Too few rows to judge n: 8 against 2000" in finding["message"]


def test_a_column_that_fails_same_schema_is_left_to_it(built):
    assert built.returned("retyped_same_schema", "_airlock_reason") == [
        ("column extra is not one of the agreed columns",),
        ("column n is text, not integer",),
        ("column zero is missing",),
    ]
    for kind in ("distribution", "within_baseline", "mean_shift", "median_ratio"):
        assert (status(built, f"retyped_{kind}"), built.rules("all")[f"retyped_{kind}"]["failures"]) == (
            "not_judged",
            0,
        )


def test_within_baseline_and_known_categories(built):
    assert built.returned("within", "id, _airlock_value") == [(3, "100"), (4, "-50")]
    assert built.returned("within_margin", "id, _airlock_reason") == [
        (4, "n must be between -9.9 and 108.9, as in the baseline")
    ]
    assert built.returned("known", "id, _airlock_column") == [(7, "side")]


def test_mean_shift_is_not_softened_by_the_batch_that_it_judges(built):
    assert built.returned("shifted", "_batch, _airlock_column, round(measured)") == [
        ("b1", "level", 457),
        ("b2", "zero", None),
    ]


def test_median_ratio(built):
    assert built.returned("ratio", "_batch, _airlock_column, measured, _airlock_action") == [
        ("b2", "zero", None, "warn"),
        ("b3", "score", 3, "warn"),
        ("b5", "score", 0.2, "warn"),
        ("b6", "score", None, "not_judged"),
    ]


def test_special_values(built):
    assert built.returned("special", "_airlock_column, label, measured, max_allowed") == [
        ("score", "[-999]", 0.1, 0.01)
    ]


def test_not_stuck(built):
    assert built.returned("stuck", "_airlock_column, measured") == [("region", 1)]
    assert built.returned("stuck_batches", "_batch, _airlock_action") == [("b0", "warn"), ("b1", "not_judged")]


def test_no_gaps(built):
    assert status(built, "zone_declared") == "pass"
    assert built.returned("no_zone", "measured, max_allowed") == [(7200, 3600)]
    assert built.returned("between_batches", "_batch, measured") == [("d2", 10800)]


def test_fresh(built):
    assert status(built, "just_fresh") == "pass"
    assert built.returned("stale", "measured, max_allowed") == [(7200, 7140)]
    assert built.returned("fresh_on_nothing", "measured, _airlock_action") == [(None, "warn")]


def test_agrees_with_does_not_pass_a_window_with_no_second_source(built):
    assert built.returned("agrees", "label, round(measured), _airlock_action") == [
        ("2025-04-03", 10, "warn"),
        ("2025-04-04", 10, "warn"),
        *((f"2025-04-{day:02}", None, "not_judged") for day in range(7, 11)),
    ]


STAFF = """
    select
        person as employee_id, 'Person ' || person as name, 'p' || person || '@example.org' as email,
        123456789 + 7654321 * person as ssn, date '1961-03-17' + 137 * person::int as born,
        41257 + 1013 * person as salary, 10 + range % 7 as amount,
        case person when 0 then 'Secret' when 1 then 'Board' else ['Sales', 'Shop'][person % 2 + 1] end as department,
        ['Ada Brandt', 'Bo Castell'][person % 2 + 1] as mentor, 'note ' || range as remark
    from (select range, range % 60 as person from range(360))"""


def test_a_baseline_has_only_what_its_rules_need_and_no_rows_own_value(project):
    def frozen(*rules):
        project.model("now", now, rules, publish="d")
        project.freeze("d")
        rows = read_records(project.path / "seeds/base.csv")
        return {(row["column_name"], row["statistic"], row["label"]): row["value"] for row in rows}

    changes = "if(remark = 'note 7', 'New', department) as department, 'Ada Brandt' as mentor"
    now = f"select * replace ({changes}) from {{{{ ref('staff') }}}}"
    project.model("staff", STAFF)
    project.baseline("base", "staff")
    figures = frozen(warn("mean_shift", "shift", baseline=BASE, columns="amount"))
    of_others = {statistic for name, statistic, _ in figures if name not in ("amount", "", "[-]")}
    assert (of_others, figures["salary", "role", ""]) == ({"type", "role", "count", "special"}, "unused")

    within, known = warn("within_baseline", "within", baseline=BASE), warn("known_categories", "known", baseline=BASE)
    project.model("now", now, [within, known], publish="d")
    out = project.build(expect=1).out
    assert ("has no profile of salary" in out, "has no profile of department" in out) == (True, True)

    named = warn("distribution", "named", baseline=BASE, columns=["remark", "born", "ssn", "mentor"])
    known = warn("known_categories", "known", baseline=BASE, columns="department")
    project.baseline("seasonal", "staff", season="department", where="department <> 'Board' or remark = 'note 1'")
    seasonal = warn("distribution", "by_season", baseline="ref('seasonal')", columns="amount", min_rows=1)
    figures = frozen(within, known, named, seasonal)
    assert "Board" not in (project.path / "seeds/seasonal.csv").read_text()
    limits = [
        [figures[name, end, ""] for end in ("minimum", "maximum")] for name in ("ssn", "salary", "born", "amount")
    ]
    assert limits == [
        ["120000000", "580000000"],
        ["41000", "102000"],
        ["1961-01-01 00:00:00", "1984-01-01 00:00:00"],
        ["10", "16"],
    ]
    assert [figures[name, "role", ""] for name in ("employee_id", "name", "email")] == ["key"] * 3
    cells = "ssn::text, salary::text, born::text, name, email, mentor, remark, 'Secret', 'Board'"
    own = duckdb.sql(f"select distinct unnest([{cells}]) from ({STAFF})").fetchall()
    text = (project.path / "seeds/base.csv").read_text()
    assert [value for (value,) in own if re.search(rf"(?<![\w.]){value}\b", text)] == []
    assert [label for name, _, label in figures if name == "department" and label[:1] == "["] == [
        "[Sales]",
        "[Shop]",
        "[missing]",
    ]
    project.build()
    assert project.returned("within", "remark") == []
    assert project.returned("known", "remark, _airlock_value") == [("note 7", "New")]
    assert project.returned("by_season", "_airlock_reason, _airlock_action") == [
        (f"amount has no baseline for season [{name}]", "not_judged") for name in ("Board", "New")
    ]
    distances = "select column_name, round(measured, 9) from audit.measurements where rule = 'named' order by 1"
    assert project.query(distances) == [("born", 0), ("mentor", 0.5), ("remark", 0), ("ssn", 0)]

    project.model("now", now, [warn("known_categories", baseline=BASE, name="notes", columns="remark")], publish="d")
    refused = project.airlock("freeze", "d")
    assert (refused.code, "a value of remark that fewer than 5 rows share" in refused.err) == (2, True)
    assert (project.path / "seeds/base.csv").read_text() == text


@pytest.mark.long
def test_no_baseline_is_never_green_and_no_build_makes_one(project):
    project.model(
        "rows", "select range as n from range(100)", [rule("distribution", "drift", baseline=BASE)], publish="d"
    )
    project.baseline("base", "rows")
    assert "If that is a baseline, run `airlock freeze`" in project.build(expect=1).out
    for step in (1, 2):  # dbt's partial parsing now forgets the rule altogether
        project.write("models/rows.sql", f"select range + {step} - {step} as n from range(100)")
        assert "If that is a baseline, run `airlock freeze`" in project.build(expect=1).out
    assert not (project.path / "seeds/base.csv").exists()
    project.freeze("d")
    project.build()
    project.edit("models/rows.yml", "baseline: ref", "bins: 4\n        baseline: ref")
    assert "has another number of bins for n" in project.build(expect=1).out
    project.freeze("d")
    assert [row["value"] for row in read_records(project.path / "seeds/base.csv") if row["statistic"] == "edge"] == [
        "24",
        "49",
        "74",
    ]


def test_freeze_refuses_data_that_fails_its_own_rules(project):
    rules = [rule("unique_key", columns="n"), rule("median_ratio", baseline=BASE)]
    project.model("rows", "select range % 9 as n from range(100)", rules, publish="d")
    project.baseline("base", "rows")
    run = project.airlock("freeze", "d")
    assert (run.code, "n must be unique" in run.err) == (1, True)
    assert "The baseline base is empty" in project.build(expect=1).out
    assert "There is no dataset 'e'" in project.airlock("freeze", "e").err


def test_a_waiver_covers_the_rules_that_failed_and_no_other(project):
    rules = [
        rule("in_range", "small", column_name="n", max=100, on_fail="hold_batch"),
        rule("required", "complete", columns="n", on_fail="hold_batch"),
    ]
    intake = [rule("matches_header", on_fail="hold_batch"), rule("parses", on_fail="hold_batch")]
    files = {"=1 'a'.csv": "id,n\n1,500\n", "b.csv": "id,n\n2,x\n", "c.csv": "", "d.csv": "id,n\n" + "3,3\n" * 9}
    project.feed("sales", {"id": "integer", "n": "integer"}, files, rules, intake, {"held": "warn"})
    assert "does not hold" in project.airlock("release", "sales", "b.csv", "--reason", "too soon").err
    project.build()
    assert "no row of c.csv could be read" in project.airlock("release", "sales", "c.csv", "--reason", "x").err
    for batch in ("=1 'a'.csv", "b.csv"):
        assert project.airlock("release", "sales", batch, "--reason", '=cmd, "{{ it }}"').code == 0
    project.build()
    assert project.report("sales")["held_batches"] == ["b.csv", "c.csv"]
    assert project.rules("sales")["complete"]["failed_batches"] == ["b.csv"]
    assert project.delivered("sales")[0] == (1, 500)
    assert project.manifest("sales")["waivers"][0]["reason"] == '=cmd, "{{ it }}"'
    assert project.query("select count(*) from audit.quarantine_open where rule = 'small'") == [(0,)]
    assert project.query("select action from audit.quarantine where rule = 'small' order by recorded_at") == [
        ("hold_batch",),
        ("waived",),
    ]


def test_parts_of_dates_are_not_judged_and_a_median_near_zero_is_no_unit(project):
    delays = "[-30, -10, -3, 15, 60][range % 5 + 1]"
    project.model("trusted", f"select range % 28 + 1 as day, 1 as month, {delays} as delay from range(500)")
    project.baseline("base", "trusted")
    batches = {"calm": "if(delay = -3, -1, delay)", "seconds": "delay * 60", "hours": "delay / 60"}
    selects = [
        f"select '{name}' as _batch, 30 as day, 7 as month, ({delay})::double as delay from {{{{ ref('trusted') }}}}"
        for name, delay in batches.items()
    ]
    project.edit("models/trusted.sql", delays, delays + "::double")
    project.model(
        "now", " union all ".join(selects), [warn("median_ratio", "ratio", baseline=BASE, by_batch=True)], publish="d"
    )
    project.freeze("d")
    project.build()
    assert project.returned("ratio", "_batch, _airlock_column") == [("hours", "delay"), ("seconds", "delay")]


def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)
