"""`airlock backtest` and `airlock calibrate`."""

import re
from random import Random

import pytest
import yaml
from dbt_airlock.evidence.faults import declared_faults
from dbt_airlock.evidence.limits import choose_limits
from harness import Project, needs_reference, read_records, rule
from test_weather import FILES, WEATHER

JUDGED = "models/weather/weather_judged.yml"
MAE = {
    "kpa": (48.41, 50.84),
    "sentinel": (54.91, None),  # the reference does not list the hours that it spoiled in the training years
    "stuck": (54.85, 49.29),
    "swap": (129.92, 129.92),
    "renamed": (46.44, 46.39),
    "offset": (47.15, 47.49),
}


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    project = Project.examples(tmp_path_factory.mktemp("weather"))
    project.freeze("weather", airlock_files=FILES)
    rows = ", ".join(row["No"] for row in read_records(WEATHER / "sentinel_fault_rows.csv"))
    as_sql = f'{{kind: sql, set: {{temp: -999}}, where: "reading_no in ({rows})"}}'
    project.edit(JUDGED, "{kind: sentinel, column: temp, value: -999, rows: 3}", as_sql)
    return project


def backtest(project, *options, dataset="weather", **variables):
    run = project.airlock("backtest", dataset, "--json", *options, **variables)
    assert run.code == 0, run.err
    return run.json()


@needs_reference
@pytest.mark.parametrize("gate", ["loose", "strict"])
@pytest.mark.long
def test_the_reference_counts_and_sweep(frozen, gate):
    before = frozen.snapshot()
    results = backtest(frozen, "--sweep", "offset", "--no-model", airlock_files=FILES, weather_gate=gate)
    assert frozen.snapshot() == before

    def named(counts):
        return {f"gate_{gate}" if name == "gate" else name: days for name, days in counts.items()}

    other_gate = {"loose": "gate_strict", "strict": "gate_loose"}[gate]
    expected = [row for row in read_records(WEATHER / "expected_fired_days.csv") if row["check"] != other_gate]
    assert [named(results["fired"][row["fault"]])[row["check"]] for row in expected] == [
        int(row["days"]) for row in expected
    ]
    for step, row in zip(results["sweep"]["offset"], read_records(WEATHER / "expected_offset_sweep.csv"), strict=True):
        found = named(step["fired"]) | {"offset": step["size"]}
        assert all(found[name] == int(days) for name, days in row.items() if name != other_gate), row
    assert results["unnoticed"] == ["offset"]
    assert results["rows"]["none"]["range_strict"] == 117
    assert (results["judged"]["second_source"], results["judged"]["gate"]) == (365, 730)


@needs_reference
@pytest.mark.long
def test_what_each_fault_costs_the_model(frozen):
    model = backtest(frozen, airlock_files=FILES)["model"]
    assert model["clean"] == pytest.approx(46.39, abs=0.05)
    for fault, (served, trained) in MAE.items():
        costs = model["faults"][fault]
        assert costs["served"]["loss"] == pytest.approx(served, abs=0.05), fault
        assert trained is None or costs["trained"]["loss"] == pytest.approx(trained, abs=0.05), fault
        low, high = costs["served"]["interval"]
        assert low <= costs["served"]["change"] <= high
    assert model["faults"]["swap"]["both"]["change"] == pytest.approx(0, abs=0.05)


@pytest.mark.slow
def test_the_unnoticed_come_first_and_a_period_can_reach_into_the_baseline(examples):
    run = examples.airlock("backtest", "weather", "--from", "2011", "--to", "2012", "--no-model")
    assert run.out.startswith("MISSED   offset: temp is 3 too high. The gate keeps out no more batches")
    assert "on 48 batches of weather_judged (2011-01-05 to 2012-12-20, 1152 rows)" in run.out
    assert re.search(r"gate +0 of 48 ", run.out), run.out


@pytest.mark.slow
def test_a_period_raises_no_alarm_about_the_rows_outside_it(project):
    project.model("sent", "select range as id, 'w' || range // 10 as _batch from range(40)", key=["id"])
    rules = [
        rule("reconciles", "complete", source="ref('sent')", key=["id"]),
        rule("row_count", "enough", min=40),
        rule("in_range", "known", column_name="id", min=5, on_fail="hold_batch"),
    ]
    project.model("t", "select * from {{ ref('sent') }}", rules, key=["id"], faults={"lost": {"kind": "drop"}})
    project.model("d", "{{ airlock.passed(ref('t')) }}", publish="d")
    results = backtest(project, "--from", "w2", dataset="d")
    assert (results["judged"]["gate"], results["rows_judged"]) == (2, 20)
    assert results["fired"] == {
        "none": {"complete": 0, "enough": 0, "known": 0, "gate": 0},
        "lost": {"complete": 2, "enough": 2, "known": 0, "gate": 2},
    }


@pytest.mark.slow
def test_faults_pass_through_models_that_are_incremental_or_ephemeral(project):
    faults = {"large": {"kind": "scale", "column": "n", "by": 100}}
    project.model("t", "select range as id, 5 as n, 'w' || range // 10 as _batch from range(30)", faults=faults)
    new = "{% if is_incremental() %} where id > (select max(id) from {{ this }}){% endif %}"
    small = [rule("in_range", "small", column_name="n", max=9)]
    project.model("kept", "select * from {{ ref('t') }}" + new, small, {"materialized": "incremental"})
    tests = [
        {"accepted_values": {"name": name, "column_name": "n", "arguments": {"values": [5]}, "config": config}}
        for name, config in {"five": {}, "mostly_five": {"error_if": "> 1"}}.items()
    ]
    project.model("inlined", "select * from {{ ref('kept') }}", tests, {"materialized": "ephemeral"})
    project.model("d", "select * from {{ ref('inlined') }}", publish="d")
    project.build()
    assert backtest(project, dataset="d")["fired"]["large"] == {"small": 3, "five": 3, "mostly_five": 3, "gate": 3}


@pytest.mark.slow
def test_a_test_that_would_only_warn_is_no_catch_of_the_gate(project):
    test = {"not_null": {"name": "filled", "column_name": "n", "config": {"error_if": "> 5"}}}
    faults = {name: {"kind": "blank", "column": "n", "rows": rows} for name, rows in {"few": 5, "many": 6}.items()}
    project.model("t", "select range as n, 'w1' as _batch from range(30)", [test], publish="t", faults=faults)
    fired = backtest(project, dataset="t")["fired"]
    assert (fired["few"], fired["many"]) == ({"filled": 1, "gate": 0}, {"filled": 1, "gate": 1})


@pytest.mark.slow
def test_stock_faults_reach_rules_downstream(project):
    files = {
        f"w{week}.csv": "id,n,tag\n" + "".join(f"{week}{n:02},{n + 10},ok\n" for n in range(20)) for week in (1, 2, 3)
    }
    files["w3.csv"] += "399,500,ok\n"
    rules = [
        rule("in_range", "small", column_name="n", min=0, max=100, on_fail="set_aside"),
        rule("unique_key", "keyed", columns="id"),
    ]
    project.seed("raw", {"id": "integer", "n": "integer", "tag": "text"}, files, rules, key=["id"])
    later = [rule("one_of", "tagged", column_name="tag", values=["ok"]), rule("row_count", "enough", min=50)]
    project.model("kept", "select * exclude (_batch) from ({{ airlock.passed(ref('raw')) }})", later, publish="d")
    results = backtest(project, dataset="d")

    def fired(fault):
        return {name: count for name, count in results["fired"][fault].items() if count}

    assert (fired("none"), results["rows"]["none"]["gate"]) == ({"small": 1, "gate": 1}, 1)
    assert fired("sentinel_n") == {"small": 3, "gate": 3}
    assert results["beyond"]["sentinel_n"]["gate"] == 2
    assert (results["judged"]["gate"], results["chances"]["sentinel_n"]["gate"]) == (3, 2)
    assert results["faults"]["sentinel_n"] == "n is replaced by -999 in 10% of the rows"
    assert fired("repeat_rows") == {"small": 1, "keyed": 3, "gate": 3}
    assert fired("rename_tag") == {"small": 1, "tagged": 3, "gate": 3}
    assert fired("drop_rows")["enough"] == 3
    assert {"scale_n", "stuck_n", "blank_n"} <= set(results["unnoticed"])


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"kind": "offset", "column": "n", "by": -1500}, "n is 1,500 too low"),
        ({"kind": "blank", "column": "n", "where": "hour < 6"}, "n is left empty where hour < 6"),
        ({"kind": "drop"}, "50% of the rows are lost"),
        ({"kind": "repeat", "rows": 1}, "1 row of each batch is sent twice"),
        ({"kind": "sql", "set": {"{n}": None, "m": "m - 5"}}, "{n} is set to nothing and m is set to m - 5"),
    ],
)
def test_a_fault_is_told_in_words(terms, words):
    (fault,) = declared_faults({"faults": {"f": terms}})
    assert fault.words == words


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"kind": "scale", "column": "n"}, "fault f takes by, column"),
        ({"kind": "scale", "column": "m", "by": 2}, "fault f: there is no column m"),
        ({"kind": "sql", "set": {"n": "nope"}}, "fault f could not be run"),
    ],
)
@pytest.mark.slow
def test_a_mistaken_fault_is_named(project, fault, words):
    project.model("t", "select 1 as n", [rule("row_count", min=1)], publish="d", faults={"f": fault})
    run = project.airlock("backtest", "d")
    assert (run.code, words in run.err) == (2, True), run.err


@needs_reference
@pytest.mark.long
def test_calibrated_limits_keep_the_budget_and_catch_more(frozen, tmp_path):
    project = frozen.copy(tmp_path)
    lines = FILES["raw_weather"].read_text().splitlines(keepends=True)
    # The judged years are cut to one day, so the proposal cannot owe them anything.
    early = FILES | {"raw_weather": project.write("early.csv", "".join(lines[: 1 + 26304 + 24]))}
    proposal = project.airlock("calibrate", "weather", "--false-alarms", "2%", "--json", airlock_files=early).json()
    assert proposal["rate"] <= 0.02
    assert "of 1096 good batches" in proposal["yaml"]

    blocks = [yaml.safe_load(block) for block in proposal["yaml"].split("\n\n")[1:]]
    baseline = yaml.safe_load((project.path / "seeds/weather/weather_baseline.yml").read_text())
    baseline["seeds"][0]["config"]["meta"]["airlock"] = blocks[0]
    project.write("seeds/weather/weather_baseline.yml", baseline)
    document = yaml.safe_load((project.path / JUDGED).read_text())
    pasted = {next(iter(test.values()))["name"]: test for (test,) in blocks[1:]}
    judged = document["models"][1]
    judged["data_tests"] = [pasted.get(next(iter(test.values()))["name"], test) for test in judged["data_tests"]]
    judged["config"]["meta"]["airlock"]["faults"]["offset"]["sweep"] = [10]
    project.write(JUDGED, document)
    project.freeze("weather", airlock_files=FILES)

    results = backtest(project, "--sweep", "offset", "--no-model", airlock_files=FILES)
    assert results["fired"]["none"]["gate"] <= 15
    assert [results["fired"][fault]["gate"] for fault in ("kpa", "sentinel", "stuck", "swap")] == [730] * 4
    assert results["sweep"]["offset"][0]["fired"]["gate"] >= 450


@pytest.mark.slow
def test_calibrate_warns_of_a_short_history(project):
    sql = "select date '2026-01-01' + (range // 10)::int as day, day::text as _batch, hash(range) % 100 as n"
    sql += " from range(900)"
    shift = rule("mean_shift", "shift", baseline="ref('base')", columns="n")
    project.model("t", sql, [shift], publish="d")
    project.baseline("base", "t")
    project.freeze("d")
    run = project.airlock("calibrate", "d", "--false-alarms", "5%")
    assert (run.code, "The history of 90 days is too short to cover each month twice" in run.out) == (0, True), run.out
    assert project.airlock("calibrate", "d", "--false-alarms", "5").code == 2


@pytest.mark.parametrize("seed", range(5))
def test_chosen_limits_hold_their_budget_on_new_batches(seed):
    random = Random(seed)
    batches = [str(number) for number in range(1200)]
    scores = {name: {batch: abs(random.gauss(0, 1)) for batch in batches} for name in "abc"}
    folds = [batches[start::6] for start in range(6)]
    choice = choose_limits(scores, dict.fromkeys(scores, 0), set(), folds, 0.05)
    fresh = [any(abs(random.gauss(0, 1)) > limit for limit in choice.limits.values()) for _ in range(20000)]
    assert 0.03 < sum(fresh) / len(fresh) < 0.07
    assert not choose_limits(scores, dict.fromkeys(scores, 0), set(batches[:100]), folds, 0.05).is_within_budget


@pytest.mark.slow
def test_calibrate_names_what_keeps_it_from_its_budget_and_offers_nothing(project):
    sql = "select (range // 10)::text as _batch, hash(range) % 100 as n, if(range // 10 % 5 = 0, 7, range) as gauge"
    rules = [
        rule("mean_shift", "shift", baseline="ref('base')", columns="n"),
        rule("not_stuck", "moving", columns=["n", "gauge"], by_batch=True, min_distinct=3),
    ]
    project.model("t", sql + " from range(600)", rules, publish="d")
    project.edit("models/t.yml", "min_distinct: 3", "min_distinct: 3\n        on_fail: warn")
    project.baseline("base", "t")
    project.freeze("d")
    project.edit("models/t.yml", "\n        on_fail: warn", "")
    run = project.airlock("calibrate", "d", "--false-alarms", "5%")
    assert (run.code, run.out.splitlines()[1], "arguments" in run.out) == (1, "  moving, on gauge: 12 batches", False)
