"""What a check cannot run. It has no warehouse, and runs SQL that was compiled once, on no rows."""

import re
from collections.abc import Mapping
from typing import Any

from dbt_airlock.messages import Message
from dbt_airlock.run.plan import Node, Plan, Rule, Step

PLAIN = ("seed", "test", "view", "table", "ephemeral", "incremental", "external")
ASKS_WAREHOUSE = re.compile(r"\b(run_query|statement|adapter\.(execute|add_\w+)|airlock\.published|audit_table)\s*\(")
CHANGES_ROWS = re.compile(r"(?is)\b(insert\s+into|update\s.*\sset|delete\s+from|merge\s+into|alter\s+table)\b")
READS_CLOCK = re.compile(r"run_started_at|modules\.datetime\.\w+\.(now|utcnow|today)")


class Written(Message):
    """What users wrote for a step, with the macros that it calls."""

    jinja: str
    variables: dict[str, Any]
    hooks: str
    config: dict[str, Any]

    @property
    def reads_clock(self) -> bool:
        return any(READS_CLOCK.search(str(text)) for text in [self.jinja, *self.variables.values()])

    def is_plain_sql_in(self, database: str) -> bool:
        match self.config:
            case {"language": "python"} | {"incremental_strategy": "microbatch"}:
                return False
        is_here = self.config["database"] == database and not self.config.get("location")
        return is_here and self.config.get("materialized") in PLAIN


def obstacles_in(plan: Plan, written: Mapping[str, Written]) -> dict[str, str]:
    """By step. One that reads a step with an obstacle has that obstacle too."""
    obstacles: dict[str, str] = {}
    for step in plan.steps:
        inherited = next((obstacles[id] for id in step.parents if id in obstacles), None)
        if obstacle := inherited or _own_obstacle(plan, step, written):
            obstacles[step.id] = obstacle
    return obstacles


def steps_to_compile(plan: Plan, obstacles: Mapping[str, str]) -> list[Step]:
    """A rule with an obstacle of its own is among them, since the models below may read its failures."""
    nodes = [node for node in plan.nodes.values() if node.id not in obstacles]
    return [*nodes, *(rule for rule in plan.rules.values() if obstacles.keys().isdisjoint(rule.parents))]


def _own_obstacle(plan: Plan, step: Step, written: Mapping[str, Written]) -> str | None:
    if isinstance(step, Node) and step.kind == "source":
        return f"it needs the source {step.id.split('.', 2)[2]}, and a check does not open the warehouse"
    own, subject = written[step.id], "it" if isinstance(step, Rule) else step.name
    if step.settings.get("scope") == "build" or not own.is_plain_sql_in(plan.database):
        return "only a build can " + ("apply it" if isinstance(step, Rule) else f"make {step.name}")
    if ASKS_WAREHOUSE.search(own.jinja):
        return f"{subject} asks the warehouse for values while dbt writes its SQL"
    if CHANGES_ROWS.search(own.hooks):
        return f"{subject} has a hook that may change its rows"
    return None
