"""Where a table starts and ends: headers, comments, totals, footers, and files that were cut off."""

import gzip
import re
import shlex
from datetime import date
from decimal import Decimal
from itertools import groupby

import pytest
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.locate import Export
from dbt_airlock.settings.schema import Layout
from harness import REFERENCE, needs_reference
from reader import draft, read

SALES = {"shop": "text", "region": "text", "qty": "integer", "amount": "decimal(18,2)"}
SALES_FILE = "shop,region,qty,amount\nLeeds,north,1,10.00\nBath,south,2,20.50\nYork,north,3,30.50\n"
SALES_ROWS = [("Leeds", "north", 1, 10), ("Bath", "south", 2, Decimal("20.5")), ("York", "north", 3, Decimal("30.5"))]
ORDERS = {"id": "integer", "day": "date", "amount": "decimal(18,2)"}
ORDERS_FILE = "id,day,amount\n1,2026-05-01,3.50\n2,2026-05-02,16.25\n3,2026-05-03,7.00\n"


def with_advised_options(drafted, choice=0):
    return draft(drafted.files, *shlex.split(re.findall(r"give `([^`]+)`", drafted.words)[choice]))


class TestNames:
    @pytest.mark.parametrize("header", ["id,Net Amount,Total", "id,net_amount,TO TAL", "id,Total,NetAmount"])
    @pytest.mark.parametrize("own", [{}, {"header": "Net"}])
    def test_f1_two_columns_that_claim_one_name(self, header, own):
        got = read(f"{header}\n1,10,12\n", {"id": "integer", "net_amount": ("integer", {"aliases": ["Total"], **own})})
        assert (got.rows, got.kinds) == ([], ["unreadable_file"])
        assert "both name column net_amount" in got.words

    def test_a_stated_header_goes_before_the_columns_own_name(self):
        assert read("net,Total\n10,12\n", {"net": ("integer", {"header": "Total"})}).clean_rows == [(12,)]


class TestHeaders:
    @pytest.mark.parametrize(
        "rows",
        [
            ["1,2026-01-01,3.50,shop1", "2,2026-01-02,6.50,shop2", "3,2026-01-03,1.00,shop1"],
            ["Ann,London", "Bo,Paris", "Cy,London"],
            ["A-17,Ann", "B-220,Bo"],
            ["ann@example.org,,true", "bo@example.org,x,false"],
            ["1,2,3", "4,5,6"],
            ["17", "18"],
        ],
    )
    def test_f2_a_header_that_looks_like_data_is_questioned(self, rows):
        refused = draft("\n".join(rows) + "\n")
        assert (refused.code, "line 1 looks like data" in refused.words) == (2, True), refused.words
        got = with_advised_options(refused).read().clean_rows
        assert [[str("" if value is None else value).lower() for value in row] for row in got] == [
            row.lower().split(",") for row in rows
        ]
        assert len(with_advised_options(refused, 1).read().rows) == len(rows) - 1

    @pytest.mark.parametrize(
        "text",
        [
            "land,2020,2021\nx,1,2\ny,3,4\n",
            "land,2020\nx,1\ny,3\n",
            "item,1,2,3,4\nx,5,9,2,2\n",
            "place,2026-01-01,2026-01-02\nx,1,2\n",
            "note,region_code_2\n,ITF4\nx,ITG1\n",
            "pm2.5,q1\n1.5,2\n3,4\n",
            "name,town\nAnn,Leeds\nBo,Bath\n",
            "#,name\n1,Ann\n2,Bo\n",
            "#id,name\n1,Ann\n2,Bo\n",
        ],
    )
    def test_an_ordinary_header_is_not(self, text):
        assert len(draft(text).read().clean_rows) == text.count("\n") - 1

    @pytest.mark.parametrize(
        "text", ["Ann,NA\nBob,3.5\nCy,4.5\n", "name,qty\nAnn,1\nBob,5\n\ncity,code\nLeeds,7\nYork,9\n"]
    )
    def test_init_skips_no_data(self, text):
        assert "looks like data" in draft(text).words

    def test_rows_of_words_above_the_header_and_the_header_in_another_order(self):
        names = dict.fromkeys(["name", "city"], "text")
        assert "looks like data" in read("Eve,Leeds\nFay,York\nname,city\nZoe,Leeds\n", names).words
        assert read("name,city\nEve,Leeds\ncity,name\nYork,Fay\n", names).kinds == ["ragged"]
        twice = read("A,B\nname,city\nEve,Leeds\nA,B\nname,city\nFay,York\n", names, header_line=[1, 2])
        assert "2 of 4 rows are ragged" in twice.words

    @pytest.mark.parametrize("under", ["----,----,----,----", ",,-,$"])
    def test_dashes_or_units_under_a_known_header(self, under):
        assert read(SALES_FILE.replace("\n", f"\n{under}\n", 1), SALES).remedied().clean_rows == SALES_ROWS

    def test_the_three_rows_that_pandas_writes(self):
        made = with_advised_options(draft(",amt,amt\n,sum,mean\nshop,,\nA,10,2.5\nB,12,3.5\nC,1,1.5\n"))
        assert (list(made.types), len(made.read().clean_rows)) == (["shop", "amt_sum", "amt_mean"], 3)

    def test_f2_under_a_contract_and_among_files_that_have_a_header(self):
        files = {"a.csv": ORDERS_FILE, "b.csv": "4,2026-05-04,1.25\n5,2026-05-05,2.50\n"}
        got = read(files, ORDERS).remedied()
        assert got.settings == {"per_file": {"b.csv": {"header_line": 0}}}
        assert [row[0] for row in got.clean_rows] == [1, 2, 3, 4, 5]

    def test_columns_by_position_refuse_a_header_and_a_further_column(self):
        assert "holds the names of the columns" in read(ORDERS_FILE, ORDERS, header_line=0).words
        assert "cannot be matched by position" in read("1,x,2026-05-04,1.25\n", ORDERS, header_line=0).words

    @pytest.mark.parametrize(
        "header",
        [
            "Area,Now,,Later,\n,People,Share,People,Share\n",
            "Area,Now,Now,Later,Later\nArea,People,Share,People,Share\n",
        ],
    )
    def test_f13_a_header_of_two_rows(self, header):
        made = with_advised_options(draft(header + "x,1,0.5,2,0.25\ny,3,0.5,4,0.75\n"))
        assert list(made.types) == ["area", "now_people", "now_share", "later_people", "later_share"]
        assert made.read().clean_rows == [("x", 1, 0.5, 2, 0.25), ("y", 3, 0.5, 4, 0.75)]

    def test_a_row_of_units_is_part_of_the_header(self):
        text = "day,rain,temp\n,mm,°C\n2026-05-01,3,12\n2026-05-02,0,14\n"
        assert list(with_advised_options(draft(text)).types) == ["day", "rain_mm", "temp_degc"]
        known = read(text, {"day": "date", "rain": "integer", "temp": "integer"}, header_line=[1, 2])
        assert known.clean_rows == [(date(2026, 5, 1), 3, 12), (date(2026, 5, 2), 0, 14)]

    def test_f13_a_comment_is_not_taken_for_the_header(self):
        text = '# made by logger, model 4, north\nid,day,amount\n1,2026-05-01,3.50\n# "paused\n2,2026-05-02,1.25\n'
        text_alone = text.replace('# "paused\n', "")
        assert with_advised_options(draft(text_alone)).read({"b.csv": text}).skipped == {"b.csv": {"comment": 2}}
        assert [row[0] for row in read(text_alone, ORDERS).remedied().clean_rows] == [1, 2]

    def test_comment_is_not_offered_where_it_would_skip_rows_and_says_so_if_it_does(self):
        text = "# made by logger, model 4, north\norder,day,qty\n#1001,2026-05-01,3\nA1002,2026-05-02,4\n"
        columns = {"order": "text", "day": "date", "qty": "integer"}
        assert [row[0] for row in read(text, columns).remedied().clean_rows] == ["#1001", "A1002"]
        assert read(text, columns, comment="#").kinds == ["skipped_data"]

    def test_f13_a_header_below_a_long_preamble(self):
        text = "".join(f"Note {number}\n" for number in range(119)) + ORDERS_FILE
        assert len(read(text, ORDERS).clean_rows) == 3
        got = with_advised_options(draft(text)).read()
        assert (len(got.clean_rows), got.skipped) == (3, {"a.csv": {"above_header": 119}})


class TestLastRows:
    @pytest.mark.parametrize(
        "footer",
        [
            "Total,All,6,61.00",
            "Sum,,6,61.00",
            "Gesamt,,6,61.00",
            "合計,,6,61.00",
            ",,6,61.00",
            ",,,61.00",
            "Page 1 of 1,,,",
            "Page 1 of 1,,",
            "Average,,2.0,20.33",
            "Итого,,6,61.00\n\nVAT 20%,,,12.20\nSource: the tills,,,",
            "\n*** End of report ***",
            ",,70,999.00",
        ],
    )
    def test_f3_is_questioned_and_footer_lines_reads_the_file(self, footer):
        got = read(f"{SALES_FILE}{footer}\n", SALES)
        assert got.faults, got.words
        mended = got.remedied()
        assert mended.clean_rows == SALES_ROWS
        assert mended.skipped["a.csv"]["footer"] == len(list(filter(None, footer.split("\n"))))
        made = draft(f"{SALES_FILE}{footer}\n")
        assert made.types == SALES
        assert with_advised_options(made).read().clean_rows == SALES_ROWS

    @pytest.mark.parametrize(
        "text",
        [
            SALES_FILE + "Hull,north,4,12.00\n",
            SALES_FILE + "Leeds,south,6,61.00\n",
            SALES_FILE + "Newcastle upon Tyne,east,6,12.00\n",
            SALES_FILE + "Hull,,,\n",
            SALES_FILE + "Hull,,4,900.00\n",
            "id,qty\n1,10\n2,20\n3,30\n",
            "id,name,qty\n1,a,10\n2,b,20\n3,,30\n",
            "name,qty\nAnn,100\nBo,200\nMary Ann,300\n",
            "name,qty\na,1\nb,2\nc,3\nd,6\n",
            "day,qty\n2026-01-01,100\n2026-01-02,250\n2026-01-03,125\n2026-01-04,475\n",
            "day,what,amount\n2026-01-01,a,100.00\n2026-01-02,b,50.00\n2026-01-03,c,25.50\n2026-01-04,Transfer,175.50\n",
            "name,id\nAnn,0\nBo,1\nCy,2\n,3\n",
            "id,a,b\n1,x,y\n2,x,y\n3,,\n",
        ],
    )
    def test_f3_an_ordinary_last_row_is_left_alone(self, text):
        assert len(draft(text).read().clean_rows) == text.count("\n") - 1

    @pytest.mark.parametrize(
        "last", ["TRAILER,25,", "Count,,25", ",,25", "Closing balance,,1083.25", "Total (25 items),,9"]
    )
    def test_trailers(self, last):
        rows = "".join(f"Name{chr(97 + number)},Town,{number}.25\n" for number in range(25))
        got = read(f"name,town,amount\n{rows}{last}\n", {"name": "text", "town": "text", "amount": "double"})
        assert len(got.remedied().clean_rows) == 25

    def test_a_total_on_top(self):
        got = read(SALES_FILE.replace("\n", "\nInsgesamt,alle,6,61.00\n", 1), SALES)
        assert [(found.kind, found.line) for found in got.faults] == [("total_row", 2)]

    @pytest.mark.parametrize("last", ["4,2026-05-04,\n", "4,2026-05-04,3,50\n", "4,2026-05", "4"])
    def test_footer_lines_does_not_hide_a_faulty_row_of_data(self, last):
        assert read(ORDERS_FILE + last, ORDERS, footer_lines=1).kinds == ["skipped_data"]

    def test_a_total_of_many_rows_in_another_spelling(self):
        amounts = [Decimal(number * 37 % 1000 - 300) / 4 for number in range(3000)]
        lines = [f"Kunde {chr(97 + number % 26)};{amount:.2f}" for number, amount in enumerate(amounts)]
        text = "\n".join(["name;betrag", *lines, f"Summe;{sum(amounts):.2f}\n"]).replace(".", ",")
        got = read(text, {"name": "text", "betrag": "decimal(18,2)"}, decimal_mark=",")
        assert [(found.kind, found.line) for found in got.faults] == [("total_row", 3002)]
        assert [row[1] for row in got.remedied().clean_rows] == amounts

    def test_subtotals_are_each_questioned_and_no_footer_is_offered(self):
        groups = "".join(f"a,r{n},1,{n}.25\nb,r{n},2,5.50\nSumme,,3,{n + 5}.75\n" for n in range(200))
        got = read(f"shop,region,qty,amount\n{groups}", SALES)
        assert ("200 of 600 rows are a row of totals" in got.words, got.offers()) == (True, [])

    def test_a_file_that_comes_without_its_footer_does_not_lose_a_row(self):
        files = {"a.csv": SALES_FILE + "Sum,,6,61.00\n", "b.csv": SALES_FILE}
        got = read(files, SALES, footer_lines=1)
        assert [(found.file, found.kind) for found in got.faults] == [("b.csv", "skipped_data")]
        assert got.remedied().clean_rows == SALES_ROWS * 2

    @needs_reference
    @pytest.mark.parametrize("pattern", ["helpdesk/*.csv", "covid_daily/*.csv", "weather/[bP]*.csv"])
    def test_nothing_in_the_reference_files_is_questioned(self, pattern, tmp_path):
        for path in REFERENCE.glob(pattern):
            table = open_table(Export(path.name, path), Layout(), (), tmp_path)
            assert (path.name, list(table.findings), table.questioned) == (path.name, [], {})

    @needs_reference
    @pytest.mark.parametrize("feed", ["flights", "retail", "italy"])
    @pytest.mark.long
    def test_nothing_in_any_batch_of_the_reference_feeds_is_questioned(self, feed, tmp_path):
        with gzip.open(REFERENCE / f"feeds/{feed}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            header, *rows = re.split(r"(?m)^(?=\d{4}-\d\d-\d\d,)", file.read())
        for batch, own in groupby(rows, key=lambda row: row[:10]):
            text = "".join(row[11:] for row in own).rstrip("\r\n")
            (tmp_path / "day.csv").write_text(header.removeprefix("batch,") + text, encoding="utf-8", newline="")
            table = open_table(Export(batch, tmp_path / "day.csv"), Layout(), (), tmp_path)
            assert (batch, list(table.findings), table.questioned) == (batch, [], {})


class TestBlankLines:
    def test_f7_an_empty_value_of_the_only_column_is_a_row(self):
        got = read('name\na\n""\n\nc\n""\n', {"name": "text"})
        assert (got.clean_rows, got.skipped) == ([("a",), (None,), ("c",), (None,)], {"a.csv": {"blank": 1}})

    @pytest.mark.parametrize("text", ["a,b\n1,2\n,\n , \n3,4\n", "a,b\n\n1,2\n,\n3,4\n"])
    def test_f7_those_that_are_skipped_are_counted(self, text):
        got = read(text, {"a": "integer", "b": "integer"})
        assert (got.clean_rows, got.skipped) == ([(1, 2), (3, 4)], {"a.csv": {"blank": 2}})


class TestCuts:
    @pytest.mark.parametrize("end", ["4,2026-05-04,12", "4,2026-05-04,1299.5", "4,2026-05-04,", "4,2026-0"])
    def test_f4_a_last_value_unlike_the_others(self, end):
        got = read(ORDERS_FILE + end, ORDERS)
        assert ("cut_off" in got.kinds, "seems cut off" in got.words, got.offers()) == (True, True, [])

    @pytest.mark.parametrize(
        "text",
        ["id,town\n1,Leeds\n2,Bath\n3,Leeds\n4,Bath\n5,Lee", "id,at\n1,09:30:10\n2,10:00:00\n3,11:15:20\n4,12:20"],
    )
    def test_the_start_of_a_usual_value(self, text):
        assert read(text, dict.fromkeys(text.split("\n")[0].split(","), "text")).kinds == ["cut_off"]

    def test_f4_a_last_value_like_the_others_is_ordinary(self):
        whole = ORDERS_FILE + "4,2026-05-04,1299.50"
        assert len(read({"a.csv": ORDERS_FILE, "b.csv": whole}, ORDERS).clean_rows) == 7
        assert read("id,n\n1,10\n2,20\n3,30\n4,5", {"id": "integer", "n": "integer"}).clean_rows[-1] == (4, 5)

    def test_f4_it_is_doubted_only_where_the_other_files_end_in_a_line_end(self):
        columns = {"id": "integer", "n": "integer"}
        assert read({"a.csv": "id,n\n1,150\n", "b.csv": "id,n\n2,15"}, columns).kinds == ["unended"]
        assert read({"a.csv": "id,n\n1,150", "b.csv": "id,n\n2,15"}, columns).kinds == []


def test_every_new_file_is_doubted_that_lacks_the_line_end_of_those_that_readers_have():
    columns, had = {"id": "integer", "n": "integer"}, {"a.csv": "id,n\n1,150\n"}
    one, two = had | {"b.csv": "id,n\n2,15"}, had | {"b.csv": "id,n\n2,15", "c.csv": "id,n\n3,1"}
    faults = read(two, columns, delivered=had).faults
    assert [(found.file, found.kind) for found in faults] == [("b.csv", "unended"), ("c.csv", "unended")]
    assert read(one, columns, delivered=one).clean_rows == [(1, 150), (2, 15)]
