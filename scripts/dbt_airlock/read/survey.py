"""What the columns of some files hold, from all of their rows: the type each can have without loss, and a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock import sql
from dbt_airlock.read import survey_queries as queries
from dbt_airlock.read.table import Table
from dbt_airlock.read.type_choice import choose_type
from dbt_airlock.settings.schema import Spelling


@dataclass(frozen=True)
class Source:
    name: str
    table: Table
    numbering: Mapping[int, int]
    """For each position to be surveyed, its column's number among those of all sources."""
    spelling: Spelling


@dataclass(frozen=True)
class Stray:
    value: str
    file: str
    line: int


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
    mixes_orders: bool = False
    lookalikes: Sequence[str] = ()
    """Two values that are written differently, and are the same number."""
    low: str | None = None
    high: str | None = None
    median: float | None = None

    @property
    def kind(self) -> str:
        return self.type.partition("(")[0]


def survey_table(table: Table, spelling: Spelling, positions: Sequence[int] | None = None) -> list[Survey]:
    wanted, labels = table.positions if positions is None else positions, table.header.labels
    source = Source("", table, {position: position for position in wanted}, spelling)
    return survey([source], {position: labels[position] for position in wanted})


def survey(sources: Sequence[Source], names: Mapping[int, str]) -> list[Survey]:
    """`names` are the columns by their numbers."""
    spellings = list(dict.fromkeys(source.spelling for source in sources))
    cells = [
        queries.cells(source.name, source.table, source.numbering, source.spelling, spellings.index(source.spelling))
        for source in sources
    ]
    declared = _declared(sources)
    with sql.connect() as connection:
        connection.execute(f"create table seen as {' union all '.join(cells)}")
        readings = " union all ".join(queries.readings(spelling, index) for index, spelling in enumerate(spellings))
        connection.execute(f"create table readings as {readings}; create view cells as {queries.CELLS}")
        tallies = _by_position(connection, queries.TALLIES)
        lookalikes = _by_position(connection, queries.LOOKALIKES)
        may_differ = {number for number, found in lookalikes.items() if not found["are_amounts"]}
        types = {number: choose_type(tallies.get(number), declared[number], number in may_differ) for number in names}
        connection.execute("create table kinds (position integer, kind varchar)")
        sql.insert_rows(connection, "kinds", [(number, chosen.partition("(")[0]) for number, chosen in types.items()])
        details = _by_position(connection, queries.DETAILS)
    surveys = []
    for number, name in names.items():
        detail = details.get(number, {})
        strays = [Stray(**stray) for stray in detail.pop("strays", None) or []]
        pair = lookalikes[number]["pair"] if number in lookalikes else ()
        surveys.append(Survey(name, number, types[number], strays=strays, lookalikes=pair, **detail))
    return surveys


def _declared(sources: Sequence[Source]) -> dict[int, set[str | None]]:
    """The types that the files give each column; None for a file that gives none."""
    declared: dict[int, set[str | None]] = {}
    for source in sources:
        for position, number in source.numbering.items():
            declared.setdefault(number, set()).add(source.table.declared.get(position))
    return declared


def _by_position(connection: sql.Connection, query: str) -> dict[int, dict[str, Any]]:
    result = connection.execute(query)
    names = [column[0] for column in result.description]
    return {row[0]: dict(zip(names[1:], row[1:], strict=True)) for row in result.fetchall()}
