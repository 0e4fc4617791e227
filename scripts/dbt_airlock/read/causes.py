"""Why a cell did not parse, and what to do about it."""

from dataclasses import dataclass, replace

from dbt_airlock.read import numbers, times
from dbt_airlock.read.cells import NUMERIC, TEMPORAL, trimmed
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import MISSING_WORD
from dbt_airlock.sql import matches

MARKED = r"[+-]?\d[\d.,' \pZ_]*[.,' \pZ_]\d+"
AFFIXED = r"[^\d]*\d(?:[\d.,' ]*\d)?[^\d]*"
NUMERIC_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}(?:\D.*)?"
MONTH_OR_COUNT = r"\d{4}[-/. ]\d\d?|\w{1,9}[-/. ]\d{4}|\pL{3}[-/. ]\d\d|\d{5,14}(?:[.,]\d+)?"
EARLY_YEAR = r"0\d{3}[-/.]\d\d?[-/.]\d\d?(?:\D.*)?|\d\d?[-/.]\d\d?[-/.]0\d{3}(?:\D.*)?"
CLOCK_ALONE = rf"(?i){times.CLOCK}\pZ*(?:[AP]M)?"
NANOSECONDS = r".*\d:\d\d[.,]\d{6}0*[1-9].*"
ASK = "Ask the sender to correct them, or change the column's data_type."
AS_TEXT = "Ask the sender to export that column as text, with every digit."
KEEP_DIGITS = "To keep every digit, set `data_type: text` for the column."
NOT_DATA = "To leave such rows out, give `parses` `on_total_row: set_aside`; if they are data, `on_total_row: pass`."


@dataclass(frozen=True)
class Cause:
    problem: str
    """Completes "3 of 40 values are ..."; {type} stands for "a number" and the like."""
    remedy: str = ASK
    """For where there is no setting under which the whole column parses."""
    kind: str = "unreadable"
    """What `parses` chooses its action by."""


CAUSES = {
    "missing_word": Cause("not {type}"),
    "marks": Cause("not {type} until the decimal or thousands mark is declared"),
    "affix": Cause(
        "not {type}",
        "What stands beside the number may change its meaning. Ask the sender for plain numbers, or make the column's "
        "data_type text.",
    ),
    "fraction": Cause("not whole: a fraction in an integer column", kind="fraction"),
    "no_fit": Cause("too large or too precise for the column's type, so digits would be lost", KEEP_DIGITS),
    "lost_digits": Cause(
        "rounded by a spreadsheet: digits were lost",
        f"{AS_TEXT} If it is a measurement and may be rounded, make its data_type double.",
    ),
    "error_cell": Cause("a spreadsheet's error", "Ask the sender to mend those formulas."),
    "decimal_point": Cause(
        "whole but written with a decimal point",
        "They are read as whole numbers. If that is usual, give `parses` `on_decimal_point: pass`.",
        kind="decimal_point",
    ),
    "date_format": Cause("not {type} in a known format, or ambiguous"),
    "clock_format": Cause("not {type} in a known format"),
    "early_year": Cause("in a year before 1000: digits were lost", "Ask the sender for years in full."),
    "mixed_order": Cause(
        "in another order of day and month than the rest: the sender mixes two orders",
        "Ask the sender for one order.",
        kind="mixed_order",
    ),
    "time_of_day": Cause("not {type}: there is a time of day"),
    "no_day": Cause("not {type}: there is a time of day and no date"),
    "nanoseconds": Cause("finer than a microsecond, so digits would be lost", KEEP_DIGITS),
    "clock_change": Cause("in the hour that the time zone skips or repeats", "Ask the sender for times with offsets."),
    "misfit": Cause(
        "ragged: not the header's number of fields, or the header again",
        "Ask the sender to mend them: an unquoted delimiter is the usual cause.",
        kind="ragged",
    ),
    "no_record": Cause(
        "not a whole JSON record of valid text, with each name once",
        "Ask the sender to mend them. If it is the last line, the file may be cut off.",
        kind="ragged",
    ),
    "total": Cause("a row of totals, not of data", NOT_DATA, kind="total_row"),
    "rule": Cause("a line of dashes, not of data", NOT_DATA, kind="total_row"),
    "note": Cause("unlike the rows above, and more like a footer", NOT_DATA, kind="total_row"),
    "other": Cause("not {type}"),
}


def cause_of(cell: str, column: Column) -> str:
    """SQL for the key in CAUSES of a cell that `read_cell` could not read."""
    text = trimmed(cell)
    tests = {"missing_word": matches(text, MISSING_WORD), "error_cell": matches(text, "#[A-Z/0]+[!?]")}
    if column.kind in NUMERIC:
        tests |= _number_tests(text, column)
    elif column.kind in (*TEMPORAL, "time"):
        tests["nanoseconds"] = matches(text, NANOSECONDS)
        plain = replace(column, type="timestamp", spelling=replace(column.spelling, time_zone=None))
        is_moment = f"{times.read_time(text, plain)} is not null"
        if column.kind == "time":
            tests["clock_format"] = matches(text, r"\d{3,6}")
        else:
            tests["time_of_day" if column.kind == "date" else "clock_change"] = is_moment
            tests["no_day"] = matches(text, CLOCK_ALONE)
            tests["early_year"] = matches(text, EARLY_YEAR)
            tests["date_format"] = matches(text, f"{NUMERIC_DATE}|{MONTH_OR_COUNT}")
    cases = " ".join(f"when {test} then '{cause}'" for cause, test in tests.items())
    return f"case {cases} else 'other' end"


def _number_tests(text: str, column: Column) -> dict[str, str]:
    number = numbers.respelled(text, column.spelling)
    declared = column.spelling.decimal_mark or column.spelling.thousands_mark
    is_number = matches(number, numbers.NUMBER)
    lookalike = "false" if declared else matches(number, numbers.THOUSANDS_LOOKALIKE) + f" and {number} like '%0'"
    tests = {"marks": f"({lookalike}) or (not {is_number} and {matches(number, MARKED)})"}
    if column.kind != "double":
        tests["lost_digits"] = f"{is_number} and {numbers.has_lost_digits(number)}"
    if column.kind == "integer":
        tests["fraction"] = f"{is_number} and {numbers.places(number)} > 0"
    return tests | {"no_fit": is_number, "affix": matches(text, AFFIXED)}


def noun_of(column: Column) -> str:
    """What stands for {type} in a problem."""
    nouns = {"boolean": "true or false", "time": "a time of day", **dict.fromkeys(NUMERIC, "a number")}
    return nouns.get(column.kind, f"a {column.kind}")
