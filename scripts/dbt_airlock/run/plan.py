"""A project's nodes and rules with their compiled SQL, as macros/commands/plan.sql describes them."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, Self

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.read.request import SeedRequest
from dbt_airlock.run.declaration import Declaration, declaration_of, defaults_in


class Step(Message):
    """A node or a rule."""

    id: str
    name: str
    relation: str
    schema_name: str
    parents: list[str]
    selector: str | None
    """None if dbt cannot be asked to build it."""
    settings: dict[str, Any]
    """Its `meta.airlock`."""
    definition: str
    """Before dbt rendered it."""
    sql: str | None
    status: str
    """In the build that compiled it."""
    message: str | None


class Node(Step):
    """A seed, model, snapshot or source."""

    kind: str
    alias: str
    rows: str
    """What follows `from` for its rows, with their `_batch` if a setting gives them one."""
    is_fetched: bool
    """It is a copy of another engine's table, and so is not built."""
    materialized: str | None
    load: SeedRequest | None

    # The rest is only in a plan for `airlock check`: see macros/commands/check/queries.sql.
    columns: list[str] = []
    key: list[str] = []
    key_text: str | None = None
    """SQL for a row's key, as its failures give it."""
    dismissed: str | None = None
    """The marker that stands for its dismissed batches."""
    loss: str | None = None
    """A query for the rows of `_airlock_check.published` that it lacks."""
    overwritten: str | None = None
    files: str | None = None
    """This and the next two are queries for what the ledger would record of it."""
    batches: str | None = None
    step: str | None = None

    @property
    def is_ephemeral(self) -> bool:
        return self.materialized == "ephemeral"

    @property
    def exists(self) -> bool:
        """Whether the build left a table or view of it."""
        return self.status == "success" or self.kind == "source" or self.is_fetched

    @property
    def is_airlocks_own(self) -> bool:
        """A baseline, or the bands that `learn` wrote."""
        return "baseline" in self.settings or "learnt_from" in self.settings


class Rule(Step):
    """Any dbt test. Its `relation` is where its rows are stored."""

    is_airlocks: bool
    type: str | None
    """Which generic rule it is; None for singular tests, and for tests that are not Airlock's."""
    generic: str | None
    """The generic test's name, whichever package it is from."""
    namespace: str | None
    file: str
    subject: str
    label: str
    claim: str
    action: str
    kind: str
    returns: str
    remembers: bool
    is_measured: bool
    is_on_files: bool
    is_guard: bool
    """It may keep rows out, so the models below read its failures."""
    where: str | None
    counting: tuple[str, str, str]
    """dbt's fail_calc, warn_if and error_if."""
    limit: int | None
    arguments: dict[str, Any]
    written: dict[str, Any]
    """The arguments before dbt rendered them."""
    source: str | None
    """Of the generic rule's macro."""
    measuring: str | None

    # The rest is only in a plan for `airlock check`.
    failing: str | None = None
    """This and the next are queries on its stored rows, for what the ledger would record."""
    file_findings: str | None = None

    @property
    def has_looked(self) -> bool:
        return self.status in ("pass", "warn", "fail")

    @cached_property
    def declared(self) -> Declaration:
        """Read on first use, so that a mistake in it stops only the commands that need it."""
        return declaration_of(self.id, self.settings if self.is_airlocks else {})

    @property
    def effective_arguments(self) -> dict[str, Any]:
        """Those that were given, over the rule's defaults."""
        given = {key: value for key, value in (self.arguments or self.written).items() if value is not None}
        given.pop("model", None)
        return {**defaults_in(self.source or ""), **self.declared.implied, **given}

    def listed(self, *keys: str) -> list[Any]:
        """These arguments' values, whether each is one value, a list or a mapping."""
        values = [self.arguments[key] for key in keys if self.arguments.get(key) is not None]
        return [item for value in values for item in (value if isinstance(value, list | dict) else [value])]

    @property
    def returned(self) -> str:
        """Its SQL as a subquery."""
        return sql.enclosed(self.sql or "")

    @property
    def measurements(self) -> str:
        """A subquery for all that it measures, passes too."""
        if not self.measuring:
            raise AirlockError(f"{self.name} measures nothing, so its declaration cannot ask for this.")
        return sql.enclosed(self.measuring)

    def failures(self, rows: str | None = None) -> str:
        """A query for the rows that count against it, each with its `_airlock_action`.

        They are among `rows`, which it returned earlier, or else among those that it returns now.
        """
        rows = rows or self.returned
        if self.type:
            return f"from {rows} where _airlock_action not in ('tolerated', 'not_judged')"
        return f"select *, ({self.outcome_of(rows)}) as _airlock_action from {rows} where _airlock_action is not null"

    def outcome_of(self, rows: str) -> str:
        """A query for the action that dbt's thresholds give a test with these rows. Null if it passes."""
        measure, warn_if, error_if = self.counting
        return f"""
            select case
                when {self.action != "warn"} and {measure} {error_if} then '{self.action}'
                when {measure} {warn_if} then 'warn'
            end
            from (from {rows} limit {"null" if self.limit is None else self.limit})"""


class Dataset(Message):
    tables: list[str]
    """The ids of the published ones."""
    members: list[str]
    """The ids of all its nodes and rules."""
    waivers: list[dict[str, str | None]]
    dismissals: list[dict[str, str | None]]
    unguarded: dict[str, list[str]]
    """By table, the columns that no rule judges."""
    sql_mark: str = ""
    """If it has features, a hash of all that `airlock leakage` tests."""
    limits: str = ""
    """In a plan for `airlock check`, a query for the gate's limits that are passed."""


class Plan(Message):
    database: str = ""
    datasets: dict[str, Dataset] = {}
    """The rules outside any are under ''."""
    nodes: dict[str, Node] = {}
    """Parents before children."""
    rules: dict[str, Rule] = {}

    # The rest is only in a plan for `airlock check`.
    late_lists: dict[str, str] = {}
    groups: str = ""
    unguarded: list[tuple[str, str]] = []
    erased_file: str = ""
    """What the gate says of one."""

    def changed(self, **parts: Any) -> Self:
        """`model_copy` would keep the old `above`."""
        return type(self)(**dict(self) | parts)

    @property
    def steps(self) -> list[Step]:
        return [*self.nodes.values(), *self.rules.values()]

    @property
    def feeds(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.load]

    @cached_property
    def above(self) -> dict[str, frozenset[str]]:
        """For each step, the ids of all that it reads. It counts as reading itself."""
        above: dict[str, frozenset[str]] = {}
        for step in self.steps:
            above[step.id] = frozenset([step.id]).union(*(above[parent] for parent in step.parents))
        return above

    def reads(self, step: Step, ids: Iterable[str]) -> bool:
        return not self.above[step.id].isdisjoint(ids)

    def between(self, changed: Collection[str], wanted: Iterable[Step]) -> list[Step]:
        """What has to run again, once the tables with these ids have changed, for `wanted` to be up to date."""
        needed = set[str]().union(*(self.above[step.id] for step in wanted))
        filtered = {parent for node in self.nodes.values() if node.id in needed for parent in node.parents}
        guards = [rule for rule in self.rules.values() if rule.is_guard and rule.has_looked]
        needed.update(rule.id for rule in guards if rule.subject in filtered)
        needed.difference_update(changed)
        return [step for step in self.steps if step.id in needed and self.reads(step, changed)]

    def named(self, name: str) -> Node:
        return next(node for node in self.nodes.values() if node.name == name.split(".")[-1])

    def parents_of(self, step: Step) -> list[Node]:
        return [self.nodes[id] for id in step.parents]

    def rules_on(self, node: Node) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.subject == node.id]

    def datasets_with(self, node: Node) -> list[str]:
        return [name for name, dataset in self.datasets.items() if name and node.id in dataset.members]
