"""A table of the full build, beside the same table as it now stands."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from dbt_airlock.leakage.changes import Moment
from dbt_airlock.leakage.pipeline import Pipeline, Table
from dbt_airlock.leakage.results import Example
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.sql import identifier, literal

MOMENT = "_airlock_moment"
NOISE = {"DOUBLE": 1e-9, "FLOAT": 1e-6}
"""Sums of floating point numbers differ by less than this share when their terms come in another order."""
MOST_PLACES = 6
FRACTION = r"'-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]?\d+'"


class Count(NamedTuple):
    rows: int
    own: int
    """Those of them whose own moment is that of the cut."""


@dataclass(frozen=True)
class Comparison:
    expected: Count
    found: Count
    differing: dict[str, Count]
    """By column, without those in which nothing differs."""
    clearly: set[str]
    """The columns that differ by more than one in their last decimal place. Rounding can make that much of noise."""


class Expected:
    """The rows of one table as the full build made them, each with its moment."""

    def __init__(self, pipeline: Pipeline, table: Table, nth: int) -> None:
        self.runner, self.table, self.rows = pipeline.runner, table, f"{SCHEMA}.expected_{nth}"
        features, self.key = pipeline.features, pipeline.key_in(table)
        self.columns = [name for name in table.columns if name not in self.key]
        self.labels = [name for name in self.columns if name.lower() in features.labels]
        self.features = [name for name in self.columns if name not in self.labels]
        # In order, so that an early cut reads few of them.
        self.runner.replace(
            self.rows,
            f"""select now.*, was.{identifier(features.as_of)} as {MOMENT}
            from {table.node.relation} as now join {pipeline.model.node.relation} as was on {self._same_key}
            order by {MOMENT}, {", ".join(f"now.{identifier(name)}" for name in self.key)}""",
        )
        self._allowances = {name: self._allowance(name) for name in self.columns}

    def compare(self, moment: Moment | None = None) -> Comparison:
        """The rows whose moment has come, or else all."""
        present = self.runner.types_of(f"from {self.table.node.relation}")
        columns = [name for name in self.columns if name in present]
        conditions = ["true", "now._airlock_is_there", *(self._differs(name) for name in columns)]
        is_own = f"{MOMENT} = {moment}" if moment else "false"
        counts = [f"[count(*) filter ({each}), count(*) filter ({each} and {is_own})]" for each in conditions]
        clear = [f"bool_or({self._differs(name, clearly=True)})" for name in columns]
        ((counted, are_clear),) = self.runner.rows(
            f"select [{', '.join(counts)}], [{', '.join(clear)}] {self._side_by_side(moment)}"
        )
        expected, found, *differing = (Count(*pair) for pair in counted)
        return Comparison(
            expected,
            found,
            differing={name: count for name, count in zip(columns, differing, strict=True) if count.rows},
            clearly={name for name, is_clear in zip(columns, are_clear, strict=True) if is_clear},
        )

    def example(self, column: str, moment: Moment | None = None) -> Example:
        """The latest row in which this column differs."""
        key = [f"was.{identifier(name)}" for name in self.key]
        cells = [MOMENT, f"was.{identifier(column)}", f"now.{identifier(column)}", *key]
        ((as_of, value, other, *identity),) = self.runner.rows(f"""
            select {", ".join(f"cast({cell} as varchar)" for cell in cells)}
            {self._side_by_side(moment)} and {self._differs(column)}
            order by {self._differs(column, clearly=True)} desc, {MOMENT} desc, {", ".join(key)} limit 1""")
        return Example(key=dict(zip(self.key, identity, strict=True)), as_of=as_of, value=value, other_value=other)

    @property
    def _same_key(self) -> str:
        return " and ".join(f"was.{name} is not distinct from now.{name}" for name in map(identifier, self.key))

    def _side_by_side(self, moment: Moment | None) -> str:
        now = f"(select *, true as _airlock_is_there from {self.table.node.relation}) as now"
        has_come = f"{MOMENT} <= {moment}" if moment else "true"
        return f"from {self.rows} as was left join {now} on {self._same_key} where {has_come}"

    def _differs(self, column: str, clearly: bool = False) -> str:
        was, now = f"was.{identifier(column)}", f"now.{identifier(column)}"
        differs = f"now._airlock_is_there and {was} is distinct from {now}"
        if nested := [noise for kind, noise in NOISE.items() if re.search(rf"{kind}[\[,)]", self.table.types[column])]:
            return f"(case when {differs} then {_differ_within(was, now, max(nested))} else false end)"
        if not (allowance := self._allowances[column]):
            return f"({differs})"
        noise, size, last_place = allowance
        most = f"greatest({noise} * greatest(abs({was}), {size}), {1.5 * last_place if clearly else 0})"
        return f"({differs} and (isfinite({was}) and abs({was}::double - {now}) <= {most}) is not true)"

    def _allowance(self, column: str) -> tuple[float, float, float] | None:
        """For a column with fractions: its noise, its typical size, and its last decimal place if it is rounded."""
        kind = self.table.types[column]
        if kind not in NOISE and not (kind.startswith("DECIMAL") and kind.endswith(")")):
            return None
        cell = identifier(column)
        places = ", ".join(f"bool_and(round({cell}, {count}) = {cell})" for count in range(MOST_PLACES + 1))
        ((size, are_enough),) = self.runner.rows(
            f"select median(abs({cell})::double), [{places}] from {self.rows} where isfinite({cell}) and {cell} <> 0"
        )
        size = size or 1.0
        last_place = 10.0 ** -are_enough.index(True) if True in are_enough[1:] and not are_enough[0] else 0
        return NOISE.get(kind, 0), size, last_place if last_place <= size / 5 else 0


def _differ_within(was: str, now: str, noise: float) -> str:
    """For lists, structs and maps: as text without their fractions, and then fraction by fraction."""
    rest = [f"regexp_replace({cell}::varchar, {FRACTION}, '#', 'g')" for cell in (was, now)]
    pairs = ", ".join(f"regexp_extract_all({cell}::varchar, {FRACTION})::double[]" for cell in (was, now))
    is_far = f"abs(pair[1] - pair[2]) > {noise} * greatest(abs(pair[1]), 0.001)"
    return f"{rest[0]} is distinct from {rest[1]} or len(list_filter(list_zip({pairs}), lambda pair: {is_far})) > 0"


def first_model(pipeline: Pipeline, table: Table, column: str, example: Example, originals: dict[str, str]) -> Table:
    """Up the models that have a column of this name, while it has a value in them that the full build does not."""
    for node in pipeline.parents_of(table.node):
        parent = pipeline.tables[node.id]
        if node.id not in originals or parent.is_input or not parent.has([column]):
            continue
        if parent.has(example.key):
            parts = [
                f"{identifier(name)}::varchar is not distinct from {'null' if value is None else literal(value)}"
                for name, value in example.key.items()
            ]
            selected, chosen = identifier(column), " and ".join(parts)
        else:
            selected, chosen = "*", "true"
        now, was = (
            f"select {selected} from {rows} where {chosen}" for rows in (parent.node.relation, originals[node.id])
        )
        if pipeline.runner.value(f"select exists ({now} except {was})"):
            return first_model(pipeline, parent, column, example, originals)
    return table
