"""Feeds of updates whose rows say when they changed, or that they delete their key."""

import pytest
from dbt_airlock.errors import AirlockError
from feeds import remove, send
from harness import rule, warn
from reader import read

COLUMNS = {"id": "integer", "status": "text", "at": "timestamp", "op": "text"}
LOG = {"mode": "upsert", "key": ["id"], "newest_by": "at", "deleted_when": "op = 'D'"}


def log(*rows):
    return "id,status,at,op\n" + "".join(f"{key},{status},2026-01-05 {at},{op}\n" for key, status, at, op in rows)


def statuses(project):
    return sorted(row[:2] for row in project.delivered("sales"))


def test_the_newest_row_counts_and_a_deletion_takes_its_key_away(project):
    first = log(
        (1, "shipped", "15:00", "U"), (2, "shipped", "15:00", "U"), (2, "paid", "09:00", "U"), (3, "paid", "09:00", "U")
    )
    rules = [rule("unique_key", "once", columns=["id"]), rule("required", "filled", columns=["id", "status"])]
    project.feed("sales", COLUMNS, {"1.csv": first, "2.csv": log((1, "paid", "09:00", "U"))}, rules, **LOG)
    project.build()
    assert statuses(project) == [(1, "shipped"), (2, "shipped"), (3, "paid")]

    send(project, "3.csv", log((1, "", "08:00", "D"), (3, "", "10:00", "D")))
    project.build()
    assert statuses(project) == [(1, "shipped"), (2, "shipped")]
    step = project.report("sales")["steps"][0]
    assert (step["rows"], step["kept"], step["superseded"]) == (7, 2, 5)
    assert [file["fate"] for file in project.report("sales")["files"]] == ["used", "superseded", "used"]

    send(project, "1.csv", log(*((key, "paid", "09:00", "U") for key in range(10, 14))))
    send(project, "4.csv", log(*((key, "", "09:00", "D") for key in range(20, 24))))
    assert "1.csv was overwritten, and 50% of its rows are gone" in project.build(expect=1).out

    remove(project, "3.csv")
    send(project, "4.csv", log((2, "lost", "16:00", "U"), (2, "found", "16:00", "U"), ("", "", "16:00", "D")))
    out = project.build(expect=1).out
    assert ("the last delivery took 3.csv, now gone" in out, project.returned("once", "status")) == (
        True,
        [("found",), ("lost",)],
    )
    assert project.returned("filled", "_row_id") == [("4.csv:0000000004",)]


def test_a_row_that_does_not_say_when_it_changed_has_no_place():
    found = read({"1.csv": log((1, "paid", "09:00", "U")) + "1,shipped,,U\n"}, COLUMNS, **LOG)
    assert [each.message for each in found.faults] == [
        "at is missing in 1 row (first: line 3), so their order is unknown"
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mode": "append"}, "are for `mode: upsert`"),
        ({"newest_by": "status"}, "must name a column of times, dates or numbers"),
        ({"deleted_when": "kind = 'D'"}, "`deleted_when` cannot be worked out"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(settings, words):
    with pytest.raises(AirlockError, match=words):
        read({"1.csv": log((1, "paid", "09:00", "U"))}, COLUMNS, **LOG | settings)


def test_a_rule_on_the_table_sees_the_live_rows(project):
    old = log(*((key, f"s{key}", f"1{key}:00", "U") for key in range(4)))
    new = log(*((key, "same", "10:00" if key else "01:00", "U") for key in range(4)))
    rules = [
        warn("fresh", "fresh", column_name="at", as_of="2026-01-05 13:30", max_age="1 hour"),
        warn("not_stuck", "moving", column_name="status"),
        warn("no_gaps", "hourly", column_name="at", every="8 hours"),
        warn("row_count", "size", max=3),
        warn("rate_between", "alike", condition="status = 'same'", max=0.6),
        warn("row_count", "of_each_file", max=3, by_batch=True),
    ]
    project.feed("sales", COLUMNS, {"1.csv": old, "2.csv": new}, rules, mode="upsert", key=["id"])
    project.build()
    measured = "select rule, batch, measured from audit.measurements where outcome = 'fail' order by 1, 2"
    assert project.query(measured) == [
        ("alike", None, 1),
        ("fresh", None, 3.5 * 3600),
        ("hourly", None, 9 * 3600),
        ("moving", None, 1),
        ("of_each_file", "1.csv", 4),
        ("of_each_file", "2.csv", 4),
        ("size", None, 4),
    ]
