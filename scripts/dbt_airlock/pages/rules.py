"""Every rule of a run, and how it fared in the runs before."""

from dataclasses import dataclass

from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.states import STATE_OF_ACTION, gravest, gravity, state_of_status
from dbt_airlock.pages.wording import cut, figure, limits, rule_title
from dbt_airlock.report import RuleResult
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
    """Its state in each run, the oldest first."""

    @property
    def was_ever_broken(self) -> bool:
        return any(state not in ("pass", "skipped", "not_judged") for state in self.history)


def listed_rules(page: PageData, problems: list[Problem]) -> list[ListedRule]:
    """The gravest first."""
    compiled = dict(page.sql)
    statuses = {(run_id, rule_id): status for run_id, rule_id, status, _ in page.history}
    rules = []
    for rule in page.report.rules:
        own = [problem for problem in problems if problem.rule.id == rule.id]
        state = _state(rule, own)
        earlier = [statuses.get((run.run_id, rule.id), "skipped") for run in reversed(page.runs[1:])]
        rules.append(
            ListedRule(
                result=rule,
                title=rule_title(rule),
                state=state,
                does=IF_BROKEN[rule.action],
                tally=_tally(rule, own),
                problems=own,
                sql=cut(tidy_sql(compiled.get(rule.id, "")), LONGEST_SQL),
                history=[*(_earlier_state(rule, status) for status in earlier), state],
            )
        )
    return sorted(rules, key=lambda rule: gravity(rule.state))


def _state(rule: RuleResult, problems: list[Problem]) -> str:
    if rule.status == "warn" and problems:
        return gravest(problem.state for problem in problems)
    return state_of_status(rule.status)


def _earlier_state(rule: RuleResult, status: str) -> str:
    """dbt calls every failure a warning unless it stops the dataset."""
    if status == "warn" and rule.action != "stop":
        return STATE_OF_ACTION[rule.action]
    return state_of_status(status)


def _tally(rule: RuleResult, problems: list[Problem]) -> str:
    if problems or rule.rows_examined is None:
        return ""
    if len(rule.measurements) == 1 and rule.is_measured and (only := rule.measurements[0]).measured is not None:
        allowed = limits(only.min_allowed, only.max_allowed)
        return f"measured {figure(only.measured)}" + (f", allowed {allowed}" if allowed else "")
    return f"judged {counted(rule.rows_examined, 'row')}"
