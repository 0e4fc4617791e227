"""Readers lose no more than `max_shrink` of a file or a table, unless someone meant it."""

import re
import shutil

import duckdb
import pytest
from dbt_airlock.read.feed.overwritten import GOLDEN_RATIO, SAMPLE_ROWS
from feeds import COLUMNS, HOLDING, pairs, readers_have, remove, send, text, week
from harness import Project, rule
from reader import read

ONCE = rule("unique_key", "once", columns=["id"])
WEEKS = range(1, 13)


def all_weeks(but=None):
    return [row for number in WEEKS if number != but for row in pairs(100 * number)]


@pytest.fixture(scope="module")
def twelve_weeks(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {f"w{n}.csv": week(n) for n in WEEKS}, [ONCE], HOLDING, key=["id"])
    project.build()
    return project


@pytest.fixture
def sales(twelve_weeks, tmp_path):
    return twelve_weeks.copy(tmp_path / "sales")


def test_a_file_that_is_overwritten_with_other_keys_stops_until_released(sales, tmp_path):
    lost = "raw_sales: w3.csv was overwritten, and 100% of its rows are gone, going by id."
    (tmp_path / "w3.csv").write_text(week(40))
    checked = sales.airlock("check", tmp_path / "w3.csv")
    assert (checked.code, lost in checked.out) == (1, True), checked.out

    (sales.path / "warehouse.duckdb").unlink()
    send(sales, "w3.csv", week(40))
    assert lost in sales.build(expect=1).out
    assert readers_have(sales) == all_weeks()
    assert sales.airlock("release", "sales", "w3.csv", "--reason", "The ids were wrong").code == 0
    assert sales.airlock("check", tmp_path / "w3.csv").code == 0
    sales.build()
    assert readers_have(sales) == all_weeks(but=3) + pairs(4000)


@pytest.mark.parametrize("settings", [{"key": ["id"], "mode": "upsert"}, pytest.param({}, marks=pytest.mark.slow)])
def test_a_model_that_sums_hides_no_overwritten_file(project, settings):
    project.seed("raw_sales", COLUMNS, {"1.csv": text(pairs(0, 1000)), "2.csv": week(20)}, **settings)
    project.model("sales", "select sum(amount) as total from ({{ airlock.passed(ref('raw_sales')) }})", publish="sales")
    project.build()
    send(project, "1.csv", text(pairs(0, 1050, amount=4)))
    project.build()
    send(project, "1.csv", text(pairs(50, 1000, amount=6)))
    doubted = re.search(r"1.csv was overwritten, and a sample shows that up to (\d+)%", project.build(expect=1).out)
    assert 10 < int(doubted[1]) < 20
    assert project.airlock("release", "sales", "1.csv", "--reason", "Cancelled orders").code == 0
    project.build()
    (project.path / "warehouse.duckdb").unlink()
    send(project, "1.csv", text(pairs(350, 1000, amount=6)))
    assert "1.csv was overwritten, and 30% of its rows are gone, going by id" in project.build(expect=1).out
    assert project.delivered("sales") == [(6150,)]


def test_the_loss_of_a_long_file_is_counted_exactly(project):
    rows = pairs(0, 1000)
    project.feed("sales", COLUMNS, {"1.csv": text(rows), "2.csv": text(pairs(5000, 1000))}, key=["id"])
    project.build()
    is_sampled = {row: (line * GOLDEN_RATIO) % 1 * len(rows) < SAMPLE_ROWS for line, row in enumerate(rows, 2)}
    # Of the rows that go, the sample has only three.
    gone = [row for row in rows if is_sampled[row]][:3] + [row for row in rows if not is_sampled[row]][:98]
    kept = [row for row in rows if row not in gone]

    send(project, "1.csv", text(kept + pairs(2000, 101)))
    assert "1.csv was overwritten, and 101 of the 2000 rows that readers have" in project.build(expect=1).out
    assert readers_have(project) == rows + pairs(5000, 1000)
    send(project, "1.csv", text(kept + gone[-1:] + pairs(2000, 100)))
    project.build()
    assert readers_have(project) == sorted(kept + gone[-1:]) + pairs(2000, 100) + pairs(5000, 1000)


def test_rows_may_move_to_a_new_file_unless_that_is_held(sales):
    send(sales, "w3.csv", week(40))
    send(sales, "w13.csv", week(3) + "399,x\n")
    assert "w3.csv was overwritten, and 100% of its rows are gone" in sales.build(expect=1).out
    assert readers_have(sales) == all_weeks()
    send(sales, "w13.csv", week(3))
    sales.build()
    assert readers_have(sales) == all_weeks() + pairs(4000)


@pytest.mark.slow
def test_a_file_is_known_by_what_tells_its_rows_from_all_others(project):
    def shops(number):
        return "shop,week,amount\n" + "".join(f"{shop},{number},5\n\n" for shop in range(150))

    def export(day):
        return "id,exported\n" + "".join(f"{key},2026-01-0{day}\n" for key in range(20))

    project.seed("raw_sales", dict.fromkeys(["shop", "week", "amount"], "integer"), {"1.csv": shops(1)})
    project.model("sales", "select sum(amount) as total from ({{ airlock.passed(ref('raw_sales')) }})", publish="sales")
    project.feed("staff", {"id": "integer", "exported": "date"}, {"all.csv": export(1)}, [ONCE])
    project.build()
    send(project, "2.csv", shops(2))
    project.write("inbox/raw_staff/all.csv", export(2))
    project.build()
    send(project, "1.csv", shops(3))
    assert "1.csv was overwritten, and 100% of its rows are gone, going by shop, week" in project.build(expect=1).out


@pytest.mark.slow
def test_a_lone_file_without_a_key_is_known_by_its_week_too(project):
    def shops(number, amount):
        return "shop,week,amount\n" + "".join(f"{shop},{number},{amount + shop}\n" for shop in range(20))

    project.seed("raw_sales", dict.fromkeys(["shop", "week", "amount"], "integer"), {"all.csv": shops(1, 5)})
    project.model("sales", "select sum(amount) as total from ({{ airlock.passed(ref('raw_sales')) }})", publish="sales")
    project.build()
    send(project, "all.csv", shops(1, 6))
    project.build()
    send(project, "all.csv", shops(2, 7))
    assert "100% of its rows are gone, going by shop, week" in project.build(expect=1).out
    assert project.delivered("sales") == [(310,)]


@pytest.mark.slow
def test_an_overwritten_file_whose_rows_cannot_be_looked_for_stops_until_released(sales):
    with duckdb.connect(sales.path / "warehouse.duckdb") as connection:
        connection.execute("update audit.files set profile = null")
    send(sales, "w3.csv", week(40))
    assert "w3.csv was overwritten, and Airlock has no record by which to look" in sales.build(expect=1).out
    assert readers_have(sales) == all_weeks()
    assert sales.airlock("release", "sales", "w3.csv", "--reason", "The ids were wrong").code == 0
    sales.build()
    assert readers_have(sales) == all_weeks(but=3) + pairs(4000)


@pytest.mark.slow
def test_after_an_erasure_only_the_erased_rows_may_leave_a_file(sales):
    send(sales, "w3.csv", text(pairs(305, 25)))
    assert sales.airlock("erase", "sales", "--where", "id between 300 and 304", "--reason", "Asked", "--yes").code == 0
    send(sales, "w3.csv", text(pairs(4000, 25)))
    assert "w3.csv was overwritten, and 100% of its rows are gone, going by id" in sales.build(expect=1).out
    send(sales, "w3.csv", text(pairs(305, 25)))
    sales.build()
    assert readers_have(sales) == [row for row in all_weeks() if not 300 <= row[0] <= 304]


def test_a_published_file_that_is_now_held_stays_until_it_is_dismissed(sales):
    sales.edit(
        "seeds/raw_sales.yml",
        "  data_tests:\n",
        "  data_tests:\n  - " + str(rule("holds", "known", expression="id <> 305", on_fail="hold_batch")) + "\n",
    )
    assert "w3.csv is unchanged, but 0 of its rows pass, where 30 did before" in sales.build(expect=1).out
    assert readers_have(sales) == all_weeks()
    assert sales.airlock("dismiss", "sales", "w3.csv", "--reason", "Test orders").code == 0
    sales.build()
    assert readers_have(sales) == all_weeks(but=3)


def test_a_forgotten_file_excuses_no_other_loss(sales):
    remove(sales, "w1.csv", "w2.csv")
    send(sales, "w3.csv", week(40))
    assert "w3.csv was overwritten" in sales.build(expect=1, airlock_forget_files=["w1.csv", "w2.csv"]).out
    send(sales, "w3.csv", week(3, amount=6))
    sales.build(airlock_forget_files=["w1.csv", "w2.csv"])
    assert readers_have(sales) == pairs(300, amount=6) + all_weeks()[90:]


@pytest.mark.slow
def test_without_a_key_a_daily_file_may_be_corrected_and_not_replaced(project):
    def day(number, amount):
        return "day,shop,amount\n" + "".join(f"2026-01-0{number},{shop},{amount}\n" for shop in "abc")

    project.feed("sales", {"day": "date", "shop": "text", "amount": "integer"}, {"sales.csv": day(1, 5)})
    project.build()
    send(project, "sales.csv", day(1, 6))
    project.build()
    send(project, "sales.csv", day(2, 6))
    assert "100% of its rows are gone, going by day, shop" in project.build(expect=1).out


@pytest.mark.slow
def test_a_forgotten_lookup_excuses_no_loss_of_the_table_that_reads_it(sales):
    sales.seed("raw_rates", {"rate": "integer"}, {"r1.csv": "rate\n1\n"})
    sales.edit("models/sales.sql", "{{", "-- depends_on: {{ ref('raw_rates') }}\n{{")
    sales.build()
    shutil.move(sales.path / "inbox/raw_rates/r1.csv", sales.path)
    sales.write("inbox/raw_rates/r2.csv", "rate\n2\n")
    send(sales, "w3.csv", week(40))
    assert "w3.csv was overwritten" in sales.build(expect=1, airlock_forget_files=["r1.csv"]).out


def test_check_gives_a_builds_verdict_on_a_copy_and_beside_an_edited_file(sales, tmp_path):
    (tmp_path / "w13.csv").write_text(text([(399, 5), *pairs(1300)]))
    send(sales, "w3.csv", week(3) + "399,5\n")
    (tmp_path / "w4 (1).csv").write_text(week(4))
    assert sales.airlock("check", tmp_path / "w4 (1).csv").code == 0
    repeating = sales.airlock("check", tmp_path / "w13.csv")
    assert (repeating.code, "id must be unique" in repeating.out) == (1, True), repeating.out


class TestTablesOverSources:
    """Each table is a dataset of its own, so that one build judges them all."""

    SELECTS = (
        ("keyed", "select amount, id from {}", {"key": ["id"]}),
        ("plain", "select id, week, amount from {}", {}),
        (
            "dated",
            "select max(max(week)) over () as exported_in, shop, sum(amount) as total from {} group by 2",
            {},
        ),
        ("totals", "select sum(amount) as total from {}", {}),
        ("rolling", "select * from {}", {"key": ["id"], "max_shrink": 1}),
    )

    @staticmethod
    def load(project, weeks, amount=1):
        rows = f"select 60 * week + n as id, week, n % 3 as shop, {amount} as amount"
        with duckdb.connect(project.path / "warehouse.duckdb") as connection:
            connection.execute(
                "create schema if not exists erp; create or replace table erp.orders as "
                f"{rows} from range({weeks.start}, {weeks.stop}) as weeks (week), range(60) as numbers (n)"
            )

    def stopped(self, project):
        reports = {name: project.report(name) for name, *_ in self.SELECTS}
        return {name: report["problems"][0].split(". ")[0] for name, report in reports.items() if report["problems"]}

    @pytest.mark.slow
    def test_rows_may_change_but_not_vanish(self, project):
        project.write("models/erp.yml", {"sources": [{"name": "erp", "tables": [{"name": "orders"}]}]})
        for name, select, settings in self.SELECTS:
            sql = select.format("{{ source('erp', 'orders') }}")
            project.model(name, sql, [rule("row_count", f"{name}_has_rows", min=1)], publish=name, **settings)
        self.load(project, range(40))
        project.build()
        self.load(project, range(4, 44), amount=2)
        project.build()

        for weeks in (range(25, 44), range(25, 65)):
            self.load(project, weeks, amount=2)
            project.build(expect=1)
            assert self.stopped(project) == {
                name: f"{name}: 1260 of the 2400 rows that readers have would be gone, going by id"
                for name in ("keyed", "plain")
            }
        assert [len(project.delivered(name)) for name in ("keyed", "rolling")] == [2400, 2400]

        assert project.airlock("release", "keyed", "keyed", "--reason", "Archived").code == 0
        project.build("--select", "keyed")
        self.load(project, range(46, 86), amount=2)
        assert "1260 of the 2400 rows" in project.build("--select", "keyed", expect=1).out


class TestRenamedUpdates:
    @pytest.mark.parametrize("mode", ["upsert", "snapshot"])
    @pytest.mark.parametrize(
        ("old", "new", "doubted"), [("01", "09", True), ("03", "00", True), ("03", "09", False), ("01", "00", False)]
    )
    def test_a_new_name_must_not_change_the_order(self, mode, old, new, doubted):
        before = {f"u0{number}.csv": text(pairs(0, 3, number)) for number in (1, 2, 3)}
        files = {name.replace(old, new): content for name, content in before.items()}
        found = read(files, COLUMNS, delivered=before, mode=mode, key=["id"])
        assert [(each.file, each.kind) for each in found.faults] == [(f"u{new}.csv", "overlap")] * doubted

    def test_a_new_warehouse_knows_the_old_names_from_the_delivery(self, project):
        files = {f"u0{number}.csv": text([(0, number), *pairs(100 * number, 3)]) for number in (1, 2, 3)}
        project.feed("sales", COLUMNS, files, mode="upsert", key=["id"])
        project.build()
        (project.path / "warehouse.duckdb").unlink()
        shutil.move(project.path / "inbox/raw_sales/u01.csv", project.path / "inbox/raw_sales/u09.csv")
        assert "u09.csv: it was u01.csv before, and its new name" in project.build(expect=1).out
        assert readers_have(project)[0] == (0, 3)


def test_a_new_warehouse_compares_restated_rows_with_the_delivery(project):
    project.seed("raw_sales", COLUMNS, {"a.csv": week(1)}, key=["id"])
    project.model("sales", "{{ airlock.passed(ref('raw_sales')) }}", [rule("restated", "settled")], publish="sales")
    project.build()
    (project.path / "warehouse.duckdb").unlink()
    send(project, "a.csv", text(pairs(100, 28, 6) + pairs(128, 2)))
    project.build(expect=1)
    assert project.returned("settled", "id") == [(key,) for key in range(100, 128)]
    assert readers_have(project) == pairs(100)
