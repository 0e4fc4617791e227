"""A build in scratch space, and what the package says of its nodes and rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock.project.scratch import Scratch

LOOKED = ("pass", "warn", "fail")


@dataclass(frozen=True)
class Described:
    id: str
    name: str
    relation: str
    parents: list[str]
    selector: str | None
    status: str | None
    message: str | None
    sql: str | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class Node(Described):
    kind: str
    materialized: str | None
    load: dict[str, Any] | None

    @property
    def exists(self) -> bool:
        return self.status == "success" or self.kind == "source"


@dataclass(frozen=True)
class Rule(Described):
    type: str | None
    """Which of the package's generic rules it is; None for singular and foreign tests."""
    generic: str | None
    """The generic test's name, whichever package it is from."""
    definition: str
    waivers: list[dict[str, str]]
    action: str
    subject: str
    arguments: dict[str, Any]
    written: dict[str, Any]
    """The arguments before dbt rendered them."""
    file: str
    where: str | None
    counting: list[str]
    """dbt's fail_calc, warn_if and error_if."""

    def listed(self, *keys: str) -> list[Any]:
        """These arguments' values, whether each is one value, a list or a mapping."""
        values = [self.arguments[key] for key in keys if self.arguments.get(key) is not None]
        return [item for value in values for item in (value if isinstance(value, list | dict) else [value])]


@dataclass(frozen=True)
class Build:
    datasets: Mapping[str, Mapping[str, Any]]
    nodes: dict[str, Node]
    """Parents before children."""
    rules: dict[str, Rule]
    reports: Sequence[Mapping[str, Any]] = ()
    """If the hook was asked to judge too: each dataset's report, for each build that it took."""

    def named(self, name: str) -> Node:
        return next(node for node in self.nodes.values() if node.name == name.split(".")[-1])

    def downstream_of(self, node: Node) -> list[Node]:
        """The node itself, and then all that depend on it."""
        found = {node.id: node}
        for other in self.nodes.values():
            if found.keys() & other.parents:
                found[other.id] = other
        return list(found.values())


def build_past_failures(scratch: Scratch, dataset: str | None) -> Build:
    """Build a dataset, or all. Where a rule stops the build, go on without it, so that later rules compile too."""
    selectors = scratch.dbt.ask("_dataset_selectors", dataset)
    stoppers: dict[str, Rule] = {}
    reports: list[Mapping[str, Any]] = []
    while True:
        build = _described(scratch, selectors, dataset)
        reports += build.reports
        failed = {rule.id: rule for rule in build.rules.values() if rule.status in ("fail", "error")}
        if not failed or all(item.status != "skipped" for item in [*build.nodes.values(), *build.rules.values()]):
            return Build(build.datasets, build.nodes, build.rules | stoppers, reports)
        stoppers |= failed
        selectors = [selector for selector in selectors if selector not in {rule.selector for rule in failed.values()}]


def _described(scratch: Scratch, selectors: list[str], dataset: str | None) -> Build:
    (described,) = scratch.build(selectors).answers() if selectors else [{"datasets": {}}]
    datasets = {name: parts for name, parts in described["datasets"].items() if dataset in (None, name)}
    return Build(
        datasets,
        {key: Node(**described["nodes"][key]) for parts in datasets.values() for key in parts["nodes"]},
        {key: Rule(**described["rules"][key]) for parts in datasets.values() for key in parts["rules"]},
        [described.get("reports", {})],
    )
