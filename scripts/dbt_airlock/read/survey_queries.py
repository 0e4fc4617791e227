"""The SQL of a survey. Each distinct value is read once, as every type."""

import re
from collections.abc import Mapping

from dbt_airlock import sql
from dbt_airlock.read import numbers, times
from dbt_airlock.read.causes import CLOCK_ALONE
from dbt_airlock.read.cells import is_present, read_cell, trimmed
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import MISSING_WORD, BrokenCell, StoredNumber, StoredText
from dbt_airlock.read.table import MARKS, Table
from dbt_airlock.settings.schema import Spelling

SAMPLE_SIZE = 1000
EXAMPLES = 12
DECIMAL_COMMA = r"-?[\d.]+,(\d\d?|\d{4,})"
CODE = r"\pL\S*\d\S*|\d+(\pL|[-_/]\w)\S*"
PLAUSIBLE_YEARS = "between 1975 and 2099"
"""A column of numbers is taken for counted time only if it falls in these."""


def cells(file: str, table: Table, numbering: Mapping[int, int], spelling: Spelling, spelling_number: int) -> str:
    """The distinct values of each column of one file."""
    texts = ", ".join(table.cell(position, spelling.point) for position in numbering)
    marks = ", ".join(f"substr(marks, {position + 1}, 1)" for position in numbering)
    return f"""
        select {sql.literal(file)} as file, {spelling_number} as spelling, position, written, mark,
            count(*) as times, min(line) as line
        from (
            select line, unnest({list(numbering.values())}) as position, unnest([{texts}]) as written,
                {f"coalesce(unnest([{marks}]), '')" if table.marks else "''"} as mark
            from ({table.query}) where misfit is null and not {table.is_questioned}
        )
        where {is_present("written", Column("value", spelling=spelling))}
        group by position, written, mark"""


def readings(spelling: Spelling, spelling_number: int) -> str:
    def read(type_name: str, hint: str) -> str:
        value = read_cell("written", Column("value", type_name, spelling=spelling))
        return f"case when regexp_matches(written, {sql.literal(hint)}) then {value} end"

    is_declared = spelling.decimal_mark or spelling.thousands_mark
    number = numbers.respelled(trimmed("written"), spelling)
    has_numeral_dates = any(name in times.COUNTS or re.fullmatch(r"(%\w|\.)+", name) for name in spelling.date_formats)
    moment = read("timestamp", "[0-9]" if has_numeral_dates else "[0-9].*[^0-9].*[0-9]")
    is_plausible = f"year(moment) {PLAUSIBLE_YEARS}" if set(spelling.date_formats) & set(times.COUNTS) else "true"
    return rf"""
        select *,
            {sql.matches(trimmed("written"), MISSING_WORD)} as is_missing_word,
            lower({trimmed("written")}) in ('true', 'false') as is_boolean,
            case when regexp_matches(written, '\d') then
                {sql.let("text", number, f"case when {sql.matches('text', numbers.NUMBER)} then text end")}
            end as number,
            try_cast(number as double) as roughly,
            case when number is not null then {read("double", "")} end as as_double,
            case when number is not null then {read("integer", "")} end as as_integer,
            case when number is null or {has_numeral_dates} then {moment} end as moment,
            case when number is null or {is_plausible} then moment end as as_timestamp,
            case when regexp_matches(written, '\d:\d') then false else moment = date_trunc('day', moment) end as is_day,
            case when number is null and {sql.matches(trimmed("written"), CLOCK_ALONE)} then {read("time", "")} end
                as as_time,
            {"false" if is_declared else sql.matches("number", numbers.THOUSANDS_LOOKALIKE)} as could_be_thousands,
            {sql.matches("written", DECIMAL_COMMA)} as has_decimal_comma,
            {numbers.has_lost_digits("number")} as has_lost_digits,
            length(regexp_extract(number, '\.(\d*)', 1)) as places,
            length({numbers.significant("number")}) as digits,
            {bool(spelling.date_formats)} as has_formats
        from (select distinct spelling, written from seen where spelling = {spelling_number})"""


CELLS = f"""
    select *,
        mark = '{MARKS[StoredNumber]}' as is_stored_number,
        mark = '{MARKS[BrokenCell]}' as is_broken,
        is_missing_word or (is_broken and number is null) as says_nothing
    from seen join readings using (spelling, written)"""


def _count(condition: str) -> str:
    """Of cells, and of the files in which some other value stands."""
    return (
        f"{{'cells': coalesce(sum(times) filter ({condition}), 0), "
        f"'files_with_others': count(distinct file) filter (({condition}) is not true and not says_nothing)}}"
    )


TALLIES = rf"""
    select position,
        coalesce(sum(times) filter (not says_nothing), 0) as judged,
        count(distinct file) as files,
        {_count("is_boolean")} as booleans,
        {_count("number is not null")} as numbers,
        coalesce(sum(times) filter (number is null and {sql.matches(trimmed("written"), CODE)}), 0) as codes,
        {_count("as_timestamp is not null")} as moments,
        {_count("as_time is not null")} as clocks,
        bool_and(is_day) filter (as_timestamp is not null) as is_days,
        bool_or(as_time is not null and regexp_matches(written, '^\s*\d:\d\d\s*$')) as has_bare_hours,
        bool_and(mark = '{MARKS[StoredText]}') filter (not says_nothing) as is_stored_as_text,
        bool_and(as_integer is not null and places <= 1) filter (number is not null) as is_integers,
        bool_and(as_integer is not null or has_lost_digits) filter (number is not null)
            and bool_or(abs(as_integer) >= 1e{numbers.LONG_NUMBER_EXPONENT} or number like '%E+%')
            and max(abs(roughly)) between 1e{numbers.LONG_NUMBER_EXPONENT} and 1e18 as is_long_integers,
        bool_and(as_double is not null) filter (number is not null) as is_doubles,
        bool_or(
            regexp_matches(number, '^[+-]?0\d') or not isfinite(roughly)
            or (not is_stored_number and regexp_matches(number, '^-?\d{{16,}}$|^\+\d{{7,}}$|^\d+[eE]\d+$'))
        ) as has_codes,
        bool_or(number ilike '%e%') as has_exponents,
        min(places) as fewest_places, max(places) as most_places, max(abs(roughly)) as largest,
        bool_and(could_be_thousands and not is_stored_number) filter (places > 0) and (
            max(abs(roughly)) filter (places = 0) < 1000 or bool_or(bool_or(has_decimal_comma)) over ()
        ) as could_be_thousands
    from cells group by position"""

# 12 and 12.0 are one number written twice; 12E3 and 12000 may be two lots, and 2.1 and 2.10 two sections.
# Sections are counted: they have no sign and no leading zero, and a high one mostly follows the one before it.
LOOKALIKES = r"""
    with spellings as (
        select *, regexp_replace(regexp_replace(number, '^\+|\.0*$', '', 'g'), '^(-?)\.', '\10.') as spelled
        from cells
        where number is not null and roughly <> 0 and not is_stored_number and position in (
            select position from cells where regexp_matches(number, '\.\d*[1-9]0+$|[eE]') or digits > 15
        )
    ),
    pairs as (
        select position, [min(written), max(written)] as pair,
            count(distinct rtrim(spelled, '0')) = 1 and not bool_or(number ilike '%e%') as differ_in_zeros
        from spellings
        group by position, coalesce(cast(as_double as varchar), rtrim(spelled, '0'))
        having min(spelled) <> max(spelled)
    ),
    counters as (
        select position, number, try_cast(split_part(number, '.', 2) as hugeint) as counter,
            lag(counter) over (partition by position, split_part(number, '.', 1) order by counter) as previous
        from (select distinct position, number from spellings where places > 1)
    ),
    amounts as (
        select position from counters group by position
        having bool_or(regexp_matches(number, '^-|\.0'))
            or 3 * count(*) filter (counter >= 25 and previous is distinct from counter - 1) >= count(*)
    )
    select position, arg_min(pair, (differ_in_zeros, pair)) as pair,
        bool_and(differ_in_zeros) and position in (from amounts) as are_amounts
    from pairs group by position"""

DETAILS = f"""
    with judged as (
        select *,
            case when not is_broken then case kind
                when 'text' then written
                when 'boolean' then case when is_boolean then lower(trim(written)) end
                when 'integer' then cast(as_integer as varchar)
                when 'date' then cast(cast(as_timestamp as date) as varchar)
                when 'timestamp' then cast(as_timestamp as varchar)
                when 'time' then cast(as_time as varchar)
                when 'double' then cast(as_double as varchar)
                else coalesce(cast(as_double as varchar), number)
            end end as value,
            (file, line, written) as place,
            sum(times) filter (number is not null) over (partition by position) as numbers,
            sum(times) filter (number is not null) over (partition by position order by roughly) as up_to,
            row_number() over (partition by position, written order by file, line) = 1 as is_first
        from cells join kinds using (position)
    )
    select position,
        sum(times) as present,
        count(distinct value) as distinct,
        coalesce(min(distinct hash(coalesce(cast(roughly as varchar), value, written)), {SAMPLE_SIZE}), []) as sample,
        arg_min(written, place, {EXAMPLES}) filter (is_first) as examples,
        arg_min({{'value': written, 'file': file, 'line': line}}, place, {EXAMPLES}) filter (value is null and is_first)
            as strays,
        coalesce(sum(times) filter (value is null), 0) as stray_count,
        bool_or(kind = 'integer' and coalesce(places, 0) > 0 and value is not null) as has_decimal_points,
        bool_or(kind <> 'text' and not has_formats and {sql.matches("written", times.DAY_FIRST)})
            and bool_or({sql.matches("written", times.MONTH_FIRST)}) as mixes_orders,
        arg_min(value, (as_timestamp, as_time, roughly)) filter (kind not in ('text', 'boolean')) as low,
        arg_max(value, (as_timestamp, as_time, roughly)) filter (kind not in ('text', 'boolean')) as high,
        case when any_value(kind) in ('integer', 'double', 'decimal') then
            min(roughly) filter (2 * up_to >= numbers) / 2 + min(roughly) filter (2 * up_to > numbers) / 2
        end as median
    from judged group by position"""
