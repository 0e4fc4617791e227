"""Snapshots and updates, the order of files, and the rules on a feed as a series."""

from datetime import datetime

import pytest
from dbt_airlock.contracts.scaffold.feed import periods_that_fit
from dbt_airlock.settings.periods import period_of
from feeds import COLUMNS, HOLDING, pairs, readers_have, remove, send, text, week
from harness import rule
from reader import draft, read

ONCE = rule("unique_key", "once", columns=["id"])


def snapshot(amount, count=30):
    return text(pairs(0, count, amount))


def seed_step(project):
    step = project.report("sales")["steps"][0]
    return [step[name] for name in ("rows", "kept", "set_aside", "held", "superseded")]


class TestSnapshots:
    @pytest.mark.slow
    def test_the_latest_that_passes_is_the_table(self, project):
        files = {"week8.csv": snapshot(8), "week9.csv": snapshot(9), "week10.csv": snapshot("x")}
        rules = [ONCE, rule("row_count", "size", max=40)]
        project.feed("sales", COLUMNS, files, rules, HOLDING, mode="snapshot")
        project.build(expect=1)
        assert (readers_have(project), seed_step(project)) == (pairs(0, amount=9), [90, 30, 0, 30, 30])

        send(project, "week11.csv", snapshot(11) + "0,11\n")
        project.build(expect=1)
        assert (project.report("sales")["status"], readers_have(project)) == ("stopped", pairs(0, amount=9))

        send(project, "week12.csv", snapshot(12))
        assert "PUBLISHED. 4 rules passed." in project.build().out
        assert (readers_have(project), seed_step(project)) == (pairs(0, amount=12), [151, 30, 0, 0, 121])
        assert project.query("select count(*) from audit.quarantine_open") == [(0,)]

        remove(project, *(f"week{number}.csv" for number in range(9, 13)))
        assert "the last delivery took week12.csv, now gone" in project.build(expect=1).out
        send(project, "week13.csv", snapshot(12, 26))
        assert "week13.csv is the new snapshot, and 26 of its rows pass, where 30" in project.build(expect=1).out
        send(project, "week14.csv", snapshot(8))
        remove(project, "week13.csv")
        assert "week14.csv: it has the same rows as week8.csv, the snapshot before" in project.build().out
        assert readers_have(project) == pairs(0, amount=8)
        remove(project, "week14.csv")
        project.build()

    @pytest.mark.slow
    def test_a_sender_who_overwrites_one_file(self, project):
        project.feed("sales", COLUMNS, {"stock.csv": snapshot(1)}, [ONCE], HOLDING, mode="snapshot")
        project.build()
        for bad in (snapshot("x"), snapshot(2, 5)):
            send(project, "stock.csv", bad)
            assert "stock.csv was overwritten" in project.build(expect=1).out
            assert readers_have(project) == pairs(0, amount=1)
        send(project, "stock.csv", snapshot(3, 29))
        project.build()
        assert readers_have(project) == pairs(0, 29, 3)

    def test_a_first_build_compares_with_the_snapshot_before_and_no_model_may_read_them_all(self, project):
        project.feed("sales", COLUMNS, {"s1.csv": snapshot(1), "s2.csv": snapshot(2, 9)}, mode="snapshot")
        project.write("models/sales.sql", "select * from {{ ref('raw_sales') }}")
        out = project.build(expect=1).out
        assert "s2.csv is the new snapshot, and 9 of its rows pass, where 30 did before" in out
        assert "sales reads raw_sales directly" in out


class TestUpserts:
    @pytest.mark.slow
    def test_t14_each_key_has_its_latest_row_that_passed(self, project):
        small = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
        files = {"u9.csv": snapshot(1), "u10.csv": text([(0, 500), *pairs(20, 15, 2)])}
        project.feed("sales", COLUMNS, files, [ONCE, small], HOLDING, mode="upsert", key=["id"])
        project.build()
        assert (readers_have(project), seed_step(project)) == (pairs(0, 20, 1) + pairs(20, 15, 2), [46, 35, 1, 0, 10])
        assert project.query("select file, line from audit.quarantine_open") == [("u10.csv", 2)]

        send(project, "u11.csv", text([(1, "x"), (2, 3)]))
        send(project, "u12.csv", text([(0, 50), (1, 4)]))
        project.build(expect=1)
        assert project.query("select distinct file from audit.quarantine_open") == [("u11.csv",)]
        send(project, "u13.csv", text([(2, 5)]))
        project.build()
        assert readers_have(project)[:4] == [(0, 50), (1, 4), (2, 5), (3, 1)]
        assert project.query("select count(*) from audit.quarantine_open") == [(0,)]

        remove(project, "u11.csv")
        send(project, "u9.csv", text(pairs(0, 11, 1) + pairs(500, 19)))
        lost = "u9.csv was overwritten, and 30% of its rows are gone"
        assert lost in project.build(expect=1).out

    def test_it_needs_a_key(self, project):
        project.feed("sales", COLUMNS, {"a.csv": week(1)}, mode="upsert")
        assert "`mode: upsert` needs a `key`" in project.build(expect=1).out


class TestOrder:
    @pytest.mark.parametrize(
        ("names", "period", "doubted"),
        [
            (["week9.csv", "week10.CSV"], None, []),
            (["2025-12-31.csv", "2026-01-01.csv"], None, []),
            (["Mar.csv", "Apr.csv"], None, ["Mar.csv"]),
            (["31-12-2025.csv", "01-01-2026.csv"], None, ["31-12-2025.csv"]),
            (["31122025.csv", "01012026.csv"], None, ["31122025.csv"]),
            (["s1.csv", "s1_corrected.csv"], None, ["s1_corrected.csv"]),
            (["31-12-2025.csv", "01-01-2026.csv"], "%d-%m-%Y", []),
            (["2026-01.csv", "2026-01_v2.csv"], "%Y-%m", ["2026-01.csv", "2026-01_v2.csv"]),
            (["2026-01.csv", "latest.csv"], "%Y-%m", ["latest.csv"]),
        ],
    )
    def test_an_order_that_cannot_be_told_is_not_guessed(self, names, period, doubted):
        files = {name: snapshot(number) for number, name in enumerate(names)}
        found = read(files, COLUMNS, mode="snapshot", period=period)
        assert [(each.file, each.kind) for each in found.faults] == [(name, "unordered") for name in doubted]

    @pytest.mark.parametrize("mode", ["snapshot", "upsert"])
    def test_an_old_file_under_a_new_name_and_a_slip_in_the_year_do_not_win(self, mode):
        amounts = {"2020-01": 1, "2020-02": 2, "2020-03": 2, "2020-04": 1, "2099-05": 3}
        files = {f"{name}.csv": snapshot(amount) for name, amount in amounts.items()}
        found = read(files, COLUMNS, mode=mode, period="%Y-%m", key=["id"])
        assert sorted((each.file, each.kind) for each in found.faults) == [
            ("2020-04.csv", "overlap"),
            ("2099-05.csv", "far_ahead"),
        ]

    @pytest.mark.parametrize(
        ("names", "start"),
        [
            (["spend_2024-03.csv"], (2024, 3, 1)),
            (["x20240315.csv", "x20240316.csv"], (2024, 3, 15)),
            (["2026-W14.csv"], (2026, 3, 30)),
            (["Spend March 2024.xlsx", "Spend Apr 2024.xlsx"], (2024, 3, 1)),
            (["q_2024Q3.csv"], (2024, 7, 1)),
            (["03-01-2020.csv", "03-22-2020.csv"], (2020, 3, 1)),
            (["dump_2024-03-15T10-30.csv"], (2024, 3, 15, 10, 30)),
            (["2023.csv", "2024.csv"], (2023, 1, 1)),
        ],
    )
    def test_init_drafts_the_period_from_the_names(self, names, start):
        (pattern,) = periods_that_fit(names)
        assert period_of(names[0], pattern) == datetime(*start)

    def test_t10_init_asks_for_a_mode_where_files_overlap_and_for_an_order_where_it_has_none(self):
        files = {f"city_2026-01-0{day}.csv": snapshot(day) for day in range(1, 7)}
        asked = draft(files, "--key", "id")
        assert (asked.code, "180 of 180 rows have a key that another file has too" in asked.words) == (2, True)
        settings = draft(files, "--key", "id", "--mode", "snapshot").settings
        assert (settings["mode"], settings["period"]) == ("snapshot", "%Y-%m-%d")
        two_ways = {"01-02-2026.csv": snapshot(1), "02-01-2026.csv": snapshot(2)}
        assert '--period "%d-%m-%Y" or --period "%m-%d-%Y"' in draft(two_ways, "--mode", "snapshot").words
        assert (
            "do not say whether it is later" in draft({"a.csv": week(1), "b.csv": week(2)}, "--mode", "snapshot").words
        )


@pytest.mark.long
def test_arrives_finds_missing_and_overdue_periods(project):
    feeds = {
        "months": ("%Y-%m", ["2025-10", "2025-12"], {"every": "month", "due": "10 days"}, "2026-03-10"),
        "work": ("%Y-%m-%d", ["2025-12-23", "2025-12-27", "2025-12-29"], {"every": "working day"}, "2025-12-31"),
        "weeks": ("%Y-W%V", ["2025-W52"], {"every": "week", "counted_from": "start"}, "2026-01-05"),
        "days": ("%Y%m%d", ["20240228"], {"every": "day", "due": "9 hours", "since": "2024-02-27"}, "2024-03-02 08:59"),
        "quarters": ("%Y-Q%q", ["2025-Q3"], {"every": "quarter"}, "2026-04-01"),
    }
    for name, (period, files, arguments, now) in feeds.items():
        arrives = rule("arrives", as_of=now, **arguments, except_for=["2025-12-25"] if name == "work" else [])
        project.feed(name, COLUMNS, {f"{file}.csv": week(n) for n, file in enumerate(files)}, [arrives], period=period)
    project.edit("models/months.yml", "publish: months", "publish: months\n        held: warn")
    assert "no file has arrived for 2025-11" in project.build(expect=1).out
    missing = {
        name: [batch.removeprefix("missing-") for batch in project.report(name)["held_batches"]] for name in feeds
    }
    assert missing == {
        "months": ["2025-11", "2026-01"],
        "work": ["2025-12-24", "2025-12-26", "2025-12-30"],
        "weeks": ["week-of-2025-12-29", "week-of-2026-01-05"],
        "days": ["2024-02-27", "2024-02-29"],
        "quarters": ["2025-Q4", "2026-Q1"],
    }
    assert (len(project.delivered("months")), project.report("months")["needs_attention"]) == (60, True)
    assert project.airlock("dismiss", "months", "missing-*", "--reason", "The shop was shut").code == 0
    project.build("--select", "+months")


@pytest.mark.long
def test_restated_reports_each_change_once(project):
    def publish(**arguments):
        rules = [rule("restated", "settled", column_name="day", before="2026-01-05", **arguments)]
        sql = "select *, date '2026-01-01' + cast(id as integer) as day from ({{ airlock.passed(ref('raw_sales')) }})"
        project.model("sales", sql, rules, publish="sales")

    def found():
        return project.query(
            "select action, value from audit.quarantine where rule = 'settled' "
            "and recorded_at = (select max(recorded_at) from audit.runs) order by 2"
        )

    project.seed("raw_sales", COLUMNS, {"all.csv": snapshot(1)}, mode="snapshot", key=["id"])
    publish(max_share=0.1)
    project.build()
    assert project.rules("sales")["settled"]["status"] == "pass"
    send(project, "all.csv", text([*pairs(0, 28, 1), (28, 2), (40, 1)]))
    project.build()
    assert found() == [("tolerated", "id=28: amount was 1 and is 2"), ("tolerated", "id=29: gone")]

    send(project, "all.csv", text([(0, 9), *pairs(1, 27, 1), (28, 2), (40, 1)]))
    project.build(expect=1)
    assert found() == [("stop", "id=0: amount was 1 and is 9")]
    assert project.airlock("release", "sales", "sales", "--reason", "A refund").code == 0
    project.build()
    assert (found(), project.delivered("sales")[0][:2]) == ([("waived", "id=0: amount was 1 and is 9")], (0, 9))

    publish(max_share=0.1, on_fail="warn")
    send(project, "all.csv", text([(0, 9), *pairs(1, 23, 1), *pairs(24, 5, 7), (40, 1)]))
    project.build()
    assert [action for action, _ in found()] == ["warn"] * 5
    project.build()
    assert found() == []
