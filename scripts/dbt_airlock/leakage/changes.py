"""Ways to change a table. A sound feature is the same after each one that leaves the past alone."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dbt_airlock.leakage.declared import Times
from dbt_airlock.leakage.pipeline import Change, Table
from dbt_airlock.sql import identifier, literal


@dataclass(frozen=True)
class Moment:
    text: str
    type: str

    def __str__(self) -> str:
        return f"cast({literal(self.text)} as {self.type})"

    def knows(self, time: str) -> str:
        """A condition. What has no time is not known at any."""
        return f"((({time}\n) <= {self}) is true)"


def cut(times: Times, moment: Moment) -> Change:
    """Only what was known at that moment."""
    cells = {name: f"case when {moment.knows(time)} then {identifier(name)} end" for name, time in times.cells.items()}
    return lambda rows: f"select *{_replacing(cells)} from {rows} where {moment.knows(times.row)}"


def other_future(
    table: Table, times: Times, key: list[str], moment: Moment, until: Moment, needed: str, quarters: int
) -> Change:
    """The past as it was, and a false future: some `quarters` of the real one up to `until`, with its values mixed up.

    The future rows that meet the condition `needed` all stay, so that a row which waits for its label gets one. A value
    that only repeats what was known of its key is no news, and stays as it is.
    """
    is_past = moment.knows(times.row)
    is_lent = f"{until.knows(times.row)} and hash(_airlock_row, {literal(moment.text)}) % 4 < {quarters}"
    of_key = f"partition by {', '.join(map(identifier, key))}"
    known = f"arg_max(_airlock_row, ({times.row}\n)) filter ({is_past}) over ({of_key})" if key else "null"
    # Mixing the parts of a time could move a row into the past.
    formulas = " ".join(time for time in (times.row, *times.cells.values()) if not _is_a_name(time))
    unknown = {}
    for name in table.columns:
        if name not in key and not re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", formulas):
            cell = identifier(name)
            is_news = f"(_airlock_known is null or _airlock_known.{cell} is distinct from {cell})" if key else "true"
            is_awaited = f"not {moment.knows(times.cells[name])}" if name in times.cells else "false"
            unknown[name] = f"({is_awaited} or (not {is_past} and {is_news}))"

    def change(rows: str) -> str:
        is_kept = f"{is_past} or {is_lent} or {needed}"
        kept = f"(select *, {known} as _airlock_known from {rows} as _airlock_row where {is_kept})"
        return f"select * exclude (_airlock_known) from ({_mixed(kept, unknown)})"

    return change


def emptied(rows: str) -> str:
    return f"from {rows} where false"


def mixed_up(table: Table, key: Collection[str]) -> Change:
    """And without every fourth row, or its totals would be the same."""
    everywhere = {name: "true" for name in table.columns if name not in key}
    return lambda rows: _mixed(f"(from {rows} qualify row_number() over () % 4 <> 1)", everywhere)


def reversed_order(rows: str) -> str:
    return f"from {rows} order by row_number() over () desc"


def _mixed(rows: str, where: Mapping[str, str]) -> str:
    """Among the rows that meet a column's condition, each gets its value from another, and each column from its own."""
    groups = list(dict.fromkeys(where.values()))
    counts = ["row_number() over () as _airlock_place"]
    for at, condition in enumerate(groups):
        counts.append(f"row_number() over (partition by {condition} order by hash(_airlock_row)) as _airlock_nth_{at}")
        counts.append(f"count(*) over (partition by {condition}) as _airlock_count_{at}")
    cells = {}
    for step, (name, condition) in enumerate(where.items()):
        nth, count = (f"_airlock_{part}_{groups.index(condition)}" for part in ("nth", "count"))
        other = f"({nth} + {step} % greatest({count} - 1, 1)) % {count} + 1"
        window = f"partition by {condition} order by {nth} rows between unbounded preceding and unbounded following"
        cell = identifier(name)
        cells[name] = f"case when {condition} then nth_value({cell}, {other}) over ({window}) else {cell} end"
    own = ", ".join(each.rpartition(" as ")[2] for each in counts)
    numbered = f"select *, {', '.join(counts)} from {rows} as _airlock_row"
    return f"select * exclude ({own}){_replacing(cells)} from ({numbered}) order by _airlock_place"


def _replacing(cells: Mapping[str, str]) -> str:
    return f" replace ({', '.join(f'{cell} as {identifier(name)}' for name, cell in cells.items())})" if cells else ""


def _is_a_name(time: str) -> bool:
    return bool(re.fullmatch(r'\w+|"[^"]+"', time.strip()))
