"""Any table comes back exactly or is refused, however it is written and wherever it is cut."""

import csv
import gzip
import io
import os
from datetime import date, datetime, time
from decimal import Decimal

import layouts
import pytest
from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.locate import Export
from dbt_airlock.settings.schema import Layout
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st
from reader import draft, read

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("AIRLOCK_EXAMPLES", "40"))
seeded = settings(
    max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

AWKWARD = [
    "007",
    "1.10",
    "1.1",
    "12E3",
    "NA",
    "Total",
    " ",
    ",",
    ";",
    "\t",
    '"',
    "\\",
    "#",
    "\n",
    "\r\n",
    "é",
    "_x0041_",
]
LETTERS = st.characters(exclude_categories=["Cs", "Cc", "Cn"])
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=4), min_size=1, max_size=3)
VALUES = {
    "text": TEXTS.map("".join),
    "integer": st.integers(-(2**63) + 1, 2**63 - 1),
    "double": st.floats(allow_nan=False, allow_infinity=False),
    "decimal(12,2)": st.decimals(-(10**9), 10**9, places=2),
    "boolean": st.booleans(),
    "date": st.dates(date(1900, 3, 1)),
    "timestamp": st.datetimes(datetime(1900, 3, 1), datetime(2200, 1, 1)).map(lambda at: at.replace(microsecond=0)),
    "time": st.times().map(lambda at: at.replace(microsecond=0)),
}
SPELLINGS = [
    {},
    {"decimal_mark": ",", "thousands_mark": ".", "date_formats": ["%d.%m.%Y", "%d.%m.%Y %H:%M:%S"], "negative": ["#-"]},
    {"thousands_mark": ",", "strip_prefix": "$", "negative": ["(#)"], "date_formats": ["%m/%d/%Y", "epoch_seconds"]},
]


@st.composite
def tables(draw):
    """The first column always has a value, since a wholly empty row of a text file or a sheet is a blank line."""
    kinds = draw(st.lists(st.sampled_from(list(VALUES)), max_size=4))
    row = st.tuples(st.integers(0, 999), *(st.none() | VALUES[kind] for kind in kinds))
    types = {"id": "integer"} | {f"field_{letter}": kind for letter, kind in zip("abcd", kinds, strict=False)}
    return types, draw(st.lists(row, min_size=1, max_size=6))


def spelled(value, spelling):
    if value is None or isinstance(value, str | bool | time) or not spelling:
        return "" if value is None else str(value)
    if isinstance(value, date):
        pattern = spelling["date_formats"][isinstance(value, datetime)]
        return value.strftime(pattern) if "%" in pattern else str(int((value - datetime(1970, 1, 1)).total_seconds()))
    digits = f"{abs(value):,}".translate(str.maketrans(",.", ".,") if "decimal_mark" in spelling else {})
    digits = spelling.get("strip_prefix", "") + digits
    return spelling["negative"][0].replace("#", digits) if value < 0 else digits


@st.composite
def text_files(draw, types, rows):
    """Its bytes, and the settings that say how it is written."""
    spelling = draw(st.sampled_from(SPELLINGS))
    layout = {
        "delimiter": draw(st.sampled_from(",;\t|^")),
        "encoding": draw(st.sampled_from(["utf-8"] * 3 + ["utf-16"])),
    }
    above, below = [list(types)], []
    match draw(st.sampled_from(["plain", "plain", "no header", "title", "two rows", "footer", "comment", "escape"])):
        case "no header":
            above, layout["header_line"] = [], 0
        case "title":
            above = [["A report"], [], *above]
        case "two rows":
            above, layout["header_line"] = [*above, ["unit"] * len(types)], [1, 2]
        case "footer":
            below, layout["footer_lines"] = [[], ["End of the report"]], 1
        case "comment":
            above, below, layout["comment"] = [["# made today"], *above], [["# end"]], "#"
        case "escape":
            layout["escape"] = "\\"
    out, end = io.StringIO(), draw(st.sampled_from(["\n", "\r\n"]))
    quoting = csv.QUOTE_MINIMAL if "comment" in layout else draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    escaping = {"escapechar": "\\", "doublequote": False} if "escape" in layout else {}
    writer = csv.writer(out, delimiter=layout["delimiter"], quoting=quoting, lineterminator=end, **escaping)
    writer.writerows([*above, *([spelled(value, spelling) for value in row] for row in rows), *below])
    return out.getvalue().encode(layout["encoding"]), spelling | layout


def fits_a_sheet(value):
    """Writers of workbooks themselves round long numbers, and lose a carriage return or a literal escape."""
    if isinstance(value, str):
        return "\r" not in value and "_x" not in value
    return not isinstance(value, float) or value == float(f"{value:.15g}")


@st.composite
def saved_tables(draw):
    types, rows = draw(tables())
    names, reading = list(types), {}
    ending = draw(st.sampled_from(["csv"] * 4 + ["csv.gz", "zip", "parquet", "jsonl", "json", "xlsx", "xls", "ods"]))
    if ending in ("xlsx", "xls", "ods"):
        rows = [tuple(value if fits_a_sheet(value) else None for value in row) for row in rows]
        content = {"xlsx": layouts.as_workbook, "xls": layouts.as_xls, "ods": layouts.as_ods}[ending](names, rows)
    elif ending == "parquet":
        content = layouts.as_parquet(types, rows)
    elif ending.startswith("json"):
        content = layouts.as_json(names, rows, by_line=ending == "jsonl")
    else:
        content, reading = draw(text_files(types, rows))
        packers = {"csv.gz": gzip.compress, "zip": lambda text: layouts.as_zip({"a.csv": text})}
        content = packers.get(ending, bytes)(content)
    return types, rows, {f"a.{ending}": content}, reading


def test_any_table_comes_back_exactly_or_is_refused():
    outcomes = []

    @seeded
    @given(saved_tables())
    def check(saved):
        types, rows, files, reading = saved
        got = read(files, types, **reading)
        event(f"{list(files)} {got.kinds}")
        outcomes.append(not got.faults)
        assert got.faults or got.rows == rows
        assert "cannot be read" not in got.words

    check()
    assert sum(outcomes) > 0.8 * len(outcomes)


@seeded
@given(st.data())
def test_a_file_cut_at_any_byte_never_changes_a_value_in_silence(data):
    types, rows = data.draw(tables())
    if data.draw(st.integers(0, 4)):
        ending, (content, reading) = "csv", data.draw(text_files(types, rows))
    else:
        ending, content, reading = "jsonl", layouts.as_json(list(types), rows, by_line=True), {}
    # The last bytes are where a cut can hide best.
    lost = data.draw(st.integers(1, min(12, len(content))) | st.integers(1, len(content)))
    got = read({f"a.{ending}": content, f"b.{ending}": content[:-lost]}, types, **reading)
    event(str(got.kinds))
    assert got.faults or got.rows == (rows * 2)[: len(got.rows)]


@settings(seeded, max_examples=EXAMPLES // 2)
@given(st.lists(st.from_regex(r"[0-9]{1,2}(\.[0-9]{1,2})?0?([eE][0-2])?", fullmatch=True), min_size=2, max_size=5))
def test_a_draft_makes_two_spellings_one_only_if_they_are_one_whole_number(numerals):
    got = draft("label,value\n" + "".join(f"x,{numeral}\n" for numeral in numerals)).read()
    spellings = {}
    for numeral, (_, value) in zip(numerals, got.rows, strict=True):
        assert value == numeral or float(value) == float(numeral)
        spellings.setdefault(value, set()).add(numeral)
    for own in spellings.values():
        assert len(own) == 1 or all(Decimal(numeral) % 1 == 0 for numeral in own)


CELLS = [
    "",
    " ",
    "1",
    "2",
    "3",
    "6",
    "1.50",
    "-2,5",
    "(3)",
    "NA",
    "a",
    "Sum",
    "A-1",
    "2026-01-01",
    "#x",
    '"',
    "--",
    "x y",
]


@settings(seeded, max_examples=10 * EXAMPLES)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), min_size=1, max_size=7),
    st.sampled_from(["\n", ""]),
    st.sampled_from([{}, {}, {"footer_lines": 1}, {"comment": "#"}, {"header_line": (0,)}, {"header_line": (1, 2)}]),
    st.sampled_from([(), (Column("a"), Column("Sum", "decimal(9,2)"))]),
)
def test_any_text_is_a_table_or_has_a_cause_of_its_own(tmp_path_factory, rows, end, layout, columns):
    folder = tmp_path_factory.getbasetemp()
    (folder / "any.csv").write_text("\n".join(map(";".join, rows)) + end)
    try:
        table = open_table(Export("any.csv", folder / "any.csv"), Layout(**layout), columns, folder)
    except UnreadableFile as fault:
        assert "cannot be read" not in fault.cause
    else:
        assert sum(table.skipped.values()) <= len(rows)
