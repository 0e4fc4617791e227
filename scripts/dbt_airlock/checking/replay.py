"""Running a plan on the given files, in the order of a build. Unlike a build, it goes on past rows that fail."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import duckdb

from dbt_airlock import sql
from dbt_airlock.checking import failures
from dbt_airlock.checking.bench import COMPILED, Bench
from dbt_airlock.checking.feeds import Feed, Loader
from dbt_airlock.checking.plan import Graph, Node, Plan, Rule, Step
from dbt_airlock.checking.shares import Share, share_of
from dbt_airlock.intake.locate import Export

MOST_RULES_AT_ONCE = 4


@dataclass(frozen=True)
class Outcome:
    """What came of a rule."""

    counts: Mapping[str, int] = field(default_factory=dict)
    """Its failures that concern the given files, by action."""
    not_applied: str | None = None
    error: str | None = None


def steps_for(graph: Graph, feeds: Sequence[str]) -> tuple[list[Node], list[Rule]]:
    """The rules and datasets' tables that read these feeds, what they need, and all that keeps bad rows out of that."""
    rules = {rule.id: rule for rule in graph.rules_reading(feeds)}
    below = [node for node in graph.nodes.values() if not graph.above[node.id].isdisjoint(feeds)]
    models = [node for node in below if graph.datasets_with(node) and not node.only_passes]
    while True:
        needed = set(feeds).union(*(graph.above[step.id] for step in [*models, *rules.values()] if not step.obstacle))
        on_needed = [rule for rule in graph.rules.values() if rule.subject in needed and rule.id not in rules]
        if not (more := {rule.id: rule for rule in on_needed if rule.is_guard or rule.action == "stop"}):
            return [node for node in graph.nodes.values() if node.id in needed], list(rules.values())
        rules |= more


class Replay:
    def __init__(
        self, plan: Plan, bench: Bench, loader: Loader, given: Mapping[str, Sequence[Export]], is_alone: bool
    ) -> None:
        self.plan, self.graph, self.bench, self.loader = plan, plan.graph, bench, loader
        self.given, self.is_alone = given, is_alone
        self.feeds: dict[str, Feed] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.made: list[Node] = []
        self.has_failures = False
        self._shares: dict[str, Share] = {}
        self._blocked: dict[str, Outcome] = {}
        """By node, what comes of any rule that reads it."""

    def run(self) -> None:
        nodes, waiting = steps_for(self.graph, list(self.given))
        unmade = {node.id for node in nodes}
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_RULES_AT_ONCE)) as pool:
            for node in nodes:
                self._make(node)
                unmade.remove(node.id)
                ready = [rule for rule in waiting if unmade.isdisjoint(rule.parents)]
                waiting = [rule for rule in waiting if not unmade.isdisjoint(rule.parents)]
                for rule in ready:
                    self._find_share(rule)
                found = list(pool.map(self._apply, ready))
                self.outcomes |= zip((rule.id for rule in ready), found, strict=True)
                for rule in ready:
                    self._block_below(rule)

    @property
    def errors(self) -> list[str]:
        """Why tables could not be built, or rules could not run."""
        errors = [each.error for each in [*self._blocked.values(), *self.outcomes.values()] if each.error]
        return list(dict.fromkeys(errors))

    def tables_with(self, *actions: str) -> set[str]:
        """The ids of those in which the given files cause such failures."""
        return {self.graph.rules[id].subject for id, each in self.outcomes.items() if each.counts.keys() & actions}

    def concerns_given(self, step: Step) -> bool:
        return not self.graph.above[step.id].isdisjoint(self.given)

    def feeds_above(self, step: Step) -> list[Feed]:
        return [feed for id, feed in self.feeds.items() if id in self.graph.above[step.id]]

    def _blocker_of(self, step: Step) -> Outcome | None:
        if step.obstacle:
            return Outcome(not_applied=step.obstacle)
        return next((outcome for id, outcome in self._blocked.items() if id in self.graph.above[step.id]), None)

    def _failed(self, step: Step, error: object) -> Outcome:
        cause = f"{step.name} could not {'run' if isinstance(step, Rule) else 'be built'}: {str(error).splitlines()[0]}"
        if not self.plan.is_duckdb:
            return Outcome(not_applied=f"on DuckDB, {cause}")
        # A build would have stopped before it came to the rows that cause this.
        for id, outcome in self.outcomes.items():
            if "stop" in outcome.counts and self.graph.rules[id].subject in self.graph.above[step.id] - {step.id}:
                return Outcome(not_applied=f"it reads rows that fail {self.graph.rules[id].name}")
        return Outcome(error=cause)

    def _make(self, node: Node) -> None:
        if node.id in self.given:
            self.feeds[node.id] = self.loader.given(node, self.given[node.id], self.is_alone)
        elif self._blocker_of(node) or node.materialized == "ephemeral":
            return
        elif node.load:
            self.feeds[node.id] = self.loader.other(node)
            if not self.feeds[node.id].others:
                self._blocked[node.id] = Outcome(not_applied=f"{node.name} has no files")
        elif node.status != "success":
            self._blocked[node.id] = self._failed(node, node.message or node.status)
            return
        else:
            kept = f"from {COMPILED}.{sql.identifier(node.schema_name)}.{sql.identifier(node.alias)}"
            kind = "view" if node.materialized in ("view", "seed") else "table"
            try:
                self.bench.rows(f"create {kind} {node.relation} as {_enclosed(node.sql or kept)}")
                if node.materialized == "view" and not node.only_passes and self._is_last(node):
                    self.bench.rows(f"select max(hash(*columns(*))) from {node.relation}")
            except duckdb.Error as error:
                self._blocked[node.id] = self._failed(node, error)
                return
        self.made.append(node)

    def _is_last(self, node: Node) -> bool:
        """Whether no model reads it, so that only publishing would meet a value that a view cannot give."""
        return not any(node.id in other.parents for other in self.graph.nodes.values())

    def _find_share(self, rule: Rule) -> None:
        subject = self.graph.nodes[rule.subject]
        if subject.id in self._shares or self._blocker_of(rule):
            return
        try:
            self._shares[subject.id] = share_of(self.bench, subject, self.feeds_above(subject))
        except duckdb.Error as error:
            self._blocked[subject.id] = self._failed(subject, error)

    def _apply(self, rule: Rule) -> Outcome:
        try:
            outcome = self._blocker_of(rule) or self._lack_for(rule)
            if outcome is None:
                return self._look(rule)
            if rule.is_guard and rule.failing:
                # The models below read its failures.
                kept = rule.relation.replace(sql.identifier(self.graph.database), COMPILED, 1)
                self.bench.rows(f"create table {rule.relation} as from {kept} limit 0")
            return outcome
        except duckdb.Error as error:
            return self._failed(rule, error)

    def _lack_for(self, rule: Rule) -> Outcome | None:
        """Why a rule could give a wrong answer on these files, if it could."""
        feeds, share = self.feeds_above(rule), self._shares[rule.subject]
        is_whole, subject = all(feed.is_whole for feed in feeds), self.graph.nodes[rule.subject]
        if not rule.failing:
            return self._failed(rule, rule.message or "dbt did not compile it")
        if not is_whole and (rule.scope == "feed" or rule.remembers):
            return Outcome(not_applied=_lacking(feeds) or "it needs the feed's other files")
        if not is_whole and not share.has_rows and not subject.load:
            return Outcome(not_applied=f"no row of these files reaches {subject.name}")
        return None

    def _look(self, rule: Rule) -> Outcome:
        share, subject = self._shares[rule.subject], self.graph.nodes[rule.subject]
        ((returned,),) = self.bench.rows(f"create table {rule.relation} as {_enclosed(rule.sql or '')}")
        counts = self._keep_failures(rule, returned) if returned or rule.gravity else {}
        unjudged = []
        if (returned or rule.gravity) and not counts:
            unjudged = self.bench.rows(
                f"select reason from ({rule.unjudged}) where {share.has_batch} order by 1 limit 1"
            )
        is_of_one_row = rule.kind in ("validity", "completeness") and rule.returns in ("rows", "files", "columns")
        if counts:
            return Outcome(counts)
        if not share.has_rows and not (subject.load and rule.returns == "files"):
            return Outcome(not_applied=f"no row of these files reaches {subject.name}")
        if unjudged:
            return Outcome(not_applied=unjudged[0][0] or "it found no values to judge")
        return Outcome(not_applied=None if is_of_one_row else _lacking(self.feeds_above(rule)))

    def _keep_failures(self, rule: Rule, returned: int) -> dict[str, int]:
        failing = failures.query_for(self.bench, rule, returned)
        if failing is None:
            return {}
        self.has_failures = True
        if not self.concerns_given(rule):
            return failures.keep_of_other_feed(self.bench, rule, failing)
        seed = self.feeds.get(rule.subject)
        is_replaced = seed is not None and seed.contract.feed.mode != "append"
        return failures.keep(self.bench, rule, failing, self._shares[rule.subject], self.feeds_above(rule), is_replaced)

    def _block_below(self, rule: Rule) -> None:
        """Nothing is to be learnt from a file that cannot be read, or from a lookup that a build would refuse."""
        outcome, subject = self.outcomes[rule.id], self.graph.nodes[rule.subject]
        if outcome.error and rule.is_guard:
            self._blocked.setdefault(subject.id, Outcome(not_applied=f"{rule.name} could not run"))
        elif "stop" in outcome.counts and (rule.returns == "files" or not self.concerns_given(rule)):
            self._blocked.setdefault(subject.id, Outcome(not_applied=f"{subject.name} fails {rule.name}"))


def _enclosed(query: str) -> str:
    return f"(\n{query.rstrip().removesuffix(';')}\n)"


def _lacking(feeds: Sequence[Feed]) -> str | None:
    names = [name for feed in feeds for name in feed.lacking]
    return f"it needs {names[0]} as readers have it, and that has left the inbox" if names else None
