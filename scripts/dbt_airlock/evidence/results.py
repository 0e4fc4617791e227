"""Keeping the results of `prove` and `backtest`, and reading them so that the terminal and the page count alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.run.sandbox import Sandbox

CLEAN = "none"
"""In place of a fault's name."""
GATE = "gate"
"""In place of a rule's name: all that keep data out."""


def results_path(dbt: Dbt, command: str, dataset: str) -> Path:
    return dbt.target_folder / "airlock" / f"{dataset}.{command}.json"


def keep_results(dbt: Dbt, sandbox: Sandbox, command: str, by_dataset: Mapping[str, Mapping[str, Any]]) -> None:
    """For `airlock report` to show. By the `marks`, a hash of each rule, it tells whether the rules have changed."""
    with sandbox.lent_to_dbt() as scratch:
        marks = scratch.ask_all([("_rule_marks", [name]) for name in by_dataset], dict[str, str])
    for (name, results), own in zip(by_dataset.items(), marks, strict=True):
        replace_text(results_path(dbt, command, name), as_json({**results, "marks": own}))


class Count(NamedTuple):
    found: int
    of: int

    def __str__(self) -> str:
        return f"{self.found:,} of {self.of:,}"

    @property
    def share(self) -> float:
        return self.found / self.of if self.of else 0


def false_alarms(results: Mapping[str, Any], rule: str) -> Count:
    """Out of the batches that the rule judged. Results that 0.1.0 kept do not say which those are."""
    return Count(results["fired"][CLEAN][rule], results.get("judged", {}).get(rule, results["batches"]))


def catches(results: Mapping[str, Any], fault: str, rule: str) -> Count:
    """Out of the batches that the rule judged, that the fault changed, and that raise no false alarm."""
    alarms = false_alarms(results, rule)
    chances = results["chances"][fault][rule] if "chances" in results else alarms.of - alarms.found
    return Count(results["beyond"][fault][rule], chances)


def swept(results: Mapping[str, Any], fault: str) -> list[tuple[float, Count]]:
    """What the gate catches at each size of a fault."""
    alarms = false_alarms(results, GATE)
    counts = []
    for step in results["sweep"][fault]:
        caught = step["beyond"][GATE] if "beyond" in step else max(step["fired"][GATE] - alarms.found, 0)
        counts.append((step["size"], Count(caught, max(alarms.of - alarms.found, caught))))
    return counts
