"""The protocol's faults, made in a file's text. They share no code with those that `learn` tries itself."""

import string
from collections.abc import Callable, Mapping
from decimal import Decimal
from random import Random

from benchmark.learning.feed import Batch, size_of

Kinds = Mapping[str, str]
"""Each column is a number, a text or other."""
Fault = Callable[[Batch, Kinds, Random], Batch]

NUMBERS, TEXTS, ANY = ("number",), ("text",), ("number", "text", "other")


def _some(batch: Batch, share: float, random: Random) -> list[int]:
    return sorted(random.sample(range(size_of(batch)), max(1, round(share * size_of(batch)))))


def _rows(share: float, beside_all: bool) -> Fault:
    def fault(batch: Batch, kinds: Kinds, random: Random) -> Batch:
        rows = [*(range(size_of(batch)) if beside_all else []), *_some(batch, share, random)]
        return {name: [cells[row] for row in rows] for name, cells in batch.items()}

    return fault


def _cells(among: tuple[str, ...], share: float, change: Callable[[str, str, Random], str]) -> Fault:
    def fault(batch: Batch, kinds: Kinds, random: Random) -> Batch:
        names = [name for name in batch if kinds[name] in among]
        if not names:
            return batch
        name = random.choice(names)
        cells = list(batch[name])
        for row in _some(batch, share, random):
            cells[row] = change(cells[row], kinds[name], random)
        return {**batch, name: cells}

    return fault


def _swap(batch: Batch, kinds: Kinds, random: Random) -> Batch:
    """Whole numbers stay with whole numbers, so that the file still loads."""

    def type_of(name: str) -> tuple[str, bool]:
        return kinds[name], kinds[name] == "number" and any("." in cell for cell in batch[name])

    first = random.choice(list(batch))
    second = random.choice([name for name in batch if name != first and type_of(name) == type_of(first)] or [first])
    return {**batch, first: batch[second], second: batch[first]}


def _shuffle(batch: Batch, kinds: Kinds, random: Random) -> Batch:
    name = random.choice(list(batch))
    return {**batch, name: random.sample(batch[name], size_of(batch))}


def _times(factor: str, share: float = 1) -> Fault:
    def scaled(cell: str, kind: str, random: Random) -> str:
        return cell and f"{(Decimal(cell) * Decimal(factor)).quantize(Decimal(cell)):f}"

    return _cells(NUMBERS, share, scaled)


def _typo(cell: str, kind: str, random: Random) -> str:
    at = random.randrange(len(cell) or 1)
    choices = [random.choice(string.ascii_lowercase), 2 * cell[at : at + 1], *([""] if len(cell) > 1 else [])]
    return cell and cell[:at] + random.choice(choices) + cell[at + 1 :]


def _other_case(cell: str, kind: str, random: Random) -> str:
    return cell.lower() if cell == cell.upper() else cell.upper()


def _default(cell: str, kind: str, random: Random) -> str:
    return "0" if kind == "number" else "UNKNOWN"


PROTOCOL: dict[str, Fault] = {
    "half the rows": _rows(0.5, beside_all=False),
    "every row twice": _rows(1, beside_all=True),
    "a tenth repeated": _rows(0.1, beside_all=True),
    "two columns swapped": _swap,
    **{f"{share:.0%} blank": _cells(ANY, share, lambda *_: "") for share in (0.1, 0.5, 1)},
    **{f"{share:.0%} 0 or UNKNOWN": _cells(NUMBERS + TEXTS, share, _default) for share in (0.1, 0.5)},
    **{f"times {factor}": _times(factor) for factor in ("10", "100", "1000")},
    **{f"{share:.0%} case changed": _cells(TEXTS, share, _other_case) for share in (0.1, 1)},
    "10% typo": _cells(TEXTS, 0.1, _typo),
    "10% trailing space": _cells(TEXTS, 0.1, lambda cell, *_: cell and f"{cell} "),
}
SUBTLE: dict[str, Fault] = {
    "one cell times 10": _times("10", share=0),
    "times 1.2": _times("1.2"),
    "a column shuffled": _shuffle,
}


def damaged(fault: Fault, batch: Batch, kinds: Kinds, random: Random) -> Batch | None:
    """A draw that changes nothing is drawn again."""
    return next((drawn for _ in range(30) if (drawn := fault(batch, kinds, random)) != batch), None)
