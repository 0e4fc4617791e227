"""Whether a row adds up those above it. Arithmetic tells that in any language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from dbt_airlock.read.likeness import Usual
from dbt_airlock.read.looks import Row, amount, is_blank

SumOf = Callable[[int], Decimal]
"""The sum of a column over all rows above, where they are more than the sample."""

CONVINCING = 3
"""The evidence that it takes. One point is about one digit that agrees, or one way in which the row stands out."""


@dataclass(frozen=True)
class Arithmetic:
    sums: Sequence[int]
    """For each cell that is its column's sum, how unlikely that is by chance."""
    means: int
    misses: int


def is_total(row: Row, columns: Sequence[Usual], sum_of: SumOf | None = None) -> bool:
    rows_above = len(columns[0].rows)
    labels, numbers, has_gaps = _parts(row, columns)
    if rows_above < 2 or (labels and not has_gaps and all(usual.is_familiar(cell) for usual, cell in labels)):
        return False
    if not has_gaps and _has_its_own_date_or_code(row, columns[0]):
        return False
    lacks_its_label = columns[0].is_filled and is_blank(row.cell(0))
    stands_out = lacks_its_label or any(usual.is_foreign(cell) for usual, cell in labels)
    oddness = has_gaps + (2 if stands_out else any(usual.strangeness(cell) for usual, cell in labels))
    found = _arithmetic(numbers, sum_of, is_odd=oddness > 0)

    starts_with_a_number = bool(numbers) and numbers[0][0].position == 0
    if starts_with_a_number and (rows_above < 3 or (found.misses and not stands_out)):
        return False
    if found.sums and rows_above < 3 and not oddness:
        return min(found.sums) >= CONVINCING and not found.misses
    if found.sums:
        evidence = sum(found.sums) + oddness - bool(found.misses)
        return max(found.sums) > CONVINCING or (evidence >= CONVINCING and found.misses <= len(found.sums))
    if found.means and not found.misses:
        return oddness > 0 and rows_above > 2
    if starts_with_a_number and not has_gaps:
        return False
    # A total over rows that the file no longer has.
    towers = bool(numbers) and all(number > max(usual.amounts) for usual, number in numbers)
    is_far_above = towers and all(number > 2 * max(usual.amounts) for usual, number in numbers)
    return (towers and oddness >= CONVINCING and rows_above > 2) or (is_far_above and oddness > 1 and rows_above > 9)


def _has_its_own_date_or_code(row: Row, first: Usual) -> bool:
    """As a transfer of all that came in has, though its amount is the sum."""
    return first.is_typed and not first.is_numeric and len(set(first.cells)) > 1 and first.is_familiar(row.cell(0))


def is_total_on_top(row: Row, columns: Sequence[Usual]) -> bool:
    """A first row may well be the largest, so only sums that are beyond chance count."""
    labels, numbers, _ = _parts(row, columns)
    found = _arithmetic(numbers, None, is_odd=False)
    is_beyond_chance = len(columns[0].rows) > 2 and sum(found.sums) > CONVINCING + 1 and not found.misses
    return is_beyond_chance and not all(usual.is_familiar(cell) for usual, cell in labels) and is_total(row, columns)


def _parts(row: Row, columns: Sequence[Usual]) -> tuple[list[tuple[Usual, str]], list[tuple[Usual, Decimal]], bool]:
    """A row's labels, its numbers, and whether it lacks a value that the others have."""
    labels, numbers, has_gaps = [], [], False
    for usual in columns:
        cell = row.cell(usual.position)
        if is_blank(cell):
            has_gaps |= usual.is_filled
        elif usual.is_numeric and (number := amount(cell, usual.point)) is not None:
            numbers.append((usual, number))
        else:
            labels.append((usual, cell))
    return labels, numbers, has_gaps


def _arithmetic(numbers: Sequence[tuple[Usual, Decimal]], sum_of: SumOf | None, is_odd: bool) -> Arithmetic:
    sums, means, misses = [], 0, 0
    for usual, number in numbers:
        parts = [part for part in usual.amounts if part]
        total = sum(parts, Decimal())
        if sum_of and parts:
            # A pass over the whole file is made only where the sample leaves a sum possible.
            is_possible = number >= total if min(parts) > 0 else is_odd or abs(number) > max(map(abs, parts))
            total = sum_of(usual.position) if is_possible and number else Decimal()
        if total and _rounds_to(total, number, len(parts)):
            sums.append(_unlikeliness(number, parts))
        elif set(usual.amounts) != {number}:
            is_mean = not sum_of and _rounds_to(total / len(usual.amounts), number, 1)
            means += is_mean and number != number.to_integral_value() and number not in usual.amounts
            misses += not is_mean
    return Arithmetic(sums, means, misses)


def _rounds_to(exact: Decimal, shown: Decimal, parts: int) -> bool:
    """A sheet adds before it rounds, so a sum of fractions may be off in its last place."""
    exponent = int(shown.as_tuple().exponent)
    if exponent >= 0:
        return abs(exact - shown) <= (Decimal("0.5") if exact != exact.to_integral_value() and abs(shown) > 9 else 0)
    allowed = Decimal(1).scaleb(exponent) * (1 if parts > 2 and exponent <= -2 else Decimal("0.5"))
    return abs(exact - shown) <= max(allowed, abs(shown) * Decimal("1e-13"))


def _unlikeliness(total: Decimal, parts: Sequence[Decimal]) -> int:
    if len(parts) > 2:
        return 1 + len(f"{abs(total.normalize()):f}".replace(".", "").lstrip("0"))
    is_a_series = len(parts) < 2 or parts[1] - parts[0] == total - parts[1]
    return 0 if len(parts) < 2 else 1 if is_a_series else min(len(total.normalize().as_tuple().digits), CONVINCING)


def subtotal_pattern(rows: Sequence[Row], width: int, point: str) -> tuple[bool, ...] | None:
    """Which cells are filled in rows that each add up the fuller rows just above them, if there are such rows."""
    patterns = [filled_cells(row, width) for row in rows]
    for pattern in {pattern for pattern in patterns if not all(pattern)}:
        if not 2 <= patterns.count(pattern) <= len(rows) / 2:
            continue
        ends = [index for index, own in enumerate(patterns) if own == pattern]
        groups = [(rows[start + 1 : end], rows[end]) for start, end in zip([-1, *ends], ends, strict=False)]
        groups = [(parts, total) for parts, total in groups if parts]
        if sum(len(parts) > 1 for parts, _ in groups) < 2:
            continue
        if any(all(_adds_up(parts, total, position, point) for parts, total in groups) for position in range(width)):
            return pattern
    return None


def filled_cells(row: Row, width: int) -> tuple[bool, ...]:
    return (*map(bool, map(str.strip, row.cells[:width])), *[False] * (width - len(row.cells)))


def _adds_up(parts: Sequence[Row], total: Row, position: int, point: str) -> bool:
    stated = amount(total.cell(position), point)
    if not stated:
        return False
    amounts = [number for row in parts if (number := amount(row.cell(position), point))]
    return len(amounts) >= min(2, len(parts)) and _rounds_to(sum(amounts, Decimal()), stated, len(amounts))
