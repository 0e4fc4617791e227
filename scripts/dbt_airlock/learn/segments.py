"""Choosing the columns whose values are also judged on their own, such as shops, regions or stations."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dbt_airlock import personal
from dbt_airlock.learn.bands import Band, Widths
from dbt_airlock.learn.forecast import forecast
from dbt_airlock.learn.history import PLACE, TABLE, History
from dbt_airlock.learn.roles import TIMES, Column, may_be_listed
from dbt_airlock.learn.series import Key, Series
from dbt_airlock.run.saved import ROW

MOST_COLUMNS, MOST_VALUES, MOST_SERIES = 10, 60, 700
LEAST_SHARE = 0.03
"""A smaller segment is judged only if every batch has it, and the others are as small."""
STRETCH, WIDENING = 1.4, 1.2
FEWEST_ROWS = {"share": 1, "magnitude": 3, "missing": 10}
WIDEST = {"magnitude": math.log(300), "missing": math.pi / 2}
"""A wider band would catch nothing."""


@dataclass(frozen=True)
class Segment:
    column: str
    label: str
    """Its value in brackets, or a digest of that."""
    share: float

    @property
    def words(self) -> str:
        """As the macro `_segment_statistics` has them."""
        return f" where [{self.column}] is {self.label}"


def segments_of(history: History, columns: Sequence[Column], stated: Collection[str]) -> list[Segment]:
    """Those of the `stated` columns, and of the others that part the rows best. Of two that part them alike, one."""
    found: dict[object, list[Segment]] = {}
    for column in sorted(columns, key=lambda column: (column.name not in stated, column.kind != "text")):
        if column.name in stated or _may_segment(column):
            usual = history.sandbox.rows(f"""
                select {column.cell}::text, count(*) / {history.rows} as _airlock_share, sum({ROW}) from {TABLE}
                where {column.cell} is not null group by 1
                having count(distinct {PLACE}) >= {len(history.batches)} * if(_airlock_share < {LEAST_SHARE}, 0.98, 0.5)
                qualify _airlock_share >= least({LEAST_SHARE}, max(_airlock_share) over () / 2)
                    and sum(_airlock_share) over () > 0.2
                order by 2 desc, 1 limit {MOST_VALUES}""")
            values = [value for value, _, _ in usual]
            parting = column.name if column.name in stated else frozenset(rows for _, _, rows in usual)
            if values and parting not in found:
                label = str if may_be_listed(history, columns, column, values) else personal.digest
                found[parting] = [Segment(column.name, label(f"[{value}]"), share) for value, share, _ in usual]

    def worth(own: Sequence[Segment]) -> float:
        """A value that most rows have is nearly the whole batch."""
        return math.inf if own[0].column in stated else sum(each.share for each in own if each.share < 0.5)

    best = sorted((own for own in found.values() if worth(own) > LEAST_SHARE), key=worth, reverse=True)
    return [segment for own in best[: max(MOST_COLUMNS, len(stated))] for segment in own]


def _may_segment(column: Column) -> bool:
    """People come and go."""
    words = [word for word in re.findall("[a-z]+", column.name.lower()) if word not in ("id", "no", "code", "key")]
    named = words[-2:-1] if words[-1:] == ["name"] else words[-1:]
    is_person = any(map(personal.OF_PEOPLE.fullmatch, [*named, "".join(words)]))
    is_label = column.kind == "text" or (column.kind == "integer" and column.role == "id")
    return is_label and column.role not in TIMES and not column.is_per_batch and not is_person


def keys_of(segments: Sequence[Segment], columns: Sequence[Column], rows: int) -> list[Key]:
    """The whole batch's statistics already see a blank in a column that never has one."""
    statistics = [(each.name, "magnitude") for each in columns if each.is_number and each.role in ("measure", "id")]
    statistics += [(each.name, "missing") for each in columns if 0.1 * rows < each.present < rows]
    parts = sorted(segments, key=lambda segment: (segment.share > 0.5, -segment.share))
    keys = [Key("", "share", segment.words) for segment in segments]
    keys += [Key(*statistic, part.words) for part in parts for statistic in statistics if statistic[0] != part.column]
    return keys[:MOST_SERIES]


def segment_bands(
    series: Series, levels: str, budget: float, parts: Sequence[Sequence[int]], taken: Collection[int]
) -> tuple[list[Band], set[int]]:
    """With the batches that they would hold, besides those `taken`. They spend only what is left of the budget."""
    # A few rows say little, unless they are the same few in every batch, such as one for each station.
    usual = np.nanmedian(series.totals, axis=0)
    is_fixed = np.mean(series.totals == usual, axis=0) > 0.9
    series = series.only(is_fixed | (usual >= [FEWEST_ROWS[key.statistic] for key in series.keys]))
    if not series.keys:
        return [], set()
    widths = Widths(forecast(series, levels), budget, most_odd=0)
    bands, needs = list(widths.bands(STRETCH)), widths.needs(parts) / STRETCH
    needs = np.nan_to_num(np.minimum(needs, abs(widths.errors) / widths.least))
    needs[list(taken)] = 0
    allowed, times = max(0, math.floor(budget * sum(map(len, parts)) / 2) - len(taken)), np.ones(len(bands))
    while True:
        are_of_use = [_is_of_use(_widened(band, by)) for band, by in zip(bands, times, strict=True)]
        are_over = (needs > times) & are_of_use
        if are_over.any(axis=1).sum() <= allowed:
            widened = [_discreet(_widened(bands[at], times[at])) for at in np.flatnonzero(are_of_use)]
            return widened, set(np.flatnonzero(are_over.any(axis=1)).tolist())
        # What one segment's figure did in the history, the same figure of another may do next.
        noisiest = series.keys[int(are_over.sum(axis=0).argmax())]
        times[[key[:2] == noisiest[:2] for key in series.keys]] *= WIDENING


def _widened(band: Band, times: float) -> Band:
    return replace(band, below=band.below and times * band.below, above=times * band.above)


def is_private(statistic: str) -> bool:
    """A digest can confirm a guess at a name, and the typical size of someone's figures is not for git."""
    return statistic.startswith("magnitude") and not statistic.endswith(("magnitude", "]"))


def _discreet(band: Band) -> Band:
    is_hidden = is_private(band.key.statistic + band.key.segment)
    return replace(band, usual=None, lowest=None, highest=None) if is_hidden else band


def _is_of_use(band: Band) -> bool:
    usual = band.usual or 0
    if band.key.statistic == "share":
        return (band.below or 0) < usual + max([0, *band.swings.values()])
    return band.above + usual * (band.key.statistic == "missing") < WIDEST[band.key.statistic]
