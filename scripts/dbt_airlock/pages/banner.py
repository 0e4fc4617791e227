"""The answer to "is this fit to use?", with the causes, what to do, and what readers have."""

import datetime
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dbt_airlock.explain.report import LIMITS_ON_LOSS, Report
from dbt_airlock.explain.state import State
from dbt_airlock.explain.verdict import other_findings
from dbt_airlock.operate.status import Status
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.readers import readers_of
from dbt_airlock.pages.states import STATES, rules_not_run
from dbt_airlock.pages.wording import cut, listed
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
    must_act: bool | None
    """None for a run that is not the dataset's state, such as a trial."""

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
    is_known = status and (mishaps or status.last_build)
    must_act = bool(status.state.needs) if status and is_known else None
    return Banner(
        must_act=must_act,
        tone=tone,
        answer=answer,
        state=status.state.name if status and is_known else None,
        summary=" ".join([_outcome(page), *_reservations(page, problems)]),
        causes=causes[:MOST_CAUSES],
        unlisted_causes=max(len(causes) - MOST_CAUSES, 0),
        decisions=_decisions(page, problems, status.state if status else None),
        readers=readers_of(page, status, now),
    )


def is_trial(report: Report) -> bool:
    return report.not_published_because == "airlock_check_only is set"


def _answer(page: PageData, problems: list[Problem]) -> tuple[str, str]:
    report = page.report
    if report.outcome == "stop":
        return "fail", "New data not fit to use"
    if report.status == "rolled_back" or page.later_rollbacks:
        return "skipped", "Rolled back"
    if report.status != "published" and (rules_not_run(report) or not is_trial(report)):
        return "skipped", "Not published"
    lead = "Fit to use" if report.status == "published" else "Would be fit to use"
    if report.undecided_batches or report.unread_files:
        return "held", f"{lead}, but incomplete"
    if report.held_batches or any(not file.is_harmless for file in report.passed_over):
        return "dismissed", f"{lead}, without what was dismissed"
    if page.emptied_rows or any(problem.state in ("warn", "not_judged") for problem in problems):
        return "warn", f"{lead}, with warnings"
    return "pass" if report.status == "published" else "skipped", lead


def _outcome(page: PageData) -> str:
    report = page.report
    if report.status == "published":
        return "The data was published" + (", and then rolled back." if page.later_rollbacks else ".")
    if report.status == "stopped":
        return "The new data was stopped, and nothing was delivered."
    if report.status == "rolled_back":
        return "Nothing was delivered, because the dataset is rolled back."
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


def _reservations(page: PageData, problems: list[Problem]) -> list[str]:
    """All that a reader should know beside the answer, in a sentence each."""
    report = page.report
    set_aside = sum(step.set_aside for step in report.steps)
    states = Counter(problem.state for problem in problems)
    withdrawn, is_out = len(report.withdrawn_batches), report.status == "published"
    emptied = f"a value that could not be read, which {'is' if is_out else 'would be'} delivered empty"
    sentences = [
        (withdrawn if is_out else 0, "batch", "that readers had is now out", "that readers had are now out"),
        (0 if is_out else withdrawn, "such batch", "stays with readers as it was", "stay with readers as they were"),
        (set_aside, "row", "was set aside", "were set aside"),
        (page.emptied_rows, "row", f"has {emptied}", f"have {emptied}"),
        (states["warn"], "warning", "was raised", "were raised"),
        (states["not_judged"], "rule", "could not judge all of the data", "could not judge all of the data"),
        (rules_not_run(report), "rule", "did not run", "did not run"),
    ]
    told = list(_fates_of_batches(page))
    told += [f"{counted(count, noun)} {one if count == 1 else many}." for count, noun, one, many in sentences if count]
    if not told and report.outcome != "stop" and report.rules:
        told = [f"It passed {'its one rule' if len(report.rules) == 1 else f'all {len(report.rules):,} rules'}."]
    new = [change.column_name for file in report.files for change in file.changes if change.kind == "new"]
    if names := [cut(name) for name in dict.fromkeys(new) if name]:
        told.append(f"New in the files, and not loaded: the column{'s' * (len(names) > 1)} {listed(names)}.")
    return told


def _fates_of_batches(page: PageData) -> Iterator[str]:
    report = page.report
    if held := [cut(batch) for batch in page.held_batches]:
        yield f"{listed(held)} {'is' if len(held) == 1 else 'are'} held, and so kept out."
    if missing := [batch.removeprefix("missing-") for batch in page.missing_batches]:
        yield f"No file has come for {listed(missing).replace('week-of-', 'the week of ')}."
    dismissed = [(hold.batch, hold.dismissal) for hold in [*report.holds, *report.passed_over] if hold.dismissal]
    waived = [(waiver.batch, waiver.reason) for waiver in report.waivers]
    for decisions, fate in ((dismissed, "dismissed"), (waived, "let through by a waiver")):
        if batches := [cut(batch) for batch in dict(decisions)]:
            reasons = listed([f"“{cut(reason)}”" for reason in dict.fromkeys(reason for _, reason in decisions)])
            yield f"{listed(batches)} {'was' if len(batches) == 1 else 'were'} {fate}: {reasons}."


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


def _decisions(page: PageData, problems: list[Problem], state: State | None) -> list[str]:
    """What can be done about the run as a whole."""
    report = page.report
    held, dataset, sentences = page.held_batches, shlex.quote(str(report.dataset)), []
    if report.files and any(problem.state == "fail" and problem.failures for problem in problems):
        sentences.append(
            "If the files are wrong, have them sent again. "
            f"This writes a note for the sender: `airlock report {dataset} --format markdown`"
        )
    if held and report.status != "checked":
        batch = _to_type(held)
        sentences += [
            "If a held batch is wrong, have it sent again and replace its file.",
            f"If it is right as it is: `airlock release {dataset} {batch} --reason TEXT`",
            f"If it is to stay out: `airlock dismiss {dataset} {batch} --reason TEXT`",
        ]
    if page.missing_batches and report.status != "checked":
        command = f"airlock dismiss {dataset} {_to_type(page.missing_batches)} --reason TEXT"
        sentences.append(f"Ask the sender for the missing file. If there is none: `{command}`")
    if void := list(dict.fromkeys(waiver.batch for waiver in report.void_waivers)):
        sentences.append(f"The waiver for {listed(void)} no longer counts, because the data has changed since.")
    if thinned := [each.batch for each in report.releasable if each.rule in LIMITS_ON_LOSS]:
        command = f"airlock release {dataset} {_to_type(thinned)} --reason TEXT"
        sentences.append(f"If the loss of rows is right, accept it: `{command}`")
    if page.rollback and (state is None or state.rollback):
        sentences.append(f"To publish again, end the rollback: `airlock rollback {dataset} --end`")
    if sentences or (state and state.needs):
        sentences.append(f"{'Then' if sentences else 'Mend the cause below. Then'} build again, with `dbt build`.")
    return sentences


def _to_type(batches: list[str]) -> str:
    """A backtick would end the command's markup."""
    return shlex.quote(batches[0]) if len(set(batches)) == 1 and "`" not in batches[0] else "BATCH"
