"""The seed that `as_usual` reads. docs/reference/learnt.md describes its format."""

from collections.abc import Iterator, Sequence

from dbt_airlock.learn.bands import Band
from dbt_airlock.learn.segments import Segment

FIGURES = ("usual", "below", "above", "enough", "pace", "lowest", "highest", "settled")
HEADER = ("column_name", "statistic", "label", *FIGURES)
# With text in every column, dbt gives the table the same types whatever else it holds.
FORMAT = ("[-]", "format", "Written by airlock learn", "[2]", *["[-]"] * (len(HEADER) - 4))

Accepted = tuple[str, str, str, float | None]
"""A column, a statistic with its segment, a batch of the history, and its figure."""


def seed_rows(
    bands: Sequence[Band], segments: Sequence[Segment], accepted: Sequence[Accepted]
) -> Iterator[Sequence[str]]:
    yield FORMAT
    yield from (_row(segment.column, "segment", segment.label) for segment in segments)
    for band in bands:
        figures = band.usual, band.below, band.above, band.enough, band.pace, band.lowest, band.highest
        column, name = band.key.column, band.key.statistic + band.key.segment
        yield _row(column, name, "band", *figures, band.settled)
        yield from (_row(column, name, label, swing) for label, swing in sorted(band.swings.items()))
    yield from (_row(column, statistic, f"[{batch}]", figure) for column, statistic, batch, figure in accepted)


def _row(column: str, statistic: str, label: str, *figures: float | None) -> Sequence[str]:
    texts = ["" if figure is None else f"{round(figure, 4) + 0:.10g}" for figure in figures]
    return [f"[{column}]", statistic, label, *texts, *[""] * (len(HEADER) - 3 - len(texts))]


def seed_yaml(name: str, table: str) -> str:
    return f"""\
seeds:
  - name: {name}
    description: What is usual for a batch of {table}. `airlock learn` writes it.
    config:
      meta:
        airlock:
          learnt_from: {table}
"""
