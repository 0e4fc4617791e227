"""Spellings and their settings. Each remedy is applied as it is printed, and must give the right values."""

import re
import shlex
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from dbt_airlock.errors import AirlockError
from reader import draft, read

MONEY = "decimal(18,2)"
MOMENT = datetime(2026, 3, 1, 10, 20, 20)


def column_of(values):
    return "id;value\n" + "".join(f"{number};{value}\n" for number, value in enumerate(values))


def read_values(values, data_type, **settings):
    return read(column_of(values), {"id": "integer", "value": (data_type, settings)})


def values_of(got):
    return [value for _, value in got.clean_rows]


def offered(got):
    return [own or for_seed for _, own, for_seed in got.offers()]


@pytest.mark.parametrize(
    ("data_type", "settings", "written", "expected"),
    [
        pytest.param(MONEY, {}, ["(3.50)", "2.00"], [-3.5, 2], id="f14-brackets"),
        pytest.param(MONEY, {}, ["12.50 CR", "2.00"], [-12.5, 2], id="f14-credit"),
        (MONEY, {}, ["12.50CR", "2.00 DR", "1.00"], [-12.5, 2, 1]),
        (MONEY, {"negative": ["# CR"]}, ["12.50 CR", "2.00 DR"], [-12.5, 2]),
        (MONEY, {}, ["3.50-", "\u20134.25", "2"], [-3.5, -4.25, 2]),
        (MONEY, {}, ["($1,234.50)", "$(2.25)", "$7.00", "-$1.00"], [-1234.5, -2.25, 7, -1]),
        (MONEY, {}, ["1.234,50 €", "7,25 €"], [1234.5, 7.25]),
        (MONEY, {}, ["1 234,50", "7"], [1234.5, 7]),
        (MONEY, {}, ["10.505"], [Decimal("10.505")]),
        ("integer", {}, ["7 pcs", "12 pcs"], [7, 12]),
        ("integer", {}, ["2.5", "3"], [2.5, 3]),
        ("integer", {}, ["1_000"], [1000]),
        (MONEY, {}, ["1,23,456.00"], [123456]),
        ("timestamp", {}, ["202601011200"], [datetime(2026, 1, 1, 12)]),
        ("timestamp", {}, ["2026010112"], [datetime(2026, 1, 1, 12)]),
        ("date", {}, ["25042026"], [date(2026, 4, 25)]),
        ("time", {}, ["1030", "130"], [time(10, 30), time(1, 30)]),
        ("date", {"date_formats": ["%d/%m/%Y"]}, ["24/05/2026", "05/24/2026"], [date(2026, 5, 24)] * 2),
        ("integer", {"missing": ["NA"]}, ["NA", "n/a", "-", "1"], [None, None, None, 1]),
        ("integer", {}, ["12345678901234567890123"], [12345678901234567890123]),
        pytest.param("double", {}, ["999999999999999.99"], [Decimal("999999999999999.99")], id="f6-double"),
        pytest.param("timestamp", {}, ["1772360420"], [MOMENT], id="f17-seconds"),
        ("timestamp", {}, ["1772360420500", "1772360420"], [MOMENT.replace(microsecond=500000), MOMENT]),
        pytest.param("date", {}, ["46105"], [date(2026, 3, 24)], id="f17-serial"),
        ("date", {}, ["46105.3958333333"], [datetime(2026, 3, 24, 9, 30)]),
        pytest.param("timestamp", {}, ["09:30", "9:30:15 PM"], [time(9, 30), time(21, 30, 15)], id="f17-time"),
        pytest.param("date", {}, ["2026-01"], [date(2026, 1, 1)], id="f17-month"),
        ("date", {}, ["Mar 2026"], [date(2026, 3, 1)]),
        pytest.param(
            "timestamp", {}, ["2026-03-01 10:20:20.123456789"], ["2026-03-01 10:20:20.123456789"], id="f17-nano"
        ),
        ("date", {}, ["03/04/2026", "25/04/2026"], [date(2026, 4, 3), date(2026, 4, 25)]),
        ("date", {"date_formats": ["%d/%m/%Y"]}, ["03/04/2026", "05.04.26"], [date(2026, 4, 3), date(2026, 4, 5)]),
        pytest.param("date", {}, ["24/05/2026", "05/24/2026"], [date(2026, 5, 24)] * 2, id="f18"),
        ("date", {}, ["0001-01-01", "2026-01-01"], [None, date(2026, 1, 1)]),
    ],
)
def test_the_first_remedy_gives_the_right_values_at_once(data_type, settings, written, expected):
    got = read_values(written, data_type, **settings)
    assert values_of(got.remedied()) == expected
    for other in range(1, len(got.offers())):
        assert got.remedied(other).faults == []


def test_causes_with_one_remedy_are_one_finding():
    (found,) = read_values(["(264,795.53)", "1,200.00", "5.00", "n/a"], MONEY).faults
    assert found.message == "value: 3 of 4 values are not a number (first: line 2, '(264,795.53)')"
    assert found.remedy == (
        'If that is how they are written, set `missing: ["n/a"]` and `negative: ["(#)"]` and `thousands_mark: ","` '
        'and `decimal_mark: "."` in the column\'s meta.airlock in raw.yml.'
    )


def test_only_the_format_that_fits_the_other_dates_is_offered():
    days, columns = [f"01/{day}/2015" for day in range(13, 32)], {"id": "integer", "value": "date"}
    for files in (column_of([*days, "01/02/2015"]), {"a.csv": column_of(days), "b.csv": column_of(["01/02/2015"])}):
        assert offered(read(files, columns)) == [{"date_formats": ["%m/%d/%Y"]}]
        words = draft(files).words
        assert ('`date_formats: ["%m/%d/%Y"]`' in words, "%d/%m" in words) == (True, False)


def test_both_formats_are_offered_where_both_fit():
    got = read_values(["03/04/2026"], "date")
    assert '`date_formats: ["%d/%m/%Y"]` or `date_formats: ["%m/%d/%Y"]`' in got.words


def test_one_remedy_serves_all_files():
    files = {"a.csv": column_of(["NA", "(1.50)"]), "b.csv": column_of(["-", "1,200.00"]), "c.csv": column_of(["2"])}
    assert values_of(read(files, {"id": "integer", "value": MONEY}).remedied()) == [None, -1.5, None, 1200, 2]


def test_the_marks_of_one_file_are_not_offered_for_another_that_has_a_fault_too():
    files = {"a.csv": column_of(["1.234", "NA"]), "b.csv": column_of(["1.234,5"])}
    got = read(files, {"id": "integer", "value": "double"}).remedied().remedied()
    assert values_of(got) == [1.234, None, 1234.5]


def test_a_file_of_its_own_locale_may_need_another_type_too():
    files = {"a.csv": column_of(["1.25"]), "b.csv": column_of(["0,125"])}
    assert values_of(read(files, {"id": "integer", "value": MONEY}).remedied()) == [1.25, 0.125]


@pytest.mark.parametrize(
    ("data_type", "written"),
    [
        ("double", [f"https://example.org/{number}-ways-to-read-a-long-file" for number in range(3, 30)]),
        (MONEY, [*(f"${number}.50" for number in range(40)), "ask"]),
        (MONEY, ["(3.50)", "(4.50) approx"]),
        (MONEY, ["2.5", "1,5"]),
        ("date", [*["03/04/2026"] * 20, "25/04/2026", "04/25/2026"]),
        ("date", ["03/04/2026", "31/02/2026"]),
    ],
)
def test_no_setting_is_offered_that_leaves_the_column_unread(data_type, written):
    assert read_values(written, data_type).offers() == []
    assert "set `" not in draft(column_of(written)).words


@pytest.mark.parametrize(
    ("data_type", "written", "cause"),
    [
        *(
            ("double", values, "may change its meaning")
            for values in (
                ["about 12"],
                ["<5"],
                ["~3"],
                ["12k"],
                ["12 kEUR"],
                ["50¢"],
                ["12.50 Af"],
                ["INV-1001"],
                ["1.5 m"],
                ["33.9 S"],
                ["12+"],
                ["5 kg", "300 g"],
                ["$5", "€5"],
            )
        ),
        pytest.param("integer", ["5.01235E+12"], "digits were lost", id="f6-key"),
        (MONEY, ["1.23457E+08"], "digits were lost"),
        pytest.param("date", ["0026-05-03"], "digits were lost", id="f6-year"),
        ("timestamp", ["0026-05-03 10:00:00"], "digits were lost"),
        ("time", ["24:30"], "not a time of day"),
        ("time", ["09:30+02:00"], "not a time of day"),
    ],
)
def test_f17_no_setting_is_offered_that_would_change_a_value(data_type, written, cause):
    got = read_values(written, data_type)
    assert (cause in got.words, got.offers(), {value for _, value in got.rows}) == (True, [], {None}), got.words
    assert "strip_" not in draft(column_of(written)).words


def test_a_unit_is_not_stripped_beside_numbers_that_have_none():
    assert read_values(["12%", "0.155"], "double").offers() == []


@pytest.mark.parametrize(
    ("data_type", "pattern", "written"),
    [("date", "%d%m%y", "20226"), ("timestamp", "%d/%m/%Y %H:%M %Z", "01/07/2026 10:00 BST")],
)
def test_a_declared_format_does_not_guess(data_type, pattern, written):
    got = read_values([written], data_type, date_formats=[pattern])
    assert (got.rows, got.offers()) == ([(0, None)], [])


def test_f14_a_second_currency_is_not_stripped_beside_the_declared_one():
    assert read_values(["$5", "€5"], "integer", strip_prefix="$").offers() == []


@pytest.mark.parametrize(
    ("data_type", "settings", "written", "expected"),
    [
        ("integer", {}, ["1e+05", "5.012345678901E+12"], [100000, 5012345678901]),
        ("double", {}, ["5.01235E+12", "0.10000000000000001", "1.000000000000000056e-01"], [5.01235e12, 0.1, 0.1]),
        ("time", {"date_formats": ["%H%M", "%d/%m/%Y"]}, ["0930", "17:05:01.5"], [time(9, 30), time(17, 5, 1, 500000)]),
        ("timestamp", {"date_formats": ["epoch_seconds"], "time_zone": "Asia/Tokyo"}, ["1772360420"], [MOMENT]),
    ],
)
def test_what_has_lost_nothing_is_read(data_type, settings, written, expected):
    assert values_of(read_values(written, data_type, **settings)) == expected


@pytest.mark.parametrize(
    ("name", "written"),
    [("epoch_seconds", "1772360420000"), ("epoch_milliseconds", "1772360420"), ("epoch_seconds", "20260524")],
)
def test_a_count_in_another_unit_is_not_read(name, written):
    assert read_values([written], "timestamp", date_formats=[name]).rows == [(0, None)]


def test_f18_the_rarer_order_is_questioned_and_files_that_differ_warn():
    got = read_values(["05/24/2026", "24/05/2026", "25/05/2026"], "date")
    assert [(found.kind, found.line) for found in got.faults] == [("mixed_order", 2)]
    files = {"a.csv": column_of(["24/05/2026"]), "b.csv": column_of(["05/24/2026"])}
    assert read(files, {"value": "date"}).kinds == ["other_order"]


def test_a_file_in_another_locale_gets_settings_of_its_own():
    files = {"a.csv": column_of(["1.234", "2"]), "b.csv": column_of(["1.234,5", "1.234"])}
    assert values_of(read(files, {"id": "integer", "value": "double"}).remedied()) == [1.234, 2, 1234.5, 1234]
    files = {"a.csv": column_of(["03/04/2026"]), "b.csv": column_of(["03/04/2026", "03/25/2026"])}
    days = read(files, {"id": "integer", "value": ("date", {"date_formats": ["%d/%m/%Y"]})}).remedied()
    assert values_of(days) == [date(2026, 4, 3), date(2026, 3, 4), date(2026, 3, 25)]


def test_the_longer_glob_of_per_file_goes_first_and_a_tie_is_refused():
    files, columns = {"us-1.csv": "day\n03/04/2026\n"}, {"day": "date"}
    american, british = ({"date_formats": [pattern]} for pattern in ("%m/%d/%Y", "%d/%m/%Y"))
    assert read(files, columns, per_file={"us-*.csv": american, "*.csv": british}).clean_rows == [(date(2026, 3, 4),)]
    with pytest.raises(AirlockError, match="both set date_formats"):
        read(files, columns, per_file={"us-1*": american, "*.csv": british})


class TestQuoting:
    PARTS = dict.fromkeys(["id", "part"], "text")

    def test_f15_a_backslash_before_a_quote(self):
        text = '"id","part"\n"1","12\\" pipe"\n"2","C:\\temp\\\\"\n3,a\\,b\n'
        got = read(text, self.PARTS)
        assert "quote: " not in got.words.partition("If")[2]
        assert got.remedied().clean_rows == [("1", '12" pipe'), ("2", "C:\\temp\\"), ("3", "a,b")]

    def test_a_backslash_before_a_delimiter(self):
        assert read("id,part\n1,a\\,b\n2,c\n", self.PARTS).remedied().clean_rows == [("1", "a,b"), ("2", "c")]

    def test_no_quoting_is_offered_only_where_nothing_is_quoted(self):
        assert read('id,part\n1,"5 pipe\n2,b\n', self.PARTS).remedied().clean_rows == [("1", '"5 pipe'), ("2", "b")]
        assert read('id,part\n1,"a"\n2,"12" pipe"\n', self.PARTS).offers() == []

    def test_commas_in_every_row_do_not_make_the_comma_the_delimiter(self):
        made = draft("Datum;Betrag, netto\n2026-01-01;1,50\n2026-01-02;2,75\n", "--decimal-mark", ",")
        assert made.read().clean_rows == [(date(2026, 1, 1), 1.5), (date(2026, 1, 2), 2.75)]
        alone = read("amount\n1,50\n2,75\n", {"amount": MONEY}, decimal_mark=",")
        assert alone.remedied().clean_rows == [(1.5,), (2.75,)]

    def test_spaces_between_quoted_values(self):
        assert read('"id" "part"\n1 "a b"\n', self.PARTS).remedied().clean_rows == [("1", "a b")]

    def test_a_space_after_every_delimiter(self):
        assert read('id, part\n1,"a, b"\n2, c\n', self.PARTS).remedied().clean_rows == [("1", "a, b"), ("2", "c")]
        text = 'id, part\n1, "a, b"\n2, c\n'
        assert read(text, self.PARTS).remedied().clean_rows == [("1", "a, b"), ("2", "c")]
        assert draft(text).read().clean_rows == [(1, "a, b"), (2, "c")]


class TestEncodings:
    TEXT = "id,name\n1,Café\n"
    NAMES = dict.fromkeys(["id", "name"], "text")

    @pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
    def test_f16_one_file_in_another_encoding(self, encoding):
        files = {"a.csv": self.TEXT, "b [1].csv": self.TEXT.encode(encoding), "c.csv": self.TEXT.encode(encoding)}
        got = read(files, self.NAMES, keep_copies=True).remedied()
        assert (list(got.settings)[1:], got.clean_rows) == (["per_file"], [("1", "Café")] * 3)

    def test_latin_1_is_refused_for_the_signs_of_cp1252(self):
        got = read("id,name\n1,€5\n".encode("cp1252"), self.NAMES, encoding="latin-1")
        assert got.remedied().clean_rows == [("1", "€5")]

    def test_marks_of_joined_files_and_of_dos(self):
        assert read("id,name\n1,a\n\ufeff2,b\n\x1a", self.NAMES).clean_rows == [("1", "a"), ("2", "b")]

    def test_f16_init_advises_per_file(self):
        files = {"a.csv": self.TEXT, "b.csv": self.TEXT.encode("cp1252")}
        (options,) = re.findall(r"give `(--per-file [^`]+)`", draft(files).words)
        assert draft(files, *shlex.split(options)).read().clean_rows == [(1, "Café")] * 2
        assert "a.csv: the file is UTF-8, and cp1252 would garble line 2" in draft(files, "--encoding", "cp1252").words

    def test_f16_utf8_is_never_decoded_another_way(self):
        files = {"a.csv": self.TEXT, "b.csv": self.TEXT.encode("cp1252"), "c.csv": "id,name\n1,Cafe\n"}
        got = read(files, self.NAMES, encoding="latin-1")
        assert ([found.file for found in got.faults], got.rows) == (["a.csv"], [("1", "Café"), ("1", "Cafe")])
        assert [name for _, name in got.remedied().clean_rows] == ["Café", "Café", "Cafe"]

    @pytest.mark.parametrize(
        ("content", "cause"), [(TEXT.encode() + b"2,Caf\xe9\n", "mixes encodings"), (TEXT.encode()[:-2], "cut off")]
    )
    def test_no_encoding_is_offered_that_would_garble_some_lines(self, content, cause):
        got = read(content, self.NAMES)
        assert (cause in got.words, got.offers()) == (True, [])


class TestDrafts:
    @pytest.mark.parametrize(
        ("values", "expected"),
        [
            pytest.param(["12E3", "12000", "4E10"], "text", id="f5-lots"),
            pytest.param(["1.10", "1.1"], "text", id="f5-releases"),
            (["500.9", "500.90", "12.5"], MONEY),
            (["12.1", "12.10", "3.05"], MONEY),
            ([f"2.{section}" for section in range(1, 60)], "text"),
            (["2.1", "2.10", "3.4", "4.12"], "text"),
            ([*map(str, range(100, 300)), *(f"B{number}" for number in range(120, 130))], "text"),
            ([*map(str, range(100, 300)), "85123A", "12-3", "C5"], "text"),
            ([*map(str, range(100, 300)), "1O5"], "integer"),
            (["4E10", "7"], "text"),
            (["1e-3", "0.001"], "text"),
            (["0.1", "0.10000000000000001"], "text"),
            pytest.param(["12.5", "7.25", "3"], MONEY, id="f19-money"),
            (["3", "3.00", "0.25"], MONEY),
            (["999999999999999.99", "1"], "decimal(38,2)"),
            (["5012345678901", "5012345678902", "5.01235E+12"], "integer"),
            (["5.01235E+12", "5.01236E+12"], "integer"),
            (["09:30", "17:45:10"], "time"),
            (["3:10", "1:30"], "text"),
            (["2026-03-01 10:20:20.123456789"], "text"),
        ],
    )
    def test_the_type_merges_no_values(self, values, expected):
        assert draft(column_of(values)).types["value"] == expected

    def test_amounts_with_and_without_a_last_zero_are_pointed_out(self):
        assert "value: '500.9' and '500.90' are read as one number." in draft(column_of(["500.90", "500.9"])).words

    def test_f5_nor_values_of_two_files(self):
        made = draft({"a.csv": column_of(["1.10"]), "b.csv": column_of(["1.1"])})
        assert (made.types["value"], "'1.1' and '1.10' would become one number" in made.words) == ("text", True)

    @pytest.mark.parametrize(
        ("options", "written", "expected"),
        [
            (["--date-format", "epoch_seconds"], "1772360420", MOMENT),
            (["--date-formats", "excel_serial"], "46105", date(2026, 3, 24)),
            (["--date-format", "%Y%m%d"], "20260324", date(2026, 3, 24)),
            (["--date-format", "%Y-%m"], "2026-03", date(2026, 3, 1)),
            (["--negative", "(#)", "--strip-prefix", "$", "--thousands-mark", ","], "($1,003.50)", -1003.5),
            (["--strip-suffix", "kg", "--decimal-mark", ","], "2,5 kg", 2.5),
            (["--trim"], " a ", "a"),
            (["--per-file", '{"*.csv": {decimal_mark: ","}}'], "2,5", 2.5),
        ],
    )
    def test_an_option_is_used_in_the_draft(self, options, written, expected):
        assert draft(column_of([written]), *options).read().clean_rows == [(0, expected)]

    @pytest.mark.parametrize(
        ("name", "written", "hint"),
        [
            ("created_at", "1772360420", "`data_type: timestamp` and `date_formats: [epoch_seconds]`"),
            ("month", "2026-01", '`data_type: date` and `date_formats: ["%Y-%m"]`'),
            ("opens", "9:30", "`data_type: time`"),
            ("balance", "12.50 CR", '`negative: ["# CR"]`'),
            ("due", '"($1,200.50)"', '`strip_prefix: "$"` and `thousands_mark: ","`'),
        ],
    )
    def test_f17_the_draft_names_the_setting(self, name, written, hint):
        assert hint in draft(f"id,{name}\n1,{written}\n").words

    def test_f19_a_renamed_column_is_one_column(self):
        rows = "".join(f"{number},{number}.25,town {number}\n" for number in range(20))
        files = {"a.csv": "id,Net/Amount,place\n" + rows, "b.csv": "id,Net-Amount,site\n" + rows}
        made = draft(files)
        made.settings["keep_copies"] = True
        assert made.columns["net_amount"] == (MONEY, {"header": "Net/Amount", "aliases": ["Net-Amount"]})
        assert (list(made.types), '`aliases: ["site"]`' in made.words) == (["id", "net_amount", "place"], True)
        assert made.read().kinds == ["renamed"]
        assert len(made.read().remedied().clean_rows) == 40

    @pytest.mark.parametrize("names", [("Price $", "Price €"), ("usd_to_eur", "eur_to_usd"), ("Margin", "Margin %")])
    def test_a_name_that_may_mean_something_else_is_no_alias_unasked(self, names):
        made = draft({f"{number}.csv": f"id,{name}\n1,{number}.5\n" for number, name in enumerate(names)})
        assert made.read().kinds == ["renamed"]

    def test_f21_what_every_file_does_is_not_a_stray(self):
        usual = ["2013 (1888)", *map(str, range(1990, 2002))]
        assert draft({f"{number}.csv": column_of(usual) for number in range(75)}).types["value"] == "text"
        made = draft({"a.csv": column_of(usual[1:]), "b.csv": column_of(usual), "c.csv": column_of(usual[1:])})
        assert (made.types["value"], "'2013 (1888)' on line 2 of b.csv" in made.words) == ("integer", True)
