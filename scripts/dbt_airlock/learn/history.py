"""The batches to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.messages import Message
from dbt_airlock.read.feed import order
from dbt_airlock.rule_names import is_learnt
from dbt_airlock.run.plan import Node, Rule
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import BATCH, ROW

TABLE = f"{SCHEMA}.history"
GLIMPSE = f"{SCHEMA}.glimpse"
"""For a sample of it."""
PLACE = "_airlock_place"


class CalendarPart(Message):
    pattern: str
    low: int
    high: int
    is_of_date: bool


class Facts(Message):
    path: Path
    described_in: Path | None
    readers: dict[Path, bool]
    """The models that read the table, and whether each does so through `airlock.passed`."""
    types: dict[str, str]
    calendar_parts: list[CalendarPart]
    batches: str
    levels: str
    """The query by which a band's level follows the table `steps`."""
    is_held: list[str]
    """Each of these is also true of what was dismissed."""
    last_held: list[str]
    """By the rules that can no longer run, when they last could."""


@dataclass(frozen=True)
class History:
    """Its rows are in TABLE, with the PLACE of their batch from 0 on."""

    sandbox: Sandbox
    node: Node
    facts: Facts
    batches: Sequence[str]
    every: Sequence[str]
    """With those that the present rules hold or stop."""
    held_by_learnt: Sequence[str]
    """Those that are left out, and that only learnt rules hold."""

    @property
    def left_out(self) -> list[str]:
        good = set(self.batches)
        return [batch for batch in self.every if batch not in good]

    def kind(self, name: str) -> str:
        return self.facts.types[name].partition("(")[0]

    @cached_property
    def rows(self) -> int:
        return int(self.sandbox.value(f"select count(*) from {TABLE}"))

    @cached_property
    def usual_rows(self) -> float:
        return float(self.sandbox.value(f"select median(n) from (select count(*) as n from {TABLE} group by {PLACE})"))

    def where(self, condition: str, rows: str = TABLE) -> frozenset[int]:
        """The places of the batches with a row that meets the condition."""
        return frozenset(self.sandbox.values(f"select distinct {PLACE} from {rows} where {condition}"))

    def by_batch(self, aggregate: str) -> list[Any]:
        return self.sandbox.values(f"select {aggregate} from {TABLE} group by {PLACE} order by {PLACE}")

    def sample(self, rows: int) -> str:
        """The same rows every time, in no order of their own."""
        return f"(select * from {TABLE} order by hash({ROW}) limit {rows})"


def table_to_learn(sandbox: Sandbox, name: str | None) -> Node:
    tables = [node for node in sandbox.plan.nodes.values() if not node.is_airlocks_own]
    chosen = [node for node in tables if node.name == name] if name else [node for node in tables if node.load]
    if len(chosen) != 1:
        raise AirlockError(
            f"say which table to learn, with --table: {', '.join(node.name for node in chosen or tables)}."
        )
    (node,) = chosen
    if node.kind not in ("seed", "model") or node.is_ephemeral:
        raise AirlockError(f"{node.name} is no seed, table or view. Learn a model that selects from it.")
    if not node.exists:
        raise FellShort(f"{node.name} could not be built, so there is nothing to learn from. {node.message or ''}")
    if "_batch" not in sandbox.types_of(f"from {node.relation}"):
        raise AirlockError(f"{node.name} has no _batch column, and rules are learnt from one batch after another.")
    if node.settings.get("publish"):
        raise AirlockError(f"{node.name} is published, so no batch of it can be held. Learn a table that it reads.")
    return node


def own_rules_on(sandbox: Sandbox, node: Node) -> list[Rule]:
    return [rule for rule in sandbox.plan.rules_on(node) if not is_learnt(rule.name)]


def history_of(sandbox: Sandbox, node: Node, with_held: bool) -> History:
    """With `with_held`, what only learnt rules hold counts as good. What was dismissed never does."""
    own = own_rules_on(sandbox, node)
    learnt = [rule for rule in sandbox.plan.rules_on(node) if is_learnt(rule.name) and not with_held]
    if broken := next((rule for rule in own if not rule.has_looked), None):
        raise AirlockError(f"the rule {broken.name} could not run. {broken.message or ''} Mend it first.")
    # After a column has changed, rules that were learnt before may no longer run. They are about to be rewritten.
    outdated = [rule.name for rule in learnt if not rule.has_looked]
    on_files = [rule for rule in own if rule.declared.by_kind.get("empty_column")]
    on_rows = [rule for rule in own if rule not in on_files]
    groups = [[rule.name for rule in rules if rule.has_looked] for rules in (on_rows, on_files, learnt)]
    facts = sandbox.ask("_learning_facts", node.id, groups, outdated, answer=Facts)
    if direct := [path for path, is_filtered in facts.readers.items() if not is_filtered]:
        raise AirlockError(
            f"{direct[0]} reads {node.name} directly, so no batch could be held. "
            f"Have it select from ({{{{ airlock.passed(ref('{node.name}')) }}}})."
        )
    saved = sandbox.saved(node)
    every = sandbox.values(f"select batch from ({facts.batches}) order by place")
    _check_order(node, every)
    by_own, by_files, by_learnt = (
        set(sandbox.values(f"select distinct {BATCH} from {saved.table} as candidate where {is_held}"))
        for is_held in facts.is_held
    )
    by_own |= _failed(sandbox, own, "stop") | (by_files & _failed(sandbox, on_files, "hold_batch"))
    by_learnt = (by_learnt | _failed(sandbox, learnt, "stop") | set(facts.last_held)) - by_own
    good = [batch for batch in every if batch not in by_own and batch not in by_learnt]
    places = f"select unnest([{sql.literals(good)}]::text[]) as {BATCH}, unnest(range({len(good)})) as {PLACE}"
    sandbox.replace(TABLE, f"select * from {saved.table} inner join ({places}) using ({BATCH})")
    return History(sandbox, node, facts, good, every, [batch for batch in every if batch in by_learnt])


def _failed(sandbox: Sandbox, rules: Sequence[Rule], action: str) -> set[str]:
    """A column that is suddenly empty is only unusual, and what is unusual is for learnt rules to say."""
    batches: set[str] = set()
    for rule in rules:
        if rule.status in ("fail", "warn"):
            is_firm = "kind <> 'empty_column'" if rule.declared.by_kind.get("empty_column") else "true"
            failed = sandbox.failed_batches(rule, f"_airlock_action = '{action}' and {is_firm}")
            batches.update(batch for batch, _ in failed)
    return batches


def _check_order(node: Node, batches: Sequence[str]) -> None:
    """Batches in a wrong order would hide a trend, and a new file would land among the old."""
    if node.load and not node.settings.get("batch"):
        for doubt in order.doubts(batches, node.settings.get("period")):
            if doubt.remedy != order.KEEP_ONE or not order.order_key(doubt.file, node.settings.get("period")):
                raise AirlockError(
                    f"the files' order cannot be told. {doubt.file}: {doubt.message}. {order.SET_PERIOD}"
                )
