"""Trying every rule, and listing the published columns that none guards."""

from collections.abc import Sequence
from typing import Any

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.faults import declared_faults
from dbt_airlock.evidence.lab import ROW, Lab, Progress
from dbt_airlock.evidence.prove import shape_rules
from dbt_airlock.evidence.prove.damage import Damage, Demand, Target, among
from dbt_airlock.evidence.prove.harms import ON_COLUMNS, ON_FILES, ON_ROWS, harms_of
from dbt_airlock.project.build import LOOKED, Rule


def prove(lab: Lab, progress: Progress) -> dict[str, Any]:
    rules = list(lab.build.rules.values())
    _check_must_break(lab)
    on_columns = [rule for rule in rules if harms_of(rule)[0].how in ON_COLUMNS and rule.status in LOOKED]
    entries = {}
    for number, rule in enumerate([rule for rule in rules if rule not in on_columns], start=1):
        progress(f"Rule {number} of {len(rules)}: {rule.name}")
        entries[rule.id] = _try_rule(lab, rule)
    if on_columns:
        progress(f"Rules on columns: {', '.join(rule.name for rule in on_columns)}")
        entries |= {key: _all_of(tried) for key, tried in shape_rules.try_columns(lab, on_columns).items()}
    return {
        "rules": [
            {"name": rule.name, "id": rule.id, "table": lab.build.nodes[rule.subject].name, **entries[rule.id]}
            for rule in rules
        ],
        "unguarded_columns": {
            table: names for parts in lab.build.datasets.values() for table, names in parts.unguarded.items()
        },
    }


def _entry(is_proven: bool, tried: Sequence[dict[str, str]], note: str | None = None) -> dict[str, Any]:
    return {"status": "proven" if is_proven else "unproven", "tried": list(tried), "note": note}


def _all_of(tried: Sequence[shape_rules.Tried]) -> dict[str, Any]:
    results = [{"damage": damage, "result": "caught" if is_caught else "missed"} for damage, is_caught in tried]
    return _entry(all(is_caught for _, is_caught in tried), results)


def _try_rule(lab: Lab, rule: Rule) -> dict[str, Any]:
    target, harms = Target(lab, rule), harms_of(rule)
    if rule.status not in LOOKED:
        return _entry(False, [], f"it could not run: {rule.message}" if rule.message else "its tables were not built")
    try:
        if harms[0].how in ON_FILES:
            return _all_of(list(shape_rules.try_files(lab, rule, harms[0])))
        if target.node.materialized == "ephemeral":
            return _entry(False, [], "an ephemeral model cannot be damaged")
        if not lab.value(f"select count(*) from {target.saved.table} where {target.in_scope}"):
            return _entry(False, [], "no row meets its condition" if rule.where else "its table has no rows")
        lab.replace("airlock_lab.before", _findings(lab, rule))
        demands = _declared_demands(lab, rule) or [
            demand for harm in harms for demand in ON_ROWS[harm.how](target, harm)
        ]
        tried = [_climb(lab, rule, demand) for demand in demands]
    except duckdb.Error as error:
        return _entry(False, [], f"it could not be tried: {str(error).splitlines()[0]}")
    results = [result for ladder in tried for result in ladder]
    if tried and all(ladder and ladder[-1]["result"] == "caught" for ladder in tried):
        return _entry(True, results)
    if (
        rule.status != "pass"
        and lab.value("select count(*) from airlock_lab.before")
        and not _declared_demands(lab, rule)
    ):
        return _entry(True, results, "it fails on the data as it is")
    return _entry(False, results, None if results else "no damage could be made that its settings forbid")


def _declared_demands(lab: Lab, rule: Rule) -> list[Demand]:
    return [
        [Damage(f"the declared fault {fault.name}", {node.id: fault.query(lab.saved(node))})]
        for node in (lab.build.nodes[key] for key in rule.parents)
        for fault in declared_faults(node.settings)
        if rule.name in fault.must_break
    ]


def _check_must_break(lab: Lab) -> None:
    for node in lab.build.nodes.values():
        readers = [rule.name for rule in lab.build.rules.values() if node.id in rule.parents]
        for fault in declared_faults(node.settings):
            if strangers := [name for name in fault.must_break if name not in readers]:
                raise AirlockError(f"fault {fault.name} must break {strangers[0]}, which is no rule on {node.name}")


def _findings(lab: Lab, rule: Rule) -> str:
    """What a rule finds, such that a failure whose figure only moved is not taken for a new one."""
    found = "_batch, _airlock_column, label, measure" if rule.is_measured else "*"
    return f"select {found} from ({lab.failures(rule)})"


def _climb(lab: Lab, rule: Rule, demand: Demand) -> list[dict[str, str]]:
    results = []
    for damage in demand:
        results.append({"damage": damage.description, "result": _result(lab, rule, damage)})
        if results[-1]["result"] == "caught":
            break
    return results


def _result(lab: Lab, rule: Rule, damage: Damage) -> str:
    try:
        with lab.experiment():
            for key, query in damage.tables.items():
                lab.put(lab.build.nodes[key], query, numbered=bool(damage.rows))
            if damage.rows:
                returned = f"select count(distinct {ROW}) from ({lab.failures(rule)}) where {among(damage.rows)}"
                return "caught" if lab.value(returned) == len(damage.rows) else "missed"
            is_new = lab.value(f"select count(*) from (({_findings(lab, rule)}) except all from airlock_lab.before)")
            return "caught" if is_new else "missed"
    except duckdb.Error as error:
        return f"error: {str(error).splitlines()[0]}"
