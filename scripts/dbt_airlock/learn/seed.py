"""The seed that `as_usual` reads. docs/learning.md describes its format."""

from collections.abc import Iterator, Sequence

from dbt_airlock.learn.bands import Band

FIGURES = ("usual", "below", "above", "enough", "pace", "lowest", "highest", "settled")
HEADER = ("column_name", "statistic", "label", *FIGURES)
# With text in every column, dbt gives the table the same types whatever else it holds.
FORMAT = ("[-]", "format", "Written by airlock learn", "[1]", *["[-]"] * (len(HEADER) - 4))

Accepted = tuple[str, str, str, float]
"""A column, a statistic, a batch of the history, and its figure."""


def seed_rows(bands: Sequence[Band], accepted: Sequence[Accepted]) -> Iterator[Sequence[str]]:
    yield FORMAT
    for band in bands:
        figures = band.usual, band.below, band.above, band.enough, band.pace, band.lowest, band.highest
        yield _row(band.column, band.statistic, "band", *figures, band.settled)
        yield from (_row(band.column, band.statistic, label, swing) for label, swing in band.swings.items())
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
