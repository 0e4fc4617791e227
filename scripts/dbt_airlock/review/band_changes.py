"""How the seed that `airlock learn` wrote differs between two revisions."""

from collections.abc import Iterator
from typing import Any

from dbt_airlock.review.revisions import Revision
from dbt_airlock.review.strictness import CHANGED, LOOSENED, TIGHTENED, Change
from dbt_airlock.run.plan import Node

Rows = dict[tuple[str, str, str], dict[str, Any]]


def band_changes(base: Revision, was: Node, head: Revision, now: Node) -> list[Change]:
    """What lets more through comes first. Levels and cycles move with every new batch, and are only counted."""
    before, after = _rows(base, was), _rows(head, now)
    changes = sorted(_changes(before, after), key=lambda change: change.direction != LOOSENED)
    moved = sum(key in before and row["usual"] != before[key]["usual"] for key, row in after.items())
    return changes + ([Change("usual levels and cycles that moved", None, moved, CHANGED)] if moved else [])


def _rows(revision: Revision, seed: Node) -> Rows:
    with revision.scratch.connect() as connection:
        cursor = connection.execute(f"from {seed.relation} where statistic not in ('format', 'settled', 'segment')")
        names = [column[0] for column in cursor.description]
        return {row[:3]: dict(zip(names, row, strict=True)) for row in cursor.fetchall()}


def _changes(before: Rows, after: Rows) -> Iterator[Change]:
    for key in sorted({*before, *after}):
        column, statistic, label = key
        name, old, new = f"{statistic} of {column[1:-1] or 'the batch'}", before.get(key), after.get(key)
        if label.startswith("[") and not (old and new):
            words = f"{name} accepted in {label[1:-1]}"
            yield Change(words, old and old["usual"], new and new["usual"], LOOSENED if new else TIGHTENED)
        elif label == "band" and old and new:
            for bound, sign in (("below", 1), ("above", 1), ("lowest", -1), ("highest", 1)):
                # With no bound, anything passes.
                ends = [float(row[bound]) * sign if row[bound] else float("inf") for row in (old, new)]
                if ends[0] != ends[1]:
                    yield Change(
                        f"{name}: {bound}", old[bound], new[bound], LOOSENED if ends[1] > ends[0] else TIGHTENED
                    )
        elif label == "band":
            yield Change(name, old and "judged", new and "judged", TIGHTENED if new else LOOSENED)
