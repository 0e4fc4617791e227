"""Which columns the rules judge, going by their names."""

import re
from collections import defaultdict
from collections.abc import Mapping

from dbt_airlock.explain.facts import Coverage, Members, RuleFacts


def coverage_of(dataset: Members, names: Mapping[str, list[str]]) -> Coverage:
    """A column of a published table is guarded by a rule on that table, or on any that it is built from."""
    read, guarded = {}, defaultdict[str, set[str]](set)
    for rule in dataset.rules:
        if rule.has_looked and rule.settings.get("reads") != []:
            read[rule.unique_id] = _named_in(_text_read_by(rule), names.get(rule.subject_id, []))
            guarded[rule.subject_id].update(map(str.lower, read[rule.unique_id]))
    # Parents come first.
    for node in dataset.nodes:
        guarded[node.unique_id].update(*(guarded[parent] for parent in node.parents))
    unguarded = {
        table.name: [name for name in names.get(table.unique_id, []) if name.lower() not in guarded[table.unique_id]]
        for table in dataset.tables
        if table.was_built
    }
    return Coverage(columns=read, unguarded={table: left for table, left in unguarded.items() if left})


def _text_read_by(rule: RuleFacts) -> str:
    """What it declares that it `reads`, or else its SQL."""
    if reads := rule.settings.get("reads"):
        return " ".join(map(str, reads))
    if rule.rule_type and rule.written.get("column_name"):
        return str(rule.written["column_name"])
    code = _only_code(rule.sql or "")
    # A rule on every column of its baseline quotes those that it judges.
    return code if rule.settings.get("needs") is None else " ".join(re.findall('"[^"]+"|`[^`]+`', code))


def _only_code(sql: str) -> str:
    return re.sub(r"'[^']*'|--[^\n]*", "", sql)


def _named_in(text: str, names: list[str]) -> list[str]:
    code = _only_code(text).lower()
    words = set(re.findall(r"\w+", code))
    return [name for name in names if name.lower() in (words if name.isidentifier() else code)]
