"""What the rules found. A problem is one rule's failures that had one consequence."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from dbt_airlock import sql
from dbt_airlock.explain.finding import Finding
from dbt_airlock.explain.report import RuleResult, Waiver
from dbt_airlock.pages.data import PageData, Tally
from dbt_airlock.pages.samples import QuotedRow, quoted_row
from dbt_airlock.pages.states import KEEPING_OUT, gravity, state_of_action
from dbt_airlock.pages.wording import LONGEST_SENTENCE, cut, fault, place_of, rule_title
from dbt_airlock.words import counted

PAGE_ROWS = 1000
CONSEQUENCES = {
    "stop": "This stops the whole dataset.",
    "hold_batch": "Each such batch is kept out whole.",
    "dismissed": "Someone has accepted that each such batch stays out.",
    "set_aside": "Each such row is kept out, and the rest of its batch goes on.",
    "waived": "A waiver overrules it, so this rule keeps nothing out for it.",
    "warn": "This only warns, and keeps nothing out.",
    "tolerated": "The rule allows that many, so it keeps nothing out for them.",
    "not_judged": "A rule that could not judge has not passed. It keeps nothing out.",
}


@dataclass(frozen=True)
class Problem:
    anchor: str
    rule: RuleResult
    action: str
    state: str
    extent: str
    """How much broke the rule, such as "3 rows"."""
    heading: str
    consequence: str
    causes: list[Finding]
    rows: list[QuotedRow]
    failures: int
    waivers: list[Waiver]
    query: str

    @property
    def keeps_data_out(self) -> bool:
        return self.state in KEEPING_OUT

    @property
    def remedies(self) -> list[str]:
        return list(dict.fromkeys(cause.remedy for cause in self.causes if cause.remedy))


def problems_of(page: PageData) -> list[Problem]:
    """The gravest first."""
    tallies = {(tally.rule_id, tally.action): tally for tally in page.by_rule}
    found = []
    for rule in page.report.rules:
        actions = [action for rule_id, action in tallies if rule_id == rule.id]
        # Findings on files repeat the tallies. Any other finding may be all that is known, as of a rule that crashed.
        if not (rule.is_on_files and actions):
            actions += [finding.action for finding in rule.findings if finding.action in CONSEQUENCES]
        found += [(rule, action) for action in dict.fromkeys(actions)]
    found.sort(key=lambda pair: gravity(state_of_action(*pair)))
    most_rows = max(PAGE_ROWS // max(len(found), 1), 1)
    return [
        _problem(page, f"problem-{number}", rule, action, tallies.get((rule.id, action)), most_rows)
        for number, (rule, action) in enumerate(found, 1)
    ]


def _problem(
    page: PageData, anchor: str, rule: RuleResult, action: str, tally: Tally | None, most_rows: int
) -> Problem:
    state = state_of_action(rule, action)
    count, noun = _extent(rule, tally)
    is_quoted = noun in ("row", "batch")
    sample = [row for row in page.samples if (row.rule_id, row.action) == (rule.id, action) and is_quoted]
    return Problem(
        anchor=anchor,
        rule=rule,
        action=action,
        state=state,
        extent=counted(count, noun) if count else "",
        heading=_heading(rule, action, count, noun),
        consequence=CONSEQUENCES["warn" if state == "warn" else action] + _held_anyway(page, rule, action),
        causes=_causes(page, rule, action),
        rows=[quoted_row(rule, row) for row in sample[:most_rows]],
        failures=tally.failures if tally else 0,
        waivers=[waiver for waiver in page.report.waivers if waiver.rule == rule.name and action == "waived"],
        query=(
            f"select * from {page.quarantine}\nwhere run_id = {sql.literal(page.report.run_id)} "
            f"and dataset = {sql.literal(str(page.report.dataset))}\n"
            f"    and rule = {sql.literal(rule.name)} and action = {sql.literal(action)} and is_cause"
        ),
    )


def _own(tallies: list[Tally], rule: RuleResult, action: str) -> list[Tally]:
    return [tally for tally in tallies if (tally.rule_id, tally.action) == (rule.id, action)]


def _held_anyway(page: PageData, rule: RuleResult, action: str) -> str:
    """Why fewer rows count as set aside than break the rule."""
    if action != "set_aside":
        return ""
    held = {hold.batch for hold in page.report.holds if hold.table_name == rule.table}
    count = sum(tally.failures for tally in _own(page.by_batch, rule, action) if tally.batch in held)
    if not count:
        return ""
    return f" Of these rows, {count:,} {'is' if count == 1 else 'are'} kept out with a whole batch, and counted there."


def _extent(rule: RuleResult, tally: Tally | None) -> tuple[int, str]:
    if tally is None:
        return 0, ""
    # Where only the spelling of a file's values warns, one row stands for all of them.
    if rule.returns == "files" or (rule.is_on_files and tally.action == "warn"):
        return tally.files, "file"
    if rule.is_measured:
        return tally.batches, "batch"
    return tally.failures, "column" if rule.returns == "columns" else "row"


def _heading(rule: RuleResult, action: str, count: int, noun: str) -> str:
    title = f"“{rule_title(rule)}”"
    if rule.status == "error":
        return f"The rule {title} could not run"
    if action == "not_judged":
        return f"The rule {title} could not judge all of the data"
    subject = counted(count, noun) if count else "The table"
    # Its own words say what is wrong with a row, where a generic rule's say what is right.
    if rule.type == "singular" and rule.claim != rule.name:
        return f"{subject} {'have' if count > 1 else 'has'} the fault “{cut(rule.claim, LONGEST_SENTENCE)}”"
    return f"{subject} {'break' if count > 1 else 'breaks'} the rule {title}"


def _causes(page: PageData, rule: RuleResult, action: str) -> list[Finding]:
    findings = [finding for finding in rule.findings if finding.action == action]
    tallies = _own(page.by_column, rule, action)
    if findings and (rule.is_on_files or not tallies or rule.status == "error"):
        return findings
    remedy = next((finding.remedy for finding in findings if finding.remedy), None)
    return [_first_of(tally, page, rule, remedy) for tally in tallies]


def _first_of(tally: Tally, page: PageData, rule: RuleResult, remedy: str | None) -> Finding:
    told: dict[str, Any] = {"place": place_of(tally) or rule.table, "fault": fault(rule, tally), "remedy": remedy}
    if tally.failures > 1:
        told["rows" if rule.returns in ("rows", "other_rows") else "cases"] = tally.failures
    if max(tally.batches, tally.files) > 1:
        told |= {"batches": tally.batches} if tally.batches > tally.files else {"files": tally.files}
    # The first row with a repeated key may be sound, so name the file that has the most of them too.
    repeats: Counter[str] = Counter()
    for each in _own(page.by_batch, rule, tally.action):
        if each.file and rule.kind == "uniqueness":
            repeats[each.file] += each.failures
    most = max(repeats, key=lambda file: (repeats[file], file), default=None)
    if most and most != tally.file:
        told |= {"also": most, "repeats": repeats[most]}
    return Finding.of("broken_column", tally.action, rule.name, **told)
