"""Matching a file's column names to a contract's."""

import unicodedata
from collections.abc import Callable, Sequence

from dbt_airlock.errors import UnreadableFile
from dbt_airlock.read.contract import Column


def folded(name: str) -> str:
    """A name apart from its case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def squeezed(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split()).replace("_", "")


def each_squeezed(names: Sequence[str]) -> list[str]:
    """In one go, which is several times faster."""
    return squeezed("\0".join(names)).split("\0")


def known_spellings(columns: Sequence[Column]) -> set[str]:
    return {squeezed(name) for column in columns for name in (column.name, *column.headers)}


def match_columns(labels: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    """The position in the file of each contract column that it has."""
    wanted = [(column.name, spelling) for column in columns for spelling in column.headers]
    hits: dict[tuple[str, str], list[int]] = {}
    for simplify in (folded, squeezed):
        _claim(labels, wanted, simplify, hits)
    # A column's own name stands in for its header, unless the file has that.
    unmet = [column.name for column in columns if (column.name, column.headers[0]) not in hits]
    _claim(labels, [(name, name) for name in unmet], squeezed, hits)

    claimed: dict[str, list[int]] = {}
    for (name, _), positions in hits.items():
        claimed.setdefault(name, []).extend(positions)
    for name, positions in claimed.items():
        if len(positions) > 1:
            raise UnreadableFile(
                f"{' and '.join(repr(labels[position]) for position in sorted(positions))} both name column {name}",
                "Ask the sender which one counts, or give each its own column in the contract.",
            )
    return {column.name: claimed[column.name][0] for column in columns if column.name in claimed}


def _claim(
    labels: Sequence[str],
    wanted: Sequence[tuple[str, str]],
    simplify: Callable[[str], str],
    hits: dict[tuple[str, str], list[int]],
) -> None:
    """Add to `hits` the positions, still free, that each column's spelling finds."""
    taken = {position for positions in hits.values() for position in positions}
    free: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        if position not in taken:
            free.setdefault(simplify(label), []).append(position)
    for name, spelling in wanted:
        if (name, spelling) not in hits and simplify(spelling) in free:
            hits[name, spelling] = free.pop(simplify(spelling))
