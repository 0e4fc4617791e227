"""Trying a pipeline at each moment, and naming what used the future."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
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
CLOCK = "the clock"
MOST_NOISY = 0.25
"""Noise that rounding has enlarged shows in less than this share of rows."""


@dataclass(frozen=True)
class Cut:
    moment: Moment
    until: Moment | None = None
    """The end of its false future, if it has one."""
    quarters: int = 3
    """How much of the real future's rows that has. With all of them, a count of rows would not change."""


class Trials:
    def __init__(self, pipeline: Pipeline, tables: Sequence[Expected], say: Callable[[str], None]) -> None:
        self.pipeline, self.tables, self.say = pipeline, tables, say
        self.compared: dict[Expected, dict[Cut, Comparison]] = {table: {} for table in tables}
        self.errors: dict[Cut, str] = {}

    def run(self, moments: Sequence[Moment]) -> None:
        """A model that wants a label drops the very rows that would show most. A false future brings those back."""
        self._try([Cut(moment) for moment in moments], "cut")
        plain = [(cut.moment, each) for compared in self.compared.values() for cut, each in compared.items()]
        waiting = {at: each.expected.rows - each.found.rows for at, each in plain if each.found.own < each.expected.own}
        if waiting:
            runner, rows = self.pipeline.runner, WAITS_LENT * max(waiting.values())
            again = [at for at in moments if at in waiting or Cut(at) in self.errors]
            thinned = [Cut(at, later_by(runner, self.tables[0], at, rows)) for at in again]
            self._try(thinned, "false future")
            # A label may need every row of its window.
            self._try([replace(cut, quarters=4) for cut in thinned if self._lacks_own_rows(cut)], "whole false future")

    def leaking(self, table: Expected, column: str, only_plain: bool = False) -> Cut | None:
        """The cut that shows best that a column used the future, if any does."""
        compared = {cut: each for cut, each in self.compared[table].items() if not (only_plain and cut.until)}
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
        with self._rebuilt(cut, self.pipeline.dated) as originals:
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
        above = [
            each for each in self.pipeline.tables.values() if self.pipeline.plan.reads(table.table.node, [each.node.id])
        ]
        causes = {each.name: [each] for each in above if each.times}
        causes |= {CLOCK: []} if any(each.reads_the_clock for each in above) else {}
        alone = {name: self._differing_with(cut, table, own) for name, own in causes.items() if len(causes) > 1}
        for leak in leaks:
            must_be_clear = leak.column in comparison.clearly
            blamed = [
                name
                for name, own in alone.items()
                if own and leak.column in (own.clearly if must_be_clear else own.differing)
            ]
            yield replace(leak, inputs=blamed or list(causes))

    def _differing_with(self, cut: Cut, table: Expected, only: Sequence[Table]) -> Comparison | None:
        """When just these inputs are cut. With none, just the clock is put back."""
        try:
            with self._rebuilt(cut, only, with_clock=not only):
                return table.compare(cut.moment)
        except duckdb.Error:
            return None

    def _try(self, cuts: Sequence[Cut], noun: str) -> None:
        for nth, cut in enumerate(cuts, start=1):
            self.say(f"{noun} {nth} of {len(cuts)}")
            try:
                with self._rebuilt(cut, self.pipeline.dated):
                    for table in self.tables:
                        self.compared[table][cut] = table.compare(cut.moment)
            except duckdb.Error as error:
                self.errors[cut] = str(error).splitlines()[0]

    def _lacks_own_rows(self, cut: Cut) -> bool:
        tried = [compared.get(cut) for compared in self.compared.values()]
        return any(not each or (each.expected.own and not each.found.own) for each in tried)

    def _rebuilt(
        self, cut: Cut, tables: Sequence[Table], with_clock: bool = True
    ) -> AbstractContextManager[dict[str, str]]:
        """A false future keeps the real clock, by which a model may tell that a label is due."""
        is_a_time = cut.moment.type.startswith(("DATE", "TIMESTAMP"))
        clock = str(cut.moment) if with_clock and is_a_time and not cut.until else None
        return self.pipeline.rebuilt({table.node.id: self._change(cut, table) for table in tables}, clock)

    def _change(self, cut: Cut, table: Table) -> Change:
        assert table.times
        if not cut.until:
            return changes.cut(table.times, cut.moment)
        key, needed = self.pipeline.features.key, "false"
        if table.has(key):
            identity = f"[{', '.join(f'{identifier(name)}::varchar' for name in key)}]"
            needed = f"{identity} in (select {identity} from {self.tables[0].rows} where {MOMENT} <= {cut.moment})"
        return changes.other_future(
            table, table.times, self.pipeline.key_in(table), cut.moment, cut.until, needed, cut.quarters
        )
