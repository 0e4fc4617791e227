"""Reading a backtest's results, so that the terminal and the page count alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dbt_airlock.evidence.backtest import CLEAN
from dbt_airlock.evidence.replay import GATE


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
