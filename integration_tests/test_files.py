"""Files that are awkward, and files that are bad."""

import gzip
import io
import json
import re
from datetime import time

import layouts
import openpyxl
import pytest
from agreement import assert_check_agrees
from dbt_airlock.read.header import MAX_COLUMNS
from dbt_airlock.read.table import MAX_RECORD_CHARACTERS
from harness import rule

COLUMNS = {"billing": "text", "shipping": "text", "qty": "integer"}
HEADER = "billing,shipping,qty\n"
CLEAN = HEADER + "b,s,1\n"


def workbook(*sheets, titles=(None, None)):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows, title in zip(sheets, titles, strict=False):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


SHEET = [list(COLUMNS), ["b", "s", 1]]
SOUND = {
    "swapped.csv": "shipping,billing,qty\ns,b,1\n",
    "no line end.csv": 'billing,shipping,qty\nb,s,"1"',
    "spaced header.csv": ' Billing ,"SHIP PING",Q_ty\nb,s,1\n',
    "sep line.csv": "sep=;\nbilling;shipping;qty\nb;s;1\n",
    "trailing in rows only.csv": HEADER + "b,s,1,\n",
    "trailing in header only.csv": "billing,shipping,qty,,\nb,s,1\n",
    "index column.csv": ",billing,shipping,qty\n0,b,s,1\n",
    "blank rows.csv": HEADER + ",,\n , ,\t\nb,s,1\n",
    "g[1] it's {{ 1 }} *?.csv": CLEAN,
    "g1 it's {{ 1 }} ab.csv": CLEAN,
    "qty=7/inside.csv": CLEAN,
    "with notes.xlsx": workbook([["Read me"]], SHEET),
}
REFUSED = {
    "empty.csv": ("", "the file is empty"),
    "only blanks.csv": ("\ufeff\n\n", "the file is empty"),
    "header only.csv": (HEADER, "the file has a header but no rows"),
    "repeated.csv": ("billing,shipping,qty,Qty\nb,s,1,2\n", "the column name 'qty' is repeated"),
    "unclosed.csv": (CLEAN + 'b,"s,2\nb,s,3\n', "unclosed quote on line 3"),
    "closed by chance.csv": (CLEAN + "b,s,1\n" * 200 + 'b,"s,2\nb,"s",3\n', "unclosed quote on line 203"),
    "latin.csv": ((CLEAN + "é,s,1\n").encode("cp1252"), "not valid utf-8"),
    "late latin.csv": ((CLEAN + "b,s,1\n" * 5000 + "é,s,1\n").encode("cp1252"), '"late latin.csv": {encoding: cp1252}'),
    "utf16.csv": (CLEAN.encode("utf-16-be"), "NUL character"),
    "wide.csv": (HEADER.rstrip() + "".join(f",c{n}" for n in range(MAX_COLUMNS)), "the limit is 2000"),
    "long.csv": (CLEAN + "x" * (MAX_RECORD_CHARACTERS + 1), "the row on line 3 is over the limit"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-6], "the file cannot be read"),
    "fake.parquet": (CLEAN, "the file cannot be read"),
    "scan.pdf": (CLEAN, ".pdf files are not supported"),
    "book.csv": (workbook(SHEET), "it is a zip archive"),
    "packed.csv": (gzip.compress(CLEAN.encode()), "it is packed with gzip"),
    "page.xls": ("<html><table></table></html>", "but HTML or XML"),
    "cut.xlsx": (workbook(SHEET)[:-40], "the file cannot be read"),
    "cut.zip": (workbook(SHEET)[:-40], "the file cannot be read"),
    "cut.json": ('[{"billing": "b"}, {"bill', "the JSON is broken or cut off on line 1"),
    "fake.xlsx": (CLEAN, "not a readable .xlsx workbook"),
    "old.xls": (CLEAN, "give it the ending .csv"),
    "two tables.xlsx": (workbook(SHEET, SHEET), "several sheets hold a table"),
    "goes on.xlsx": (workbook(SHEET, SHEET[1:]), "several sheets hold a table"),
    "formula.xlsx": (workbook([*SHEET, ["b", "s", "=1+1"]]), "cell C3 holds a formula that was never calculated"),
    "error cell.xlsx": (workbook([*SHEET, ["b", "s", "#DIV/0!"]]), "line 3, '#DIV/0!'"),
    "no header.csv": ("b,s,1\nb,s,2\n", "line 1 looks like data, and not like a header"),
    "data above.csv": ("b,s,9\n" + CLEAN, "line 1 looks like data"),
    "joined.csv": (CLEAN + CLEAN, "1 of 3 rows is ragged"),
    "summed.csv": (CLEAN + "Total,,1\n", "1 of 2 rows is a row of totals"),
    "shifted.csv": (CLEAN + "b, and co,5,\n", "(first: line 3, 'b, and co,5,')"),
    "lines.csv": (HEADER + '"b\nb",s,1\n\nb,s,x\n', "(first: line 5, 'x')"),
}


@pytest.fixture(scope="module")
def built(module_project):
    files = SOUND | {name: content for name, (content, _) in REFUSED.items()} | {"~$lock.xlsx": "", ".DS_Store": ""}
    intake = [rule("matches_header", on_fail="hold_batch"), rule("parses", on_fail="hold_batch")]
    module_project.feed(
        "parcels", COLUMNS, files, intake=intake, dataset={"max_held": 1, "held": "warn"}, keep_copies=True
    )
    module_project.edit("seeds/raw_parcels.yml", "raw_parcels/*", "raw_parcels/**/*")
    module_project.build()
    return module_project


@pytest.mark.parametrize("name", SOUND)
def test_an_awkward_file_gives_the_clean_result(built, name):
    assert [file["verdict"] for file in built.report("parcels")["files"] if file["file"] == name] == ["pass"]
    quoted = name.replace("'", "''")
    assert built.query(f"select billing, shipping, qty from raw_parcels where _batch = '{quoted}'") == [("b", "s", 1)]


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_held_with_its_name_and_the_cause(built, name):
    report = built.report("parcels")
    assert name in report["held_batches"]
    findings = built.query("select file, concat(message, ' ', remedy) from raw_parcels__findings")
    assert any(file == name and REFUSED[name][1] in text for file, text in findings), findings


def test_only_the_sound_files_are_delivered(built):
    assert built.delivered("parcels") == [("b", "s", 1)] * len(SOUND)


def test_rows_wider_than_the_header_are_ragged_and_keep_their_text(project):
    project.feed("stock", {"sku": "text", "qty": "integer"}, {"a.csv": "sku,qty\nA,1,x\nB,2,y\n"})
    assert "2 of 2 rows are ragged" in project.build(expect=1).out
    kept = project.query("select line, row_json from audit.quarantine order by line")
    assert [(line, json.loads(row)["_raw_text"]) for line, row in kept] == [(2, "A,1,x"), (3, "B,2,y")]


def test_rows_above_the_header_of_a_narrow_table_are_not_skipped(project):
    project.feed("stock", {"id": "integer", "qty": "integer"}, {"a.csv": "1,10\nid,qty\n3,30\n"})
    assert "line 1 looks like data" in project.build(expect=1).out


def test_a_sum_of_integers_stays_exact_in_parquet(project):
    sql = "select sum(n) as total from (values (9007199254740992), (1)) t(n)"
    project.model("sums", sql, [rule("row_count", min=1)], publish="sums")
    project.build()
    assert project.delivered("sums") == [(9007199254740993,)]


def test_declared_layouts_and_stored_numbers(project):
    project.feed("latin", COLUMNS, {"a.csv": (HEADER + "é€,s,1\n").encode("cp1252")}, encoding="cp1252")
    project.feed("wide", COLUMNS, {"a.csv": (HEADER + "é€,s,1\n").encode("utf-16")}, encoding="utf-16")
    project.feed("inches", COLUMNS, {"a.csv": 'billing^shipping^qty\n"5^s^1\n'}, delimiter="^", quote="")
    files = {
        "a.csv": "id;price\n1;1,234\n",
        "b.xlsx": layouts.as_workbook(["id", "price"], [[2, 1.234], [3, "1,234"]]),
        "c.parquet": layouts.as_parquet({"id": "integer", "price": "double"}, [(4, 1.234)]),
    }
    project.feed("prices", {"id": "integer", "price": "double"}, files, decimal_mark=",", thousands_mark=".")
    project.build()
    assert project.delivered("latin") == project.delivered("wide") == [("é€", "s", 1)]
    assert project.delivered("inches") == [('"5', "s", 1)]
    assert project.delivered("prices") == [(number, 1.234) for number in (1, 2, 3, 4)]


def test_a_missing_file_and_a_glob_with_no_match_are_named(project):
    project.feed("first", COLUMNS, {})
    project.feed("second", COLUMNS, {"a.csv": CLEAN})
    run = project.build(expect=1, airlock_files={"raw_second": "nowhere.csv"})
    assert "raw_first could not be built: no file matches inbox/raw_first/*" in run.out
    assert "raw_second could not be built: the file nowhere.csv does not exist" in run.out


def test_rows_in_the_seeds_own_file_are_not_passed_over(project):
    project.feed("parcels", COLUMNS, {"a.csv": CLEAN})
    project.write("seeds/raw_parcels.csv", CLEAN)
    assert "raw_parcels.csv has rows" in project.build(expect=1).out


@pytest.mark.slow
def test_a_wide_file_with_every_column_required(project):
    columns = {f"c{n}": "integer" for n in range(520)}
    rows = [list(columns), ["1"] * 520, ["", *["2"] * 517, "x", ""]]
    complete = rule("required", "complete", columns=list(columns))
    project.feed("wide", columns, {"a.csv": "".join(",".join(row) + "\n" for row in rows)}, [complete])
    project.build(expect=1)
    assert project.returned("complete", "c1, _airlock_column") == [(2, "c0, c519")]


def test_skipped_lines_are_in_the_manifest_and_each_member_of_an_archive_is_a_batch(project):
    members = {
        "a.csv": "Opening hours\n\nid,opens\n# late\n1,09:30\n2,11:00\nEnd of the list\n",
        "b.jsonl": '{"id": 3, "opens": "17:00:30"}\n',
        "ab.ods": layouts.as_ods(["id", "opens"], [[4, time(8)]])[:-30],
    }
    intake = [rule("matches_header", on_fail="hold_batch"), rule("parses")]
    early = rule("in_range", "early", column_name="opens", max="17:00", on_fail="warn")
    columns, per_file = {"id": "integer", "opens": "time"}, {"*.csv": {"comment": "#", "footer_lines": 1}}
    project.feed("shops", columns, {"w1.zip": layouts.as_zip(members)}, [early], intake, per_file=per_file)
    project.build(expect=1)
    assert project.delivered("shops") == [(1, time(9, 30)), (2, time(11)), (3, time(17, 0, 30))]
    assert project.returned("early", "id") == [(3,)]
    manifest = project.manifest("shops")
    assert manifest["held_batches"] == ["w1.zip/ab.ods"]
    assert [(each["file"], each["rows"], each["skipped"]) for each in manifest["inputs"][::2]] == [
        ("w1.zip/a.csv", 2, {"above_header": 1, "blank": 1, "comment": 1, "footer": 1}),
        ("w1.zip/b.jsonl", 1, {}),
    ]


def test_what_is_questioned_stops_by_default_and_a_possible_cut_warns(project):
    columns = {"shop": "text", "day": "date", "amount": "double"}
    rows = "shop,day,amount\nLeeds,24/05/2026,3.50\nBath,25/05/2026,16.25\nYork,26/05/2026,7.00\n"
    files = {"cut.csv": rows + "Hull,27/05/2026,12", "mixed.csv": rows + "Hull,05/27/2026,1.00\n"}
    files |= {"summed.csv": rows + "Gesamt,,26.75\n", "typed.csv": rows.replace(",", ", ")}
    project.feed("sales", columns, files)
    project.feed("open", columns, {"a.csv": rows, "b.csv": rows.rstrip()})
    out = project.build(expect=1).out
    verdicts = {file["file"]: file["verdict"] for name in ("sales", "open") for file in project.report(name)["files"]}
    assert verdicts == dict.fromkeys(files, "stop") | {"a.csv": "pass", "b.csv": "warn"}
    assert 'set `per_file: {"summed.csv": {footer_lines: 1}}` in the seed' in out
    assert len(project.delivered("open")) == 6


def test_f20_no_advice_that_was_taken_and_nothing_but_the_cause(project):
    quiet = [rule("matches_header"), rule("parses", on_decimal_point="pass")]
    project.feed("pointed", {"n": "integer"}, {"a.csv": "n\n1.0\n"}, intake=quiet)
    project.feed("empty", {"n": "integer"}, {"a.csv": ""}, [rule("required", columns=["n"])])
    out = project.build(expect=1).out
    assert "decimal point" not in out
    assert out.partition("empty: STOPPED")[2].splitlines()[1:4] == [
        "  FAIL  a.csv: the file is empty",
        "        Ask the sender for it again.",
        "  Nothing was delivered. Readers have no version yet.",
    ]


def test_settings_in_a_remedy_stay_text_for_dbt(project):
    files = {"a.csv": CLEAN, "b {{ 1 }}.xlsx": workbook(SHEET, SHEET, titles=["{{ boom }}", "other"])}
    project.feed("parcels", COLUMNS, files)
    setting = re.search(r"set `(per_file: .*?)` in", project.build(expect=1).out)[1]
    project.edit("seeds/raw_parcels.yml", "        files:", f"        {setting}\n        files:")
    project.build()
    assert project.delivered("parcels") == [("b", "s", 1)] * 2


@pytest.mark.slow
def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)


def test_each_small_file_is_read_by_itself(project):
    files = {"a.csv": "day\n01/02/2024\n02/02/2024\n", "b.csv": "day\n2024-03-01\n", "c.csv": "day\n2024-04-01\n"}
    columns = {"day": ("date", {"date_formats": ["%d/%m/%Y"]})}
    project.feed("days", columns, files, batch="min(day) over ()", per_file={"[bc].csv": {"date_formats": []}})
    project.build()
    batches = project.query("select _batch, count(*) from raw_days group by 1 order by 1")
    assert batches == [("2024-02-01", 2), ("2024-03-01", 1), ("2024-04-01", 1)]
