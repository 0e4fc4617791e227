"""A project that was built in scratch space, for experiments on its real data."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.project.dbt import Answer, Dbt
from dbt_airlock.project.scratch import Scratch, scratch_copy
from dbt_airlock.run.build import build_past_failures, selectors_of, unbuilt_plan
from dbt_airlock.run.plan import Node, Plan, Step
from dbt_airlock.run.runner import SCHEMA, Runner
from dbt_airlock.run.saved import BATCH, BATCH_OF_ROW, ROW, Saved
from dbt_airlock.terminal import progress

WHOLE_TABLE = "(whole table)"


class Sandbox(Runner):
    def __init__(self, plan: Plan, scratch: Scratch) -> None:
        super().__init__(plan, scratch.connect())
        self.scratch = scratch
        self._saved: dict[str, Saved] = {}

    def save(self, query: str) -> Saved:
        """Call outside `swapped`, which would undo it."""
        if query not in self._saved:
            types, table = self.types_of(query), f"{SCHEMA}.saved_{len(self._saved)}"
            order = "_row_id, columns(*)" if "_row_id" in types else "columns(*)"
            batch = BATCH_OF_ROW if "_batch" in types else sql.literal(WHOLE_TABLE)
            ordered = f"from ({query}\n) order by {order}"
            self.replace(table, f"select *, row_number() over () as {ROW}, {batch} as {BATCH} from ({ordered})")
            self._saved[query] = Saved(table, types)
        return self._saved[query]

    def saved(self, node: Node) -> Saved:
        return self.save(f"from {node.rows}")

    def batches_of(self, saved: Saved) -> list[str]:
        return self.values(f"select distinct {BATCH} from {saved.table} order by 1")

    def refill(self, seed: Node, rows: Sequence[Sequence[str]]) -> None:
        """As if dbt had loaded a CSV with these rows."""
        self.connection.execute(f"delete from {seed.relation}")
        sql.insert_rows(self.connection, seed.relation, [[cell or None for cell in row] for row in rows])

    @contextmanager
    def lent_to_dbt(self) -> Iterator[Dbt]:
        """dbt opens the file itself."""
        self.connection.close()
        try:
            yield self.scratch.dbt
        finally:
            self.connection = self.scratch.connect()

    def ask(self, macro: str, *arguments: Any, answer: type[Answer]) -> Answer:
        with self.lent_to_dbt() as dbt:
            return dbt.ask(macro, *arguments, answer=answer)


@contextmanager
def open_sandbox(
    dbt: Dbt,
    dataset: str | None,
    to_swap: Callable[[Plan], Sequence[Node]] = lambda plan: (),
    table: str | None = None,
    to_build: Callable[[Plan], Sequence[Step]] = lambda plan: plan.steps,
) -> Iterator[Sandbox]:
    """For one dataset, one table or all. `to_swap` picks the tables from which models are going to be made again."""
    with scratch_copy(dbt, dataset=dataset, table=table) as scratch, sandbox_in(scratch, to_swap, to_build) as sandbox:
        yield sandbox


@contextmanager
def sandbox_in(
    scratch: Scratch, to_swap: Callable[[Plan], Sequence[Node]], to_build: Callable[[Plan], Sequence[Step]]
) -> Iterator[Sandbox]:
    progress("Building a scratch copy")
    unbuilt = unbuilt_plan(scratch.dbt)
    _drop_incremental_models(scratch, unbuilt, [node.id for node in to_swap(unbuilt)])
    steps = to_build(unbuilt)
    sandbox = Sandbox(build_past_failures(scratch.dbt, steps) if selectors_of(steps) else unbuilt, scratch)
    try:
        for node in sandbox.plan.nodes.values():
            if node.exists and _is_view(sandbox, node):
                _make_table(sandbox, node)
        yield sandbox
    finally:
        sandbox.connection.close()


def _drop_incremental_models(scratch: Scratch, plan: Plan, swapped: Sequence[str]) -> None:
    """Those below the swapped tables. While such a model has rows, its SQL gives only the new ones."""
    for node in plan.nodes.values():
        if node.materialized == "incremental" and node.id not in swapped and plan.reads(node, swapped):
            with scratch.connect() as connection, suppress(duckdb.CatalogException):  # it may still be a view
                connection.execute(f"drop table if exists {node.relation}")


def _is_view(sandbox: Sandbox, node: Node) -> bool:
    """A source may be one too. Any view that cannot be dropped stays as it is."""
    try:
        with sandbox.swapped({}):
            sandbox.connection.execute(f"drop view {node.relation}")
    except duckdb.Error:
        return False
    return True


def _make_table(sandbox: Sandbox, view: Node) -> None:
    """So that damage to one table stays in that table, and every node can be swapped in one way."""
    sandbox.replace(f"{SCHEMA}.viewed", f"from {view.relation}")
    sandbox.connection.execute(f"drop view {view.relation}")
    sandbox.replace(view.relation, f"from {SCHEMA}.viewed")
