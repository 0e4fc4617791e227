"""Trying a pipeline at each moment, and naming what used the future."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import duckdb

from dbt_airlock.leakage import changes
from dbt_airlock.leakage.changes import Moment
from dbt_airlock.leakage.comparison import MOMENT, Comparison, Expected, first_model
from dbt_airlock.leakage.moments import later_by
from dbt_airlock.leakage.pipeline import Change, Pipeline, Table
from dbt_airlock.leakage.results import Leak
from dbt_airlock.sql import identifier

WAITS_LENT = 4
"""A false future is this many times as long as the longest line of rows that waited for their labels."""
MOST_NOISY = 0.25
"""Noise that rounding has enlarged shows in less than this share of rows."""


@dataclass(frozen=True)
class Cut:
    moment: Moment
    until: Moment | None = None
    """The end of its false future, if it has one."""


class Trials:
    def __init__(self, pipeline: Pipeline, tables: Sequence[Expected], say: Callable[[str], None]) -> None:
        self.pipeline, self.tables, self.say = pipeline, tables, say
        self.compared: dict[Expected, dict[Cut, Comparison]] = {table: {} for table in tables}
        self.errors: dict[Cut, str] = {}

    def run(self, moments: Sequence[Moment]) -> None:
        """A model that wants a label drops the very rows that would show most. A false future brings those back."""
        self._try([Cut(moment) for moment in moments], "cut")
        lacking = [
            (cut.moment, each.expected.rows - each.found.rows)
            for compared in self.compared.values()
            for cut, each in compared.items()
            if each.found.own < each.expected.own
        ]
        rows = WAITS_LENT * max((waiting for _, waiting in lacking), default=0)
        again = dict.fromkeys([moment for moment, _ in lacking] + [cut.moment for cut in self.errors if lacking])
        self._try([Cut(at, later_by(self.pipeline.runner, self.tables[0], at, rows)) for at in again], "false future")

    def leaking(self, table: Expected, column: str) -> Cut | None:
        """The cut that shows best that a column used the future, if any does."""
        compared = self.compared[table]
        differing = {cut: each.differing[column] for cut, each in compared.items() if column in each.differing}
        showing = [cut for cut in differing if column in compared[cut].clearly]
        if not showing:
            rows, own = (sum(count[part] for count in differing.values()) for part in (0, 1))
            all_rows, all_own = (sum(each.found[part] for each in compared.values()) for part in (0, 1))
            showing = list(differing) if rows > MOST_NOISY * all_rows or own > max(2, MOST_NOISY * all_own) else []
        plain = [cut for cut in showing if not cut.until] or showing
        return plain[len(plain) // 2] if plain else None

    def leaks_at(self, cut: Cut, table: Expected, columns: Sequence[str]) -> Iterator[Leak]:
        self.say(f"tracing {', '.join(columns)}")
        comparison, leaks = self.compared[table][cut], []
        with self.pipeline.rebuilt(self._changes(cut, self.pipeline.dated)) as originals:
            for column in columns:
                example = table.example(column, cut.moment)
                model = first_model(self.pipeline, table.table, column, example, originals)
                leaks.append(
                    Leak(
                        column=column,
                        table=table.table.name,
                        model=model.name,
                        inputs=[],
                        cut=cut.moment.text,
                        with_false_future=cut.until is not None,
                        rows=comparison.differing[column].rows,
                        compared=comparison.found.rows,
                        example=example,
                    )
                )
        dated = [each for each in self.pipeline.dated if self.pipeline.plan.reads(table.table.node, [each.node.id])]
        alone = {each.name: self._differing_with(cut, table, each) for each in dated} if len(dated) > 1 else {}
        for leak in leaks:
            must_be_clear = leak.column in comparison.clearly
            blamed = [
                name
                for name, own in alone.items()
                if own and leak.column in (own.clearly if must_be_clear else own.differing)
            ]
            yield replace(leak, inputs=blamed or [each.name for each in dated])

    def _differing_with(self, cut: Cut, table: Expected, only: Table) -> Comparison | None:
        """When just this input is cut."""
        try:
            with self.pipeline.rebuilt(self._changes(cut, [only])):
                return table.compare(cut.moment)
        except duckdb.Error:
            return None

    def _try(self, cuts: Sequence[Cut], noun: str) -> None:
        for nth, cut in enumerate(cuts, start=1):
            self.say(f"{noun} {nth} of {len(cuts)}")
            try:
                with self.pipeline.rebuilt(self._changes(cut, self.pipeline.dated)):
                    for table in self.tables:
                        self.compared[table][cut] = table.compare(cut.moment)
            except duckdb.Error as error:
                self.errors[cut] = str(error).splitlines()[0]

    def _changes(self, cut: Cut, tables: Sequence[Table]) -> dict[str, Change]:
        return {table.node.id: self._change(cut, table) for table in tables}

    def _change(self, cut: Cut, table: Table) -> Change:
        assert table.times
        if not cut.until:
            return changes.cut(table.times, cut.moment)
        key, needed = self.pipeline.features.key, "false"
        if table.has(key):
            identity = f"[{', '.join(f'{identifier(name)}::varchar' for name in key)}]"
            needed = f"{identity} in (select {identity} from {self.tables[0].rows} where {MOMENT} <= {cut.moment})"
        return changes.other_future(table, table.times, self.pipeline.key_in(table), cut.moment, cut.until, needed)
