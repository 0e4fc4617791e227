"""Parquet, JSON and archives keep what they declare, within stated limits."""

import gzip
import io
import resource
import struct
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import layouts
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import ROOT
from reader import case, draft, needs_cases, read

PAIR = {"id": "integer", "name": "text"}


def parquet(tmp_path, query):
    duckdb.execute(f"copy ({query}) to '{tmp_path}/made.parquet'")
    return {"a.parquet": (tmp_path / "made.parquet").read_bytes()}


def arrow_file(took, **options):
    out = io.BytesIO()
    pq.write_table(pa.table({"n": [7] * len(took), "took": took}), out, **options)
    return out.getvalue()


class TestParquet:
    def test_f5_declared_types_are_kept_and_lists_become_json(self, tmp_path):
        query = """
            select '20' as code, '2026-01-01' as day_text, 2.0::double as ratio, 1.5::decimal(9,3) as price,
                9007199254740993 as big, date '2026-01-01' as day, timestamptz '2026-01-01 12:00+02' as moment,
                time '09:30' as opens, ['a, b', null] as tags, {'x': 1.10::decimal(3,2)} as place,
                timestamp_ns '2026-01-01 00:00:00.000000001' as fine, null::integer as nothing"""
        made = draft(parquet(tmp_path, query))
        assert list(made.types.values()) == [
            *("text", "text", "double", "decimal(9,3)", "integer", "date", "timestamp", "time", "text", "text"),
            *("text", "integer"),
        ]
        assert made.read().clean_rows == [
            (
                *("20", "2026-01-01", 2.0, 1.5, 9007199254740993, date(2026, 1, 1), datetime(2026, 1, 1, 10)),
                *(time(9, 30), '["a, b",null]', '{"x":1.1}', "2026-01-01 00:00:00.000000001", None),
            )
        ]

    def test_f7_rows_of_nulls_are_rows_and_a_draft_keeps_empty_text(self, tmp_path):
        files = parquet(tmp_path, "from (values (1, ''), (null, null), (3, 'c'), (null, null)) as t(id, name)")
        assert draft(files).read().clean_rows == [(1, ""), (None, None), (3, "c"), (None, None)]
        assert read(files, PAIR).clean_rows == [(1, None), (None, None), (3, "c"), (None, None)]

    def test_f8_bytes_are_read_as_text_or_refused(self, tmp_path):
        files = parquet(tmp_path, r"select 1 as id, encode('Müller a\b') as name, '\xFF'::blob as picture")
        assert read(files, PAIR).clean_rows == [(1, "Müller a\\b")]
        assert "column picture is binary, and not UTF-8 text" in read(files, PAIR | {"picture": "text"}).words

    def test_durations_are_read_in_seconds_whatever_their_unit(self, tmp_path):
        spans = [timedelta(seconds=90), timedelta(days=2), timedelta(), None]
        files = {f"{unit}.parquet": arrow_file(pa.array(spans, pa.duration(unit))) for unit in ("s", "ms", "us", "ns")}
        pl.DataFrame({"n": [7] * 4, "took": spans}).write_parquet(tmp_path / "polars.parquet")
        files["polars.parquet"] = (tmp_path / "polars.parquet").read_bytes()
        files |= parquet(tmp_path, "select 7 as n, unnest(['90 s', '2 days', '0 s', null]::interval[]) as took")
        drafted = draft(files)
        drafted.settings["keep_copies"] = True
        assert drafted.read().clean_rows == [(7, "90 s"), (7, "172800 s"), (7, "0 s"), (7, None)] * 6
        as_numbers = read(files, {"took": "integer"}, keep_copies=True).remedied()
        assert as_numbers.clean_rows == [(90,), (172800,), (0,), (None,)] * 6

    def test_a_duration_keeps_every_digit_or_is_refused(self):
        files = {"a.parquet": arrow_file(pa.array([2**63 - 1, -1_125_000_000], pa.duration("ns")))}
        got = read(files, {"took": "decimal(38,9)"}, strip_suffix="s", thousands_mark=".")
        assert got.clean_rows == [(Decimal("9223372036.854775807"),), (Decimal("-1.125"),)]
        nested = {"a.parquet": arrow_file(pa.array([[90]], pa.list_(pa.duration("s"))))}
        assert "column took is nested, and holds durations" in read(nested, {"took": "text"}).words

    def test_timestamps_of_the_old_type_lose_no_digit(self):
        def old(values, unit):
            return {"a.parquet": arrow_file(pa.array(values, pa.timestamp(unit)), use_deprecated_int96_timestamps=True)}

        fine = old([1_700_000_000_123_456_789, None], "ns")
        assert draft(fine).read().clean_rows == [(7, "2023-11-14 22:13:20.123456789"), (7, None)]
        assert "finer than a microsecond" in read(fine, {"took": "timestamp"}).words
        assert draft(old([datetime.max], "us")).read().clean_rows == [(7, datetime.max)]

    def test_advice_reads_stored_floats_as_a_load_does(self):
        got = read({"a.parquet": arrow_file([0.1 + 0.2, 1.125])}, {"took": "decimal(9,2)"})
        assert got.remedied().clean_rows == [(Decimal("0.3"),), (Decimal("1.125"),)]

    def test_a_stored_date_is_not_turned_round_by_a_format(self, tmp_path):
        files = parquet(tmp_path, "select date '2026-03-04' as day") | {"b.csv": "day\n2026-04-03\n"}
        assert read(files, {"day": "date"}, date_formats=["%Y-%d-%m"]).clean_rows == [(date(2026, 3, 4),)] * 2

    @needs_cases
    def test_f5_f7_f8_the_example_files(self):
        assert draft(case("declared-types.parquet")).read().clean_rows == [
            (1, "1.10", "1e5", 7),
            (2, "1.1", "20", 9007199254740993),
        ]
        assert len(draft(case("rows-of-nulls.parquet")).read().clean_rows) == 4
        assert [row[1] for row in draft(case("text-as-binary.parquet")).read().rows] == ["Müller", "O'Brien", "a\\b"]
        wide = draft(case("wide-decimal.parquet")).read()
        assert (wide.rows, "column v is a decimal of 76 digits" in wide.words) == ([], True)


class TestJson:
    RECORDS = (
        '{"id": 1, "price": 1.10, "code": "007", "n": "12", "day": "2026-01-01", "more": {"a": [1.50, "é"]}}',
        '{"code": "", "id": 12345678901234567, "price": null, "flag": true}',
    )

    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("a.jsonl", "{}\r\n\r\n{}"),
            ("a.ndjson", "\ufeff{}\n{}\n"),
            ("a.json", "{}\n{}\n"),
            ("a.json", "\n[\n  {},\n  {}\n]\n"),
            ("a.JSONL.gz", "{}\n{}\n"),
        ],
    )
    def test_records_keep_their_types_and_digits(self, name, text):
        content = text.format(*self.RECORDS).encode()
        assert draft({name: gzip.compress(content) if name.endswith("gz") else content}).read().clean_rows == [
            (1, Decimal("1.10"), "007", "12", date(2026, 1, 1), '{"a":[1.50,"é"]}', None),
            (12345678901234567, None, "", None, None, None, True),
        ]

    @pytest.mark.parametrize("line", ['{"id": 2, "na', '{"id": 2, "id": 3}', "[2]", "2", '{"name": "\\ud800"}'])
    def test_a_line_that_is_no_record_fails_alone(self, line):
        got = read({"a.jsonl": f'{{"id": 1, "name": "a"}}\n{line}\n'}, PAIR)
        assert (got.rows, [(found.kind, found.line) for found in got.faults]) == (
            [(1, "a"), (None, None)],
            [("ragged", 2)],
        )

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ('[{"id": 1}, {"id": 2}', "broken or cut off"),
            ('[{"id": 1}] [{"id": 2}]', "broken or cut off"),
            ('[["id"], [1]]', "holds no JSON records"),
            ('{"id": {"0": 1, "1": 2}}', "one JSON object"),
            ('{"rows": [{"id": 1}], "rows": [{"id": 2}]}', "a key twice"),
            ("[]", "no rows"),
        ],
    )
    def test_a_document_that_is_no_array_of_records(self, text, cause):
        got = read({"a.json": text}, PAIR)
        assert (got.rows, cause in got.words) == ([], True), got.words

    @pytest.mark.parametrize("other", ["ShopCode", "shop code"])
    def test_a_key_in_two_spellings_is_one_column_once_both_are_listed(self, other):
        files = {"a.jsonl": f'{{"id": 1, "shopCode": "a"}}\n{{"id": 2}}\n{{"id": 3, "{other}": "c"}}\n'}
        got = read(files, {"id": "integer", "shop_code": ("text", {"header": "shopCode"})})
        both, rows = f"'shopCode' on line 1 and '{other}' on line 3", [(1, "a"), (2, None), (3, "c")]
        assert [(found.kind, found.message) for found in got.faults] == [
            ("renamed", f"column shop_code is called {both}")
        ]
        assert got.remedied().clean_rows == rows
        assert (both in draft(files).words, draft(files).read().clean_rows) == (True, rows)

    def test_a_key_that_is_renamed_within_a_file(self):
        columns = {"shop": ("text", {"aliases": ["store"]})}
        assert read({"a.jsonl": '{"shop": "a"}\n{"store": "b"}\n'}, columns).clean_rows == [("a",), ("b",)]

    def test_two_keys_of_one_record_are_never_merged(self):
        columns = {"shop": ("text", {"aliases": ["Shop", "store"]})}
        for other, words in (("Shop", "'shop' is repeated, as 'Shop'"), ("store", "'shop' and 'store' both name")):
            got = read({"a.jsonl": f'{{"shop": "a"}}\n{{"shop": "b", "{other}": "c"}}\n'}, columns)
            assert (got.rows, words in got.words) == ([], True)

    def test_a_stored_number_has_no_thousands_mark(self):
        assert read({"a.jsonl": '{"n": 1.250}\n'}, {"n": "decimal(9,2)"}).clean_rows == [(1.25,)]

    def test_records_under_a_key(self):
        files = {"a.json": '{"count": 1,\n "data": {"items": [{"id": 1, "name": "a"}]}}'}
        assert read(files, PAIR).remedied().clean_rows == [(1, "a")]


class TestArchives:
    def test_each_member_is_a_file_of_its_own(self):
        members = {
            "in/b.csv": "id,name\n2,b\n",
            "../a.jsonl": '{"id": 1, "name": "a"}\n',
            "bad.csv": b"id,name\n3,\xe9\n",
        }
        files = {"week.zip": layouts.as_zip(members | {"__MACOSX/._b.csv": "x", ".DS_Store": "x", "in/": ""})}
        got = read(files, PAIR)
        assert (got.rows, [found.file for found in got.faults]) == ([(1, "a"), (2, "b")], ["week.zip/bad.csv"])
        assert got.remedied().clean_rows == [(1, "a"), (3, "é"), (2, "b")]

    def test_a_member_that_is_not_data(self):
        files = {"week.zip": layouts.as_zip({"a.csv": "id,name\n1,a\n", "README.txt": "Read me\nfirst\n"})}
        assert '`members: ["*.csv"]`' in read(files, PAIR).words
        assert '`members: ["*.csv"]`' in draft(files).words
        got = draft(files, "--members", "*.csv").read()
        assert (got.clean_rows, "also holds README.txt" in got.words) == ([(1, "a")], True)

    def test_a_damaged_member_fails_alone(self):
        content = bytearray(layouts.as_zip({"a.csv": "id,name\n1,a\n" * 9, "b.csv": "id,name\n2,b\n"}))
        content[40] ^= 0xFF
        got = read({"week.zip": bytes(content)}, PAIR)
        assert (got.rows, [found.file for found in got.faults]) == ([(2, "b")], ["week.zip/a.csv"])


def with_a_huge_part(archive, name):
    """Only its stated size is huge, which is all that a refusal may look at."""
    content = bytearray(archive)
    entry = content.rindex(name.encode()) - 46
    struct.pack_into("<I", content, entry + 24, 4_100_000_000)
    return bytes(content)


def far_corner():
    with zipfile.ZipFile(io.BytesIO(layouts.as_workbook(["id"], [[1]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    stray = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    return layouts.as_zip(parts | {sheet: parts[sheet].replace(b"</sheetData>", stray)})


def repeated_cells():
    cell = layouts.ods_cell(1, numbercolumnsrepeated=16_000)
    return layouts.as_ods(["id"], [layouts.ods_row([cell], numberrowsrepeated=1_000_000)])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"1,a\n" * 10**6) * 500, "unpacks to more than"),
        ("a.zip", lambda: with_a_huge_part(layouts.as_zip({"a.csv": "id\n1\n"}), "a.csv"), "unpacks to more than"),
        ("a.zip", lambda: layouts.as_zip({f"{n}.csv": "" for n in range(10_001)}), "more than 10,000 files"),
        ("a.xlsx", lambda: with_a_huge_part(layouts.as_workbook(["id"], []), "xl/styles.xml"), "unpacks to more than"),
        ("a.xlsx", far_corner, "reaches to XFD1048576"),
        ("a.ods", repeated_cells, "over the limit of 50,000,000 cells"),
    ],
)
def test_a_file_past_a_limit_is_refused_within_a_cap_on_memory(tmp_path, name, make, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600_000_000, 600_000_000))

    (tmp_path / name).write_bytes(make())
    command = [sys.executable, "-m", "dbt_airlock", "init", tmp_path / "made", "--name", "a", "--from", tmp_path / name]
    done = subprocess.run(command, cwd=ROOT, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


class TestWhatOnlyTheArrowSchemaSays:
    @pytest.mark.parametrize("unit", ["ms", "ns"])
    @pytest.mark.parametrize(
        ("zone", "midnight"),
        [
            ("Europe/Berlin", datetime(2026, 1, 14, 23)),
            ("America/New_York", datetime(2026, 1, 15, 5)),
            ("+05:30", datetime(2026, 1, 14, 18, 30)),
            ("-03:30", datetime(2026, 1, 15, 3, 30)),
        ],
    )
    def test_a_date_is_the_day_in_the_files_zone_and_a_timestamp_is_in_utc(self, zone, midnight, unit):
        moments = [midnight, datetime(2026, 1, 16), None]
        in_utc = pa.array([each and each.replace(tzinfo=UTC) for each in moments], pa.timestamp(unit, "UTC"))
        files = {"a.parquet": arrow_file(in_utc.cast(pa.timestamp(unit, zone)))}
        days = read(files, {"n": "integer", "day": ("date", {"header": "took"})})
        assert days.rows == [(7, date(2026, 1, 15)), (7, None), (7, None)]
        assert [found.line for found in days.faults] == [2], days.words
        assert read(files, {"n": "integer", "took": "timestamp"}).clean_rows == [(7, each) for each in moments]

    def test_an_unknown_zone_fails_the_file_only_for_a_date(self):
        files = {"a.parquet": arrow_file(pa.array([0], pa.timestamp("us", "Mars/Olympus")))}
        days = read(files, {"n": "integer", "took": "date"})
        assert (days.rows, days.kinds) == ([], ["unreadable_file"]) and "Mars/Olympus" in days.words
        assert read(files, {"n": "integer", "took": "timestamp"}).clean_rows == [(7, datetime(1970, 1, 1))]

    @pytest.mark.parametrize("big", [pl.Series([49], dtype=pl.Int128), pl.Series([[49]], dtype=pl.List(pl.UInt128))])
    def test_128_bit_integers_are_not_taken_for_text(self, big):
        out = io.BytesIO()
        pl.DataFrame({"id": [1], "name": big}).write_parquet(out)
        files = {"a.parquet": out.getvalue()}
        refused = read(files, PAIR)
        assert refused.rows == [] and "128-bit integers, for which Parquet has no type" in refused.words
        assert read(files, {"id": "integer"}).clean_rows == [(1,)]
