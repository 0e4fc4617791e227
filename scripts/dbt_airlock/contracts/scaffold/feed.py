"""Drafting how a feed's files add up: their period, and their mode."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.cells import trimmed
from dbt_airlock.read.feed import order
from dbt_airlock.read.survey import Source
from dbt_airlock.settings.periods import period_of
from dbt_airlock.settings.schema import Feed

MARKS = ("-", "_", ".", "", " ")
SHARE_THAT_ASKS = 0.1
NAMES_A_CHANGE = re.compile(r"(.*_)?(last)?(updat|modif|chang|edit|revis|sync|as_of).*|(event_)?(ts|time|timestamp|at)")


def drafted_feed(given: Feed, names: Sequence[str]) -> tuple[Feed, list[str]]:
    """The feed with its period, and notes. Raises where its order matters and cannot be told."""
    notes = []
    if given.period is None:
        patterns = periods_that_fit(names)
        if len(patterns) == 1:
            given = replace(given, period=patterns[0])
        elif patterns:
            choices = " or ".join(f'--period "{pattern}"' for pattern in patterns)
            if given.mode != "append":
                raise AirlockError(f"the dates in the files' names can be read two ways. Give {choices}.")
            notes.append(f"the dates in the names can be read two ways, so `period` is not set. Give {choices}.")
    for doubt in order.doubts(order.in_order(names, given.period), given.period) if given.mode != "append" else []:
        raise AirlockError(f"{doubt.file}: {doubt.message}. Give a --period such as '%d-%m-%Y', or rename the files.")
    return given, notes


def periods_that_fit(names: Sequence[str]) -> list[str]:
    """The most exact pattern that finds a date in every name; or two, if day and month could be in either order."""
    for rivals in _patterns():
        fitting = [pattern for pattern in rivals if all(_fits(name, pattern) for name in names)]
        # A lone number such as 2019 may well be no year.
        if fitting and (fitting != ["%Y"] or len({period_of(name, "%Y") for name in names}) == len(names) > 1):
            return fitting
    return []


def _fits(name: str, pattern: str) -> bool:
    if not all(text.lower() in name.lower() for text in re.split("%.", pattern)):
        return False
    start = period_of(name, pattern)
    # A lone digit after the day is more likely to number a part than to be an hour.
    return start is not None and (not pattern.endswith("%H") or start.strftime(pattern).lower() in name.lower())


def _patterns() -> Iterator[list[str]]:
    days = [[mark.join(["%Y", "%m", "%d"])] for mark in MARKS]
    days += [[mark.join(["%d", "%m", "%Y"]), mark.join(["%m", "%d", "%Y"])] for mark in MARKS]
    clocks = [mark.join(parts) for parts in (["%H", "%M", "%S"], ["%H", "%M"]) for mark in (":", *MARKS)]
    for clock, rivals, between in itertools.product([*clocks, "%H"], days, ("T", *MARKS)):
        yield [day + between + clock for day in rivals]
    yield from days
    for parts in (["%d", "%b", "%Y"], ["%b", "%d", "%Y"], ["%Y", "%b", "%d"], ["%Y", "W%V"], ["%Y", "week%V"]):
        yield from ([mark.join(parts)] for mark in MARKS)
    for parts in (["%Y", "Q%q"], ["Q%q", "%Y"], ["%b", "%Y"], ["%Y", "%b"], ["%Y", "%m"], ["%m", "%Y"]):
        yield from ([mark.join(parts)] for mark in MARKS)
    yield ["%Y"]


def time_of_change(types: Mapping[str, str]) -> str | None:
    """Of these columns, the one that seems to say when a row was changed. A timestamp says it better than a date."""
    for wanted in ("timestamp", "date"):
        for name, own in types.items():
            if own == wanted and NAMES_A_CHANGE.fullmatch(name):
                return name
    return None


def refuse_if_overlapping(sources: Sequence[Source], key: Sequence[int]) -> None:
    """Files that share many keys do not add up. `key` are the numbers of its columns."""
    selects = []
    for number, source in enumerate(sources):
        cells = [trimmed(f"c{at}") for wanted in key for at, column in source.numbering.items() if column == wanted]
        if len(cells) == len(key):
            has_key = f"concat({', '.join(cells)}) <> ''"
            selects.append(
                f"select {number} as file, hash({', '.join(cells)}) as code from ({source.table.query}) where {has_key}"
            )
    if len(selects) < 2:
        return
    with sql.connect() as connection:
        counted = f"select count(distinct file) as files from ({' union all '.join(selects)}) group by code"
        rows, repeated = sql.first_row(connection, f"select sum(files), sum(files) filter (files > 1) from ({counted})")
    if repeated and repeated >= SHARE_THAT_ASKS * rows:
        raise AirlockError(
            f"the files overlap: {repeated:,} of {rows:,} rows have a key that another file has too. Say how they add "
            "up: --mode snapshot if each file is the whole table, --mode upsert if later files correct rows of earlier "
            "ones, or --mode append if a repeated key is a fault."
        )
