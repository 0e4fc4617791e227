"""Trying every rule, and listing the published columns that none guards."""

from collections.abc import Sequence
from typing import Any

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.faults import declared_faults
from dbt_airlock.evidence.prove import shape_rules
from dbt_airlock.evidence.prove.damage import Damage, Demand, Target, among
from dbt_airlock.evidence.prove.harms import ON_COLUMNS, ON_FILES, ON_ROWS, harms_of
from dbt_airlock.run.plan import Rule
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import ROW, as_table
from dbt_airlock.terminal import progress

BEFORE = f"{SCHEMA}.before"
"""What the rule finds in the undamaged data."""


def prove(sandbox: Sandbox) -> dict[str, Any]:
    rules = list(sandbox.plan.rules.values())
    _check_must_break(sandbox)
    on_columns = [rule for rule in rules if harms_of(rule)[0].how in ON_COLUMNS and rule.has_looked]
    entries = {}
    for number, rule in enumerate([rule for rule in rules if rule not in on_columns], start=1):
        progress(f"Rule {number} of {len(rules)}: {rule.name}")
        entries[rule.id] = _try_rule(sandbox, rule)
    if on_columns:
        progress(f"Rules on columns: {', '.join(rule.name for rule in on_columns)}")
        entries |= {key: _all_of(tried) for key, tried in shape_rules.try_columns(sandbox, on_columns).items()}
    return {
        "rules": [
            {"name": rule.name, "id": rule.id, "table": sandbox.plan.nodes[rule.subject].name, **entries[rule.id]}
            for rule in rules
        ],
        "unguarded_columns": {
            table: names for parts in sandbox.plan.datasets.values() for table, names in parts.unguarded.items()
        },
    }


def _entry(is_proven: bool, tried: Sequence[dict[str, str]], note: str | None = None) -> dict[str, Any]:
    return {"status": "proven" if is_proven else "unproven", "tried": list(tried), "note": note}


def _all_of(tried: Sequence[shape_rules.Tried]) -> dict[str, Any]:
    results = [{"damage": damage, "result": "caught" if is_caught else "missed"} for damage, is_caught in tried]
    return _entry(all(is_caught for _, is_caught in tried), results)


def _try_rule(sandbox: Sandbox, rule: Rule) -> dict[str, Any]:
    target, harms = Target(sandbox, rule), harms_of(rule)
    if not rule.has_looked:
        return _entry(False, [], f"it could not run: {rule.message}" if rule.message else "its tables were not built")
    try:
        if harms[0].how in ON_FILES:
            return _all_of(list(shape_rules.try_files(sandbox, rule, harms[0])))
        if target.node.is_ephemeral:
            return _entry(False, [], "an ephemeral model cannot be damaged")
        if not sandbox.value(f"select count(*) from {target.saved.table} where {target.in_scope}"):
            return _entry(False, [], "no row meets its condition" if rule.where else "its table has no rows")
        sandbox.replace(BEFORE, _findings(rule))
        demands = _declared_demands(sandbox, rule) or [
            demand for harm in harms for demand in ON_ROWS[harm.how](target, harm)
        ]
        tried = [_climb(sandbox, rule, demand) for demand in demands]
    except duckdb.Error as error:
        return _entry(False, [], f"it could not be tried: {str(error).splitlines()[0]}")
    results = [result for ladder in tried for result in ladder]
    if tried and all(ladder and ladder[-1]["result"] == "caught" for ladder in tried):
        return _entry(True, results)
    if (
        rule.status != "pass"
        and sandbox.value(f"select count(*) from {BEFORE}")
        and not _declared_demands(sandbox, rule)
    ):
        return _entry(True, results, "it fails on the data as it is")
    return _entry(False, results, None if results else "no damage could be made that its settings forbid")


def _declared_demands(sandbox: Sandbox, rule: Rule) -> list[Demand]:
    return [
        [Damage(f"the declared fault {fault.name}", {node.id: fault.query(sandbox.saved(node))})]
        for node in sandbox.plan.parents_of(rule)
        for fault in declared_faults(node.settings)
        if rule.name in fault.must_break
    ]


def _check_must_break(sandbox: Sandbox) -> None:
    for node in sandbox.plan.nodes.values():
        readers = [rule.name for rule in sandbox.plan.rules.values() if node.id in rule.parents]
        for fault in declared_faults(node.settings):
            if strangers := [name for name in fault.must_break if name not in readers]:
                raise AirlockError(f"fault {fault.name} must break {strangers[0]}, which is no rule on {node.name}")


def _findings(rule: Rule) -> str:
    """What a rule finds, such that a failure whose figure only moved is not taken for a new one."""
    found = "_batch, _airlock_column, label, measure" if rule.is_measured else "*"
    return f"select {found} from ({rule.failures()})"


def _climb(sandbox: Sandbox, rule: Rule, demand: Demand) -> list[dict[str, str]]:
    results = []
    for damage in demand:
        results.append({"damage": damage.description, "result": _result(sandbox, rule, damage)})
        if results[-1]["result"] == "caught":
            break
    return results


def _result(sandbox: Sandbox, rule: Rule, damage: Damage) -> str:
    tables = {id: as_table(query, numbered=bool(damage.rows)) for id, query in damage.tables.items()}
    try:
        with sandbox.swapped(tables):
            if damage.rows:
                returned = f"select count(distinct {ROW}) from ({rule.failures()}) where {among(damage.rows)}"
                return "caught" if sandbox.value(returned) == len(damage.rows) else "missed"
            is_new = sandbox.value(f"select count(*) from (({_findings(rule)}) except all from {BEFORE})")
            return "caught" if is_new else "missed"
    except duckdb.Error as error:
        return f"error: {str(error).splitlines()[0]}"
