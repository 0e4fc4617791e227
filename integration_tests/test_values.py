"""How each spelling of a value is read: exactly, or not at all and with the cause."""

import csv
import io
from datetime import date, datetime
from decimal import Decimal

import pytest
from agreement import assert_check_agrees
from harness import rule

DAY = date(2026, 5, 24)
MOMENT = datetime(2026, 5, 24, 9, 30)
EUROPEAN = {"decimal_mark": ",", "thousands_mark": "."}


class Refused(str):
    """Words of the verdict."""


FRACTION, NOT_A_NUMBER, NO_FIT = Refused("a fraction"), Refused("not a number"), Refused("too large or too precise")
CASES = {
    "integer": (
        "integer",
        {},
        {
            **dict.fromkeys(["12", " 12 ", "+12", "12.0", "12.00", "012", "1.2e1", "120E-1", "\u00a012"], 12),
            "\u221212": -12,
            "9223372036854775807": 2**63 - 1,
            "9007199254740993.0": 2**53 + 1,
            " ": None,
            "9223372036854775808": NO_FIT,
            **dict.fromkeys(["2.6", "1e-1", "12.0000000000000000000001"], FRACTION),
            **dict.fromkeys(["0x10", "twelve", "1e", "--1", "\u0661"], NOT_A_NUMBER),
            "1_000": Refused("thousands mark"),
            "1,234": Refused('{thousands_mark: ","}'),
            "1.000": Refused('{thousands_mark: "."}'),
            "12 kg": Refused('`strip_suffix: "kg"`'),
            "NA": Refused('`missing: ["NA"]`'),
        },
    ),
    "double": (
        "double",
        {},
        {
            **dict.fromkeys(["0.5", ".5", "5e-1", "+0.50"], 0.5),
            "30.295064899999996": 30.295064899999996,
            "1e300": 1e300,
            "1e+22": 1e22,
            **dict.fromkeys(["NaN", "inf", "-Infinity", "(5)"], NOT_A_NUMBER),
            **dict.fromkeys(["1e999", "1e-999", "9007199254740993", "9007199254740993.0"], NO_FIT),
            "$10.85": Refused('`strip_prefix: "$"`'),
            "10,5": Refused('{decimal_mark: ","}'),
            "1.234,5": Refused('{thousands_mark: ".", decimal_mark: ","}'),
        },
    ),
    "decimal": (
        "decimal(5,2)",
        {},
        {
            **dict.fromkeys(["10.5", "10.50", "10.5000", "1.05e1"], Decimal("10.5")),
            "-999.99": Decimal("-999.99"),
            **dict.fromkeys(["10.505", "1000", "1e3"], NO_FIT),
        },
    ),
    "european": (
        "decimal(12,2)",
        {**EUROPEAN, "strip_prefix": ["€", "EUR"], "strip_suffix": "€", "missing": ["-1", "k.A."]},
        {
            **dict.fromkeys(["1.234,5", "1234,50", "€1.234,50", "EUR 1234,5", "1234,5 €"], Decimal("1234.5")),
            "1.234": 1234,
            "-€5": -5,
            "-1": None,
            "-1,00": None,
            " k.A.": None,
            **dict.fromkeys(["12.5", "1.23,4", "$5"], NOT_A_NUMBER),
        },
    ),
    "boolean": (
        "boolean",
        {},
        {"TRUE": True, " yes": True, "1": True, "false": False, "N": False, "2": Refused("not true or false")},
    ),
    "date": (
        "date",
        {},
        {
            **dict.fromkeys(["2026-05-24", " 2026/5/24", "2026.05.24", "20260524", "24 May 2026", "24-MAY-2026"], DAY),
            **dict.fromkeys(["May 24, 2026", "Sunday, May 24th, 2026", "24/05/2026", "5/24/2026", "24.05.2026"], DAY),
            **dict.fromkeys(["2026-05-24 00:00:00", "2026-05-24T00:00Z", "2026-05-24 00:00:00+02:00"], DAY),
            "04/04/2026": date(2026, 4, 4),
            "3 September 2026": date(2026, 9, 3),
            # The other files have both orders, so neither can be the column's.
            "03/04/2026": Refused('`per_file: {"16.csv": {date_formats: ["%m/%d/%Y"]}}`'),
            "26-02-03": Refused("ambiguous"),
            **dict.fromkeys(["2026-02-30", "infinity", "46166", "May 2026"], Refused("not a date")),
            "2026-05-24 09:30": Refused("there is a time of day"),
        },
    ),
    "declared": (
        "date",
        {"date_formats": ["%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%m.%d.%Y"]},
        {
            **dict.fromkeys(["03/04/2026", "3/4/26", "2026-03-04"], date(2026, 3, 4)),
            "24.05.2026": DAY,
            **dict.fromkeys(["24/05/2026", "03.04.2026", "epoch"], Refused("not a date")),
        },
    ),
    "timestamp": (
        "timestamp",
        {"time_zone": "UTC"},
        {
            **dict.fromkeys(["2026-05-24 09:30:00", "2026-05-24T09:30Z", "2026-05-24 11:30:00+02:00"], MOMENT),
            **dict.fromkeys(["2026-05-24 04:00-0530", "24 May 2026 9:30 am", "2026-05-24 09:30:00.000000000"], MOMENT),
            "2026-05-24 10:00 PM": datetime(2026, 5, 24, 22),
            "2026-05-24 12:05 AM": datetime(2026, 5, 24, 0, 5),
            "2026-05-24 09:30:00.25": MOMENT.replace(microsecond=250000),
            "2026-05-24": datetime(2026, 5, 24),
            **dict.fromkeys(
                ["2026-05-24 24:30", "2026-05-24 13:00 PM", "2026-05-24 09:30 EST"],
                Refused("not a timestamp"),
            ),
            "2026-05-24 09:30:00.1234567": Refused("finer than a microsecond"),
        },
    ),
    "berlin": (
        "timestamp",
        {"time_zone": "Europe/Berlin", "date_formats": ["%d.%m.%Y %H:%M", "%d.%m.%Y %H:%M %z"]},
        {
            **dict.fromkeys(
                ["2026-05-24 11:30", "24.05.2026 11:30", "24.05.2026 10:30 +01", "2026-05-24 09:30Z"], MOMENT
            ),
            **dict.fromkeys(["2026-03-29 02:30", "2026-10-25 02:30"], Refused("skips or repeats")),
        },
    ),
    "text": (
        "text",
        {},
        {
            text: text
            for text in [
                "00420",
                "null",
                "NA",
                "None",
                " padded ",
                "#1",
                "'quoted'",
                "1e3",
                "{{ x }}",
                "a\r\nb",
                "\ra\r",
            ]
        },
    ),
    "tidied": ("text", {"trim": True, "missing": ["NA"]}, {" a ": "a", "NA": None, "  ": None, "na": "na"}),
}
ALL = [(seed, number, text) for seed, (_, _, cases) in CASES.items() for number, text in enumerate(cases)]


def one_row_file(*row):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "value"), row])
    return out.getvalue()


@pytest.fixture(scope="module")
def built(module_project):
    intake = [rule("matches_header"), rule("parses", on_fail="set_aside")]
    for seed, (data_type, settings, cases) in CASES.items():
        files = {f"{number}.csv": one_row_file(number, text) for number, text in enumerate(cases)}
        columns = {"id": "integer", "value": (data_type, settings)}
        module_project.feed(seed, columns, files, intake=intake, dataset={"max_set_aside": 1})
    module_project.build()
    return module_project


@pytest.mark.parametrize(("seed", "number", "text"), ALL)
def test_spelling(built, seed, number, text):
    expected = CASES[seed][2][text]
    delivered = dict(built.delivered(seed))
    if not isinstance(expected, Refused):
        assert delivered[number] == expected
        return
    assert number not in delivered
    ((message, remedy),) = built.query(f"select message, remedy from raw_{seed}__findings where file = '{number}.csv'")
    assert f"line 2, {text!r}" in message
    assert expected in message + remedy


def test_a_late_decimal_fails_with_its_line(project):
    project.feed("late", {"id": "text", "n": "integer"}, {"a.csv": "id,n\n" + "a,3\n" * 30000 + "b,2.6\n"})
    assert "n: 1 of 30,001 values is not whole" in project.build(expect=1).out
    assert project.query("select line, value from audit.quarantine") == [(30002, "2.6")]


def test_each_kind_of_change_has_an_action_of_its_own(project):
    files = {"a.csv": "id,n\n1,1\n2,2.0\n3,2.5\n4,x\n5\n6,6.0\n", "b.csv": "id,n,extra\n7,7,x\n", "c.csv": "id,n\n"}
    files["d.csv"] = "id,n\n8,8\n"
    intake = [
        rule("matches_header", on_new="hold_batch", on_no_rows="warn"),
        rule("parses", on_fail="set_aside", on_fraction="warn", on_decimal_point="set_aside"),
    ]
    project.feed("mixed", {"id": "integer", "n": "integer"}, files, intake=intake, dataset={"max_set_aside": 1})
    project.build(expect=1)
    assert project.delivered("mixed") == [(1, 1), (3, None), (8, 8)]
    assert project.report("mixed")["held_batches"] == ["b.csv"]


@pytest.mark.slow
def test_times_with_and_without_offsets_in_one_column_warn(project):
    files = {"a.csv": "id,at\n1,2026-05-04 09:30:00\n", "b.csv": "id,at\n2,2026-05-04 11:30:00+02:00\n"}
    project.feed("times", {"id": "integer", "at": "timestamp"}, files)
    assert "b.csv: at: line 2 has an offset, but 1 values have none" in project.build().out
    assert len({moment for _, moment in project.delivered("times")}) == 1


@pytest.mark.slow
def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)
