"""The batches to learn from."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.learn import FEWEST_BATCHES
from dbt_airlock.messages import Message
from dbt_airlock.read.feed import order
from dbt_airlock.rule_names import is_learnt
from dbt_airlock.run.plan import Node, Plan, Rule, Step
from dbt_airlock.run.runner import SCHEMA
from dbt_airlock.run.sandbox import WHOLE_TABLE, Sandbox
from dbt_airlock.run.saved import BATCH, BATCH_OF_ROW, ROW
from dbt_airlock.words import counted

TABLE = f"{SCHEMA}.history"
GLIMPSE = f"{SCHEMA}.glimpse"
"""For a sample of it."""
PLACE = "_airlock_place"
IN_ORDER = re.compile(r"\D*(\d+|(19|20)\d\d\D+\d\d?)\D*")
"""Of names that are no date or number: a counter, or a year and then its week or quarter."""
BANDS, STRAYS = "as_usual", "no_strays"
"""The rules that `learn` has to know again once they are compiled."""


class CalendarPart(Message):
    pattern: str
    low: int
    high: int
    is_of_date: bool


class Described(Message):
    """Where a table's YAML is."""

    name: str
    kind: str
    source: str | None
    package: str | None
    """If it is not the project's own."""
    path: Path
    described_in: Path | None

    @property
    def place(self) -> list[tuple[str, str]]:
        """The way to it: each list's key, and the name of the entry in it."""
        return [("sources", self.source), ("tables", self.name)] if self.source else [(f"{self.kind}s", self.name)]


class Facts(Message):
    table: Described
    is_in_a_dataset: bool
    readers: dict[Path, bool]
    """The models that read the table, and whether each does so through `airlock.passed`."""
    types: dict[str, str]
    unparsed: str | None
    """A loaded seed's table of odd cells."""
    calendar_parts: list[CalendarPart]
    batches: str | None
    """A query for them, if the table has any."""
    levels: str
    """The query by which a band's level follows the table `steps`."""
    is_held: list[str]
    """Each of these is also true of what was dismissed."""
    last_held: list[str]
    """By the rules that can no longer run, when they last could."""


@dataclass(frozen=True)
class History:
    """Its rows are in TABLE, with the PLACE of their batch from 0 on, and their `row_hash` as ROW."""

    sandbox: Sandbox
    node: Node
    facts: Facts
    batches: Sequence[str]
    every: Sequence[str]
    """With those that the present rules hold or stop. One that may still be filling is in neither."""
    held_by_learnt: Sequence[str]
    """Those that are left out, and that only learnt rules hold."""

    @property
    def left_out(self) -> list[str]:
        good = set(self.batches)
        return [batch for batch in self.every if batch not in good]

    @property
    def is_short(self) -> bool:
        """Too short to tell what a batch is usually like."""
        return len(self.batches) < FEWEST_BATCHES

    @property
    def key(self) -> list[str]:
        declared = self.node.settings.get("key") or []
        return list(map(str, declared if isinstance(declared, list) else [declared]))

    @property
    def row_hash(self) -> str:
        return f"hash({', '.join(map(sql.identifier, ['_row_id'] if self.node.load else self.facts.types))})"

    @property
    def stem(self) -> str:
        """How the names of its rules and its seed start."""
        return "_".join(filter(None, [self.facts.table.source, self.node.name]))

    @property
    def why_it_cannot_hold(self) -> str | None:
        name = self.node.name
        if self.node.settings.get("publish"):
            return f"{name} is itself published"
        if direct := [path for path, reads_what_passed in self.facts.readers.items() if not reads_what_passed]:
            return f"{direct[0]} reads {name} directly, and not through airlock.passed"
        return None if self.facts.is_in_a_dataset else f"no model with `publish` is made from {name}"

    @property
    def on_fail(self) -> str:
        return "warn" if self.why_it_cannot_hold else "hold_batch"

    @cached_property
    def is_dated(self) -> bool:
        return bool(self.sandbox.value(f"select count(*) = count(start) from ({self.facts.batches})"))

    @cached_property
    def sizes(self) -> Counter[int]:
        return self.where("true")

    def kind(self, name: str) -> str:
        return self.facts.types[name].partition("(")[0]

    @property
    def rows(self) -> int:
        return self.sizes.total()

    @property
    def usual_rows(self) -> float:
        return statistics.median(self.sizes.values())

    def where(self, condition: str, rows: str = TABLE) -> Counter[int]:
        """How many rows meet the condition, by the place of their batch."""
        return Counter(dict(self.sandbox.rows(f"select {PLACE}, count(*) from {rows} where {condition} group by 1")))

    def by_batch(self, aggregate: str) -> list[Any]:
        return self.sandbox.values(f"select {aggregate} from {TABLE} group by {PLACE} order by {PLACE}")

    def sample(self, rows: int) -> str:
        """The same rows every time, in no order of their own."""
        return f"(select * from {TABLE} order by {ROW} limit {rows})"


def table_to_learn(plan: Plan, name: str | None) -> Node:
    tables = [node for node in plan.nodes.values() if not node.is_airlocks_own]
    chosen = [node for node in tables if (name in (node.name, node.id.split(".", 2)[-1]) if name else node.load)]
    # A model may have the name of the source that it reads.
    chosen = [node for node in chosen if node.kind != "source"] or chosen
    if len(chosen) != 1:
        names = ", ".join(node.id.split(".", 2)[-1] for node in chosen or tables)
        raise AirlockError(f"say which table to learn, with --table: {names or 'a seed, a model, or SOURCE.TABLE'}.")
    (node,) = chosen
    if node.is_ephemeral:
        raise AirlockError(f"{node.name} is no table or view. Learn a model that selects from it.")
    return node


def steps_to_learn(plan: Plan, name: str | None) -> list[Step]:
    """The table and its rules, all that they read, and the rules on that."""
    node = table_to_learn(plan, name)
    needed = set(plan.above[node.id])
    while more := set[str]().union(*(plan.above[r.id] for r in plan.rules.values() if r.subject in needed)) - needed:
        needed |= more
    return [step for step in plan.steps if step.id in needed]


def own_rules_on(sandbox: Sandbox, node: Node) -> list[Rule]:
    return [rule for rule in sandbox.plan.rules_on(node) if not is_learnt(rule.name)]


def history_of(sandbox: Sandbox, node: Node, with_held: bool) -> History:
    """With `with_held`, what only learnt rules hold counts as good. What was dismissed never does."""
    if not node.exists:
        raise FellShort(f"{node.name} could not be built, so there is nothing to learn from. {node.message or ''}")
    own = [rule for rule in own_rules_on(sandbox, node) if rule.is_airlocks or rule.has_looked]
    learnt = [rule for rule in sandbox.plan.rules_on(node) if is_learnt(rule.name) and not with_held]
    if broken := next((rule for rule in own if not rule.has_looked), None):
        raise AirlockError(f"the rule {broken.name} could not run. {broken.message or ''} Mend it first.")
    # After a column has changed, rules that were learnt before may no longer run. They are about to be rewritten.
    outdated = [rule.name for rule in learnt if not rule.has_looked]
    on_files = [rule for rule in own if rule.declared.by_kind.get("empty_column")]
    on_rows = [rule for rule in own if rule not in on_files]
    groups = [[rule.name for rule in rules if rule.has_looked] for rules in ([], on_rows, on_files, learnt)]
    facts = sandbox.ask("_learning_facts", node.id, groups, outdated, answer=Facts)
    if node.load and (direct := [path for path, is_filtered in facts.readers.items() if not is_filtered]):
        raise AirlockError(
            f"{direct[0]} reads {node.name} directly, so no batch could be held. "
            f"Have it select from ({{{{ airlock.passed(ref('{node.name}')) }}}})."
        )
    every = _whole_batches(sandbox, node, facts.batches) if facts.batches else [WHOLE_TABLE]
    batch_of_row = BATCH_OF_ROW if facts.batches else sql.literal(WHOLE_TABLE)
    dismissed, by_own, by_files, by_learnt = (
        set(sandbox.values(f"select distinct {batch_of_row} from (from {node.rows}) as candidate where {is_held}"))
        for is_held in facts.is_held
    )
    by_own |= _failed(sandbox, own, "stop") | (by_files & _failed(sandbox, on_files, "hold_batch"))
    by_learnt = (by_learnt | _failed(sandbox, learnt, "stop") | set(facts.last_held)) - by_own
    good = [batch for batch in every if batch not in by_own and batch not in by_learnt]
    if len(good) >= FEWEST_BATCHES:
        _check_order(node, every)
    elif len(every) >= FEWEST_BATCHES or any(rule.generic == BANDS for rule in sandbox.plan.rules_on(node)):
        besides = f", besides {len(every) - len(good)} that its rules hold or stop" * (good != every)
        raise FellShort(
            f"{node.name} has {counted(len(good), 'batch')}{besides}. "
            f"Learning what is usual for a batch takes at least {FEWEST_BATCHES}."
        )
    else:
        # The rules will only warn, and a file that breaks its contract has the most need of them.
        good, by_learnt = [batch for batch in every if batch not in dismissed], set()
    history = History(sandbox, node, facts, good, every, [batch for batch in every if batch in by_learnt])
    places = f"select unnest([{sql.literals(good)}]::text[]) as {BATCH}, unnest(range({len(good)})) as {PLACE}"
    rows = f"select *, {history.row_hash} as {ROW}, {batch_of_row} as {BATCH} from {node.rows}"
    if not sandbox.replace(TABLE, f"from ({rows}) inner join ({places}) using ({BATCH})"):
        raise FellShort(f"{node.name} has no rows, so there is nothing to learn from.")
    return history


def _whole_batches(sandbox: Sandbox, node: Node, query: str) -> list[str]:
    found = sandbox.rows(f"select batch, is_filling, coalesce(start, as_number) from ({query}) order by place")
    names = [batch for batch, _, _ in found]
    if node.settings.get("batch") and not node.load:
        if unbatched := sandbox.value(f"select count(*) - count(_batch) from {node.rows}"):
            raise AirlockError(
                f"the batch of {counted(unbatched, 'row')} of {node.name} is null. Use columns that are never null."
            )
        if any(position is None and not IN_ORDER.fullmatch(batch) for batch, _, position in found):
            raise AirlockError(
                f"the order of the batches of {node.name} cannot be told from names such as {names[-1]}. "
                "Give each a date such as 2026-01-31, or a number."
            )
    return [batch for batch, is_filling, _ in found if not is_filling] or names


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
