"""Files that are awkward, and files that are bad."""

import gzip
import io
import json

import layouts
import openpyxl
import pytest
from dbt_airlock.intake.header import MAX_COLUMNS
from dbt_airlock.intake.table import MAX_RECORD_CHARACTERS
from harness import rule

COLUMNS = {"billing": "text", "shipping": "text", "qty": "integer"}
HEADER = "billing,shipping,qty\n"
CLEAN = HEADER + "b,s,1\n"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


SHEET = [list(COLUMNS), ["b", "s", 1]]
SOUND = {
    "swapped.csv": "shipping,billing,qty\ns,b,1\n",
    "no line end.csv": CLEAN.rstrip(),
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
    "late latin.csv": ((CLEAN + "b,s,1\n" * 5000 + "é,s,1\n").encode("cp1252"), "`encoding: cp1252`"),
    "utf16.csv": (CLEAN.encode("utf-16-be"), "NUL character"),
    "wide.csv": (HEADER.rstrip() + "".join(f",c{n}" for n in range(MAX_COLUMNS)), "the limit is 2000"),
    "long.csv": (CLEAN + "x" * (MAX_RECORD_CHARACTERS + 1), "the row on line 3 is over the limit"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-6], "the file cannot be read"),
    "fake.parquet": (CLEAN, "the file cannot be read"),
    "fake.xlsx": (CLEAN, "not a readable .xlsx workbook"),
    "old.xls": (CLEAN, ".xls files are not supported"),
    "two tables.xlsx": (workbook(SHEET, SHEET), "several sheets hold a table"),
    "goes on.xlsx": (workbook(SHEET, SHEET[1:]), "several sheets hold a table"),
    "formula.xlsx": (workbook([*SHEET, ["b", "s", "=1+1"]]), "cell C3 holds a formula that was never calculated"),
    "error cell.xlsx": (workbook([*SHEET, ["b", "s", "#DIV/0!"]]), "line 3, '#DIV/0!'"),
    "no header.csv": ("b,s,1\nb,s,2\n", "column billing is missing"),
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
    module_project.feed("parcels", COLUMNS, files, intake=intake, dataset={"max_held": 1})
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
    findings = [f"{found['message']} {found['remedy']}" for entry in report["rules"] for found in entry["findings"]]
    assert any(text.startswith(name) and REFUSED[name][1] in text for text in findings), findings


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


def test_text_after_a_spaced_delimiter_is_kept_as_written_with_a_warning(project):
    project.feed("typed", COLUMNS, {"a.csv": "billing, shipping, qty\nb, s, 1\n"})
    assert "WARN  a.csv: a space follows every delimiter" in project.build().out
    assert project.delivered("typed") == [("b", " s", 1)]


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


def test_a_wide_file_with_every_column_required(project):
    columns = {f"c{n}": "integer" for n in range(520)}
    rows = [list(columns), ["1"] * 520, ["", *["2"] * 517, "x", ""]]
    complete = rule("required", "complete", columns=list(columns))
    project.feed("wide", columns, {"a.csv": "".join(",".join(row) + "\n" for row in rows)}, [complete])
    project.build(expect=1)
    assert project.returned("complete", "c1, _airlock_column") == [(2, "c0, c519")]
