"""All that a check runs, as macros/checks/describe.sql gives it."""

from collections.abc import Iterable
from functools import cached_property

from dbt_airlock.delivery.target import Target
from dbt_airlock.intake.request import SeedRequest
from dbt_airlock.messages import Message


class Step(Message):
    id: str
    name: str
    relation: str
    schema_name: str
    parents: list[str]
    selector: str
    status: str
    """In the build that compiled it."""
    message: str | None
    sql: str | None
    obstacle: str | None
    """Why no check can run it."""
    reads_clock: bool


class Node(Step):
    alias: str
    materialized: str | None
    load: SeedRequest | None
    key: list[str]
    key_text: str | None
    """SQL for a row's key, as its failures give it."""
    only_passes: bool
    has_row_id: bool
    has_batch: bool
    dismissed: str | None
    """The marker that stands for its dismissed batches."""
    loss: str | None
    """A query for the rows of `_airlock_check.published` that it lacks."""
    overwritten: str | None
    files: str | None
    """This and the next two are queries for what the ledger would record of it."""
    batches: str | None
    step: str | None


class Rule(Step):
    label: str
    subject: str
    claim: str
    action: str
    kind: str
    returns: str
    scope: str
    remembers: bool
    is_guard: bool
    is_on_files: bool
    remedy: str | None
    remedy_at_stop: str
    failing: str | None = None
    """This and the rest are queries on the rows that it returned."""
    gravity: str | None = None
    unjudged: str | None = None
    file_findings: str | None = None


class Dataset(Message):
    members: list[str]
    limits: str


class Graph(Message):
    database: str
    nodes: dict[str, Node]
    """Parents before children."""
    rules: dict[str, Rule]
    datasets: dict[str, Dataset]
    late_lists: dict[str, str]
    groups: str
    unguarded: list[tuple[str, str]]
    erased_file: str
    """What the gate says of one."""

    @property
    def feeds(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.load]

    @cached_property
    def above(self) -> dict[str, frozenset[str]]:
        """For each node and rule, the ids of all that it reads. A node counts as reading itself."""
        above: dict[str, frozenset[str]] = {}
        for step in [*self.nodes.values(), *self.rules.values()]:
            above[step.id] = frozenset([step.id]).union(*(above[parent] for parent in step.parents))
        return above

    def rules_reading(self, ids: Iterable[str]) -> list[Rule]:
        wanted = set(ids)
        return [rule for rule in self.rules.values() if self.above[rule.id] & wanted]

    def datasets_with(self, node: Node) -> list[str]:
        return [name for name, dataset in self.datasets.items() if node.id in dataset.members]


class Sources(Message):
    """What a plan was compiled from."""

    folders: list[str]
    """Read with all below them."""
    roots: list[str]
    """Only what lies directly in these is read."""
    packages: str
    """The folder that packages are installed in."""
    environment: list[str]


class Plan(Message):
    graph: Graph
    target: Target
    output: str
    is_duckdb: bool
    settings: dict[str, str]
    """DuckDB's, from the profile."""
    warehouse: str
    """The name of the file beside the plan that has the project's plain seeds."""
    sources: Sources
    state: str | None
    """Of the sources. None if they changed while dbt was reading them."""
