"""`dbt_airlock.check` and `dbt_airlock.latest`."""

import csv
import gzip
import io
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import dbt_airlock
import layouts
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dbt_airlock.checking.frames import frame_of
from feeds import COLUMNS, pairs, week
from harness import Project, process, rule
from reader import read, save

TOO_MUCH = "amount must be at most 100"
RULES = [
    rule("in_range", "small", column_name="amount", max=100),
    rule("unique_key", "once", columns=["id"]),
    rule("rate_between", "few_free", condition="amount = 0", max=0.5, on_fail="hold_batch"),
]
MIXED = {"id": [1, 2, 3, 100], "amount": ["5", "500", "<b>x", "5"], "note": ["a", "b", "c", "d"]}
REASONS = [TOO_MUCH, "amount is not a number", "id must be unique"]
WITHOUT_TABLES = """
import csv
import gzip
import io
import random
import sys
sys.modules.update(dict.fromkeys(["pandas", "polars", "pyarrow"]))
import dbt_airlock
print(dbt_airlock.check(sys.argv[1]).passed.fetchall(), dbt_airlock.latest().table().count("*").fetchall())"""


@pytest.fixture(scope="module")
def shop(module_project):
    module_project.feed("sales", COLUMNS, {"w1.csv": week(1)}, RULES)
    module_project.build()
    return module_project


@pytest.fixture
def check(shop):
    return lambda data, **options: dbt_airlock.check(data, project_dir=shop.path, **options)


@pytest.mark.long
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_rows_come_back_as_they_were_given(check, kind):
    table = kind(MIXED)
    result = check(table)
    assert (type(result.passed), type(result.failed), result.verdict, bool(result)) == (
        type(table),
        type(table),
        "stop",
        False,
    )
    assert pa.table(result.passed).select(list(MIXED)).to_pylist() == [{"id": 1, "amount": "5", "note": "a"}]
    failed = pa.table(result.failed).to_pydict()
    assert (failed["amount"], failed["airlock_reasons"]) == (MIXED["amount"][1:], REASONS)


def test_pandas_keeps_its_index_and_no_value_is_bent_to_fit(check):
    table = pd.DataFrame({"amount": [5, True, 1.5, "7", None]}, index=pd.Index([9, 8, 7, 6, 5], name="id"))
    table = table.assign(band=pd.cut(range(5), 2), month=pd.period_range("2026-01", periods=5, freq="M"))
    result = check(table)
    assert (list(result.passed.index), list(result.failed.index)) == ([9, 6, 5], [8, 7])
    with pytest.raises(dbt_airlock.AirlockError, match="more than one column called id"):
        check(pd.DataFrame([[1, 2, 3]], columns=["id", "ID", "amount"]))
    with pytest.raises(TypeError, match="not dict"):
        check(MIXED)


def test_a_lazy_frame_is_run_once_and_comes_back_lazy(check):
    runs = []
    result = check(pl.LazyFrame(MIXED).map_batches(lambda table: runs.append(len(table)) or table))
    assert (result.passed.collect().rows(), runs) == ([(1, "5", "a")], [4])
    assert result.failed.collect()["airlock_reasons"].to_list() == REASONS


def loaded(table, columns, folder, **settings):
    """What the loader makes of a frame."""
    frame_of(table).write(folder / "a.parquet")
    return read({"a.parquet": (folder / "a.parquet").read_bytes()}, columns, **settings)


def test_wide_integers_are_numbers(tmp_path):
    table = pl.DataFrame({"a": [-5, None], "b": [7, 2**100]}, schema={"a": pl.Int128, "b": pl.UInt128})
    assert loaded(table, {"a": "integer", "b": "decimal(38,0)"}, tmp_path).clean_rows == [(-5, 7), (None, 2**100)]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_float_is_read_as_the_same_number_in_a_workbook(kind, tmp_path):
    numbers = [0.1 + 0.2, 1000000.1 - 1000000, 0.3 - 0.1 - 0.2, 4.35 * 100, 12345678.9 * 3, 7.0, 0.125, 1 / 3, 1e-10]
    columns = {"cents": "decimal(12,2)", "whole": "integer", "fine": "decimal(20,10)", "double": "double"}
    book = openpyxl.Workbook()
    book.active.append(list(columns))
    for line, number in enumerate(numbers, start=2):
        for place in range(1, 5):
            # As text, or openpyxl would store only 16 digits.
            book.active.cell(line, place, repr(number)).data_type = "n"
    book.save(tmp_path / "a.xlsx")
    table = kind(dict.fromkeys(columns, numbers))
    rows = loaded(table, columns, tmp_path).rows
    assert rows == read({"a.xlsx": (tmp_path / "a.xlsx").read_bytes()}, columns).rows
    assert [row[0] for row in rows] == [*map(Decimal, ["0.3", "0.1", "0", "435", "37037036.7", "7"]), *[None] * 3]
    assert ([row[1] for row in rows], [row[3] for row in rows]) == (
        [None, None, 0, 435, None, 7, None, None, None],
        numbers,
    )
    assert loaded(table, columns, tmp_path, decimal_mark=",").rows == rows


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, lambda given: pd.DataFrame(given, dtype=object), pl.DataFrame, pa.table]
)
def test_a_time_with_a_zone_keeps_its_own_day(kind, tmp_path):
    times = [None, *(datetime(2026, 1, 15, hour, tzinfo=ZoneInfo("Europe/Berlin")) for hour in (0, 1))]
    found = loaded(kind({"day": times, "at": times}), {"day": "date", "at": "timestamp"}, tmp_path)
    assert found.rows == [(None, None), (date(2026, 1, 15), datetime(2026, 1, 14, 23)), (None, datetime(2026, 1, 15))]
    assert (found.kinds, "'2026-01-15 01:00:00" in found.words) == (["unreadable"], True)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"id": [1, 2, 3]}, "column amount is missing"),
        ({"id": [1, 2, 3], "amount": [0, 0, 5]}, "amount = 0"),
        ({"id": [1, 2, 3], "amount": [1, 2, 3], "amount ": [1, 2, 3]}, "the column name 'amount' is repeated"),
    ],
)
def test_a_fault_of_the_whole_table_fails_every_row(check, columns, reason):
    result = check(pl.DataFrame(columns))
    assert (len(result.passed), [reason in each for each in result.failed["airlock_reasons"]]) == (0, [True] * 3)


def test_a_file_gives_typed_rows_with_their_lines(check, tmp_path):
    (tmp_path / "upload").write_text("amount;id\n5;1\n\n500;2\n")
    assert check(tmp_path / "upload", name="w2.csv").passed.fetchall() == [(1, 5)]
    result = check(str(tmp_path / "upload"), name="w2.csv")
    assert result.failed.fetchall() == [(2, 500, "w2.csv", 4, TOO_MUCH)]
    assert [(each.rule, each.line, each.value) for each in result.failures] == [("small", 4, "500")]


@pytest.mark.slow
def test_numbers_in_pandas_are_not_read_by_the_senders_spelling(project):
    large = rule("in_range", "large", column_name="price", min=100)
    project.feed("prices", {"price": ("decimal(10,3)", {"decimal_mark": ",", "thousands_mark": "."})}, {}, [large])

    def passing(*values):
        return list(
            dbt_airlock.check(pd.DataFrame({"price": values}, dtype=object), project_dir=project.path).passed["price"]
        )

    assert passing(Decimal("1.500"), Decimal("150.5"), Decimal("200.25")) == [Decimal("150.5"), Decimal("200.25")]
    assert (passing(1.125, 150), passing(1.125, "150,5")) == ([150], ["150,5"])


def test_a_notebook_shows_the_verdict_and_values_stay_text(check):
    result = check(pl.DataFrame(MIXED))
    assert repr(result).startswith("(table): FAILED. Of 5 rules, 3 failed, 2 passed.\n  FAIL  ")
    assert ("&lt;b&gt;x" in result._repr_html_(), "<b>x" in result._repr_html_()) == (True, False)


@pytest.mark.slow
def test_threads_share_one_project_and_nothing_else(shop, tmp_path, own_compiler):
    project, here = shop.copy(tmp_path / "copy"), Path.cwd()

    def failing(number):
        table = pl.DataFrame({"id": range(20), "amount": [500 if n == number else 5 for n in range(20)]})
        return dbt_airlock.check(table, project_dir=project.path).failed["id"].to_list()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(failing, range(18))) == [[number] for number in range(18)]
    assert (Path.cwd(), len(list(project.path.glob("target/**/compiled-*")))) == (here, 1)


def test_neither_needs_a_library_of_tables(shop, tmp_path):
    (tmp_path / "w2.csv").write_text("id,amount\n1,5\n")
    run = process(sys.executable, "-c", WITHOUT_TABLES, tmp_path / "w2.csv", cwd=shop.path)
    assert (run.code, run.out) == (0, "[(1, 5)] [(30,)]\n")


def test_latest_opens_only_what_matches_its_checksums(shop, tmp_path):
    delivery = dbt_airlock.latest("sales", project_dir=shop.path)
    assert (delivery.version, delivery.tables) == (shop.latest("sales"), {"sales": 30})
    assert delivery.table().fetchall() == pairs(100)
    project = shop.copy(tmp_path / "copy")
    with pytest.raises(dbt_airlock.AirlockError, match="name one of the datasets"):
        dbt_airlock.latest("sale", deliveries=project.path / "deliveries")
    (project.delivery("sales") / "sales.parquet").write_bytes(b"PAR1")
    with pytest.raises(dbt_airlock.AirlockError, match=r"sales\.parquet has changed"):
        dbt_airlock.latest(deliveries=project.path / "deliveries")


KINDS = {"id": "integer", "amount": "decimal(9,2)", "share": "double", "day": "date", "at": "timestamp", "note": "text"}
CELLS = {
    "amount": [Decimal("0.10"), Decimal("-7.00"), Decimal("99.99"), Decimal("100.01")],
    "share": [0.1, 1.0, 1e-7, 123456.789, -2.5],
    "day": [date(2026, 1, 31), date(1999, 12, 1)],
    "at": [datetime(2026, 1, 2), datetime(2026, 1, 2, 23, 59, 1)],
    "note": ["a", "007", "1.10", 'é, "b"\nc', " "],
}


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("typed"))
    aside = {"on_fail": "set_aside"}
    rules = [
        rule("in_range", "small", columns={"amount": {"max": 100}, "share": {"min": 0}}, **aside),
        rule("in_range", "recent", column_name="day", min="2000-01-01", **aside),
        rule("required", "noted", columns=["note", "at"], **aside),
        rule("unique_key", "once", columns=["id"], **aside),
    ]
    project.feed("sales", KINDS, {}, rules, dataset={"max_set_aside": 1}, key=["id"])
    return project


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_format_and_kind_of_frame_gives_the_values_and_failures_of_a_csv(typed, tmp_path, seed):
    choose, names = random.Random(seed).choice, list(KINDS)
    rows = [[choose(range(150)), *(choose([None, *values * 3]) for values in CELLS.values())] for _ in range(60)]
    arrow, written = pa.table(dict(zip(names, zip(*rows, strict=True), strict=True))), io.StringIO()
    csv.writer(written).writerows([names, *rows])
    files = {
        "a.csv": written.getvalue(),
        "a.csv.gz": gzip.compress(written.getvalue().encode()),
        "a.parquet": layouts.as_parquet(KINDS, rows),
        "a.jsonl": layouts.as_json(names, rows, by_line=True),
        "a.json": layouts.as_json(names, rows, by_line=False),
        "a.xlsx": layouts.as_workbook(names, rows),
        "a.xls": layouts.as_xls(names, rows),
        "a.ods": layouts.as_ods(names, rows),
    }
    frames = [arrow, arrow.to_pandas(), pl.from_arrow(arrow), pl.from_arrow(arrow).lazy()]
    results = [dbt_airlock.check(data, project_dir=typed.path) for data in [*save(tmp_path, files), *frames]]
    failures = [
        sorted((each.rule, each.key, each.reason, each.value or "") for each in got.failures) for got in results
    ]
    assert {name for name, *_ in failures[0]} == {"small", "recent", "noted", "once"}
    assert failures == [failures[0]] * len(results)
    passed = results[0].passed.fetchall()
    assert passed == [tuple(row) for row in rows if f"id={row[0]}" not in {key for _, key, *_ in failures[0]}]
    assert [got.passed.fetchall() for got in results[: len(files)]] == [passed] * len(files)
    assert list(results[len(files)].passed["id"].to_pylist()) == [row[0] for row in passed]
