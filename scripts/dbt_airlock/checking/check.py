"""Running a project's plan on the given files. Unlike a build, a check goes on past rows that fail."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.checking import cache, failures
from dbt_airlock.checking.compiled import CompiledProject
from dbt_airlock.checking.database import COMPILED, CheckDatabase
from dbt_airlock.checking.feeds import LoadedFeed, Loader
from dbt_airlock.checking.given import Inboxes, by_feed
from dbt_airlock.checking.shares import Share, share_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.read.locate import Export
from dbt_airlock.run.plan import Node, Rule, Step

MOST_RULES_AT_ONCE = 4
CALL_OF_PASSED = re.compile(r"\s*\{\{ *airlock\.passed\(ref\(.\w+.\)\) *\}\}\s*")


@dataclass(frozen=True)
class Outcome:
    """What came of a rule."""

    counts: Mapping[str, int] = field(default_factory=dict)
    """Its failures that concern the given files, by action."""
    not_applied: str | None = None
    error: str | None = None


def run_check(dbt: Dbt, paths: Sequence[Path], feed: str | None, is_alone: bool, name: str | None = None) -> "Check":
    project, is_new = cache.current_project(dbt)
    inboxes = Inboxes(project)
    given = by_feed(inboxes, paths, feed, name)
    for rule in project.plan.rules.values():
        if rule.is_on_files and rule.subject in given and (obstacle := project.obstacles.get(rule.id)):
            raise AirlockError(f"{project.plan.nodes[rule.subject].name} cannot be checked, since {obstacle}")
    if not is_new and any(step.id in project.clock_readers for step in steps_for(project, given)):
        inboxes = Inboxes(cache.new_project(dbt))
    check = Check(dbt, inboxes, given, is_alone)
    with check.pool:
        check.run(steps_for(check.project, given))
    return check


def steps_for(project: CompiledProject, feeds: Collection[str]) -> list[Step]:
    """The rules and datasets' tables that read these feeds, what they need, and all that keeps bad rows out of that."""
    plan = project.plan
    rules = {rule.id for rule in plan.rules.values() if plan.reads(rule, feeds)}
    below = [node for node in plan.nodes.values() if plan.reads(node, feeds)]
    models = {node.id for node in below if plan.datasets_with(node) and not only_passes(node)}
    while True:
        needed = rules.union(feeds, *(plan.above[id] for id in models | rules if id not in project.obstacles))
        on_needed = [rule for rule in plan.rules.values() if rule.subject in needed and rule.id not in rules]
        if not (more := {rule.id for rule in on_needed if rule.is_guard or rule.action == "stop"}):
            return [step for step in plan.steps if step.id in needed]
        rules |= more


def only_passes(node: Node) -> bool:
    """Such a model cannot fail on any value."""
    return bool(CALL_OF_PASSED.fullmatch(node.definition))


class Check(CheckDatabase):
    def __init__(self, dbt: Dbt, inboxes: Inboxes, given: Mapping[str, Sequence[Export]], is_alone: bool) -> None:
        super().__init__(inboxes.project, cache.plan_folder(dbt))
        self.loader = Loader(self.connection, inboxes, cache.cache_of(dbt))
        self.pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_RULES_AT_ONCE))
        self.given, self.is_alone = given, is_alone
        self.feeds: dict[str, LoadedFeed] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.made: list[Node] = []
        self.has_failures = False
        self._shares: dict[str, Share] = {}
        self._blocked: dict[str, Outcome] = {}
        """By node, what comes of any rule that reads it."""

    @property
    def errors(self) -> list[str]:
        """Why tables could not be built, or rules could not run."""
        errors = [each.error for each in [*self._blocked.values(), *self.outcomes.values()] if each.error]
        return list(dict.fromkeys(errors))

    def tables_with(self, *actions: str) -> set[str]:
        """The ids of those in which the given files cause such failures."""
        return {self.plan.rules[id].subject for id, each in self.outcomes.items() if each.counts.keys() & actions}

    def concerns_given(self, step: Step) -> bool:
        return self.plan.reads(step, self.given)

    def feeds_above(self, step: Step) -> list[LoadedFeed]:
        return [feed for id, feed in self.feeds.items() if id in self.plan.above[step.id]]

    def make(self, node: Node) -> None:
        if node.id in self.given:
            self.feeds[node.id] = self.loader.given(node, self.given[node.id], self.is_alone)
        elif self._blocker_of(node):
            return
        elif node.load:
            self.feeds[node.id] = self.loader.other(node)
            if not self.feeds[node.id].others:
                self._blocked[node.id] = Outcome(not_applied=f"{node.name} has no files")
        elif error := self._build(node):
            self._blocked[node.id] = self._failed(node, error)
            return
        self.made.append(node)

    def apply(self, rules: Sequence[Rule]) -> None:
        for rule in rules:
            self._find_share(rule)
        outcomes = list(self.pool.map(self._outcome_of, rules))
        for rule, outcome in zip(rules, outcomes, strict=True):
            self.outcomes[rule.id] = outcome
            self._block_below(rule, outcome)

    def _build(self, node: Node) -> str | None:
        """Returns the error, if there is one."""
        if node.status != "success":
            return node.message or node.status
        try:
            if node.materialized not in ("view", "seed"):
                super().make(node)
                return None
            kept = f"from {COMPILED}.{sql.identifier(node.schema_name)}.{sql.identifier(node.alias)}"
            self.rows(f"create view {node.relation} as {sql.enclosed(node.sql or kept)}")
            # If no model reads it, only publishing would meet a value that it cannot give.
            is_read = any(node.id in other.parents for other in self.plan.nodes.values())
            if node.materialized == "view" and not only_passes(node) and not is_read:
                self.rows(f"select max(hash(*columns(*))) from {node.relation}")
        except duckdb.Error as error:
            return str(error)
        return None

    def _blocker_of(self, step: Step) -> Outcome | None:
        if step.id in self.project.obstacles:
            return Outcome(not_applied=self.project.obstacles[step.id])
        return next((outcome for id, outcome in self._blocked.items() if id in self.plan.above[step.id]), None)

    def _failed(self, step: Step, error: object) -> Outcome:
        cause = f"{step.name} could not {'run' if isinstance(step, Rule) else 'be built'}: {str(error).splitlines()[0]}"
        if self.project.target.engine != "duckdb":
            return Outcome(not_applied=f"on DuckDB, {cause}")
        # A build would have stopped before it came to the rows that cause this.
        for id, outcome in self.outcomes.items():
            if "stop" in outcome.counts and self.plan.rules[id].subject in self.plan.above[step.id] - {step.id}:
                return Outcome(not_applied=f"it reads rows that fail {self.plan.rules[id].name}")
        return Outcome(error=cause)

    def _find_share(self, rule: Rule) -> None:
        subject = self.plan.nodes[rule.subject]
        if subject.id in self._shares or self._blocker_of(rule):
            return
        try:
            self._shares[subject.id] = share_of(self, subject, self.feeds_above(subject))
        except duckdb.Error as error:
            self._blocked[subject.id] = self._failed(subject, error)

    def _outcome_of(self, rule: Rule) -> Outcome:
        try:
            outcome = self._blocker_of(rule) or self._lack_for(rule)
            if outcome is None:
                return self._look(rule)
            if rule.is_guard and rule.failing:
                # The models below read its failures.
                kept = rule.relation.replace(sql.identifier(self.plan.database), COMPILED, 1)
                self.replace(rule.relation, f"from {kept} limit 0")
            return outcome
        except duckdb.Error as error:
            return self._failed(rule, error)

    def _lack_for(self, rule: Rule) -> Outcome | None:
        """Why a rule could give a wrong answer on these files, if it could."""
        feeds, share = self.feeds_above(rule), self._shares[rule.subject]
        is_whole, subject = all(feed.is_whole for feed in feeds), self.plan.nodes[rule.subject]
        if not rule.failing:
            return self._failed(rule, rule.message or "dbt did not compile it")
        if not is_whole and (rule.settings.get("scope") == "feed" or rule.remembers):
            return Outcome(not_applied=_lacking(feeds) or "it needs the feed's other files")
        if not is_whole and not share.has_rows and not subject.load:
            return Outcome(not_applied=f"no row of these files reaches {subject.name}")
        return None

    def _look(self, rule: Rule) -> Outcome:
        share, subject = self._shares[rule.subject], self.plan.nodes[rule.subject]
        returned = self.store(rule)
        if counts := self._keep_failures(rule, returned):
            return Outcome(counts)
        if not share.has_rows and not (subject.load and rule.returns == "files"):
            return Outcome(not_applied=f"no row of these files reaches {subject.name}")
        if (returned or not rule.is_airlocks) and (why := failures.why_unjudged(self, rule, share)):
            return Outcome(not_applied=why)
        is_of_one_row = rule.kind in ("validity", "completeness") and rule.returns in ("rows", "files", "columns")
        return Outcome(not_applied=None if is_of_one_row else _lacking(self.feeds_above(rule)))

    def _keep_failures(self, rule: Rule, returned: int) -> dict[str, int]:
        failing = failures.query_for(self, rule, returned)
        if failing is None:
            return {}
        self.has_failures = True
        if not self.concerns_given(rule):
            return failures.keep_of_other_feed(self, rule, failing)
        seed = self.feeds.get(rule.subject)
        is_replaced = seed is not None and seed.contract.feed.mode != "append"
        return failures.keep(self, rule, failing, self._shares[rule.subject], self.feeds_above(rule), is_replaced)

    def _block_below(self, rule: Rule, outcome: Outcome) -> None:
        """Nothing is to be learnt from a file that cannot be read, or from a lookup that a build would refuse."""
        subject = self.plan.nodes[rule.subject]
        if outcome.error and rule.is_guard:
            self._blocked.setdefault(subject.id, Outcome(not_applied=f"{rule.name} could not run"))
        elif "stop" in outcome.counts and (rule.returns == "files" or not self.concerns_given(rule)):
            self._blocked.setdefault(subject.id, Outcome(not_applied=f"{subject.name} fails {rule.name}"))


def _lacking(feeds: Sequence[LoadedFeed]) -> str | None:
    names = [name for feed in feeds for name in feed.lacking]
    return f"it needs {names[0]} as readers have it, and that has left the inbox" if names else None
