"""What each column is: a measure, an id, a category, free text, a flag, a time, or a part of the calendar."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dbt_airlock.learn.history import GLIMPSE, PLACE, TABLE, CalendarPart, History
from dbt_airlock.personal import NAMES_SOMEONE, are_shared, may_be_written
from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.sql import identifier

MOMENTS = ("date", "timestamp", "timestamptz")
TIMES = ("event_time", "time", "calendar")
"""The roles that say when."""
DATE_FUNCTIONS = {"year": "year", "quarter": "quarter", "month": "month", "week": "week", "day": "day"}
DATE_FUNCTIONS |= {"isodow": "dow", "dayofweek": "dow", "dayofyear": "doy"}
NAMED_AS_ID = re.compile(r"(?i)(.*[_ ])?(id|key|no|nr|number|code)")
MOST_CATEGORIES = 200
SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    role: str
    present: int
    distinct: int
    is_per_batch: bool
    """Nearly every batch has one value of it."""
    part: CalendarPart | None

    @property
    def cell(self) -> str:
        return identifier(self.name)

    @property
    def is_number(self) -> bool:
        return self.kind in NUMERIC


def columns_of(history: History) -> list[Column]:
    history.sandbox.replace(GLIMPSE, history.sample(SAMPLE_ROWS))
    return [_column(history, name) for name in history.facts.types]


def _column(history: History, name: str) -> Column:
    sandbox, cell, kind = history.sandbox, identifier(name), history.kind(name)
    present, distinct = sandbox.rows(f"select count({cell}), count(distinct {cell}) from {TABLE}")[0]
    sameness = f"select min({cell}) = max({cell}) as is_same from {TABLE} group by {PLACE} having count({cell}) >= 5"
    is_per_batch = not history.is_short and (sandbox.value(f"select avg(is_same::int) from ({sameness})") or 0) >= 0.9
    part = _calendar_part(history, name, distinct) if kind == "integer" else None
    is_label = is_per_batch and distinct > 1

    if kind in MOMENTS and not history.is_short and present > 0.9 * history.rows and _goes_forward(history, cell):
        role = "event_time"
    elif kind in (*MOMENTS, "time") or kind not in (*NUMERIC, "text", "boolean"):
        role = "time"
    elif kind == "boolean":
        role = "flag"
    elif part and (part.is_of_date or is_per_batch):
        role = "calendar"
    elif kind == "text":
        is_named_so = any(re.fullmatch(each.pattern, name) for each in history.facts.calendar_parts)
        role = (
            "calendar" if is_label or (is_named_so and is_per_batch) else _text_role(history, cell, present, distinct)
        )
    elif kind == "integer" and is_label and sandbox.value(f"select max(abs({cell})) <= 31 from {TABLE}"):
        role = "calendar"
    else:
        role = "id" if kind == "integer" and _is_number_id(history, name, present, distinct) else "measure"
    return Column(name, kind, role, present, distinct, is_per_batch, part)


def _calendar_part(history: History, name: str, distinct: int) -> CalendarPart | None:
    """By the column's name, or by the part of a date that it agrees with. A time zone may shift some rows."""
    cell, words = identifier(name), [name]
    for moment in [other for other in history.facts.types if history.kind(other) in MOMENTS and distinct > 1][:3]:
        shares = ", ".join(f"avg(({cell} = {function}({identifier(moment)}))::int)" for function in DATE_FUNCTIONS)
        agreement = history.sandbox.rows(f"select {shares} from {GLIMPSE}")[0]
        words += [word for word, share in zip(DATE_FUNCTIONS.values(), agreement, strict=True) if (share or 0) > 0.8]
    for word in words:
        part = next((part for part in history.facts.calendar_parts if re.fullmatch(part.pattern, word)), None)
        if part and len(history.where(f"{cell} not between {part.low} and {part.high}")) <= len(history.batches) / 20:
            return part
    return None


def _text_role(history: History, cell: str, present: int, distinct: int) -> str:
    if distinct <= min(MOST_CATEGORIES, present / 5):
        return "category"
    spaced = history.sandbox.value(f"select avg(contains(trim({cell}), ' ')::int) from {TABLE}")
    return "text" if (spaced or 0) > 0.1 else "id"


def _is_number_id(history: History, name: str, present: int, distinct: int) -> bool:
    """Large amounts may all differ by chance, but an id's values lie close together."""
    cell = identifier(name)
    span = history.sandbox.value(f"select max({cell})::double - min({cell}) from {TABLE}") or 0
    return bool(NAMED_AS_ID.fullmatch(name)) or (distinct > 0.9 * present and span < 10 * distinct)


def _goes_forward(history: History, cell: str) -> bool:
    middles = [middle for middle in history.by_batch(f"median(epoch({cell}))") if middle is not None]
    # Neighbours may overlap.
    steps = list(zip(middles, middles[3:], strict=False))
    return bool(steps) and sum(later > earlier for earlier, later in steps) >= 0.9 * len(steps)


def may_be_listed(history: History, columns: Sequence[Column], column: Column, values: Sequence[str]) -> bool:
    """Whether these values of a column may be written into the project."""
    names = {name.lower() for name in history.key}
    keys = [each.cell for each in columns if each.name.lower() in names or NAMES_SOMEONE.fullmatch(each.name)]
    connection = history.sandbox.connection
    return may_be_written(column.name, values) and are_shared(connection, TABLE, f"{column.cell}::text", values, keys)
