"""Putting common faults into the history's later batches, to see which of them the rules catch."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import duckdb

from dbt_airlock.evidence.faults import Fault
from dbt_airlock.evidence.firing import GIVEN
from dbt_airlock.learn.history import History
from dbt_airlock.learn.roles import Column
from dbt_airlock.rule_names import is_learnt
from dbt_airlock.run.plan import Rule
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.run.saved import BATCH, Saved, as_table
from dbt_airlock.sql import identifier
from dbt_airlock.terminal import progress

WHOLE_BATCH = ""
MOST_RUNS = 12
CELLS_IN_ALL_RUNS = 8_000_000
"""A large history gets fewer runs."""
TRIED = f"{SCHEMA}.tried"


@dataclass
class Tally:
    tried: int = 0
    caught: int = 0


Trial = tuple[str, Fault]
"""A column, and a fault in it."""


def common_faults(columns: Sequence[Column]) -> Iterator[Trial]:
    yield WHOLE_BATCH, Fault("half the rows", {"kind": "drop", "share": 0.5})
    yield WHOLE_BATCH, Fault("every row twice", {"kind": "repeat", "share": 1})
    yield WHOLE_BATCH, Fault("a tenth repeated", {"kind": "repeat", "share": 0.1})
    filled = [column for column in columns if column.present]
    for at, column in enumerate(filled):
        faults = {f"{share:.0%} blank": {"kind": "blank", "share": share} for share in (0.1, 0.5, 1)}
        if column.is_number or column.kind == "text":
            value = 0 if column.is_number else "UNKNOWN"
            faults |= {
                f"{share:.0%} {value}": {"kind": "sentinel", "value": value, "share": share} for share in (0.1, 0.5)
            }
        if column.is_number:
            faults |= {f"times {by:,}": {"kind": "scale", "by": by} for by in (10, 100, 1000)}
        if column.kind == "text":
            faults |= {f"{share:.0%} case": {"kind": "case", "share": share} for share in (0.1, 1)}
            faults |= {"10% typo": {"kind": "typo"}, "10% space": {"kind": "pad"}}
        yield from ((column.name, Fault(name, {**terms, "column": column.name})) for name, terms in faults.items())
        if other := next((other for other in filled[at + 1 :] if other.kind == column.kind), None):
            yield (
                column.name,
                Fault(f"swapped with {other.name}", {"kind": "swap", "columns": [column.name, other.name]}),
            )


def try_faults(
    history: History, columns: Sequence[Column], odd: Collection[str], learnt: Collection[str]
) -> tuple[dict[str, dict[str, Tally]], list[str]]:
    """By column and fault; and the batches that the old learnt rules held and the new ones do not.

    `learnt` names the new rules that count. Each run gives every other batch a fault of its own, so that the
    batch before each is as it came.
    """
    sandbox, trials = history.sandbox, list(common_faults(columns))
    saved = sandbox.saved(history.node)
    rules = [
        rule
        for rule in sandbox.plan.rules_on(history.node)
        if rule.has_looked and (rule.name in learnt if is_learnt(rule.name) else _judges_rows(rule))
    ]
    held = _failing(history, rules, f"from {saved.table}") if history.left_out else set()
    later = [batch for batch in history.batches[len(history.batches) // 3 :] if batch not in odd and batch not in held]
    affordable = max(1, CELLS_IN_ALL_RUNS // (history.rows * len(columns)))
    runs = min(MOST_RUNS, affordable, math.ceil(len(trials) / max(1, len(later) // 2)))

    tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    waiting = itertools.cycle(trials)
    for run in range(runs):
        progress(f"Trying faults, round {run + 1} of {runs}")
        victims = _put_faults(history, saved, dict(zip(later[run % 2 :: 2], waiting, strict=False)))
        faulty = replace(saved, table=TRIED).only(victims)
        caught = _failing(
            history, rules, f"from {saved.only(victims, negated=True).table} union all from {faulty.table}"
        )
        for batch, (column, fault) in victims.items():
            tallies[column][fault.name].tried += 1
            tallies[column][fault.name].caught += batch in caught
    return tallies, [batch for batch in history.held_by_learnt if batch not in held]


def _judges_rows(rule: Rule) -> bool:
    return rule.action != "warn" and (rule.remembers or bool(rule.type and rule.returns == "rows"))


def _failing(history: History, rules: Sequence[Rule], rows: str) -> set[str]:
    """The batches that fail with these rows in the table's place. A source may be one that cannot be replaced."""
    history.sandbox.replace(GIVEN, as_table(rows))
    queries = [f"select _batch::text from ({rule.failures()})".replace(history.node.relation, GIVEN) for rule in rules]
    return {batch for query in queries for batch in history.sandbox.values(f"select distinct * from ({query})")}


def _put_faults(history: History, saved: Saved, plan: dict[str, Trial]) -> dict[str, Trial]:
    """Those that changed their batch. Its rows are then in TRIED."""
    sandbox = history.sandbox
    sandbox.replace(TRIED, f"from {saved.table} limit 0")
    for batch, (_, fault) in plan.items():
        try:
            sandbox.connection.execute(f"insert into {TRIED} {fault.query(saved.only([batch]))}")
        except (duckdb.ConversionException, duckdb.OutOfRangeException):
            continue  # The column's type cannot hold it, so such a file would not load.
    content = f"select {BATCH}, count(*), sum(hash({', '.join(map(identifier, saved.columns))}))"
    before = f"{content} from {saved.only(plan).table} group by 1"
    changed = {batch for batch, *_ in sandbox.rows(f"{content} from {TRIED} group by 1 except {before}")}
    return {batch: trial for batch, trial in plan.items() if batch in changed}
