"""The verdict, `status`, the page and the index show one state of a dataset."""

import json
import re

import pytest
from feeds import COLUMNS, HOLDING, send, week
from harness import Project, rule

SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2)}, [SMALL])
    project.model("sound", "select 1 as n", [rule("row_count", min=1)], publish="sound")
    project.build()
    return project


@pytest.fixture
def sales(healthy, tmp_path):
    return healthy.copy(tmp_path)


def page(project, *arguments):
    """Its words, without the times."""
    html = re.sub(r"(?s)<style.*?</style>", "", project.airlock("report", *arguments, "--out", "-").out)
    return re.sub(r"\d\d:\d\d", "", " ".join(re.sub(r"<[^>]*>", " ", html).split()))


@pytest.mark.slow
def test_a_build_that_does_not_finish_shows_on_the_page_and_in_the_index(sales):
    sales.write("models/broken.sql", "{% if %}")
    sales.build(expect=2)
    (sales.path / "models/broken.sql").unlink()
    assert sales.airlock("status", "sales").out.startswith("sales: NEEDS A PERSON.")
    index, own, _ = page(sales).split("Made by Airlock")[:3]
    assert ("Fit to use" in index, index.count("✕ Needs a person")) == (False, 2)
    assert "sales Needs a person" in own
    assert "did not finish. It was killed, locked out" in own

    sales.build()
    assert "Needs a person" not in page(sales)


@pytest.mark.slow
def test_a_trial_or_a_test_replaces_neither_the_page_nor_the_report(sales):
    held = send(sales, "w3.csv", week(3, 5, 500))
    sales.build(expect=1)
    report = (sales.path / "reports/sales.json").read_text()
    tested = sales.dbt("test", "--select", "airlock_parses_raw_sales_", "sound")
    assert "What an earlier build found still needs a person" in tested.out
    held.unlink()
    send(sales, "w4.csv", week(4))
    sales.build(airlock_check_only=True)

    assert (sales.path / "reports/sales.json").read_text() == report
    assert json.loads((sales.path / "reports/sales.trial.json").read_text())["held_batches"] == []
    shown = page(sales)
    assert "sales ■ Fit to use, but incomplete Needs a person. The data was published. w3.csv is held" in shown
    assert "sound ✓ Fit to use OK." in shown
    assert ("60 rows of sales, as delivered" in shown, "90 rows" in shown) == (True, False)
    assert "sales Would be fit to use" in page(sales, "sales", "--trial")


@pytest.mark.slow
def test_a_released_batch_that_changes_is_said_to_stay_with_readers(sales):
    send(sales, "w3.csv", week(3, 5, 500))
    sales.build(expect=1)
    assert sales.airlock("release", "sales", "w3.csv", "--reason", "Large orders").code == 0
    sales.build()
    send(sales, "w3.csv", week(3, 5, 500).replace("500", "501", 1))
    out = sales.build(expect=1).out
    assert (300, 500) in sales.delivered("sales")
    assert "  Held now, but readers still have what was published of: w3.csv." in out
    shown = page(sales, "sales")
    assert ("is now out" in shown, "1 such batch stays with readers as it was." in shown) == (False, True)


def test_a_held_batch_is_no_error_and_the_verdict_says_what_is_new_in_a_version(sales):
    send(sales, "w3.csv", week(3, 5, 500))
    out = sales.build("--write-json", expect=1).out
    assert re.findall(r"ERROR\S*|Invalid Input", out) == ["ERROR=0"]
    assert f"Version {sales.latest('sales')}, with the same data and new evidence: sales (60 rows)" in out
    assert sales.dbt("retry").code == 1
    assert f"Version {sales.latest('sales')}, unchanged: " in sales.build(expect=1).out
    send(sales, "w3.csv", week(3, 5))
    out = sales.build().out
    assert f"Version {sales.latest('sales')}, with new data: sales (65 rows)" in out


def test_a_finding_is_recorded_as_a_code_with_parameters(sales):
    send(sales, "w3.csv", week(3, 5, 500))
    sales.build(expect=1)
    ((report,),) = sales.query("select arg_max(report, recorded_at) from audit.runs where dataset = 'sales'")
    (finding,) = [found for entry in json.loads(report)["rules"] for found in entry["findings"]]
    assert (finding["code"], finding["action"], finding["rule"]) == ("broken_rows", "hold_batch", "small")
    assert finding["parameters"] == {
        "table": "raw_sales",
        "reason": "amount must be at most 100",
        "failures": 5,
        "examined": 65,
        "first": "w3.csv line 2, '500'",
    }


@pytest.mark.slow
def test_a_reason_to_stop_is_one_file_and_serves_a_check_too(sales):
    reason = """{% macro _stop_for_long_files(gate) %}
        {% call airlock._reason(gate, '%(items)s has %(detail)s rows.', in_check=true) %}
            select seed as subject, file as item, row_count as detail from files where row_count > 40
        {% endcall %}
    {% endmacro %}"""
    sales.write("vendor/airlock/macros/long_files.sql", reason)
    assert "  FAIL  w3.csv has 41 rows." in sales.airlock("check", sales.write("w3.csv", week(3, 41))).out
    send(sales, "w3.csv", week(3, 41))
    assert "  FAIL  w3.csv has 41 rows." in sales.build(expect=1).out
    assert sales.query("select reason, subject from audit.problems") == [("long_files", "raw_sales")]


def test_a_foreign_test_under_its_threshold_for_errors_only_warns(project):
    lenient = {"not_null": {"column_name": "n", "config": {"error_if": ">5", "store_failures": True}}}
    project.model("t", "select null::int as n", [lenient], publish="t")
    out = project.build().out
    assert ("  WARN  t: " in out, "FAIL" in out) == (True, False)
    assert project.airlock("status").code == 0


def test_without_python_the_verdict_is_a_plain_list_and_a_held_batch_still_exits_1(project, monkeypatch):
    monkeypatch.setattr("dbt_airlock_jinja.AirlockPlugin.initialize", lambda _: None)
    project.write(
        "profiles.yml",
        {"guarded": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "warehouse.duckdb"}}}},
    )
    project.model("sent", "select range as amount, 'w' || range // 100 as _batch from range(102)", [SMALL])
    project.model("sales", "{{ airlock.passed(ref('sent')) }}", publish="sales")
    out = project.build(expect=1).out
    ((version,),) = project.query("select version from audit.runs")
    assert out.split("=" * 80)[1].splitlines()[1:6] == [
        "sales: PUBLISHED.",
        "  warn: sent: small",
        "  hold_batch: sent w1: amount must be at most 100 (1)",
        "  All failures are in audit.quarantine_open.",
        f"  Readers have version {version}.",
    ]
    assert project.query("select count(*) from published.sales") == [(100,)]
    monkeypatch.undo()
    assert "1 row breaks the rule" in page(project)


@pytest.mark.slow
def test_dbt_test_tells_of_a_bad_file_that_an_earlier_run_loaded(project):
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2, 5, "x")}, intake=HOLDING)
    held = [line for line in project.build(expect=1).out.splitlines() if line.startswith("  HELD  w2.csv")]
    assert len(held) == 1
    assert held[0] in project.dbt("test").out
