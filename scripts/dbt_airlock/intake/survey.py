"""What the columns of a file hold, from all of its rows: the type each can have without loss, and a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock import sql
from dbt_airlock.intake import numbers
from dbt_airlock.intake.causes import MISSING_WORD
from dbt_airlock.intake.cells import is_present, read_cell, trimmed
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.table import Table
from dbt_airlock.settings.schema import Spelling

SAMPLE_SIZE = 1000
EXAMPLES = 12
DECIMAL_COMMA = r"-?[\d.]+,(\d\d?|\d{4,})"
STRAY_SHARE = 0.1
"""Up to this share of unreadable values leaves a column a number or a date."""


@dataclass(frozen=True)
class Stray:
    value: str
    line: int
    count: int


@dataclass(frozen=True)
class Survey:
    name: str
    position: int
    type: str
    present: int = 0
    distinct: int = 0
    sample: Sequence[int] = ()
    """The smallest hashes of its distinct values, so that two samples pick the same values."""
    examples: Sequence[str] = ()
    strays: Sequence[Stray] = ()
    """The first values that its type cannot hold."""
    stray_count: int = 0
    has_decimal_points: bool = False
    low: str | None = None
    high: str | None = None
    median: float | None = None

    @property
    def kind(self) -> str:
        return self.type.partition("(")[0]


def cells_query(table: Table, positions: Mapping[int, int], spelling: Spelling) -> str:
    """One row for each cell at `positions`, under the column number that it maps to."""
    cells = ", ".join(table.cell(position, spelling.point) for position in positions)
    return (
        f"select line, unnest({list(positions.values())}) as position, unnest([{cells}]) as written "
        f"from ({table.query}) where misfit is null"
    )


def survey_table(table: Table, spelling: Spelling, positions: Sequence[int] | None = None) -> list[Survey]:
    wanted = table.positions if positions is None else positions
    names = {position: table.header.label(position) for position in wanted}
    return survey([cells_query(table, {position: position for position in wanted}, spelling)], names, spelling)


def survey(queries: Sequence[str], names: Mapping[int, str], spelling: Spelling) -> list[Survey]:
    """Survey the columns `names` over the cells that `queries` (see `cells_query`) give."""
    with sql.connect() as connection:
        connection.execute(f"create table readings as {_readings(' union all '.join(queries), spelling)}")
        tallies = _by_position(connection, TALLIES)
        types = {position: _choose_type(tally) for position, tally in tallies.items()}
        connection.execute("create table kinds (position integer, kind varchar)")
        kinds = [(position, chosen.partition("(")[0]) for position, chosen in types.items()]
        sql.insert_rows(connection, "kinds", kinds)
        details = _by_position(connection, DETAILS)
    surveys = []
    for position, name in names.items():
        detail = details.get(position, {})
        strays = [Stray(**stray) for stray in detail.pop("strays", None) or []]
        surveys.append(Survey(name, position, types.get(position, "text"), strays=strays, **detail))
    return surveys


def _by_position(connection: sql.Connection, query: str) -> dict[int, dict[str, Any]]:
    result = connection.execute(query)
    names = [column[0] for column in result.description]
    return {row[0]: dict(zip(names[1:], row[1:], strict=True)) for row in result.fetchall()}


def _readings(cells: str, spelling: Spelling) -> str:
    """Each distinct value, read as every type."""

    def read(type_name: str, hint: str) -> str:
        value = read_cell("written", Column("value", type_name, spelling=spelling))
        return f"case when regexp_matches(written, {sql.literal(hint)}) then {value} end"

    is_declared = spelling.decimal_mark or spelling.thousands_mark
    number = numbers.respelled(trimmed("written"), spelling)
    return rf"""
        select *,
            {sql.matches(trimmed("written"), MISSING_WORD)} as is_missing_word,
            lower({trimmed("written")}) in ('true', 'false') as is_boolean,
            {read("double", "[0-9]")} as as_double,
            case when as_double is not null then {number} end as number,
            case when as_double is not null then {read("integer", "")} end as as_integer,
            case when as_double is null then {read("timestamp", "[0-9].*[^0-9].*[0-9]")} end as as_timestamp,
            as_timestamp is not null and not regexp_matches(written, '\d:\d') as is_day,
            case when regexp_matches(written, '\d') then {sql.matches(number, numbers.NUMBER)} end as is_numeral,
            is_numeral and regexp_matches({number}, '^[+-]?0\d|^-?\d{{16,}}$|^\+\d{{7,}}$') as is_code,
            {"false" if is_declared else sql.matches("number", numbers.THOUSANDS_LOOKALIKE)} as could_be_thousands,
            {sql.matches("written", DECIMAL_COMMA)} as has_decimal_comma,
            length(regexp_extract(number, '\.(\d*)', 1)) as places,
            length(trim(regexp_replace(number, '[eE].*|\D', '', 'g'), '0')) as digits
        from (
            select position, written, count(*) as times, min(line) as line
            from ({cells})
            where {is_present("written", Column("value", spelling=spelling))}
            group by position, written
        )"""


TALLIES = """
    select position,
        coalesce(sum(times) filter (not is_missing_word), 0) as judged,
        coalesce(sum(times) filter (is_boolean), 0) as booleans,
        coalesce(sum(times) filter (as_double is not null), 0) as numbers,
        coalesce(sum(times) filter (as_integer is not null and places <= 1), 0) as integers,
        coalesce(sum(times) filter (as_timestamp is not null), 0) as moments,
        coalesce(sum(times) filter (is_day), 0) as days,
        bool_or(is_code or (is_numeral and as_double is null)) as has_codes,
        bool_or(number ilike '%e%') as has_exponents,
        min(places) as fewest_places, max(places) as most_places, max(digits) as most_digits,
        max(abs(as_double)) as largest,
        bool_and(could_be_thousands) filter (places > 0) and (
            max(abs(as_double)) filter (places = 0) < 1000 or bool_or(bool_or(has_decimal_comma)) over ()
        ) as could_be_thousands
    from readings group by position"""

DETAILS = f"""
    with judged as (
        select *,
            case kind
                when 'text' then written
                when 'boolean' then case when is_boolean then lower(trim(written)) end
                when 'integer' then cast(as_integer as varchar)
                when 'date' then cast(cast(as_timestamp as date) as varchar)
                when 'timestamp' then cast(as_timestamp as varchar)
                else cast(as_double as varchar)
            end as value,
            sum(times) filter (as_double is not null) over (partition by position) as numbers,
            sum(times) filter (as_double is not null) over (partition by position order by as_double) as up_to
        from readings join kinds using (position)
    )
    select position,
        sum(times) as present,
        count(distinct value) as distinct,
        coalesce(min(distinct hash(coalesce(cast(as_double as varchar), value, written)), {SAMPLE_SIZE}), [])
            as sample,
        arg_min(written, (line, written), {EXAMPLES}) as examples,
        arg_min({{'value': written, 'line': line, 'count': times}}, (line, written), 3) filter (value is null)
            as strays,
        coalesce(sum(times) filter (value is null), 0) as stray_count,
        bool_or(kind = 'integer' and coalesce(places, 0) > 0) as has_decimal_points,
        arg_min(value, (as_double, as_timestamp)) filter (kind not in ('text', 'boolean')) as low,
        arg_max(value, (as_double, as_timestamp)) filter (kind not in ('text', 'boolean')) as high,
        case when any_value(kind) in ('integer', 'double', 'decimal') then
            min(as_double) filter (2 * up_to >= numbers) / 2 + min(as_double) filter (2 * up_to > numbers) / 2
        end as median
    from judged group by position"""


def _choose_type(tally: Mapping[str, Any]) -> str:
    def is_mostly(readable: int) -> bool:
        strays = tally["judged"] - readable
        return readable > 0 and strays <= max(2, STRAY_SHARE * tally["judged"]) and readable >= 2 * strays

    if is_mostly(tally["numbers"]) and not tally["has_codes"] and not tally["could_be_thousands"]:
        return _number_type(tally)
    if is_mostly(tally["moments"]):
        return "date" if tally["days"] == tally["moments"] else "timestamp"
    return "boolean" if is_mostly(tally["booleans"]) else "text"


def _number_type(tally: Mapping[str, Any]) -> str:
    if tally["integers"] == tally["numbers"]:
        return "integer"
    places, is_plain = tally["most_places"], not tally["has_exponents"]
    if is_plain and 2 <= tally["fewest_places"] == places <= 4 and tally["largest"] < 1e13:
        return f"decimal(18,{places})"
    if tally["most_digits"] <= 17:
        return "double"
    return f"decimal(38,{places})" if is_plain and tally["largest"] < 10 ** (37 - places) else "text"
