"""SQL that reads text as a date or timestamp when it can mean only one."""

from collections.abc import Sequence

from dbt_airlock.intake.contract import Column
from dbt_airlock.sql import let, literal, literals, matches

ISO_DATE = r"\d{4}-\d\d-\d\d"
ISO_TIMESTAMP = ISO_DATE + r"[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?"
ZONE = r"Z|UTC|GMT|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?"
CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,6})0*)?)?"
MOMENT = rf"(?i)^(.*?)(?:(?:T|,?\pZ+){CLOCK}\pZ*([AP]M)?\pZ*({ZONE})?)?$"
MOMENT_PARTS = ["day", "hour", "minute", "second", "fraction", "half", "zone"]
WITH_OFFSET = rf"(?i).*\d:\d\d[^+-]*({ZONE})\s*"
# The separators of a written day are first turned into single spaces.
NAMED_MONTH = [order.replace("M", month) for order in ("%d M %Y", "M %d %Y", "%Y M %d") for month in ("%b", "%B")]


def common_form(column: Column) -> str | None:
    """A pattern for the values that a plain cast does read exactly."""
    if any(pattern.startswith("%Y-%d") for pattern in column.spelling.date_formats):
        return None
    if column.kind == "date":
        return ISO_DATE
    return None if column.spelling.time_zone else ISO_TIMESTAMP


def read_time(text: str, column: Column) -> str:
    formats, zone = column.spelling.date_formats, column.spelling.time_zone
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
    year_first, year_last = r"\d{4} \d\d? \d\d?", r"\d\d? \d\d? \d{4}"
    named = r"\d\d? \pL+ \d{4}|\pL+ \d\d? \d{4}|\d{4} \pL+ \d\d?"
    readings = {
        year_first: "try_strptime(words, '%Y %m %d')",
        r"[12]\d{7}": "try_strptime(words, '%Y%m%d')",
        named: f"try_strptime(words, [{literals(NAMED_MONTH)}])",
    }
    if any_order:
        readings[year_last] = _only(["try_strptime(words, '%d %m %Y')", "try_strptime(words, '%m %d %Y')"])
    cases = " ".join(f"when {matches('words', form)} then {value}" for form, value in readings.items())
    return let("words", spaced, f"case {cases} end")


def _declared_moment(text: str, formats: Sequence[str], otherwise: str) -> str:
    def reading(pattern: str) -> str:
        clock = f"try_strptime({text}, {literal(pattern)})"
        is_utc = "%z" in pattern.lower()
        clock = f"timezone('UTC', {clock})" if is_utc else f"cast({clock} as timestamp)"
        return f"{{'clock': {clock}, 'ahead': to_minutes({0 if is_utc else 'null'})}}"

    # %Y would take "26" as the year 26, and strptime also reads "infinity" and "epoch".
    is_real = rf"year(reading.clock) >= 1000 and regexp_matches({text}, '\d')"
    readings = f"list_distinct(list_filter([{', '.join(map(reading, formats))}], lambda reading: {is_real}))"
    return let("readings", readings, f"case len(readings) when 0 then {otherwise} when 1 then readings[1] end")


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
