"""A feed over time: what is new, what is doubled, and what would vanish."""

import os
import threading
import time

import pytest
from feeds import COLUMNS, HOLDING, pairs, readers_have, remove, send, text, week
from harness import Project, rule
from reader import read

SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")
BAD = week(10, amount="x")


@pytest.fixture(scope="module")
def first_weeks(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"week8.csv": week(8), "week9.csv": week(9)}, [SMALL], HOLDING)
    project.build()
    return project


@pytest.fixture
def sales(first_weeks, tmp_path):
    return first_weeks.copy(tmp_path)


BOTH = pairs(800) + pairs(900)


class TestCopies:
    def test_t1_a_copy_counts_once_and_is_named(self, sales):
        send(sales, "week8 (1).csv", week(8))
        assert "NOTE  week8 (1).csv: it is a copy of week8.csv" in sales.build().out
        assert readers_have(sales) == BOTH
        assert [(each["rows"], each["skipped"]) for each in sales.manifest("sales")["inputs"]] == [
            (0, {"copy": 30}),
            (30, {}),
            (30, {}),
        ]
        remove(sales, "week8.csv")
        sales.build()
        assert readers_have(sales) == BOTH

    def test_a_copy_under_the_next_weeks_name_is_red_until_it_is_dismissed(self, sales):
        send(sales, "week1.csv", week(9))
        assert "FAIL  week1.csv: it is a copy of week9.csv" in sales.build(expect=1).out
        assert (sales.report("sales")["status"], readers_have(sales)) == ("published", BOTH)
        assert sales.airlock("dismiss", "sales", "week1.csv", "--reason", "Sent by mistake").code == 0
        send(sales, "week9.csv", week(9, amount=6))
        sales.build()
        assert readers_have(sales) == pairs(800) + pairs(900, amount=6)

    @pytest.mark.parametrize(
        ("name", "content", "kinds", "rows"),
        [
            ("Copy of w1.csv", week(1).replace("\n", "\r\n"), ["copy"], 30),
            ("w1.tsv", text(reversed(pairs(100))).replace(",", "\t"), ["copy"], 30),
            ("w10.csv", week(1), ["repeat"], 30),
            ("w1_corrected.csv", text([*pairs(100, 29), (129, 6)]), ["overlap"], 60),
            ("w1_v2.csv", week(1, amount=6), ["overlap"], 60),
            ("w1_north.csv", week(1, amount=6), [], 60),
            ("w2.csv", text(pairs(200) * 2), ["overlap"], 90),
            ("year so far.csv", text(pairs(100, 300)), ["overlap"], 330),
            ("w2.csv", text([(100, 5), *pairs(200)]), [], 61),
        ],
    )
    def test_t1_other_ways_to_send_rows_twice(self, name, content, kinds, rows):
        found = read({"w1.csv": week(1), name: content}, COLUMNS)
        assert (found.kinds, len(found.rows)) == (kinds, rows)

    def test_rows_that_repeat_anyway_are_no_overlap_and_copies_can_be_kept(self):
        few_kinds = {f"w{n}.csv": text([(k % 25, 1) for k in range(100 + n)]) for n in (1, 2)}
        assert len(read(few_kinds, COLUMNS).clean_rows) == 203
        assert len(read({"a.csv": week(1), "b.csv": week(1)}, COLUMNS, keep_copies=True).clean_rows) == 60

    @pytest.mark.slow
    def test_t2_the_newcomer_is_held_and_the_week_stays(self, project):
        unique = rule("unique_key", "once", columns=["id"], on_fail="hold_batch")
        project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2), "w1 (1).csv": week(1)}, [unique])
        project.build(expect=1)
        assert project.report("sales")["held_batches"] == ["w1 (1).csv"]
        remove(project, "w1 (1).csv")
        send(project, "a.csv", text([(200, 6), (300, 6)]))
        project.build(expect=1)
        assert (project.report("sales")["held_batches"], readers_have(project)) == (["a.csv"], pairs(100) + pairs(200))

        assert project.airlock("release", "sales", "a.csv", "--reason", "Two real orders").code == 0
        project.build()
        project.build()
        assert len(readers_have(project)) == 62

    def test_t2_where_the_newcomer_cannot_be_told_readers_keep_their_version(self, project):
        unique = rule("unique_key", "once", columns=["id"], on_fail="hold_batch")
        files = {f"w{n}.csv": week(n) for n in (1, 2, 3)}
        project.feed("sales", COLUMNS, files, [unique], batch="id // 100")
        project.build()
        send(project, "late.csv", text([(100, 7)]))
        assert "w1.csv is unchanged, but 0 of its rows pass, where 30 did before" in project.build(expect=1).out
        assert len(readers_have(project)) == 90


class TestReplacedFiles:
    @pytest.mark.parametrize(("content", "rows"), [("", 0), (week(8, 10), 10), (week(8, amount=500), 0), (week(9), 0)])
    def test_t3_an_overwritten_file_takes_no_rows_from_readers(self, sales, content, rows):
        send(sales, "week8.csv", content)
        out = sales.build(expect=1).out
        assert f"week8.csv was overwritten, and {rows} of its rows pass, where 30 did before" in out
        assert (sales.report("sales")["status"], readers_have(sales)) == ("stopped", BOTH)

    @pytest.mark.slow
    def test_a_tenth_may_go_and_a_release_accepts_just_that_content(self, sales):
        send(sales, "week9.csv", week(9, 27))
        sales.build()
        send(sales, "week8.csv", week(8, 10))
        sales.build(expect=1)
        assert sales.airlock("release", "sales", "week8.csv", "--reason", "Test orders were taken out").code == 0
        send(sales, "week8.csv", week(8, 10, amount=6))
        sales.build(expect=1)
        send(sales, "week8.csv", week(8, 10))
        sales.build()
        assert readers_have(sales) == pairs(800, 10) + pairs(900, 27)
        assert [waiver["rule"] for waiver in sales.manifest("sales")["waivers"]] == ["max_shrink"]

    def test_t3_a_new_warehouse_learns_the_sizes_from_the_delivery(self, sales):
        (sales.path / "warehouse.duckdb").unlink()
        send(sales, "week8.csv", week(8, 10))
        assert "10 of its rows pass, where 30 did before" in sales.build(expect=1).out


class TestHeldBatches:
    @pytest.mark.slow
    def test_t4_a_held_file_is_red_until_someone_decides_whatever_its_name(self, sales):
        send(sales, "week10.csv", BAD)
        send(sales, "Apr.csv", "")
        send(sales, "week11.csv", week(11))
        sales.build("--write-json", expect=1)
        assert readers_have(sales) == BOTH + pairs(1100)
        assert [sales.dbt("retry").code for _ in range(2)] == [1, 1]
        sales.build(expect=1)

        assert sales.airlock("dismiss", "sales", "week1*", "Apr.csv", "--reason", '=Lost, "for good"').code == 0
        out = sales.build().out
        assert ("Dismissed: Apr.csv, week10.csv." in out, "HELD" in out) == (True, False)
        assert readers_have(sales) == BOTH + pairs(1100)
        assert sales.query("select count(*) from audit.quarantine_open") == [(0,)]
        assert sales.manifest("sales")["held_batches"] == ["Apr.csv", "week10.csv"]

        send(sales, "week10.csv", BAD + "1099,y\n")
        assert "Held: week10.csv." in sales.build(expect=1).out
        sales.edit("models/sales.yml", "publish: sales", "publish: sales\n        held: warn")
        sales.build()

    def test_t5_a_held_file_can_be_deleted(self, sales):
        send(sales, "week10.csv", BAD)
        sales.build(expect=1)
        remove(sales, "week10.csv")
        sales.build()
        assert readers_have(sales) == BOTH

    @pytest.mark.slow
    def test_t11_a_held_file_is_stored_once(self, sales):
        send(sales, "week10.csv", week(10, 49) + "1049,x\n")
        for number in (11, 12, 13):
            send(sales, f"week{number}.csv", week(number))
            sales.build(expect=1)
        assert sales.query("select count(*) from audit.quarantine_rows") == [(50,)]
        by_run = "select count(*), count(*) filter (is_cause), sum(line) from audit.quarantine group by run_id"
        assert sales.query(by_run) == [(50, 1, sum(range(2, 52)))] * 3
        assert sales.query("select count(*) from audit.quarantine_open") == [(50,)]

    def test_t14_a_released_batch_is_no_longer_shown_as_held(self, sales):
        send(sales, "week10.csv", week(10) + "1049,x\n")
        assert "HELD  week10.csv" in sales.build(expect=1).out
        assert sales.airlock("release", "sales", "week10.csv", "--reason", "One amount is unknown").code == 0
        out = sales.build().out
        assert ("HELD" in out, "Released by a waiver: week10.csv." in out) == (False, True)


class TestFilesThatAreNotRead:
    def test_t6_a_file_that_is_still_arriving_is_named_and_not_read(self, sales):
        names = [f"week10.csv{ending}" for ending in (".crdownload", ".filepart", ".part", ".tmp")]
        for name in names:
            send(sales, name, week(10, 3))
        send(sales, "week10.csv", "")
        out = sales.build().out
        first, *others = sorted(names)
        (note,) = [line for line in out.splitlines() if line.startswith(f"  NOTE  {first}: it is not read")]
        assert note.endswith(f". Likewise: {', '.join(others)}")
        assert readers_have(sales) == BOTH
        os.utime(sales.path / "inbox/raw_sales/week10.csv.part", (time.time() - 90_000,) * 2)
        assert "FAIL  week10.csv.part: it is not read" in sales.build(expect=1).out

    def test_t6_a_slow_writer_stops_the_publishing(self, sales):
        path, is_done = sales.path / "inbox/raw_sales/week10.csv", threading.Event()

        def append():
            for key, amount in pairs(1003, 57):
                with path.open("a") as file:
                    file.write(f"{key},{amount}\n")
                if is_done.wait(2):
                    return

        path.write_text(week(10, 3))
        writer = threading.Thread(target=append)
        writer.start()
        try:
            assert "week10.csv changed " in sales.build(expect=1).out
        finally:
            is_done.set()
            writer.join()
        assert readers_have(sales) == BOTH

    @pytest.mark.slow
    def test_t7_a_file_that_the_pattern_just_misses_is_red(self, sales):
        sales.edit("seeds/raw_sales.yml", "raw_sales/*", "raw_sales/week*.csv")
        sales.seed("raw_other", COLUMNS)
        sales.edit("seeds/raw_other.yml", "inbox/raw_other/*", "inbox/raw_sales/other/*")
        missed = ["2026-06/week10.csv", "WEEK11.CSV", "week12.xlsx"]
        for number, name in enumerate([*missed, "other/week1.csv", "notes.txt", "archive/week1.csv"]):
            send(sales, name, week(number))
        sales.edit("seeds/raw_sales.yml", "files:", "ignore: [archive]\n        files:")
        assert "FAIL  2026-06/week10.csv: it is not read" in sales.build(expect=1).out
        assert [file["batch"] for file in sales.report("sales")["passed_over"]] == missed
        assert sales.airlock("dismiss", "sales", "*", "--reason", "Not ours").code == 0
        sales.build()


def test_t8_the_share_that_may_be_set_aside_holds_for_each_batch(project):
    files = {f"m{number}.csv": week(number) for number in range(1, 11)}
    intake = [rule("matches_header"), rule("parses", on_fail="set_aside")]
    project.feed("sales", COLUMNS, files | {"m11.csv": week(11, amount="x")}, intake=intake)
    assert "in m11.csv, 30 of 30 rows were set aside, more than 10%" in project.build(expect=1).out
    send(project, "m11.csv", week(11, 27) + "1190,x\n1191,x\n1192,x\n")
    project.build()
    assert len(readers_have(project)) == 327


class TestEmptyColumns:
    def test_t9_a_column_that_is_suddenly_empty_stops(self, project):
        project.feed("sales", COLUMNS, {"now.csv": week(1)})
        project.build()
        send(project, "now.csv", week(2, amount=""))
        for _ in range(2):
            assert "now.csv: column amount is empty in all 30 rows" in project.build(expect=1).out
        assert readers_have(project) == pairs(100)

    @pytest.mark.parametrize(
        ("earlier", "rows", "is_found"),
        [
            ([week(1)], 30, True),
            ([week(1, 5), week(2, 5), week(3, 5)], 5, True),
            ([week(1)], 1, False),
            ([week(1, 29, "") + "199,5\n"], 30, False),
            ([week(1, amount=""), week(2)], 30, False),
        ],
    )
    def test_t9_only_where_chance_is_no_explanation(self, earlier, rows, is_found):
        files = {f"w{number}.csv": content for number, content in enumerate(earlier)}
        found = read(files | {"w9.csv": week(9, rows, ""), "w10.csv": week(10, rows, "")}, COLUMNS)
        assert [each.file for each in found.faults] == (["w9.csv", "w10.csv"] if is_found else [])


@pytest.mark.long
def test_a_hundred_builds_with_the_same_held_rows_hardly_grow_the_warehouse(project):
    files = {"w1.csv": text(pairs(0, 10_000)), "w2.csv": text([*pairs(10_000, 9_999), (19_999, "x")])}
    project.feed("sales", COLUMNS, files, intake=HOLDING)
    sizes = []
    for _ in range(100):
        project.build(expect=1)
        sizes.append(sum(path.stat().st_size for path in project.path.glob("warehouse.duckdb*")))
    assert max(sizes) < 2 * sizes[0], sizes
    assert project.query("select count(*), count(distinct run_id) from audit.quarantine") == [(1_000_000, 100)]
