"""What a trial is, and the table and rows that it damages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.plan import Node, Rule
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import BATCH, ROW, Saved, as_table
from dbt_airlock.sql import identifier, literal


@dataclass(frozen=True)
class Damage:
    description: str
    tables: Mapping[str, str]
    """The query to put in each node's place."""
    rows: Sequence[int] = ()
    """If given, the rule must return these very rows; otherwise, something that it did not return before."""


Demand = Iterable[Damage]
"""Damages from the smallest up. The rule must catch one of each of its demands."""


@dataclass(frozen=True)
class Target:
    sandbox: Sandbox
    rule: Rule

    @property
    def node(self) -> Node:
        return self.sandbox.plan.nodes[self.rule.subject]

    @property
    def saved(self) -> Saved:
        return self.sandbox.saved(self.node)

    @property
    def in_scope(self) -> str:
        return f"({self.rule.where or 'true'}\n)"

    @property
    def columns(self) -> list[str]:
        return [self.saved.named(name) for name in self.rule.listed("column_name", "columns")]

    def columns_for(self, harm: Harm) -> list[str]:
        return [self.saved.named(name) for name in harm.columns] or self.columns

    @cached_property
    def victims(self) -> list[int]:
        """The fewest rows that pass now and would break a row rule: one, or just more than `mostly` allows."""
        with self.sandbox.swapped({self.node.id: as_table(f"from {self.saved.table}", numbered=True)}):
            failing = f"select {ROW} from {self.rule.returned} where {ROW} is not null"
            needed = f"floor((1 - {self.rule.declared.mostly}) * count(*)) + {self.rule.declared.spare + 1}"
            gaps = " + ".join(["0::int", *(f"({identifier(name)} is null)::int" for name in self.columns)])
            passing = f"list({ROW} order by {gaps}, {ROW}) filter ({ROW} not in ({failing}))"
            rows = self.sandbox.value(f"""
                select {passing}[:cast({needed} as bigint)] as chosen
                from {self.saved.table} where {self.in_scope}
                group by {BATCH} having len(chosen) = {needed} order by count(*), {BATCH} limit 1""")
        return list(rows or [])

    @cached_property
    def measured(self) -> list[tuple[str | None, str | None]]:
        """For each column that a measured rule judges, a batch in which it passes; else one in which it fails."""
        return self.sandbox.rows(f"""
            select column_name, first(_batch order by outcome desc, _batch desc)
            from {self.rule.measurements}
            where outcome <> 'not_judged' group by 1 order by 1""")

    def measured_for(self, harm: Harm) -> list[tuple[str, str | None]]:
        """A measurement need not name its column."""
        return [
            (name, batch)
            for measured, batch in self.measured
            for name in ([measured] if measured and not harm.columns else self.columns_for(harm))
        ]

    def in_batch(self, batch: str | None) -> str:
        return self.in_scope + ("" if batch is None else f" and {BATCH} = {literal(batch)}")

    def set_cells(self, name: str, value: str, shown: str | None = None) -> Damage:
        """`value` in the victims' cells of one column."""
        query = self.saved.changed({name: value}, among(self.victims))
        count = f"{len(self.victims)} rows" if len(self.victims) > 1 else "one row"
        return self.damage(f"{name} = {shown or value} in {count}", query, self.victims)

    def set_in_batch(self, name: str, value: str, batch: str | None, description: str) -> Damage:
        return self.damage(description, self.saved.changed({name: value}, self.in_batch(batch)), batch=batch)

    def damage(self, description: str, query: str, rows: Sequence[int] = (), batch: str | None = None) -> Damage:
        return Damage(f"{description} in batch {batch}" if batch else description, {self.node.id: query}, rows)


Demands = Callable[[Target, Harm], list[Demand]]


def for_each_column(demand: Callable[[Target, Harm, str], Demand]) -> Demands:
    return lambda target, harm: [demand(target, harm, name) for name in target.columns_for(harm)]


def for_each_measured_column(demand: Callable[[Target, Harm, str, str | None], Demand]) -> Demands:
    """Each comes with a batch to damage."""
    return lambda target, harm: [demand(target, harm, name, batch) for name, batch in target.measured_for(harm)]


def among(rows: Sequence[int]) -> str:
    return f"{ROW} in (select unnest({list(rows)}))"
