"""Having dbt build in scratch space, which is how a plan gets its SQL."""

from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Report
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.run.plan import Plan, Rule, Step


class Build(Plan):
    reports: list[dict[str, Report]] = [{}]
    """For each run of dbt that it took, each dataset's report, if the gate was asked to judge too."""


def unbuilt_plan(dbt: Dbt) -> Plan:
    """It has no SQL yet."""
    return dbt.ask("_plan", answer=Plan)


def selectors_of(steps: Iterable[Step]) -> list[str]:
    return [step.selector for step in steps if step.selector]


def run_exactly(dbt: Dbt, command: str, selectors: Sequence[str]) -> Build:
    """Build or test these nodes and no others."""
    replies = dbt.run(command, "--indirect-selection", "empty", "--select", *selectors) if selectors else []
    try:
        return Build.model_validate(replies[0] if replies else {})
    except ValidationError as error:
        mistake = error.errors()[0]
        place = " ".join(map(str, mistake["loc"][1:]))
        raise AirlockError(f"{place} is not as Airlock expects: {mistake['msg']}") from None


def build_past_failures(dbt: Dbt, steps: Iterable[Step] | None = None) -> Build:
    """Build these steps, or all. Where a rule stops the build, go on without it, so that later rules compile too."""
    selectors = selectors_of(unbuilt_plan(dbt).steps if steps is None else steps)
    stoppers: dict[str, Rule] = {}
    reports = []
    while True:
        build = run_exactly(dbt, "build", selectors)
        reports += build.reports
        failed = {rule.id: rule for rule in build.rules.values() if rule.status in ("fail", "error")}
        remaining = [each for each in selectors if each not in selectors_of(failed.values())]
        if remaining == selectors or all(step.status != "skipped" for step in build.steps):
            return build.changed(rules=build.rules | stoppers, reports=reports)
        stoppers, selectors = stoppers | failed, remaining
