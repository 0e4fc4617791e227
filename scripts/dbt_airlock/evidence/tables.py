"""The table that faults go into, the rules that see them, and its baseline."""

from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.evidence.results import GATE
from dbt_airlock.run.plan import Node, Plan, Rule
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import Saved


def judged_table(plan: Plan, name: str | None) -> Node:
    """The named table; else the one that declares faults; else the first whose rows the most rules see."""
    nodes = [node for node in plan.nodes.values() if not node.is_ephemeral and not node.is_airlocks_own]
    if name:
        if named := [node for node in nodes if node.name == name]:
            return named[0]
        raise AirlockError(f"the dataset has no table {name}. It has: {', '.join(node.name for node in nodes)}.")
    return max(nodes, key=lambda node: (bool(node.settings.get("faults")), len(rules_from(plan, node))))


def rules_from(plan: Plan, table: Node) -> list[Rule]:
    """Those on the table, and on all that is made from it."""
    return [rule for rule in plan.rules.values() if table.id in plan.above[rule.subject]]


def require_built_from(plan: Plan, table: Node) -> None:
    nodes = [node for node in plan.nodes.values() if plan.reads(node, [table.id]) and not node.is_ephemeral]
    rules = rules_from(plan, table)
    for step in [*(node for node in nodes if not node.exists), *(rule for rule in rules if not rule.has_looked)]:
        raise FellShort(f"{step.name} could not run, so nothing can be measured. {step.message or ''}")
    if GATE in (rule.name for rule in rules):
        raise AirlockError(f"`{GATE}` stands for all rules that keep data out. Give that rule another name.")


def baselines_read(plan: Plan, *rules: Rule) -> list[Node]:
    return [node for rule in rules for node in plan.parents_of(rule) if node.settings.get("baseline")]


def baseline_of(plan: Plan, table: Node) -> Node | None:
    """The baseline that this table's rules read."""
    return next(iter(baselines_read(plan, *rules_from(plan, table))), None)


def trusted_rows(sandbox: Sandbox, baseline: Node) -> Saved:
    """The rows that `airlock freeze` makes a baseline from."""
    return sandbox.save(sandbox.ask("_trusted_query", baseline.name, answer=str))


def baseline_figures(sandbox: Sandbox, baseline: Node, statistic: str) -> dict[str, str]:
    """By column, over all seasons."""
    query = f"select column_name, value from {baseline.relation} where season is null and statistic = '{statistic}'"
    return dict(sandbox.rows(query))
