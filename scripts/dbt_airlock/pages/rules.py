"""Every rule of a run, and how it fared in the runs before."""

from dataclasses import dataclass

from dbt_airlock.explain.report import RuleResult
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.states import gravest, gravity, state_of_status
from dbt_airlock.pages.wording import cut, figure, limits, rule_title
from dbt_airlock.templating import tidy_sql
from dbt_airlock.words import counted

IF_BROKEN = {
    "stop": "stops the dataset",
    "hold_batch": "holds the batch",
    "set_aside": "sets rows aside",
    "warn": "warns",
}
LONGEST_SQL = 20_000


@dataclass(frozen=True)
class ListedRule:
    result: RuleResult
    title: str
    state: str
    does: str
    tally: str
    problems: list[Problem]
    sql: str
    history: list[str]
    """Its state in each run, the oldest first. Here "warn" is any failure that did not stop the dataset."""

    @property
    def was_ever_broken(self) -> bool:
        return any(state in ("fail", "warn") for state in self.history)


def listed_rules(page: PageData, problems: list[Problem]) -> list[ListedRule]:
    """The gravest first."""
    compiled = dict(page.sql)
    statuses = {(run_id, rule_id): status for run_id, rule_id, status, _ in page.history}
    rules = []
    for rule in page.report.rules:
        own = [problem for problem in problems if problem.rule.id == rule.id]
        past = [statuses.get((run.run_id, rule.id), "skipped") for run in reversed(page.runs)]
        rules.append(
            ListedRule(
                result=rule,
                title=_title(rule),
                state=_state(rule, own),
                does=IF_BROKEN[rule.action],
                tally=_tally(rule, own),
                problems=own,
                sql=cut(tidy_sql(compiled.get(rule.id, "")), LONGEST_SQL),
                history=[state_of_status(status) for status in past],
            )
        )
    return sorted(rules, key=lambda rule: gravity(rule.state))


def _title(rule: RuleResult) -> str:
    has_own_words = rule.type == "singular" and rule.claim != rule.name
    return f"no row has the fault: {rule_title(rule)}" if has_own_words else rule_title(rule)


def _state(rule: RuleResult, problems: list[Problem]) -> str:
    if rule.status == "warn" and problems:
        return gravest(problem.state for problem in problems)
    return state_of_status(rule.status)


def _tally(rule: RuleResult, problems: list[Problem]) -> str:
    if problems or rule.rows_examined is None:
        return ""
    if len(rule.measurements) == 1 and rule.is_measured and (only := rule.measurements[0]).measured is not None:
        allowed = limits(only.min_allowed, only.max_allowed)
        return f"measured {figure(only.measured)}" + (f", allowed {allowed}" if allowed else "")
    return f"judged {counted(rule.rows_examined, 'row')}"
