"""A build in scratch space, and what the package says of its nodes and rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.request import SeedRequest
from dbt_airlock.messages import Message
from dbt_airlock.project.declaration import Declaration, defaults_in
from dbt_airlock.project.runner import Dbt
from dbt_airlock.report import Report, Waiver

LOOKED = ("pass", "warn", "fail")


class Described(Message):
    id: str
    name: str
    relation: str
    parents: list[str]
    selector: str
    status: str
    message: str | None
    sql: str | None


class Node(Described):
    kind: str
    materialized: str | None
    settings: dict[str, Any]
    """Its `meta.airlock`, as written."""
    load: SeedRequest | None

    @property
    def exists(self) -> bool:
        return self.status == "success" or self.kind == "source"

    @property
    def is_airlocks_own(self) -> bool:
        """A baseline, or the bands that `learn` wrote."""
        return "baseline" in self.settings or "learnt_from" in self.settings


class Rule(Described):
    type: str | None
    """Which generic rule it is; None for singular tests, and for tests that are not Airlock's kind."""
    generic: str | None
    """The generic test's name, whichever package it is from."""
    namespace: str | None
    declared: Declaration
    definition: str
    source: str | None
    """Of the generic rule's macro."""
    measuring: str | None
    """A query for all of its measurements, passes too."""
    action: str
    subject: str
    arguments: dict[str, Any]
    written: dict[str, Any]
    """The arguments before dbt rendered them."""
    file: str
    where: str | None
    counting: tuple[str, str, str]
    """dbt's fail_calc, warn_if and error_if."""

    @property
    def is_measured(self) -> bool:
        return self.declared.returns == "measurements"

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


class Members(Message):
    tables: list[str]
    nodes: list[str]
    rules: list[str]
    waivers: list[Waiver]
    dismissals: list[dict[str, str | None]]
    unguarded: dict[str, list[str]]


class Description(Message):
    """Of one dbt run."""

    datasets: dict[str, Members] = {}
    nodes: dict[str, Node] = {}
    rules: dict[str, Rule] = {}
    reports: dict[str, Report] = {}


@dataclass(frozen=True)
class Build:
    datasets: dict[str, Members]
    nodes: dict[str, Node]
    """Parents before children."""
    rules: dict[str, Rule]
    reports: Sequence[dict[str, Report]] = ()
    """If the gate was asked to judge too: each dataset's report, for each run that it took."""

    def named(self, name: str) -> Node:
        return next(node for node in self.nodes.values() if node.name == name.split(".")[-1])

    def downstream_of(self, node: Node) -> list[Node]:
        """The node itself, and then all that depend on it."""
        found = {node.id: node}
        for other in self.nodes.values():
            if found.keys() & other.parents:
                found[other.id] = other
        return list(found.values())


def run_exactly(dbt: Dbt, command: str, selectors: Sequence[str]) -> Description:
    """Build or test these nodes and no others, in scratch space."""
    if not selectors:
        return Description()
    replies = dbt.run(command, "--indirect-selection", "empty", "--select", *selectors)
    try:
        return Description.model_validate(replies[0] if replies else {})
    except ValidationError as error:
        mistake = error.errors()[0]
        place = " ".join(map(str, mistake["loc"][1:]))
        raise AirlockError(f"{place} is not as Airlock expects: {mistake['msg']}") from None


def build_past_failures(dbt: Dbt, dataset: str | None) -> Build:
    """Build a dataset, or all. Where a rule stops the build, go on without it, so that later rules compile too."""
    selectors = dbt.ask("_dataset_selectors", dataset, answer=list[str])
    stoppers: dict[str, Rule] = {}
    reports = []
    while True:
        described = run_exactly(dbt, "build", selectors)
        reports.append(described.reports)
        datasets = {name: members for name, members in described.datasets.items() if dataset in (None, name)}
        nodes = {key: described.nodes[key] for members in datasets.values() for key in members.nodes}
        rules = {key: described.rules[key] for members in datasets.values() for key in members.rules}
        failed = {rule.id: rule for rule in rules.values() if rule.status in ("fail", "error")}
        if not failed or all(item.status != "skipped" for item in [*nodes.values(), *rules.values()]):
            return Build(datasets, nodes, rules | stoppers, reports)
        stoppers |= failed
        selectors = [selector for selector in selectors if selector not in {rule.selector for rule in failed.values()}]
