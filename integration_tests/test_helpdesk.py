"""The help-desk example, on its own sample and on the reference export."""

import json
import sys
from datetime import datetime
from decimal import Decimal

import pytest
from harness import BIN, REFERENCE, ROOT, Project, needs_reference, process, read_csv

pytestmark = pytest.mark.slow

EXPORT = REFERENCE / "helpdesk"
FILES = {f"raw_{name}": EXPORT / f"{name}.csv" for name in ("customers", "tickets", "outcomes")}
ONLY = ("--select", "tag:helpdesk")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.examples(tmp_path_factory.mktemp("helpdesk"))
    project.build(*ONLY, airlock_files=FILES)
    return project


def values(rows):
    def value(text):
        return Decimal(text) if text.replace(".", "").isdigit() else text

    return [[value(text) for text in row] for row in rows]


def test_the_shipped_samples_are_what_the_generator_makes(tmp_path):
    assert process(sys.executable, "-m", "samples", tmp_path, cwd=ROOT / "scripts").code == 0
    made = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(made) >= 14
    for path in made:
        assert path.read_bytes() == (ROOT / path.relative_to(tmp_path)).read_bytes(), path.name


def test_one_ticket_id_with_two_different_rows_stops_the_run(examples):
    rows = (examples.path / "seeds/helpdesk/raw_tickets.csv").read_text().splitlines()
    twin = rows[1].split(",")
    twin[7] = "999"
    examples.write("seeds/helpdesk/raw_tickets.csv", "\n".join([*rows, ",".join(twin)]))
    examples.build(*ONLY, expect=1)
    assert examples.returned("one_row_for_each_ticket", "ticket_id") == [("T-5001",), ("T-5001",)]
    assert examples.latest("helpdesk") is None


@needs_reference
@pytest.mark.parametrize("table", ["tickets_model", "train", "valid", "test"])
def test_every_delivered_value_is_the_expected_one(built, table):
    expected = values(read_csv(EXPORT / "expected" / f"{table}.csv"))
    assert values(read_csv(built.delivery("helpdesk") / f"{table}.csv")) == expected
    for rows in (built.delivered("helpdesk", table), built.query(f"select * from published.{table}")):
        assert values([["" if cell is None else str(cell) for cell in row] for row in rows]) == expected[1:]


@needs_reference
def test_the_manifest_accounts_for_every_row(built):
    steps = {
        step["name"]: (step["rows"], step["set_aside"], step["dropped"] | step["counts"])
        for step in built.manifest("helpdesk")["steps"]
    }
    assert steps == {
        "raw_customers": (240, 0, {}),
        "raw_tickets": (1417, 0, {}),
        "tickets_selected": (1416, 0, {"outside_period": 1}),
        "tickets_unique": (1402, 0, {"repeated": 14}),
        "tickets_corrected": (
            1402,
            4,
            {"channel_respelled": 39, "order_value_from_cents": 24, "order_value_unknown": 11},
        ),
        "tickets_clean": (1398, 0, {}),
        "raw_outcomes": (1874, 0, {}),
        "outcomes_selected": (1869, 0, {"ticket_does_not_exist": 4, "ticket_not_selected": 1}),
        "outcomes_unique": (1839, 0, {"repeated": 30}),
        "outcomes_clean": (1834, 0, {"ticket_set_aside": 5}),
        "ticket_features": (1398, 0, {}),
        "tickets_model": (1369, 0, {"too_recent_for_a_label": 29, "escalated": 188}),
        "train": (927, 0, {"escalated": 108}),
        "valid": (227, 0, {"escalated": 45}),
        "test": (215, 0, {"escalated": 35}),
    }


@needs_reference
def test_the_analyses_count_the_raw_problems_and_list_the_quarantine(built):
    assert built.dbt("compile", "--select", "path:analyses/helpdesk").code == 0
    compiled = built.path / "target/compiled/airlock/analyses/helpdesk"
    assert built.query((compiled / "raw_export_problems.sql").read_text()) == [(14, 0, 78, 38, 36, 1, 1)]
    assert [row[:3] for row in built.query((compiled / "open_quarantine.sql").read_text())] == [
        ("ticket_id=T-10361", "word_count must be at most 10000", "set_aside"),
        ("ticket_id=T-11185", "created before its customer joined", "set_aside"),
        ("ticket_id=T-11224", "created before its customer joined", "set_aside"),
        ("ticket_id=T-11375", "created before its customer joined", "set_aside"),
    ]
    (row,) = built.query("select row_json from audit.quarantine where value = '48210'")[0]
    assert json.loads(row)["customer_id"] == "C-0012"


@pytest.mark.long
@needs_reference
def test_another_folder_threads_time_zone_and_locale_give_the_same_bytes(built, tmp_path):
    other = Project.examples(tmp_path / "else where")
    other.edit("profiles.yml", "TimeZone: UTC", "threads: 5")
    variables = json.dumps({"airlock_files": FILES}, default=str)
    command = (BIN / "dbt", "build", *ONLY, "--threads", "1", "--vars", variables)
    assert process(*command, cwd=other.path, TZ="Pacific/Auckland", LC_ALL="C").code == 0
    files = [{path.name: path.read_bytes() for path in p.delivery("helpdesk").iterdir()} for p in (built, other)]
    assert files[0] == files[1]
    other.build(*ONLY, airlock_files=FILES)
    assert other.report("helpdesk")["fingerprint"] == built.manifest("helpdesk")["fingerprint"]
    assert other.latest("helpdesk") == built.latest("helpdesk")


@needs_reference
def test_the_next_export_is_stopped_with_both_changes_in_one_verdict(built, tmp_path):
    project = built.copy(tmp_path)
    run = project.build(*ONLY, expect=1, airlock_files=FILES | {"raw_tickets": EXPORT / "tickets-2026-08-01.csv"})
    assert "column channel is missing; contact_channel is new, and may be its new name" in run.out
    assert "order_value: 34 of 34 values are not a number (first: line 2, '$10.85')" in run.out
    assert f"Nothing was delivered. Readers still have version {built.latest('helpdesk')}." in run.out
    assert {path.name for path in (project.path / "deliveries/helpdesk").iterdir()} == {
        "LATEST",
        "HISTORY.json",
        "current",
        built.latest("helpdesk"),
    }
    assert project.query("select count(*) from published.tickets_model") == [(1369,)]


def failures(project):
    return {name: entry["failures"] for name, entry in project.rules("helpdesk").items() if entry["status"] == "fail"}


@needs_reference
def test_a_window_of_72_minutes_breaks_the_date_range_and_the_rate(examples):
    run = examples.build(*ONLY, expect=1, airlock_files=FILES, helpdesk_window_minutes=72)
    assert failures(examples) == {"created_at_in_range": 29, "escalation_rate": 4}
    for words in ("0.8% overall", "0.5% in train", "1.8% in valid", "0.8% in test"):
        assert words in run.out


@needs_reference
def test_requiring_40_escalated_names_test_and_35(examples):
    run = examples.build(*ONLY, expect=1, airlock_files=FILES, helpdesk_min_escalated=40)
    assert failures(examples) == {"test_has_enough_escalated": 1}
    assert "test: 35 rows where escalated_72h = 1; there must be at least 40" in run.out


@needs_reference
def test_a_train_row_in_test_breaks_the_three_split_rules(examples):
    leak = "= 'test' or ticket_id = 'T-10001'"
    examples.edit("models/helpdesk/splits/test.sql", "= 'test'", leak)
    examples.build(*ONLY, expect=1, airlock_files=FILES)
    assert failures(examples) == {"splits_cover": 2, "splits_disjoint": 2, "splits_in_time_order": 1}
    assert examples.returned("splits_in_time_order", "ticket_id, created_at") == [
        ("T-10001", datetime(2026, 1, 5, 7, 30, 24))
    ]
