"""Each quick way to read gives just what the careful way gives."""

import io
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow.parquet
import pytest
import xlsxwriter
from dbt_airlock.read import store, transcript
from dbt_airlock.read.formats import delimited, json_lines, parquet, runs, xlsx
from reader import read

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))]


def outcome(files, columns, **settings):
    got = read(files, columns, **settings)
    # As text, since 0.0 equals -0.0.
    return repr(got.rows), got.lines, got.findings, got.skipped


def spy_on(monkeypatch, module, name):
    """What each call of that function has returned."""
    function, results = getattr(module, name), []
    monkeypatch.setattr(module, name, lambda *given: results.append(function(*given)) or results[-1])
    return results


@pytest.mark.parametrize("seed", SEEDS)
def test_runs_of_ordinary_rows_are_read_as_each_row_would_be(seed, monkeypatch):
    choose = random.Random(seed).choice
    mark, end, encoding = choose(",;\t"), choose(["\n", "\r\n"]), choose(["utf-8", "cp1252", "utf-16"])
    notes = ["plain", "", " é ", '"a|b"', '"two\nlines"', '"1|x|2\r\n3|y|4\n"', '""', '"say ""no"""']
    odd = ["1|2", "1|a|2|3", "", " | | ", '""|""|""', "id|note|amount", "amount|id|note", '7|5" disk|1', "|Total|9"]
    lines = ["A report", "id|note|amount"]
    for stretch in range(8):
        lines += [f"{1000 * stretch + n}|{choose(notes)}|{choose(['1.5', '', '2', 'x'])}" for n in range(450)]
        lines.append(choose(odd))
    lines += [f"{n}|last|1" for n in range(9000, 9500)] + ["End of the report", *["||"] * choose([0, 500])]
    files = {"a.csv": end.join([*lines, ""]).replace("|", mark).encode(encoding)}
    columns, settings = {"id": "integer", "note": "text", "amount": "double"}, {"encoding": encoding, "footer_lines": 1}
    monkeypatch.setattr(runs, "CHUNK_CHARACTERS", choose([20_000, 1_000_000]))
    monkeypatch.setattr(transcript, "PIECE_CHARACTERS", 10_000)
    copied = spy_on(monkeypatch, transcript, "_numbered")
    quick = outcome(files, columns, **settings)
    assert (len(copied) > 3, len(quick[1]) > 4000) == (True, True)
    monkeypatch.setattr(delimited, "is_usual_dialect", lambda *_: False)
    assert quick == outcome(files, columns, **settings)


PLAIN_VALUES = ["1", "-2", "1.5", "1.125", "0.30000000000000004", "null", "true", '"7"', '""', '" é"', r'"a\"b\n"']
PLAIN_VALUES += ['"null"', '"[1]"', '[1, {"a b": null}]', "123456789012345678901234567890", "NaN", '"2026-01-01"']
ODD_VALUES = ["1.10", "1e5", "-0", "0.1234567890123456789012", r'"\u00e9"', r'"\u0000"', "[1.50]", "nan", "01", "[1,]"]
ODD_VALUES += ["-NaN", "[Inf]", "Infinity"]
ODD_LINES = [
    '{"a":1}\x01',
    '{"a":1}\t',
    "",
    "  ",
    "[1]",
    "7",
    '{"a":1,}',
    '{"a":1',
    ' {"a":1}',
    '{"a":1} {"a":2}',
    '{"a":1,"a":1.10}',
    "{}",
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_odd_lines", [False, True])
def test_json_lines_are_read_as_python_reads_them(seed, has_odd_lines, monkeypatch):
    chance = random.Random(seed)
    values, space = PLAIN_VALUES + ODD_VALUES * has_odd_lines, chance.choice(["", " "])

    def line(number):
        if has_odd_lines and number % 7 == 6:
            return chance.choice(ODD_LINES)
        keys = chance.sample(["a", "b", chance.choice(["c d", "c_d"]), "e", 'f"/'], chance.randint(3, 5))
        return "{" + f",{space}".join(f"{json.dumps(key)}:{space}{chance.choice(values)}" for key in keys) + "}"

    files = {"a.jsonl": chance.choice(["\n", "\r\n"]).join(map(line, range(300)))}
    columns = {"a": ("text", {"keep_empty_text": True}), "b": ("double", {"decimal_mark": ","}), "c_d": "decimal(9,1)"}
    columns |= {"e": "integer"}
    careful = outcome(files, columns)
    monkeypatch.setattr(json_lines, "FEWEST_BYTES", 0)
    monkeypatch.setattr(store, "LARGE_FILE_BYTES", 0)
    scans = spy_on(monkeypatch, json_lines, "scanned")
    assert outcome(files, columns) == careful
    assert [scan.are_all_plain for scan in scans] == [not has_odd_lines]


@pytest.mark.parametrize(
    "text", ['{"a":1}\n{"a":2}\r\n{"a":3}\r', '{"a":1,"a":2}\n{"a":3}\n', '{"a":1}\n{"A":2}\n', '{"a":1}\n{"a":"\0"}\n']
)
def test_json_lines_that_duckdb_would_misread_are_left_to_python(text, monkeypatch):
    careful = outcome({"a.jsonl": text}, {"a": "text"})
    monkeypatch.setattr(json_lines, "FEWEST_BYTES", 0)
    assert outcome({"a.jsonl": text}, {"a": "text"}) == careful


STORED = {
    "bigint": [[0, -5], [2**63 - 1], [10**15 + 1], [10**7]],
    "ubigint": [[3], [2**64 - 1]],
    "double": [[1.0, -0.0], [0.25, 19.99], [1.125], [0.1 + 0.2], [1e-7], [1e15], [1e300], ["nan"], ["-inf"]],
    "float": [[0.1]],
    "decimal(12,3)": [[Decimal("1.250")], [Decimal("1.125")], [Decimal("2")], [Decimal("123456789")]],
    "boolean": [[True, False]],
    "date": [[date(2026, 1, 2)], [date(26, 1, 2)], ["infinity"]],
    "timestamp": [[datetime(2026, 1, 2)], [datetime(2026, 1, 2, 3, 4, 5, 6)], [datetime(999, 1, 1)], ["-infinity"]],
    "timestamp_ns": [["2026-01-02"], ["2026-01-02 03:04:05.123456789"]],
    "timestamptz": [[datetime(2026, 1, 2, tzinfo=UTC)], ["2026-01-02 03:04:05+02"]],
}


@pytest.mark.parametrize(
    "kind",
    [
        "decimal(9,2)",
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("integer", "double", "boolean", "date", "timestamp")),
    ],
)
def test_a_typed_column_of_parquet_is_taken_only_where_its_text_gives_the_same(kind, tmp_path, monkeypatch):
    cells = [
        f"unnest(cast({[*map(str, values)]} || [null, null] as {stored}[])[:3])"
        for stored, columns in STORED.items()
        for values in columns
    ]
    named = ", ".join(f"{cell} as c{number}" for number, cell in enumerate(cells))
    duckdb.execute(f"copy (select {named}) to '{tmp_path}/a.parquet'")
    files = {"a.parquet": (tmp_path / "a.parquet").read_bytes()}
    columns = {f"c{number}": kind for number in range(len(cells))}
    with monkeypatch.context() as patched:
        patched.setattr(store, "LARGE_FILE_BYTES", 0)
        tables = spy_on(patched, parquet, "_is_exact")
        quick = outcome(files, columns)
    assert any(tables)
    monkeypatch.setattr(parquet, "CAST_FROM", {})
    assert quick == outcome(files, columns)


def test_a_nan_that_the_statistics_of_a_parquet_file_leave_out_does_not_parse():
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"v": [1.0, float("nan")]}), out)
    got = read({"a.parquet": out.getvalue()}, {"v": "double"})
    assert (got.rows, got.kinds) == ([(1.0,), (None,)], ["unreadable"])


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_of_a_sheet_that_are_written_alike_are_read_as_each_would_be(seed, monkeypatch):
    chance, out = random.Random(seed), io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        styles = [None, *(book.add_format({"num_format": code}) for code in ("00000", "yyyy-mm-dd", "[h]:mm"))]
        sheet.write_row(0, 0, ["id", "a", "b"])
        for row in range(1, 400):
            sheet.write(row, 0, row)
            sheet.write(row, 1, chance.choice([1, 45000, 0.5, -3, "x", " y ", None]), chance.choice(styles))
            sheet.write(row, 2, 2) if row % 5 else sheet.write_formula(row, 2, "=1+1", value=2)
        sheet.set_row(90, options={"hidden": True})
    files, columns = {"a.xlsx": out.getvalue()}, {"id": "integer", "a": "text", "b": "text"}
    parsed = spy_on(monkeypatch, xlsx, "_scan_row")
    quick = outcome(files, columns, sheet="Sheet1")
    assert len(parsed) < 300
    monkeypatch.setattr(xlsx, "MOST_SHAPES", 0)
    assert quick == outcome(files, columns, sheet="Sheet1")
