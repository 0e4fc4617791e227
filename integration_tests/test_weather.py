"""The weather example, on its own sample and on the reference years."""

from collections import Counter

import pytest
from harness import REFERENCE, ROOT, Project, needs_reference, read_records, warn

pytestmark = pytest.mark.slow

WEATHER = REFERENCE / "weather"
FILES = {
    "raw_weather": WEATHER / "beijing_pm25.csv",
    "raw_weather_second": WEATHER / "PRSA_Data_Shunyi_20130301-20170228.csv",
}
ONLY = ("--select", "tag:weather")
BASELINE = "ref('weather_baseline')"
# The example's own rules read the baseline too, and their tables are not built.
NO_OTHER_RULES = ("--indirect-selection", "cautious")


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    project = Project.examples(tmp_path_factory.mktemp("weather"))
    project.freeze("weather", airlock_files=FILES)
    return project


def days_by_rule(project):
    return {name: len(entry["failed_batches"]) for name, entry in project.rules("weather").items() if entry["failures"]}


@pytest.mark.parametrize("dataset", ["orders", "weather"])
def test_the_shipped_baseline_is_what_freeze_makes_and_freeze_touches_nothing_else(examples, dataset):
    before = set(examples.path.rglob("*"))
    assert "It is unchanged" in examples.freeze(dataset).out
    name = f"seeds/{dataset}/{dataset}_baseline.csv"
    assert (examples.path / name).read_bytes() == (ROOT / name).read_bytes()
    assert set(examples.path.rglob("*")) == before


def test_three_hours_of_minus_999_fail_the_range_unless_mostly_allows_them(examples):
    examples.build(*ONLY)
    assert examples.rules("weather")["range_loose"]["failed_batches"] == ["2014-01-14"]
    assert examples.report("weather")["held_batches"] == ["2014-01-08", "2014-01-14"]
    examples.build(*ONLY, weather_mostly=0.85)
    entry = examples.rules("weather")["range_loose"]
    assert (entry["status"], entry["failures"], entry["failed_batches"]) == ("pass", 3, [])


def test_a_baseline_of_the_first_format_lists_every_category(examples):
    examples.edit("seeds/weather/weather_baseline.csv", ",cbwd,listed,,1\n", "")
    assert "does not list every value of cbwd" in examples.build(*ONLY, expect=1).out
    examples.edit("seeds/weather/weather_baseline.csv", ",,format,,2", ",,format,,1")
    examples.build(*ONLY)
    assert examples.rules("weather")["category"]["status"] == "pass"


def test_a_misspelt_gate_is_refused(examples):
    assert "weather_gate: loose or strict" in examples.build(*ONLY, expect=1, weather_gate="Strict").out


@needs_reference
def test_the_loose_gate_holds_no_clean_day(frozen, tmp_path):
    project = frozen.copy(tmp_path)
    baseline = (project.path / "seeds/weather/weather_baseline.csv").read_bytes()
    project.build(*ONLY, airlock_files=FILES)
    assert project.report("weather")["held_batches"] == []
    assert len(project.delivered("weather")) == 730 * 24
    assert (project.path / "seeds/weather/weather_baseline.csv").read_bytes() == baseline


@needs_reference
def test_the_strict_gate_holds_37_days_and_a_waiver_releases_one_until_it_changes(frozen, tmp_path):
    project = frozen.copy(tmp_path)
    strict = {"airlock_files": FILES, "weather_gate": "strict"}
    project.build(*ONLY, **strict)
    held = project.report("weather")["held_batches"]
    assert (len(held), held[0]) == (37, "2013-01-02")
    assert days_by_rule(project) == {"range_strict": 19, "stuck_strict": 12, "mean_strict": 12}
    assert project.rules("weather")["range_strict"]["failures"] == 117
    record = "from audit.quarantine_open where batch = '2013-01-02' and rule = 'mean_strict'"
    assert project.query(f"select column_name, round(value::double, 2) {record} and is_cause order by 1") == [
        ("dewp", -2.05),
        ("pres", 2.25),
    ]
    assert project.query(f"select count(*) {record} and not is_cause") == [(24,)]
    assert len(project.delivered("weather")) == 693 * 24

    assert project.airlock("release", "weather", "2013-01-02", "--reason", "A real cold snap").code == 0
    project.build(*ONLY, **strict)
    assert len(project.delivered("weather")) == 694 * 24
    waivers = project.manifest("weather")["waivers"]
    assert {(waiver["batch"], waiver["reason"]) for waiver in waivers} == {("2013-01-02", "A real cold snap")}

    text = FILES["raw_weather"].read_text()
    (line,) = [line for line in text.splitlines() if ",2013,1,2,5," in line]
    changed = project.write("changed.csv", text.replace(line, line[:-1] + "9"))
    run = project.build(*ONLY, **strict | {"airlock_files": FILES | {"raw_weather": changed}})
    assert "Changed since their waiver, which is void: 2013-01-02." in run.out
    assert "Published before and held now: 2013-01-02." in run.out
    assert (len(project.delivered("weather")), project.manifest("weather")["waivers"]) == (693 * 24, [])


CURRENT = {
    "2014": ("*", ""),
    "2014_07": ("*", "and month = 7"),
    "2014_offset": ("* replace (temp + 3 as temp)", ""),
    "2014_kpa": ("* replace (pres / 10 as pres)", ""),
    "2014_swap": ("* replace (dewp as temp, temp as dewp)", ""),
    "2014_renamed": ("* replace (replace(cbwd, 'cv', 'calm') as cbwd)", ""),
}


@pytest.fixture(scope="module")
def measured(frozen, tmp_path_factory):
    """The package's rules on each case of the reference tables."""
    project = frozen.copy(tmp_path_factory.mktemp("measured"))
    for case, (columns, where) in CURRENT.items():
        rules = [warn("distribution", f"{how}_{case}", baseline=BASELINE, method=how) for how in ("psi", "l_infinity")]
        project.model(
            f"in_{case}", f"select {columns} from {{{{ ref('weather_hours') }}}} where year = 2014 {where}", rules
        )
    for offset in range(4):
        rules = [
            warn(
                "agrees_with",
                f"second_{days}_{round(100 * threshold)}_{offset}",
                column_name="temp",
                to="ref('raw_weather_second')",
                match_on=["year", "month", "day", "hour"],
                time="observed_at",
                baseline=BASELINE,
                usual_where="year = 2013 and month >= 3",
                since="2014-01-01",
                window_days=days,
                threshold=threshold,
            )
            for days, threshold in [(7, 0.75), (14, 0.75), (14, 1.0), (28, 0.5)]
        ]
        sql = f"select * replace (temp + {offset} * (year = 2014)::int as temp) from {{{{ ref('weather_hours') }}}}"
        project.model(f"off_{offset}", sql, rules)
    project.gather("cases", *(f"in_{case}" for case in CURRENT), *(f"off_{offset}" for offset in range(4)))
    project.freeze("cases", airlock_files=FILES)
    selected = ("+all_of_cases", "weather_baseline", "raw_weather_second")
    project.build("--select", *selected, *NO_OTHER_RULES, airlock_files=FILES)
    return project


@needs_reference
def test_every_drift_figure(measured):
    figures = {
        tuple(row[:2]): row[2] for row in measured.query("select rule, column_name, measured from audit.measurements")
    }
    for expected in read_records(WEATHER / "expected_drift.csv"):
        for method in ("psi", "l_infinity"):
            found = figures[f"{method}_{expected['current']}", expected["column"].lower()]
            assert found == pytest.approx(float(expected[method]), abs=1e-6), expected


@needs_reference
def test_the_frozen_bins(measured):
    rows = read_records(measured.path / "seeds/weather/weather_baseline.csv")
    baseline = {(row["column_name"], row["statistic"], row["label"]): row["value"] for row in rows}
    for expected in read_records(WEATHER / "expected_drift_bins.csv"):
        column, label = expected["column"].lower(), f"bin {int(expected['bin']):03}"
        key = ("category", f"[{expected['category']}]") if expected["category"] else ("share", label)
        assert round(26304 * float(baseline.get((column, *key), 0))) == int(expected["reference_rows"])
        assert baseline.get((column, "edge", label), "") == expected["upper_inclusive"]


@needs_reference
def test_every_second_source_figure(measured):
    rules = measured.rules("cases")
    for expected in read_records(WEATHER / "expected_second_source.csv"):
        name = f"second_{expected['window_days']}_{round(100 * float(expected['threshold']))}_{expected['offset']}"
        days = rules[name]["failed_batches"]
        assert (len(days), min(days, default="")) == (int(expected["days"]), expected["first_fired"]), name


@needs_reference
def test_a_baseline_by_month_is_far_nearer_to_each_clean_month(frozen, tmp_path):
    project = frozen.copy(tmp_path)
    project.edit(
        "seeds/weather/weather_baseline.yml", "of: weather_hours", "of: weather_hours\n            season: month"
    )
    drift = {"baseline": BASELINE, "method": "psi", "columns": ["temp"], "by_batch": True}
    rules = [warn("distribution", "all_year", by_season=False, **drift), warn("distribution", "by_month", **drift)]
    sql = "select * replace (left(_batch, 7) as _batch) from {{ ref('weather_hours') }} where year = 2014"
    project.model("months", sql, rules, publish="months")
    project.freeze("months", airlock_files=FILES)
    project.build("--select", "+months", "weather_baseline", *NO_OTHER_RULES, airlock_files=FILES)
    psi = {
        name: [m["measured"] for m in project.rules("months")[name]["measurements"]]
        for name in ("all_year", "by_month")
    }
    assert Counter(value > 0.2 for value in psi["all_year"]) == {True: 12}
    assert all(seasonal < all_year for all_year, seasonal in zip(psi["all_year"], psi["by_month"], strict=True))
