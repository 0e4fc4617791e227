"""Why a cell did not parse, and the line of YAML that would make it."""

import datetime
import itertools
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.intake import numbers, times
from dbt_airlock.intake.cells import NUMERIC, TEMPORAL, trimmed
from dbt_airlock.intake.contract import Column
from dbt_airlock.sql import matches

MISSING_WORD = r"(?i)n/?a|n\.a\.|#n/a|nan|nat|null|none|nil|missing|unknown|\\N|-+|\?|\."
MARKED = r"[+-]?\d[\d.,' \pZ_]*[.,' \pZ_]\d+"
PREFIXED = r"[+-]?[^\d.,+(-]+[+-]?\d[\d.,]*"
SUFFIXED = r"[+-]?\d[\d.,]*[^\d.,)+-][^\d]*"
NUMERIC_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}(?:\D.*)?"
CLOCK_FORMATS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", "T%H:%M:%S"]
ASK = "Ask the sender to correct them, or change the column's data_type"


@dataclass(frozen=True)
class Cause:
    problem: str
    """Completes "3 of 40 values are ..."; {type} stands for "a number" and the like."""
    remedy: Callable[[str], str]
    kind: str = "unreadable"
    """What `parses` chooses its action by."""


def yaml_line(key: str, value: object) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def date_formats_fitting(values: Sequence[str]) -> list[str]:
    """The usual day-month-year formats that read every one of the values."""

    def fits(pattern: str) -> bool:
        try:
            return all(datetime.datetime.strptime(value.strip(), pattern) for value in values)
        except ValueError:
            return False

    orders = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y"]
    candidates = itertools.product(orders, "/.- ", CLOCK_FORMATS)
    return list(filter(fits, (order.replace(" ", mark) + clock for order, mark, clock in candidates)))


def mark_lines(value: str) -> list[str]:
    """The settings under which a number with marks in it can be read."""
    readings = []
    for point, thousands in [(".", ","), (",", "."), (".", " "), (",", " "), (".", "'")]:
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{point}]\d+)?", re.sub(r"\s", " ", value)):
            line = yaml_line("thousands_mark", thousands)
            readings.append(f"{line}, {yaml_line('decimal_mark', point)}" if point in value else line)
    readings += [yaml_line("decimal_mark", mark) for mark in ",." if re.fullmatch(rf"[+-]?\d+[{mark}]\d+", value)]
    return list(dict.fromkeys(readings))


def affix_line(value: str) -> str:
    if prefix := re.match(r"[+-]?([^\d+-]+)", value):
        return yaml_line("strip_prefix", prefix[1].strip())
    return yaml_line("strip_suffix", re.sub(r"^.*\d", "", value).strip())


def _declare(condition: str, lines: Sequence[str]) -> str:
    choices = " or ".join(f"`{line}`" for line in lines)
    return f"{condition}, add {choices} to the column's meta.airlock" if lines else ASK


CAUSES = {
    "missing_word": Cause(
        "not {type}", lambda value: _declare("If that means missing", [yaml_line("missing", [value])])
    ),
    "marks": Cause(
        "not {type} until the decimal or thousands mark is declared",
        lambda value: _declare("To say which is meant", mark_lines(value)),
    ),
    "affix": Cause("not {type}", lambda value: _declare("If the sign or unit changes nothing", [affix_line(value)])),
    "fraction": Cause("not whole: a fraction in an integer column", lambda _: ASK, kind="fraction"),
    "no_fit": Cause("too large or too precise for the column's type", lambda _: ASK),
    "decimal_point": Cause(
        "whole but written with a decimal point",
        lambda _: "They are read as whole numbers. If that is usual, give `parses` `on_decimal_point: pass`",
        kind="decimal_point",
    ),
    "date_format": Cause(
        "not {type} in a known format, or ambiguous",
        lambda value: _declare(
            "To say which is meant",
            [yaml_line("date_formats", [pattern]) for pattern in date_formats_fitting([value])],
        ),
    ),
    "time_of_day": Cause("not {type}: there is a time of day", lambda _: "Change data_type to timestamp"),
    "clock_change": Cause(
        "in the hour that the time zone skips or repeats", lambda _: "Ask the sender for times with offsets"
    ),
    "misfit": Cause(
        "ragged: not the header's number of fields, or the header again",
        lambda _: "Ask the sender to mend them: an unquoted delimiter is the usual cause",
        kind="ragged",
    ),
    "total": Cause(
        "a row of totals, not of data",
        lambda _: "Give `parses` `on_total_row: set_aside` to leave such rows out, or `pass` if they are data",
        kind="total_row",
    ),
    "other": Cause("not {type}", lambda _: ASK),
}


def cause_of(cell: str, column: Column) -> str:
    """SQL for the key in CAUSES of a cell that `read_cell` could not read."""
    text = trimmed(cell)
    tests = {"missing_word": matches(text, MISSING_WORD)}
    if column.kind in NUMERIC:
        number = numbers.respelled(text, column.spelling)
        declared = column.spelling.decimal_mark or column.spelling.thousands_mark
        is_number = matches(number, numbers.NUMBER)
        lookalike = "false" if declared else matches(text, numbers.THOUSANDS_LOOKALIKE) + f" and {text} like '%0'"
        tests["marks"] = f"({lookalike}) or (not {is_number} and {matches(number, MARKED)})"
        if column.kind == "integer":
            tests["fraction"] = f"{is_number} and {numbers.places(number)} > 0"
        tests["no_fit"] = is_number
        tests["affix"] = matches(text, f"{PREFIXED}|{SUFFIXED}")
    elif column.kind in TEMPORAL:
        plain = replace(column, type="timestamp", spelling=replace(column.spelling, time_zone=None))
        tests["time_of_day" if column.kind == "date" else "clock_change"] = (
            f"{times.read_time(text, plain)} is not null"
        )
        tests["date_format"] = matches(text, NUMERIC_DATE)
    cases = " ".join(f"when {test} then '{cause}'" for cause, test in tests.items())
    return f"case {cases} else 'other' end"


def noun_of(column: Column) -> str:
    """What stands for {type} in a problem."""
    return "a number" if column.kind in NUMERIC else "true or false" if column.kind == "boolean" else f"a {column.kind}"
