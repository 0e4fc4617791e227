"""The tables from which a model's features are made, and making them again from changed inputs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import duckdb

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage.declared import Features, Times, features_of, named, times_of
from dbt_airlock.read.contract import RESERVED_NAME
from dbt_airlock.run.plan import Node
from dbt_airlock.run.runner import SCHEMA, Runner

Change = Callable[[str], str]
"""From a table's rows, as they follow `from`, to the query that takes their place."""

CLOCKS = {
    "date": r"current_date(\(\))?|today\(\)",
    "timestamp": r"localtimestamp|current_localtimestamp\(\)",
    "timestamptz": r"current_timestamp(\(\))?|(now|get_current_timestamp|transaction_timestamp)\(\)",
}


def at_time(query: str, moment: str) -> str:
    """As it would run if the clock showed that moment."""
    for kind, call in CLOCKS.items():
        query = re.sub(rf"""(?i)(?<![\w."'])(?:{call})(?![\w"'])""", f"cast({moment} as {kind})", query)
    return query


@dataclass(frozen=True)
class Table:
    node: Node
    types: dict[str, str]
    times: Times | None
    is_input: bool
    """It is taken as it stands. Any other is made again from its SQL."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def columns(self) -> list[str]:
        return [name for name in self.types if not RESERVED_NAME.fullmatch(name)]

    @property
    def reads_the_clock(self) -> bool:
        return not self.is_input and at_time(self.node.sql or "", "") != self.node.sql

    def has(self, names: Iterable[str]) -> bool:
        return {name.lower() for name in names} <= set(map(str.lower, self.types))


class Pipeline:
    """All that the model with `features`, and the `later` ones that are published from it, are made of."""

    def __init__(self, runner: Runner, model: Node, later: Iterable[Node]) -> None:
        self.runner, self.plan, self._model_id = runner, runner.plan, model.id
        self.tables: dict[str, Table] = {}
        for node in (model, *later):
            self._add(node)
        for nth, table in enumerate(list(self.tables.values())):
            if not self._can_rename(table.node):
                self._copy_in(table.node, f"{SCHEMA}_{nth}")
        self.features: Features = features_of(model, self.model.types)

    @property
    def model(self) -> Table:
        return self.tables[self._model_id]

    @property
    def dated(self) -> list[Table]:
        return [table for table in self.tables.values() if table.times]

    @property
    def inputs(self) -> list[Table]:
        return [table for table in self.tables.values() if table.is_input]

    def parents_of(self, node: Node) -> Iterator[Node]:
        """An ephemeral model is a part of its child's SQL."""
        for parent in self.plan.parents_of(node):
            if parent.is_ephemeral and parent.settings.get("known_at"):
                raise AirlockError(f"{parent.name} is ephemeral, so it cannot be cut. Make it a view or a table.")
            if not parent.is_airlocks_own:
                yield from self.parents_of(parent) if parent.is_ephemeral else [parent]

    def key_in(self, table: Table) -> list[str]:
        """What identifies the rows of features, if the table has that, and otherwise its own key."""
        own = table.node.settings.get("key") or []
        key = self.features.key if table.has(self.features.key) else [own] if isinstance(own, str) else own
        return [named(table.node, table.types, name) for name in key]

    @contextmanager
    def rebuilt(self, changes: Mapping[str, Change], clock: str | None = None) -> Iterator[dict[str, str]]:
        """For a while, these tables are changed and those below them made again. Gives where each original then is.

        No rule runs, since a cut batch would look short. The rows that the rules kept out stay out.
        """
        originals: dict[str, str] = {}
        with self.runner.swapped({}):
            for id, table in self.tables.items():
                is_stale = not table.is_input and any(parent.id in originals for parent in self.parents_of(table.node))
                is_stale |= clock is not None and table.reads_the_clock
                if is_stale or id in changes:
                    query = at_time(table.node.sql or "", clock) if clock else table.node.sql or ""
                    originals[id] = self._rename(table.node, f"_airlock_whole_{len(originals)}")
                    rows = sql.enclosed(query) if is_stale else originals[id]
                    self.runner.replace(table.node.relation, changes[id](rows) if id in changes else f"from {rows}")
                    self._forget_later_snapshots(table)
            yield originals

    def _add(self, node: Node) -> None:
        """Its parents come first."""
        if node.id in self.tables:
            return
        if node.is_ephemeral:
            raise AirlockError(f"{node.name} is ephemeral, so it has no rows to compare. Make it a view or a table.")
        if not node.exists:
            failed = [each for each in self.plan.steps if each.status == "error"] or [node]
            raise AirlockError(f"{failed[0].name} could not be built: {failed[0].message or failed[0].status}")
        types = self.runner.types_of(f"from {node.relation}")
        is_tested = self.plan.reads(node, [self._model_id])
        times = None if is_tested else times_of(node, types)
        ancestors = [self.plan.nodes[id] for id in self.plan.above[node.id] - {node.id}]
        is_first_dated = times is not None and not any(each.settings.get("known_at") for each in ancestors)
        parents = list(self.parents_of(node))
        is_input = node.kind != "model" or not parents or is_first_dated
        for parent in () if is_input else parents:
            self._add(parent)
        self.tables[node.id] = Table(node, types, times, is_input)

    def _rename(self, node: Node, name: str) -> str:
        self.runner.connection.execute(f"alter table {node.relation} rename to {name}")
        return f"{sql.identifier(node.schema_name)}.{name}"

    def _can_rename(self, node: Node) -> bool:
        try:
            with self.runner.swapped({}):
                self.runner.rows(f"from {self._rename(node, '_airlock_whole')} limit 0")
        except duckdb.Error:
            return False
        return True

    def _copy_in(self, node: Node, schema: str) -> None:
        """A file, or a table of another database, cannot make way for its cut. So the models read a copy of it."""
        copy = f"{schema}.{sql.identifier(node.alias)}"
        self.runner.connection.execute(f"create schema if not exists {schema}")
        self.runner.replace(copy, f"from {node.relation}")
        mention = re.compile(rf"(?<![\w.]){re.escape(node.relation)}(?!\w)")
        for id, table in self.tables.items():
            changed = {"sql": copy.join(mention.split(table.node.sql or ""))}
            changed |= {"relation": copy, "schema_name": schema} if id == node.id else {}
            self.tables[id] = replace(table, node=table.node.model_copy(update=changed))

    def _forget_later_snapshots(self, table: Table) -> None:
        """`airlock.passed` finds the newest snapshot in the seed's list of files."""
        node = table.node
        if node.load and node.settings.get("mode") == "snapshot":
            files = f"{sql.identifier(node.schema_name)}.{sql.identifier(f'{node.alias}__files')}"
            self.runner.connection.execute(
                f"delete from {files} where file not in (select _batch from {node.relation})"
            )
