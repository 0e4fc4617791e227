"""Candidates that compare a row's cells: sums, and one column never above another."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dbt_airlock.learn.candidate import Candidate, Fault, Search
from dbt_airlock.learn.roles import MOMENTS, Column
from dbt_airlock.learn.series import Figures

SAMPLE_ROWS = 400
FEWEST_ROWS = 20
MOST_COLUMNS = 80
MOST_COLUMNS_FOR_THREE = 30
MOST_ORDERS = 8
NEARLY_ALL = 0.85
MOST_OUT_OF_ORDER = 0.04
FEWEST_TESTS = 500
"""With fewer rows that could have broken it, an order of two numbers may be chance."""
TOLERANCE = 0.000001


def arithmetic_candidates(search: Search) -> Iterator[Candidate]:
    numbers = [column for column in search.columns if column.role == "measure" and column.distinct > 1][:MOST_COLUMNS]
    moments = [column for column in search.columns if column.kind in MOMENTS][:MOST_COLUMNS]
    sums = list(_sums(search, numbers))
    yield from sums
    summed = {(part, each.columns[0]) for each in sums for part in each.columns[1:]}
    yield from _orders(search, numbers, "{}::double", summed)
    for kind in MOMENTS:
        yield from _orders(search, [column for column in moments if column.kind == kind], "epoch({})", set())


def _sample(search: Search, columns: Sequence[Column], as_number: str) -> Figures:
    cells = ", ".join(as_number.format(column.cell) for column in columns)
    rows = search.history.sandbox.rows(
        f"select {cells} from {search.history.sample(SAMPLE_ROWS)} where {search.is_ordinary}"
    )
    return np.array(rows, dtype=float).reshape(len(rows), len(columns))


def _written(search: Search, column: Column) -> str:
    """Without quotes where it can be, since Spark has other quotes."""
    reserved = f"from duckdb_keywords() where keyword_name = '{column.name}' and keyword_category <> 'unreserved'"
    is_plain = re.fullmatch("[a-z_][a-z0-9_]*", column.name) and not search.history.sandbox.rows(reserved)
    return column.name if is_plain else column.cell


def _holding(
    search: Search, family: str, columns: Sequence[Column], claim: str, expression: str, likely: str | None = None
) -> Candidate:
    arguments = {"expression": expression, "unknown": "pass", "reason": claim}
    names, fault = tuple(column.name for column in columns), Fault(f"not ({expression})", f"elsewhere {claim}", likely)
    return Candidate(family, "holds", names, "true", search.history.where(fault.condition), arguments, fault)


def _choices_of_parts(count: int) -> Iterator[tuple[int, ...]]:
    """Any two or three columns, and any number of neighbours."""
    widest = 3 if count <= MOST_COLUMNS_FOR_THREE else 2
    for width in range(2, count):
        if width <= widest:
            yield from itertools.combinations(range(count), width)
        else:
            yield from (tuple(range(start, start + width)) for start in range(count - width + 1))


def _sums(search: Search, columns: Sequence[Column]) -> Iterator[Candidate]:
    if len(columns) < 3:
        return
    sample = _sample(search, columns, "{}::double")
    used = [{at} for at in range(len(columns))]
    for parts in _choices_of_parts(len(columns)):
        gaps = abs(sample - sample[:, parts].sum(axis=1, keepdims=True))
        known, equal = (~np.isnan(gaps)).sum(axis=0), (gaps < TOLERANCE).sum(axis=0)
        for at in np.flatnonzero((known >= FEWEST_ROWS) & (equal >= NEARLY_ALL * known)).tolist():
            # A part that is nearly always zero fits into any sum.
            do_all_count = (sample[gaps[:, at] < TOLERANCE][:, parts] != 0).mean(axis=0).min() > 0.1
            if used[at].isdisjoint(parts) and do_all_count:
                used[at].update(parts)
                yield _sum(search, columns[at], [columns[part] for part in parts])


def _sum(search: Search, total: Column, parts: Sequence[Column]) -> Candidate:
    left, right = _written(search, total), " + ".join(_written(search, part) for part in parts)
    is_whole = all(column.kind == "integer" for column in (total, *parts))
    expression = f"{left} = {right}" if is_whole else f"abs({left} - ({right})) <= {TOLERANCE:f} + abs({left}) * 1e-12"
    claim = f"{total.name} is the sum of {', '.join(part.name for part in parts)}"
    return _holding(search, "sum", [total, *parts], claim, expression, right)


def _orders(
    search: Search, columns: Sequence[Column], as_number: str, summed: set[tuple[str, str]]
) -> Iterator[Candidate]:
    """Those that hold row by row and not merely because one column is always small, the most telling first."""
    if len(columns) < 2:
        return
    sample = _sample(search, columns, as_number)
    telling = {}
    for low, high in itertools.permutations(range(len(columns)), 2):
        both = sample[:, [low, high]][~np.isnan(sample[:, [low, high]]).any(axis=1)]
        # Two numbers may be in order in nearly all rows, and rightly not in the others.
        are_in_order = (both[:, 0] > both[:, 1]).sum() <= MOST_OUT_OF_ORDER * len(both) * (not columns[low].is_number)
        if len(both) >= FEWEST_ROWS and are_in_order and (both[:, 0] < both[:, 1]).mean() > MOST_OUT_OF_ORDER:
            telling[low, high] = float(np.mean(np.roll(both[:, 0], 1) > both[:, 1]))
    direct = [
        (low, high)
        for low, high in sorted(telling, key=lambda pair: -telling[pair])
        if telling[low, high] >= 0.1
        and (columns[low].name, columns[high].name) not in summed
        and not any((low, between) in telling and (between, high) in telling for between in range(len(columns)))
    ]
    for low, high in direct[:MOST_ORDERS]:
        lesser, greater = columns[low], columns[high]
        if search.stays_clear(f"{as_number.format(greater.cell)} - {as_number.format(lesser.cell)}"):
            claim = f"{lesser.name} is never {'above' if lesser.is_number else 'after'} {greater.name}"
            expression = f"{_written(search, lesser)} <= {_written(search, greater)}"
            is_weak = lesser.is_number and telling[low, high] * min(lesser.present, greater.present) < FEWEST_TESTS
            yield replace(_holding(search, "order", [lesser, greater], claim, expression), may_be_chance=is_weak)
