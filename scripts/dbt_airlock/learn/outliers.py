"""Candidates that only warn: of a number or a date far from the rest, and of a code with an odd shape."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np

from dbt_airlock import personal, sql
from dbt_airlock.learn.candidate import Candidate, Fault, outside
from dbt_airlock.learn.history import TABLE, History
from dbt_airlock.learn.patterns import usual_pattern
from dbt_airlock.learn.roles import MOMENTS, Column
from dbt_airlock.learn.series import Figures
from dbt_airlock.learn.strays import FEWEST_VALUES, MOST_STRAYS

PATTERN_SAMPLE = 5000
GAP = 3
"""A number is far out if it is this many times further from the middle than all ordinary ones."""
IN_A_GAP = 0.3


def outlier_candidates(history: History, columns: Sequence[Column]) -> Iterator[Candidate]:
    for column in columns:
        if column.present < FEWEST_VALUES:
            continue
        if column.kind in MOMENTS or column.is_number:
            # The next ids may be of any size.
            yield from (each for each in _range(history, column) if each.breaks or column.role != "id")
        elif column.kind == "text":
            yield from _shape(history, column)


def _shape(history: History, column: Column) -> Iterator[Candidate]:
    rows = history.sandbox.values(
        f"select {column.cell} from {history.sample(PATTERN_SAMPLE)} where {column.cell} <> ''"
    )
    if pattern := usual_pattern(rows):
        is_odd = f"not {sql.matches(column.cell, pattern)}"
        mended = [f"{case}(trim({column.cell}))" for case in ("", "upper", "lower")]
        likely = f"list_filter([{', '.join(mended)}], lambda mended: {sql.matches('mended', pattern)})[1]"
        fault = Fault(is_odd, f"{column.name} has an odd shape", likely)
        arguments = {"column_name": column.name, "pattern": pattern}
        yield Candidate("shape", "matches", (column.name,), "of one pattern", history.where(is_odd), arguments, fault)


def _range(history: History, column: Column) -> Iterator[Candidate]:
    is_time = column.kind in MOMENTS
    number = f"epoch({column.cell})" if is_time else f"{column.cell}::double"
    query = f"select {number} as number from {TABLE} where isfinite({column.cell})"
    values = np.asarray(history.sandbox.connection.execute(query).fetchnumpy()["number"], dtype=float)
    middle = float(np.median(values))
    offsets = values[values != middle] - middle
    if len(offsets) < FEWEST_VALUES / 3:
        return
    ordinary = float(np.quantile(abs(offsets), 0.8))
    step = 86400 if is_time else int(column.kind == "integer")
    low, high = (middle + side * _reach(side * offsets, ordinary, step, len(values)) for side in (-1, 1))
    if _has_wall_at_zero(values):
        low = max(low, 0)
    bounds: dict[str, object]
    if is_time:
        # Later files have later times, so only a time that is already far ahead sets a limit on that side.
        ends = {"min": low, "max": high} if values.max() > high else {"min": low}
        bounds = {end: _day_of(seconds) for end, seconds in ends.items()}
    else:
        rounded = personal.number_limits(Decimal(low), Decimal(high))
        bounds = {
            end: int(at) if at == int(at) and abs(at) < 2**53 else float(at)
            for end, at in zip(("min", "max"), rounded, strict=True)
        }
    is_far = outside(column.cell if is_time else number, bounds)
    fault = Fault(is_far, f"{column.name} is far from its other values", None if is_time else _rescaled(number, values))
    yield Candidate("range", "in_range", (column.name,), "near its other values", history.where(is_far), bounds, fault)


def _day_of(seconds: float) -> str:
    earliest, latest = (datetime(year, 1, 2, tzinfo=UTC).timestamp() for year in (1000, 9999))
    return f"{datetime.fromtimestamp(min(max(seconds, earliest), latest), UTC):%Y-%m-%d}"


def _reach(offsets: Figures, ordinary: float, step: float, count: int) -> float:
    """How far from the middle the limit on one side lies: in the first gap that few values are beyond.

    A natural tail thins out, so a stretch is a gap too if far fewer values lie in it than beyond it.
    """
    tail = np.concatenate([[ordinary], np.sort(offsets[offsets > ordinary])])
    further, beyond = (len(tail) - np.searchsorted(tail, at, side="right") for at in (tail, GAP * (tail + step)))
    is_gap = (further - beyond <= IN_A_GAP * beyond) & (further <= MOST_STRAYS * count)
    return float(2 * (tail[np.flatnonzero(is_gap)[0]] + step))


def _has_wall_at_zero(values: Figures) -> bool:
    """Of a count or an amount, or of a column whose only negative values are codes such as -1 and -999."""
    negatives = np.unique(values[values < 0])
    are_codes = set(negatives.tolist()) <= {-1, -9, -99, -999, -9999} and np.median(values) > 2
    is_amount = np.quantile(values, 0.95) > 3 * np.median(values) > 0 and np.mean(values < 0) <= 0.005
    return bool(len(negatives) and (are_codes or is_amount) and np.mean(values < 0) <= MOST_STRAYS / 2)


def _rescaled(number: str, values: Figures) -> str | None:
    """SQL for the value with its decimal mark where the others have it, if their sizes leave no doubt."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if not 0 < low < high < 10 * low:
        return None
    moved = f"round({number} / 10 ** round(log10(abs({number}) / {middle})), 6)"
    is_code = sql.matches(f"{number}::text", r"9+\.0")
    return (
        f"case when {number} > 0 and not {is_code} then if({moved} between {low / 2} and {2 * high}, {moved}, null) end"
    )
