"""What the dbt package hands over for the page's columns and charts."""

from typing import NamedTuple

from dbt_airlock.messages import Message


class Summary(NamedTuple):
    column: str
    present: int
    median: float | None
    least: float | None
    most: float | None
    kinds: int
    """How many different values there are."""
    is_whole: bool


class PairedBin(NamedTuple):
    column: str
    label: str
    edge: float | None
    """The greatest number that the bin takes."""
    usual_share: float
    share: float
    usual_median: float | None


class OwnBar(NamedTuple):
    """A category, one number, or the numbers in a range."""

    column: str
    category: str | None
    start: float | None
    width: float | None
    rows: int


class ColumnFailures(NamedTuple):
    table: str
    fate: str
    unit: str
    """row, file, batch or table."""
    names: str
    """The columns at fault, with commas between them."""
    failed: int


class Measured(NamedTuple):
    rule: str
    column: str | None
    statistic: str
    label: str
    """The place of its batch, and then its segment."""
    batch: str
    figure: float
    low: float | None
    high: float | None
    outcome: str
    action: str | None

    @property
    def place(self) -> int:
        return int(self.label.partition(" ")[0])

    @property
    def segment(self) -> str:
        return self.label.partition(" ")[2]


class Profile(Message):
    table: str
    is_stale: bool
    """It was built again since the run."""
    rows: int
    types: dict[str, str]
    summaries: list[Summary]
    paired: list[PairedBin]
    alone: list[OwnBar]


class ChartData(Message):
    profiles: list[Profile]
    column_failures: list[ColumnFailures]
    bands: list[Measured]
    marks: dict[str, str]
    """A hash of each rule as it is written now."""
