"""`dbt_airlock.check` and `dbt_airlock.latest`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import dbt_airlock
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from feeds import COLUMNS, pairs, week
from harness import process, rule

TOO_MUCH = "amount must be at most 100"
RULES = [
    rule("in_range", "small", column_name="amount", max=100),
    rule("unique_key", "once", columns=["id"]),
    rule("rate_between", "few_free", condition="amount = 0", max=0.5, on_fail="hold_batch"),
]
MIXED = {"id": [1, 2, 3, 100], "amount": ["5", "500", "<b>x", "5"], "note": ["a", "b", "c", "d"]}
REASONS = [TOO_MUCH, "amount is not a number", "id must be unique"]
WITHOUT_TABLES = """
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
    with pytest.raises(TypeError, match="not LazyFrame"):
        check(pl.LazyFrame(MIXED))


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"id": [1, 2, 3]}, "column amount is missing"),
        ({"id": [1, 2, 3], "amount": [0, 0, 5]}, "amount = 0"),
        ({"id": [1, 2, 3], "amount": [1, 2, 3], "amount ": [1, 2, 3]}, "'amount' is repeated in the header"),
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
def test_threads_share_one_project_and_nothing_else(shop, tmp_path):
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
