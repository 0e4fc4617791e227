"""Candidates on one column: never missing, signs, calendar bounds, closed lists and patterns."""

from collections.abc import Iterator

from dbt_airlock import sql
from dbt_airlock.learn.candidate import Candidate, Search, outside
from dbt_airlock.learn.history import PLACE, TABLE
from dbt_airlock.learn.patterns import pattern_of
from dbt_airlock.learn.roles import Column, may_be_listed

LONGEST_LIST = 40
FEWEST_SIGHTINGS, FEWEST_ROWS_OF_A_VALUE = 3, 20
PATTERN_SAMPLE = 20_000
FEWEST_TESTS = 100
"""That fewer different values have one pattern may be chance."""


def cell_candidates(search: Search) -> Iterator[Candidate]:
    for column in search.columns:
        if not column.present:
            continue
        is_blank = f"coalesce(trim({column.cell}), '') = ''" if column.kind == "text" else f"{column.cell} is null"
        yield Candidate("required", "required", (column.name,), "never missing", search.history.where(is_blank))
        if column.is_number:
            yield from _bounds(search, column)
        elif column.kind == "text":
            lists = list(_closed_list(search, column))
            yield from lists
            if not search.history.is_short and all(each.broken - set(search.odd) for each in lists):
                yield from _pattern(search, column)


def _bounds(search: Search, column: Column) -> Iterator[Candidate]:
    def bounded(family: str, claim: str, **bounds: int) -> Candidate:
        broken = search.history.where(f"{outside(column.cell, bounds)} or not isfinite({column.cell})")
        return Candidate(family, "in_range", (column.name,), claim, broken, bounds)

    if column.part:
        yield bounded("calendar", "a part of the calendar", min=column.part.low, max=column.part.high)
        return
    choices = [(bounded("sign", "never negative", min=0), column.cell)]
    choices += [(bounded("sign", "never positive", max=0), f"-{column.cell}")]
    if column.kind == "integer":
        choices.insert(0, (bounded("sign", "always positive", min=1), f"{column.cell} - 1"))
    value = f"{column.cell}::double"
    # Counts and amounts pile up near zero, with a long tail, where a temperature only happens to be above it.
    is_amount = search.history.sandbox.value(f"select quantile_cont({value}, 0.95) > 3 * median({value}) from {TABLE}")
    for candidate, margin in choices:
        is_likely = len(candidate.broken) < len(search.history.batches) / 2
        if is_likely and ((is_amount and margin == column.cell) or search.stays_clear(margin)):
            yield candidate


def _closed_list(search: Search, column: Column) -> Iterator[Candidate]:
    if column.role != "category":
        return
    sightings = search.history.sandbox.rows(f"""
        select {column.cell}, count({"*" if search.history.is_short else f"distinct {PLACE}"}), count(*) from {TABLE}
        where {column.cell} is not null and {search.is_ordinary}
        group by 1 having bool_or({search.is_early}) order by 1""")
    values = [value for value, _, _ in sightings]
    # Where one value is rare, there are likely more that have not come yet.
    if 0 < len(values) <= LONGEST_LIST and min(batches for _, batches, _ in sightings) >= FEWEST_SIGHTINGS:
        broken = search.history.where(f"{column.cell} not in ({sql.literals(values)})")
        rule = "one_of" if may_be_listed(search.history, search.columns, column, values) else None
        arguments = {"column_name": column.name, "values": values} if rule else {}
        is_weak = min(rows for _, _, rows in sightings) < FEWEST_ROWS_OF_A_VALUE
        claim = f"a closed list of {len(values)}"
        yield Candidate("list", rule, (column.name,), claim, broken, arguments, may_be_chance=is_weak)


def _pattern(search: Search, column: Column) -> Iterator[Candidate]:
    if column.role == "text":
        return
    values = search.history.sandbox.values(f"""
        select distinct {column.cell} from {TABLE} where {column.cell} is not null and {search.is_early}
        order by hash({column.cell}) limit {PATTERN_SAMPLE}""")
    if pattern := pattern_of(values):
        broken = search.history.where(f"not {sql.matches(column.cell, pattern)}")
        arguments = {"column_name": column.name, "pattern": pattern}
        is_weak = column.distinct < FEWEST_TESTS
        yield Candidate(
            "pattern", "matches", (column.name,), "of one pattern", broken, arguments, may_be_chance=is_weak
        )
