"""What a test for leakage found, as data and in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dbt_airlock.words import counted, some

LONGEST_VALUE = 60
LIMITS = (
    "Cuts can find a leak, but cannot prove that there is none. They miss one that shows only at other moments, "
    "and a value that was changed after its row's known_at."
)


@dataclass(frozen=True)
class Example:
    key: dict[str, str | None]
    as_of: str
    value: str | None
    """In the full build."""
    other_value: str | None

    @property
    def row(self) -> str:
        return ", ".join(f"{name} {_shown(value)}" for name, value in self.key.items())


@dataclass(frozen=True)
class Leak:
    column: str
    table: str
    model: str
    """The first in which it appears."""
    inputs: list[str]
    cut: str
    with_false_future: bool
    rows: int
    compared: int
    example: Example

    @property
    def summary(self) -> str:
        return f"{self.column}, from the model {self.model}, uses the future of {' and '.join(self.inputs)}."

    @property
    def evidence(self) -> str:
        how = (
            f"When the data after {self.cut} is scrambled"
            if self.with_false_future
            else f"Built from what was known at {self.cut}"
        )
        example = self.example
        return (
            f"{how}, it differs in {self.rows:,} of {counted(self.compared, 'row')}. For {example.row} (as of "
            f"{example.as_of}) that gives {_shown(example.other_value)}, "
            f"and the full build gives {_shown(example.value)}."
        )


@dataclass(frozen=True)
class Doubt:
    """Why some columns of a table were not cleared."""

    table: str
    columns: list[str]
    summary: str
    """It quotes no data."""
    detail: str = ""
    model: str | None = None
    input: str | None = None


@dataclass
class Results:
    dataset: str
    cuts: int = 0
    leaks: list[Leak] = field(default_factory=list)
    unstable: list[Doubt] = field(default_factory=list)
    """What differs between two runs on the same input."""
    untested: list[Doubt] = field(default_factory=list)
    not_shown_safe: list[Doubt] = field(default_factory=list)
    tested: dict[str, list[str]] = field(default_factory=dict)
    """The features of each table."""
    known_at: dict[str, str] = field(default_factory=dict)
    """How each table was cut, in words."""
    undated: list[str] = field(default_factory=list)

    @property
    def doubts(self) -> list[Doubt]:
        return self.unstable + self.untested + self.not_shown_safe

    @property
    def is_failed(self) -> bool:
        return bool(self.leaks or self.unstable or self.untested)


def lines_of(results: Results) -> Iterator[str]:
    features = len({name for names in results.tested.values() for name in names})
    outcome = counted(len(results.leaks), "leak").upper() if results.leaks else "No leak found"
    outcome += ", but the test is NOT COMPLETE" if results.unstable or results.untested else ""
    yield f"{results.dataset}: {outcome}. {counted(features, 'feature')}, {counted(results.cuts, 'cut')}."
    for leak in results.leaks:
        yield f"  LEAK  {leak.summary}"
        yield f"        {leak.evidence}"
    if results.leaks:
        yield "        Mend the SQL. If a column is meant to look ahead, add it to the `labels` of `features`."
    for label, doubts in (("FAIL", results.unstable + results.untested), ("WARN", results.not_shown_safe)):
        for doubt in doubts:
            yield f"  {label}  {doubt.summary}"
            yield from [f"        {doubt.detail}"] if doubt.detail else []
    yield from (f"  Cut {name} by {how}." for name, how in results.known_at.items())
    yield f"  {LIMITS}"


def listed(columns: list[str]) -> str:
    return some(columns, 30)


def _shown(value: str | None) -> str:
    if value is None:
        return "missing"
    text = " ".join(value.split("\n"))
    return repr(text) if not text.strip() else text[:LONGEST_VALUE] + "..." * (len(text) > LONGEST_VALUE)
