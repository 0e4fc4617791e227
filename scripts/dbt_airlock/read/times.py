"""SQL that reads text as a date, timestamp or time when it can mean only one."""

import re
from collections.abc import Sequence

from dbt_airlock.read.contract import Column
from dbt_airlock.settings.schema import is_clock_format
from dbt_airlock.sql import let, literal, literals, matches

YEAR = r"[1-9]\d{3}"
"""One before 1000 has lost its century."""
ISO_DATE = rf"{YEAR}-\d\d-\d\d"
ISO_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?"
ISO_TIMESTAMP = f"{ISO_DATE}[ T]{ISO_TIME}"
AMBIGUOUS_ZONE = r"(?i)\b(ACT|AET|AGT|ART|AST|BET|BST|CNT|CST|CTT|ECT|IET|IST|MIT|NET|NST|PLT|PNT|PRT|SST|VST)\b"
"""DuckDB takes BST for Bangladesh, and AST for Alaska."""
COMPACT_DATE = r"[12]\d{7}"
DAY_FIRST = r"\s*(?:1[3-9]|[23]\d)[-/. ]\d\d?[-/. ]\d{4}.*"
MONTH_FIRST = r"\s*\d\d?[-/. ](?:1[3-9]|[23]\d)[-/. ]\d{4}.*"
# Seconds and milliseconds have no number in common but 0, so a sender who changes the unit is noticed.
COUNTS = {
    "epoch_seconds": (r"-?\d{1,10}(?:[.,]\d{1,6}0*)?", "1970-01-01", 10**6),
    "epoch_milliseconds": (r"-?\d{11,14}(?:[.,]\d{1,3}0*)?|0", "1970-01-01", 10**3),
    "excel_serial": (r"(?:6[1-9]|[7-9]\d|[1-9]\d{2,5})(?:[.,]\d+)?", "1899-12-30", 86400 * 10**6),
}
"""For each way to count time: its numbers, its start and the microseconds in its unit."""
ZONE = r"Z|UTC|GMT|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?"
CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,6})0*)?)?"
MOMENT = rf"(?i)^(.*?)(?:(?:T|,?\pZ+){CLOCK}\pZ*([AP]M)?\pZ*({ZONE})?)?$"
MOMENT_PARTS = ["day", "hour", "minute", "second", "fraction", "half", "zone"]
WITH_OFFSET = rf"(?i).*\d:\d\d[^+-]*({ZONE})\s*"
# The separators of a written day are first turned into single spaces.
NAMED_MONTH = [order.replace("M", month) for order in ("%d M %Y", "M %d %Y", "%Y M %d") for month in ("%b", "%B")]


def common_form(column: Column) -> str | None:
    """A pattern for the values that a plain cast does read exactly."""
    if column.kind == "time":
        return ISO_TIME
    if turns_iso_round(column):
        return None
    if column.kind == "date":
        return ISO_DATE
    return None if column.spelling.time_zone else f"{ISO_TIMESTAMP}Z?"


def turns_iso_round(column: Column) -> bool:
    return any(pattern.startswith("%Y-%d") for pattern in column.spelling.date_formats)


def day_formats(column: Column) -> list[str]:
    return [pattern for pattern in column.spelling.date_formats if not is_clock_format(pattern)]


def read_clock(text: str, column: Column) -> str:
    """A time of day. With an offset it has no one meaning."""
    moment = _spelled_moment(f"'2000-01-01 ' || {text}", any_order=False)
    spelled = let("moment", moment, f"case when moment.ahead is null and contains({text}, ':') then moment.clock end")
    declared = [_strptime(text, form) for form in filter(is_clock_format, column.spelling.date_formats)]
    return f"cast(coalesce({', '.join([*declared, spelled])}) as time)"


def read_time(text: str, column: Column) -> str:
    formats, zone = day_formats(column), column.spelling.time_zone
    moment = _spelled_moment(text, any_order=not formats)
    if formats:
        moment = _declared_moment(text, formats, otherwise=moment)
    if column.kind == "date":
        is_midnight = "moment.clock = date_trunc('day', moment.clock)"
        return let("moment", moment, f"case when {is_midnight} then cast(moment.clock as date) end")
    local = _in_utc("moment.clock", zone) if zone else "moment.clock"
    return let("moment", moment, f"case when moment.ahead is null then {local} else moment.clock - moment.ahead end")


def _spelled_moment(text: str, any_order: bool) -> str:
    """A struct: `clock`, the time that `text` spells, and `ahead`, its offset from UTC if it has one."""

    def number(part: str) -> str:
        return f"coalesce(try_cast({part} as integer), 0)"

    hour = number("part.hour")
    hour = (
        f"case when part.half = '' then {hour} when {hour} between 1 and 12 "
        f"then {hour} % 12 + case when upper(part.half) = 'PM' then 12 else 0 end end"
    )
    zone = "replace(part.zone, ':', '')"
    offset = (
        f"(case when part.zone like '-%' then -1 else 1 end) "
        f"* (60 * {number(f'substr({zone}, 2, 2)')} + {number(f'substr({zone}, 4, 2)')})"
    )
    microseconds = number("rpad(part.fraction, 6, '0')")
    clock = (
        f"{_day('part.day', any_order)} + to_minutes(60 * ({hour}) + {number('part.minute')}) "
        f"+ to_microseconds(1000000 * {number('part.second')} + {microseconds})"
    )
    parts = f"regexp_extract({text}, {literal(MOMENT)}, [{literals(MOMENT_PARTS)}])"
    return let("part", parts, f"{{'clock': {clock}, 'ahead': case when part.zone <> '' then to_minutes({offset}) end}}")


def _day(text: str, any_order: bool) -> str:
    weekday = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\pZ+"
    spaced = rf"regexp_replace(regexp_replace({text}, {literal(weekday)}, ''), '[-/.,\pZ]+', ' ', 'g')"
    spaced = rf"regexp_replace({spaced}, '(\d)(st|nd|rd|th) ', '\1 ')"
    year_first, year_last = rf"{YEAR} \d\d? \d\d?", rf"\d\d? \d\d? {YEAR}"
    named = rf"\d\d? \pL+ {YEAR}|\pL+ \d\d? {YEAR}|{YEAR} \pL+ \d\d?"
    readings = {
        year_first: "try_strptime(words, '%Y %m %d')",
        COMPACT_DATE: "try_strptime(words, '%Y%m%d')",
        named: f"try_strptime(words, [{literals(NAMED_MONTH)}])",
    }
    if any_order:
        readings[year_last] = _only(["try_strptime(words, '%d %m %Y')", "try_strptime(words, '%m %d %Y')"])
    cases = " ".join(f"when {matches('words', form)} then {value}" for form, value in readings.items())
    return let("words", spaced, f"case {cases} end")


def _declared_moment(text: str, formats: Sequence[str], otherwise: str) -> str:
    def reading(pattern: str) -> str:
        if pattern in COUNTS:
            return _counted_moment(text, pattern)
        clock = _strptime(text, pattern)
        is_utc = "%z" in pattern.lower()
        clock = f"timezone('UTC', {clock})" if is_utc else f"cast({clock} as timestamp)"
        return f"{{'clock': {clock}, 'ahead': to_minutes({0 if is_utc else 'null'})}}"

    # %Y would take "26" as the year 26, and strptime also reads "infinity" and "epoch".
    is_real = rf"year(reading.clock) >= 1000 and regexp_matches({text}, '\d')"
    each = list(map(reading, formats))
    if "epoch_seconds" in formats:
        # 20260524 is far more likely a date than a second in 1970, so it is ambiguous.
        each.append(f"case when {matches(text, COMPACT_DATE)} then {reading('%Y%m%d')} end")
    readings = f"list_distinct(list_filter([{', '.join(each)}], lambda reading: {is_real}))"
    return let("readings", readings, f"case len(readings) when 0 then {otherwise} when 1 then readings[1] end")


def _strptime(text: str, pattern: str) -> str:
    """NULL where strptime would guess: at digits that run together and are too few, or at a zone's initials."""
    if re.fullmatch(r"(%[YymdHMS]){2,}", pattern):
        width = len(pattern) + 2 * pattern.count("%Y")
        # An hour that was once a number has lost its leading zeros.
        padded = f"repeat('0', greatest({width} - length({text}), 0)) || {text}" if pattern[1] == "H" else text
        text = f"case when {matches(text, '[0-9]+')} and length({padded}) = {width} then {padded} end"
    if "%Z" in pattern:
        text = f"case when not regexp_matches({text}, {literal(AMBIGUOUS_ZONE)}) then {text} end"
    return f"try_strptime({text}, {literal(pattern)})"


def _counted_moment(text: str, name: str) -> str:
    form, start, unit = COUNTS[name]
    count = f"try_cast(replace(case when {matches(text, form)} then {text} end, ',', '.') as decimal(26, 12))"
    is_serial = name == "excel_serial"
    # A spreadsheet keeps milliseconds, and its fractions of a day are never exact.
    microseconds = f"round({count} * {unit}, {-3 if is_serial else 0})"
    clock = f"timestamp '{start}' + to_microseconds(cast({microseconds} as bigint))"
    return f"{{'clock': {clock}, 'ahead': to_minutes({'null' if is_serial else 0})}}"


def _only(readings: list[str]) -> str:
    distinct = f"list_distinct([{', '.join(readings)}])"
    return let("days", distinct, "case when len(days) = 1 then days[1] end")


def _in_utc(clock: str, zone: str) -> str:
    """NULL for a local time that the zone skips or repeats when its clocks change."""

    def shows_clock(shift: int) -> str:
        return f"timezone({literal(zone)}, instant + to_minutes({shift})) = {clock}"

    repeated = " or ".join(shows_clock(shift) for shift in (-60, -30, 30, 60))
    return let(
        "instant",
        f"timezone({literal(zone)}, {clock})",
        f"case when {shows_clock(0)} and not ({repeated}) then timezone('UTC', instant) end",
    )
