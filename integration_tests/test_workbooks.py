"""Workbooks deliver what the sheet shows."""

import io
import re
import struct
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import layouts
import pytest
import xlsxwriter
import xlwt
from odf.table import CoveredTableCell
from reader import case, draft, needs_cases, read

PAIR = {"id": "integer", "v": "text"}


def xlsx(fill, **options):
    """A sheet with the header id, v. `fill` gets it, and a maker of number formats."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "v"])
        fill(sheet, lambda code: book.add_format({"num_format": code}))
    return {"a.xlsx": out.getvalue()}


def xls(fill):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet")
    for column, name in enumerate(PAIR):
        sheet.write(0, column, name)
    fill(sheet, lambda code: xlwt.easyxf(num_format_str=code))
    book.save(out)
    return {"a.xls": out.getvalue()}


def formatted(*cells):
    def fill(sheet, style):
        for row, (value, code) in enumerate(cells, start=1):
            sheet.write(row, 0, row)
            sheet.write(row, 1, value, style(code))

    return fill


def values(files, data_type="text", **settings):
    return [value for _, value in read(files, PAIR | {"v": data_type}, **settings).clean_rows]


def edited(files, change):
    with zipfile.ZipFile(io.BytesIO(files["a.xlsx"])) as book:
        parts = {name: change(name, book.read(name).decode()) for name in book.namelist()}
    return {"a.xlsx": layouts.as_zip({name: text for name, text in parts.items() if text})}


def test_f9_formulas_that_were_never_calculated():
    def formulas(*results):
        def fill(sheet, _):
            for row, result in enumerate(results, start=1):
                sheet.write(row, 0, row)
                sheet.write_formula(row, 1, f"=A{row + 1}*10-10", None, result)

        return xlsx(fill)

    assert "cell B2 holds a formula that was never calculated" in read(formulas(0, 0, 0), PAIR).words
    assert values(formulas(0, 10, 20), "integer") == [0, 10, 20]
    calculated = edited(formulas(0), lambda _, text: text.replace(' fullCalcOnLoad="1"', ""))
    assert values(calculated, "integer") == [0]


def test_f10_escaped_characters_and_unmarked_spaces():
    texts = ["12 High St\r\nLeeds", "a_x0041_b", "tab\x0bvt", " a\r "]
    files = xlsx(formatted(*((text, "@") for text in texts)))
    assert values(files) == values(edited(files, lambda _, text: text.replace(' xml:space="preserve"', ""))) == texts


def test_f10_an_error_is_no_value_of_any_type():
    def fill(sheet, _):
        for row, error in enumerate(["#REF!", "#N/A"], start=1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, "=1/0", None, error)
        sheet.write_row(3, 0, [3, "#REF!"])

    got = read(xlsx(fill), PAIR)
    assert (got.rows, got.kinds) == ([(1, None), (2, None), (3, "#REF!")], ["unreadable"])
    assert "v: 2 of 3 values are a spreadsheet's error (first: line 2, '#REF!')" in got.words
    assert "1 of 2 values is" in read(xlsx(fill), PAIR, missing=["#N/A"]).words
    assert "a spreadsheet's error" in read(xls(lambda sheet, _: sheet.row(1).set_cell_error(1, "#REF!")), PAIR).words


def merged_in(ending):
    def fill(sheet, style):
        for row in (1, 2, 3):
            sheet.write(row, 0, row)
        if ending == "xls":
            sheet.write_merge(1, 2, 1, 1, "North")
        else:
            sheet.merge_range(1, 1, 2, 1, "North", style("@"))

    rows = [[1, layouts.ods_cell("North", numberrowsspanned=2)], [2, CoveredTableCell()], [3]]
    return {"a.ods": layouts.as_ods(list(PAIR), rows)} if ending == "ods" else {"xls": xls, "xlsx": xlsx}[ending](fill)


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_f10_merged_cells_need_a_decision(ending):
    got = read(merged_in(ending), PAIR)
    assert (got.kinds, "the cells B2:B3 are merged" in got.words) == (["merged"], True)
    assert got.remedied(0).clean_rows == [(1, "North"), (2, "North"), (3, None)]
    assert got.remedied(1).clean_rows == [(1, "North"), (2, None), (3, None)]
    assert read(merged_in(ending), {"id": "integer"}).clean_rows == [(1,), (2,), (3,)]


def test_a_merged_footer_is_a_footer():
    def fill(sheet, style):
        formatted(("a", "@"), ("b", "@"))(sheet, style)
        sheet.merge_range(4, 0, 4, 1, "Source: the tills", style("@"))

    assert read(xlsx(fill), PAIR).remedied().clean_rows == [(1, "a"), (2, "b")]


def test_f10_hidden_rows_and_columns_are_read_and_noted():
    def fill(sheet, style):
        formatted(("a", "@"), ("b", "@"))(sheet, style)
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})

    got = read(xlsx(fill), PAIR)
    assert got.clean_rows == [(1, "a"), (2, "b")]
    assert re.findall(r"1 row is hidden.*line 3|column B is hidden", got.words)[1:] == ["column B is hidden"]
    filtered = layouts.as_ods(list(PAIR), [layouts.ods_row([1, "a"], visibility="filter")])
    assert "1 row is hidden" in read({"a.ods": filtered}, PAIR).words


@pytest.mark.parametrize("book", [xlsx, xls])
class TestNumberFormats:
    def test_f11_a_spreadsheet_has_15_digits(self, book):
        files = book(formatted((1.1 * 3, "0.00"), (0.1 + 0.7, "General"), (1234.5, "#,##0")))
        assert values(files, "decimal(18,2)") == [Decimal("3.30"), Decimal("0.80"), Decimal("1234.50")]
        assert draft(files).types["v"] == "decimal(18,2)"

    def test_f11_times_durations_and_codes_are_as_shown_unless_that_hides_a_part(self, book):
        shown = {
            (1.5, "[h]:mm"): "36:00",
            (0.25, "hh:mm"): "06:00",
            (0.75, "h:mm AM/PM"): "6:00 PM",
            (0.25 + 1 / 86400, "hh:mm"): "06:00:01",
            (330.5 / 86400, "mm:ss.0"): "05:30.5",
            (21340001, "00000-0000"): "02134-0001",
            (420, "00000;@"): "00420",
            (0.155, "0%"): "0.155",
            (46105, "d mmm yy"): "2026-03-24",
            (46105, "dd/mm/yyyy hh:mm"): "2026-03-24 00:00:00",
            (-1, "yyyy-mm-dd"): "1899-12-29",
        }
        assert values(book(formatted(*shown))) == list(shown.values())

    def test_a_typed_column_gets_the_value_behind_the_format(self, book):
        assert values(book(formatted((330 / 86400, "mm:ss"))), "time") == [time(0, 5, 30)]
        assert values(book(formatted((21340001, "00000-0000"))), "integer") == [21340001]
        assert values(book(formatted((1 / 4 + 1e-16, "0.00"))), "double") == [1 / 4 + 1e-16]

    def test_the_noise_of_a_difference(self, book):
        files = book(formatted((1234.56 - 1234, "0.00"), (0.1 + 0.2 - 0.3, "0.00"), (0.5600001, "0.00")))
        assert read(files, PAIR | {"v": "decimal(18,2)"}).rows == [(1, Decimal("0.56")), (2, 0), (3, None)]

    def test_a_date_that_is_shown_with_its_leading_zero(self, book):
        assert values(book(formatted((50112, "000000"))), "date", date_formats=["%y%m%d"]) == [date(2005, 1, 12)]

    def test_f18_dates_that_the_spreadsheet_read_in_part(self, book):
        files = book(formatted((46085, "mm/dd/yyyy"), ("13/04/2026", "@")))
        assert read(files, PAIR | {"v": "date"}).kinds == ["swapped_dates"]

    def test_f6_a_long_id_that_the_sheet_has_rounded(self, book):
        files = book(formatted((4111111111111110, "0")))
        assert "digits were lost" in draft(files).read().words
        assert "digits were lost" in read(files, PAIR | {"v": "integer"}).words


def test_dates_count_from_1904_where_the_workbook_says_so():
    assert values(xlsx(formatted((date(2026, 3, 24), "yyyy-mm-dd")), date_1904=True), "date") == [date(2026, 3, 24)]


def test_a_draft_keeps_text_cells_as_text_and_stored_numbers_as_numbers():
    rows = [["12", 1.125, datetime(2026, 1, 1, 9, 30), time(9, 30)], ["13", 5, datetime(2026, 1, 2), time(17)]]
    for ending, write in {"xlsx": layouts.as_workbook, "xls": layouts.as_xls, "ods": layouts.as_ods}.items():
        made = draft({f"a.{ending}": write(["code", "size", "at", "opens"], rows)})
        assert made.read().clean_rows == list(map(tuple, rows)), ending


@pytest.mark.parametrize(
    "change",
    [
        lambda name, text: None if name == "xl/styles.xml" else text,
        lambda name, text: re.sub("<fill>.*?</fill>", "<fill/>", text),
        lambda name, text: text.replace(
            "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://purl.oclc.org/ooxml/spreadsheetml/main"
        ),
        lambda name, text: re.sub(r'<dimension ref="[^"]*"', '<dimension ref="A1"', text),
    ],
)
def test_f12_workbooks_from_odd_writers(change):
    assert values(edited(xlsx(formatted(("a", "@"), ("b", "@"))), change)) == ["a", "b"]


@pytest.mark.parametrize("part", ["xl/workbook.xml", "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"])
def test_f12_whatever_a_library_raises_is_that_files_finding(part):
    good = xlsx(formatted(("a", "@")))
    files = {"good.xlsx": good["a.xlsx"], **edited(good, lambda name, text: text[:-40] if name == part else text)}
    got = read(files, PAIR)
    assert (got.rows, [(found.file, found.kind) for found in got.faults]) == (
        [(1, "a")],
        [("a.xlsx", "unreadable_file")],
    )


def test_f13_a_header_on_line_120():
    files = {"a.xlsx": layouts.as_workbook(["id", "v", "w"], [[1, "a", 2]], [[f"Note {n}"] for n in range(119)])}
    assert read(files, PAIR).clean_rows == read(files, PAIR, header_line=120).clean_rows == [(1, "a")]
    assert "`--header-line 120`" in draft(files).words


@needs_cases
class TestExampleFiles:
    def test_f9_f10(self):
        assert "never calculated" in draft(case("formulas-never-calculated.xlsx")).words
        assert values(case("escaped-characters.xlsx")) == ["12 High St\r\nLeeds", "a_x0041_b", "tab\x0bvt"]
        assert "3 of 3 values are a spreadsheet's error" in draft(case("error-cells.xlsx")).read().words

    def test_f11(self):
        assert values(case("rounding-noise.xlsx"), "decimal(18,2)") == [Decimal("3.30"), Decimal("59.97")]
        assert values(case("number-formats.xlsx")) == ["36:00", "06:00", "02134-0001", "00420", "0.15", "00420"]

    @pytest.mark.parametrize("name", ["merged-cells", "empty-fill-style", "strict-namespaces"])
    def test_f10_f12(self, name):
        assert draft(case(f"{name}.xlsx")).read().remedied().clean_rows == [(1, "North"), (2, "North"), (3, "North")]

    def test_f12_f13(self):
        assert draft(case("no-styles.xlsx")).read().clean_rows == [(1, 2), (2, 3)]
        assert "`--header-line 1,2`" in draft(case("two-header-rows.xlsx")).words
        made = draft(case("two-header-rows.xlsx"), "--header-line", "1,2")
        assert list(made.types) == ["area", "current_people", "current_share", "projected_people", "projected_share"]
        assert made.read().clean_rows[0] == ("area1", 100, Decimal("0.01"), 110, 0.01111111111111111)


def test_an_old_workbook_whose_formulas_have_no_results_is_refused():
    def with_results(*results):
        """Each is the eight bytes of a result, and the formula's flags."""
        content = xls(formatted((xlwt.Formula("1+1"), "0"), (xlwt.Formula("2+2"), "0")))["a.xls"]
        first, *rest = content.split(empty)
        return {"a.xls": first + b"".join(result + part for result, part in zip(results, rest, strict=True))}

    empty = struct.pack("<QH", 0xFFFF000000000003, 0)
    zero, marked_zero, four = (struct.pack("<dH", *each) for each in [(0, 0), (0, 2), (4, 2)])
    for result in (empty, marked_zero):
        refused = read(with_results(result, result), PAIR)
        assert refused.rows == [] and "cell B2 holds a formula that was never calculated" in refused.words
    assert values(with_results(empty, four), "integer") == [None, 4]
    assert values(with_results(zero, zero), "integer") == [0, 0]
