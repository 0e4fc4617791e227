"""The answer to "is this fit to use?", with the causes, what to do, and what readers have."""

import datetime
import shlex
from collections import Counter
from dataclasses import dataclass

from dbt_airlock.explain.report import LIMITS_ON_LOSS, Report
from dbt_airlock.explain.verdict import other_findings
from dbt_airlock.operate.status import Status
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.states import STATES, rules_not_run
from dbt_airlock.pages.wording import listed
from dbt_airlock.words import counted

CAUSES_OF_A_RULE = 4
MOST_CAUSES = 8


@dataclass(frozen=True)
class Item:
    text: str
    remedy: str | None = None
    anchor: str | None = None


@dataclass(frozen=True)
class Banner:
    tone: str
    answer: str
    summary: str
    causes: list[Item]
    unlisted_causes: int
    decisions: list[str]
    readers: str
    state: str | None

    @property
    def sign(self) -> str:
        return "i" if self.tone == "skipped" else STATES[self.tone][0]


def banner_of(page: PageData, problems: list[Problem], status: Status | None, now: datetime.datetime) -> Banner:
    """`status` has what went wrong since the run. A trial has none, since it is not the dataset's state."""
    report = page.report
    # The run itself is on record, whatever has become of the files that `status` reads.
    mishaps = [need.finding for need in status.mishaps if need.key != "never_built"] if status else []
    tone, answer = _answer(page, problems)
    if status and (mishaps or report.faults) and tone != "fail":
        tone, answer = "fail", status.state.name
    causes = [Item(each.message, each.remedy) for each in mishaps] + _causes(report, problems)
    return Banner(
        tone=tone,
        answer=answer,
        state=status.state.name if status and (mishaps or status.last_build) else None,
        summary=" ".join([_outcome(report), *_reservations(report, problems)]),
        causes=causes[:MOST_CAUSES],
        unlisted_causes=max(len(causes) - MOST_CAUSES, 0),
        decisions=_decisions(report, problems),
        readers=_readers(page, status, now),
    )


def is_trial(report: Report) -> bool:
    return report.not_published_because == "airlock_check_only is set"


def _answer(page: PageData, problems: list[Problem]) -> tuple[str, str]:
    report = page.report
    if report.outcome == "stop":
        return "fail", "Not fit to use"
    if report.status == "rolled_back" or page.later_rollbacks:
        return "skipped", "Not in use: rolled back"
    if report.status != "published" and (rules_not_run(report) or not is_trial(report)):
        return "skipped", "Not published"
    lead = "Fit to use" if report.status == "published" else "Would be fit to use"
    if report.held_batches or any(not file.is_harmless for file in report.passed_over):
        return "held", f"{lead}, but incomplete"
    if any(problem.state in ("warn", "not_judged") for problem in problems):
        return "warn", f"{lead}, with warnings"
    return "pass" if report.status == "published" else "skipped", lead


def _outcome(report: Report) -> str:
    if report.status == "published":
        return "The data was published."
    if report.status == "stopped":
        return "The new data was stopped, and nothing was delivered."
    if report.status == "rolled_back":
        return "Nothing was delivered, because a rollback is in force."
    if is_trial(report):
        return f"This was a trial: the data was checked, and nothing was delivered.{_trials_reach(report)}"
    return f"This run could not publish, so nothing was delivered: {report.not_published_because}."


def _trials_reach(report: Report) -> str:
    if stand_ins := report.stand_ins:
        return (
            f" It judged {listed(stand_ins)} in place of the usual files. "
            "Beside those the answer may differ, and `airlock check` gives it."
        )
    return " A real build would be stopped." if report.outcome == "stop" else ""


def _reservations(report: Report, problems: list[Problem]) -> list[str]:
    """All that a reader should know beside the answer, in a sentence each."""
    held, dismissed = report.undecided_batches, report.dismissed_batches
    waived = list(dict.fromkeys(waiver.batch for waiver in report.waivers))
    set_aside = sum(step.set_aside for step in report.steps)
    states = Counter(problem.state for problem in problems)
    withdrawn, is_out = len(report.withdrawn_batches), report.status == "published"
    sentences = [
        (len(held), "batch", "is held", "are held"),
        (len(dismissed), "batch", "was dismissed, and stays out", "were dismissed, and stay out"),
        (withdrawn if is_out else 0, "batch", "that readers had is now out", "that readers had are now out"),
        (0 if is_out else withdrawn, "such batch", "stays with readers as it was", "stay with readers as they were"),
        (set_aside, "row", "was set aside", "were set aside"),
        (len(waived), "batch", "broke a rule and has a waiver", "broke a rule and have a waiver"),
        (states["warn"], "warning", "was raised", "were raised"),
        (states["not_judged"], "rule", "could not judge all of the data", "could not judge all of the data"),
        (rules_not_run(report), "rule", "did not run", "did not run"),
    ]
    told = [f"{counted(count, noun)} {one if count == 1 else many}." for count, noun, one, many in sentences if count]
    if told or report.outcome == "stop" or not report.rules:
        return told
    return [f"It passed {'its one rule' if len(report.rules) == 1 else f'all {len(report.rules):,} rules'}."]


def _causes(report: Report, problems: list[Problem]) -> list[Item]:
    states = ["held"]
    if report.outcome == "stop":
        # With no rule that stops it, the dataset may have stopped because too much was kept out.
        states = ["fail"] if any(problem.state == "fail" for problem in problems) else ["held", "aside"]
    items = [Item(each.message, each.remedy) for each in other_findings(report) if each.action == "stop"]
    for problem in (problem for problem in problems if problem.state in states):
        items += [Item(cause.message, cause.remedy, problem.anchor) for cause in problem.causes[:CAUSES_OF_A_RULE]]
        if (more := len(problem.causes) - CAUSES_OF_A_RULE) > 0:
            items.append(Item(f"The same rule has {counted(more, 'more finding')}", None, problem.anchor))
    return items


def _decisions(report: Report, problems: list[Problem]) -> list[str]:
    """What can be done about the run as a whole."""
    held, dataset, sentences = report.undecided_batches, shlex.quote(str(report.dataset)), []
    if report.files and any(problem.state == "fail" and problem.failures for problem in problems):
        sentences.append(
            "If the files are wrong, have them sent again. "
            f"This writes a note for the sender: `airlock report {dataset} --format markdown`"
        )
    if held and report.status != "checked":
        batch = _to_type(held)
        sentences += [
            f"Have the held {'batch' if len(held) == 1 else 'batches'} sent again, corrected: {listed(held)}.",
            f"If a batch is right as it is, give it a waiver: `airlock release {dataset} {batch} --reason TEXT`",
            f"To accept that it stays out: `airlock dismiss {dataset} {batch} --reason TEXT`",
        ]
    if void := list(dict.fromkeys(waiver.batch for waiver in report.void_waivers)):
        sentences.append(f"The waiver for {listed(void)} no longer counts, because the data has changed since.")
    if thinned := [each.batch for each in report.releasable if each.rule in LIMITS_ON_LOSS]:
        command = f"airlock release {dataset} {_to_type(thinned)} --reason TEXT"
        sentences.append(f"If the loss of rows is right, accept it: `{command}`")
    if report.rollback:
        sentences.append(f"To publish again, end the rollback: `airlock rollback {dataset} --end`")
    return sentences


def _to_type(batches: list[str]) -> str:
    """A backtick would end the command's markup."""
    return shlex.quote(batches[0]) if len(set(batches)) == 1 and "`" not in batches[0] else "BATCH"


def _readers(page: PageData, status: Status | None, now: datetime.datetime) -> str:
    report = page.report
    if status and report.version and any(need.key == "gone" for need in status.mishaps):
        return status.readers
    if page.later_rollbacks:
        version, reason = page.later_rollbacks[0]
        return f"Since this run, readers were put back to version {version}. The reason given: {reason}"
    if report.rollback:
        return f"Readers were put back to version {report.rollback.version}. The reason given: {report.rollback.reason}"
    (published_at,) = page.published_at[0]
    if not (report.version and published_at):
        return f"{report.readers}."
    age = _age(now - datetime.datetime.fromisoformat(published_at).replace(tzinfo=datetime.UTC))
    return f"{report.readers}, published {published_at[:16]} UTC, {age} before this page was made."


def _age(span: datetime.timedelta) -> str:
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if span.total_seconds() >= seconds:
            return counted(int(span.total_seconds() // seconds), unit)
    return "less than a minute"
