"""A stock of damages for rules that declare none of their own, such as singular tests and other packages' tests."""

import re
from collections.abc import Iterator

from dbt_airlock.evidence.prove.damage import Damage, Demand, Target
from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.plan import Node
from dbt_airlock.run.saved import ROW, Saved
from dbt_airlock.sql import identifier, literal

STRANGE_TEXT = "zz ?! 0 unheard of"
MOST_LITERALS = 6
COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--.*""")
"""Or quoted text, which may look like one."""


def general_demands(target: Target, harm: Harm) -> list[Demand]:
    return [general_damages(target, harm.condition)]


def general_damages(target: Target, condition: str | None) -> Iterator[Damage]:
    """Missing cells are not removed, since that could wake a rule that a NULL has silenced.

    Nor are they filled in, unless one of Airlock's rules reads a column that has no value at all.
    """
    rule, sandbox = target.rule, target.sandbox
    code = COMMENT.sub(r"\1", condition or rule.sql or "")
    others = [] if rule.type else [sandbox.plan.nodes[key] for key in rule.parents if key != rule.subject]
    tables = [(node, sandbox.saved(node)) for node in (target.node, *others) if node.exists]
    reads = [(node, saved, saved.mentioned_in(code) or saved.columns) for node, saved in tables]
    for is_everywhere in (False, True):
        for node, saved, columns in reads:
            scope = target.in_scope if node is target.node else "true"
            for name in columns:
                yield from _cell_damages(node, saved, name, code, scope, is_everywhere)
    for node, saved, columns in reads:
        first = (
            f"{ROW} = (select min({ROW}) from {saved.table} where {target.in_scope if node is target.node else 'true'})"
        )
        complete = " and ".join(f"{identifier(name)} is not null" for name in saved.mentioned_in(code)) or "true"
        yield Damage(f"a row of {node.name} repeated", {node.id: saved.repeating(first)})
        yield Damage(f"a row of {node.name} dropped", {node.id: saved.without(f"{first} and {complete}")})
        yield Damage(f"every row of {node.name} repeated", {node.id: saved.repeating("true")})
        yield Damage(f"every complete row of {node.name} dropped", {node.id: saved.without(complete)})
        for name in columns:
            yield Damage(f"{name} missing in every row of {node.name}", {node.id: saved.changed({name: "null"})})
            if rule.type and not sandbox.value(f"select count({identifier(name)}) from {saved.table}"):
                filling = literal("2000-01-01 00:00" if saved.kind(name) in (*TEMPORAL, "time") else "1")
                yield Damage(
                    f"{name} = {filling} in every row of {node.name}", {node.id: saved.changed({name: filling})}
                )


def _cell_damages(node: Node, saved: Saved, name: str, code: str, scope: str, is_everywhere: bool) -> Iterator[Damage]:
    cell = identifier(name)
    where = f"{scope} and {cell} is not null"
    if not is_everywhere:
        where = f"{ROW} = (select min({ROW}) from {saved.table} where {where})"
    for value in _values(saved.kind(name), cell, code):
        fitted = f"coalesce(try_cast({value} as {saved.types[name]}), {cell})"
        description = f"{name} = {value} in {'every' if is_everywhere else 'one'} row of {node.name}"
        yield Damage(description, {node.id: saved.changed({name: fitted}, where)})
    if not is_everywhere:
        yield Damage(f"{name} missing in one row of {node.name}", {node.id: saved.changed({name: "null"}, where)})


def _values(kind: str, cell: str, code: str) -> list[str]:
    """Values at the edges, and those that the rule's own text names."""
    texts = list(dict.fromkeys(re.findall(r"'((?:[^']|'')*)'", code)))[:MOST_LITERALS]
    numbers = list(dict.fromkeys(re.findall(r"(?<![\w.'\"])-?\d+(?:\.\d+)?", code)))[:MOST_LITERALS]
    if kind in NUMERIC:
        near = [f"{number}{step}" for number in numbers for step in (" + 1", " - 1", "")]
        return [f"{cell} + 1", f"{cell} - 1", *near, "0", "-1", "999", "-999", "999999999", "-999999999"]
    if kind in TEMPORAL:
        return [f"{cell} {sign} interval {span}" for span in ("1 day", "100 years") for sign in "+-"]
    if kind == "time":
        return [f"{cell} + interval 1 hour", f"{cell} - interval 1 hour", "'00:00'", "'23:59:59'"]
    if kind == "boolean":
        return [f"not {cell}"]
    changed = [f"upper({cell})", f"lower({cell})", f"repeat({cell}, 1000)"]
    return [literal(STRANGE_TEXT), "''", *(f"'{text}'" for text in texts), *changed]
