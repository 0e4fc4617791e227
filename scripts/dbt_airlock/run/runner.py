"""Running a plan's SQL on a private DuckDB, in the order of a build."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from typing import Any

from dbt_airlock import sql
from dbt_airlock.run.plan import Node, Plan, Rule, Step

SCHEMA = "_airlock_run"
"""For tables that the project has no name for. macros/commands/plan.sql knows it too."""


class Runner:
    def __init__(self, plan: Plan, connection: sql.Connection) -> None:
        self.plan, self.connection = plan, connection
        connection.execute(f"create schema {SCHEMA}")

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def value(self, query: str) -> Any:
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def values(self, query: str) -> list[Any]:
        return [value for (value,) in self.rows(query)]

    def types_of(self, query: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.rows(f"describe {query}\n")}

    def replace(self, relation: str, query: str) -> int:
        """Returns the table's number of rows."""
        count = self.value(f"create or replace table {relation} as {sql.enclosed(query)}")
        # A pivot that has to look for its columns gives no count.
        return int(self.value(f"select count(*) from {relation}") if count is None else count)

    def run(self, steps: Iterable[Step]) -> None:
        """Each step after its parents. A rule comes before the models that may read its failures."""
        by_id = {step.id: step for step in steps}
        order = TopologicalSorter({id: [each for each in step.parents if each in by_id] for id, step in by_id.items()})
        order.prepare()
        while ids := order.get_ready():
            ready = [by_id[id] for id in ids]
            self.apply([step for step in ready if isinstance(step, Rule)])
            for step in ready:
                if isinstance(step, Node) and not step.is_ephemeral:
                    self.make(step)
            order.done(*ids)

    def make(self, node: Node) -> None:
        self.replace(node.relation, node.sql or "")

    def apply(self, rules: Sequence[Rule]) -> None:
        for rule in rules:
            self.store(rule)

    def store(self, rule: Rule) -> int:
        """Puts what a rule returns in its relation, as dbt does, and gives the number of rows."""
        return self.replace(rule.relation, rule.sql or "")

    def failed_batches(self, rule: Rule, where: str = "true") -> set[tuple[str, str | None]]:
        """Each batch that a rule now fails, with the column at fault if it names one."""
        returned = self.types_of(rule.returned)
        if "_batch" not in returned:
            return set()
        column = "_airlock_column" if "_airlock_column" in returned else "null"
        return set(self.rows(f"select distinct _batch::text, {column} from ({rule.failures()}) where {where}"))

    @contextmanager
    def swapped(self, tables: Mapping[str, str], wanted: Iterable[Step] = ()) -> Iterator[None]:
        """For a while, these queries take the place of the nodes with these ids, and `wanted` is made from them.

        Other models stay as they are. All that is done meanwhile is undone.
        """
        self.connection.execute("begin")
        try:
            for id, query in tables.items():
                self.replace(self.plan.nodes[id].relation, query)
            self.run(self.plan.between(tables, wanted))
            yield
        finally:
            self.connection.execute("rollback")
