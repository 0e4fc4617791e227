"""A report on one screen: the outcome, the gravest findings, what to do, and what readers have."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dbt_airlock.explain.facts import Facts
from dbt_airlock.explain.finding import Finding, gravest_first, likewise
from dbt_airlock.explain.report import LIMITS_ON_LOSS, Report, RuleResult
from dbt_airlock.explain.state import state_of
from dbt_airlock.rule_names import is_learnt
from dbt_airlock.terminal import printable
from dbt_airlock.words import counted, some

SCREEN_HEIGHT, SCREEN_WIDTH = 24, 120
INDENT = " " * 8
ENDINGS = {
    "failed": ("fail", "error"),
    "held a batch": ("hold_batch",),
    "set rows aside": ("set_aside",),
    "warned": ("warn",),
    "met only waived or dismissed faults": ("settled",),
    "could not judge": ("not_judged",),
    "passed": ("pass",),
    "did not run": ("skipped", "not_selected"),
}


def verdict_of(report: Report, facts: Facts) -> tuple[str, int]:
    """Its text, and its gravity: 0 if all is well, 1 for a warning, and 2 if someone has to act."""
    state = state_of(report.dataset or "", report.failures, report.faults, report.rollback)
    top = ["=" * 80, _headline(report)]
    bottom = [*_decisions(report, facts), *_changes(report, facts), *_rows(report, facts)]
    if state.needs and not (report.needs_attention or report.faults):
        bottom.append("  What an earlier build found still needs a person. See `airlock status`.")
    bottom.append(f"  {_published(report, facts) if report.status == 'published' else _unpublished(report, facts)}")
    lines = [*top, *_that_fit(report, SCREEN_HEIGHT - _height(top + bottom)), *bottom]
    gravity = 2 if state.needs or report.needs_attention else int(report.outcome == "warn")
    return "\n".join(printable(line.replace("\n", " ")) for line in lines), gravity


def lines_of(findings: Iterable[Finding]) -> Iterator[list[str]]:
    """Those of each finding. A remedy that several in a row share stands below the first."""
    remedy = None
    for finding in findings:
        is_new = finding.remedy and finding.remedy != remedy
        yield [f"  {finding.label:<5} {finding.message}", *([f"{INDENT}{finding.remedy}"] if is_new else [])]
        remedy = finding.remedy


def _height(lines: Sequence[str]) -> int:
    return sum(1 + (len(line) - 1) // SCREEN_WIDTH for line in lines)


def _that_fit(report: Report, room: int) -> list[str]:
    """The first finding always does."""
    of_rules = [finding for rule in report.rules for finding in rule.findings]
    findings, lines = gravest_first([*of_rules, *other_findings(report)]), list[str]()
    for nth, own in enumerate(lines_of(findings)):
        if lines and _height(lines + own) > room - (nth + 1 < len(findings)):
            counts = Counter(finding.label for finding in findings[nth:])
            left_out = ", ".join(f"{count} {label}" for label, count in counts.items())
            trial = " --trial" if report.status == "checked" else ""
            where = f"`airlock report {shlex.quote(report.dataset)}{trial}`" if report.dataset else "the report"
            return [*lines, f"{INDENT}Not shown: {left_out}. See {where}."]
        lines += own
    return lines


def other_findings(report: Report) -> list[Finding]:
    """Those that no rule made."""
    return [*_problems(report), *_inboxes(report)]


def _problems(report: Report) -> Iterator[Finding]:
    """What stops the dataset, other than a rule. A limit that many batches break is told once."""
    by_source = defaultdict(list)
    for failure in report.failures:
        if failure.is_releasable and not failure.rule:
            by_source[failure.source].append(failure)
    others_of = {first.summary: others for first, *others in by_source.values()}
    repeats = {each.summary for others in others_of.values() for each in others}
    for problem in report.problems + report.faults:
        if others := others_of.get(problem):
            told = likewise(len(others), others[-1].batch)
            yield Finding.of("repeated_problem", "stop", problem=problem.rstrip("."), **told)
        elif problem not in repeats:
            yield Finding.of("problem", "stop", problem=problem)


def _inboxes(report: Report) -> Iterator[Finding]:
    """Files that are not read, once for each reason, and files that were replaced."""
    undecided = [file for file in report.passed_over if not file.dismissal]
    for kind in sorted({file.kind for file in undecided}):
        first, *others = (file for file in undecided if file.kind == kind)
        told = {"file": first.batch, "fault": first.message, "remedy": first.remedy}
        action = "pass" if first.is_harmless else "stop"
        yield Finding.of("not_read", action, **told, others=[file.batch for file in others])
    for file in report.changed_files[:1]:
        names = [each.file for each in report.changed_files[1:]]
        yield Finding.of("replaced_file", "pass", file=file.file, rows=file.rows, before=file.rows_before, others=names)


def _headline(report: Report) -> str:
    status, held, unread = report.status.upper().replace("_", " "), report.undecided_batches, report.unread_files
    out = [f"{counted(len(held), 'batch')} HELD"] if held else []
    out += [f"{counted(len(unread), 'file')} NOT READ"] if unread else []
    if report.status == "checked" and report.outcome == "stop":
        status += ", AND FAILED"
    elif out and report.status != "stopped":
        status += f", with {' and '.join(out)}"
    return f"{report.dataset or 'Rules outside any dataset'}: {status}. {_tally(report)}."


def _tally(report: Report) -> str:
    decided = {*report.dismissed_batches, *(waiver.batch for waiver in report.waivers)}
    endings, parts = Counter(_ending(rule, decided) for rule in report.rules), list[str]()
    for words, own in ENDINGS.items():
        if count := sum(endings[ending] for ending in own):
            parts.append(f"{count if parts else counted(count, 'rule')} {words}")
    return ", ".join(parts) or "No rules"


def _ending(rule: RuleResult, decided: set[str]) -> str:
    if rule.status != "warn":
        return rule.status
    actions = {finding.action for finding in rule.findings} - {"pass", "tolerated"}
    if rule.failures and not actions and decided.intersection(rule.failed_batches):
        return "settled"
    return next((action for action in ("hold_batch", "set_aside") if action in actions), "warn")


def _decisions(report: Report, facts: Facts) -> Iterator[str]:
    """The batches that someone has yet to decide on, with commands for the first. A trial's cannot be decided on."""
    if held := report.undecided_batches:
        yield f"  Held: {some(held)}."
    if not report.dataset or facts.is_trial:
        return
    # A batch of which no row was read, such as one that never came, has nothing to release.
    with_rows = [hold.batch for hold in facts.holds if hold.rows and not hold.dismissal]
    has_rows_left = not report.files or any(file.fate == "used" for file in report.files)
    unwanted = held + [file.batch for file in report.unread_files] if has_rows_left else []
    over_limit = [each.batch for each in report.releasable if each.rule in LIMITS_ON_LOSS]
    if with_rows:
        yield f"{INDENT}If a batch is wrong, have it sent again and replace its file."
    if lasting := _lasting_change(report, facts, with_rows):
        yield f"{INDENT}{lasting}"
        with_rows = []
    indent = INDENT if held else "  "
    offers = [
        (f"{indent}If it is right as it is", "release", with_rows),
        (f"{indent}If it is to stay out", "dismiss", unwanted),
        ("  To accept the loss of rows", "release", over_limit),
    ]
    for words, command, batches in offers:
        if batches:
            yield f'{words}: {shlex.join(["airlock", command, report.dataset, batches[0]])} --reason "..."'


def _lasting_change(report: Report, facts: Facts, held: Sequence[str]) -> str | None:
    """One release gives a statistic its new level. A learnt rule on rows has to be learnt again."""
    dataset, words = shlex.quote(report.dataset or ""), "so this looks like a lasting change. If it is right:"
    if _break_the_same_learnt_rules(report, facts, held):
        return f"The latest batches break the same rule, {words} airlock learn {dataset} --with-held"
    for change in (change for change in facts.lasting if change.batch in held):
        agree = "The batch after it agrees" if change.later == 1 else f"The {change.later} batches after it agree"
        release = f'airlock release {dataset} {shlex.quote(change.batch)} --reason "..."'
        return f"{change.batch} is unlike those before it. {agree} with it, {words} {release}"
    return None


def _break_the_same_learnt_rules(report: Report, facts: Facts, held: Sequence[str]) -> bool:
    """Learning again lets in every held batch, so they must all be the latest, and be held for the same causes."""
    holding = [each for each in facts.failures if each.action == "hold_batch" and each.batch in held]
    causes = {frozenset((each.rule_id, each.column_name) for each in holding if each.batch == batch) for batch in held}
    on_rows = {rule.id for rule in report.rules if is_learnt(rule.name) and rule.returns == "rows"}
    seeds = {each.table_name for each in holding if each.rule_id in on_rows}
    files = sorted((file for file in facts.files if file.seed in seeds), key=lambda file: file.order_key or "")
    latest = {file.file for file in files[-len(held) :]}
    return len(latest) > 1 and latest == set(held) and len(causes) == 1


def _changes(report: Report, facts: Facts) -> Iterator[str]:
    """What was decided before, and how the dataset differs from what readers had."""
    is_published = report.status == "published"
    fate = "still read as history" if any(rule.remembers for rule in report.rules) else "free to leave the inbox"
    withdrawn = (
        "Published before and held now" if is_published else "Held now, but readers still have what was published of"
    )
    lists = {
        "Judged in place of the usual files, and not beside them": report.stand_ins if facts.is_check_only else [],
        "Dismissed": report.dismissed_batches + [file.batch for file in report.passed_over if file.dismissal],
        f"Superseded, and {fate}": [file.file for file in report.files if is_published and file.fate == "superseded"],
        "Released by a waiver": [waiver.batch for waiver in report.waivers],
        "Changed since their waiver, which is void": [waiver.batch for waiver in report.void_waivers],
        withdrawn: report.withdrawn_batches,
        "No longer published": report.retired_tables,
    }
    yield from (f"  {words}: {some(list(dict.fromkeys(names)))}." for words, names in lists.items() if names)


def _rows(report: Report, facts: Facts) -> Iterator[str]:
    # A row that breaks a `set_aside` rule in a held batch counts as held, so the findings may count more rows.
    thinned = {
        (rule.table, batch) for rule in report.rules if rule.action == "set_aside" for batch in rule.failed_batches
    }
    if any((hold.table_name, hold.batch) in thinned for hold in report.holds):
        rows = counted(sum(step.set_aside for step in report.steps), "row")
        yield f"  Set aside: {rows}, without those of batches that are kept out whole."
    # A fault of a whole file is no row.
    on_rows = {rule.id for rule in report.rules if rule.returns in ("rows", "other_rows")}
    if any(each.rule_id in on_rows if each.is_open else each.action == "hold_batch" for each in facts.failures):
        of_run = f", where run_id = '{report.run_id}'" if facts.is_trial else ""
        yield f"  The rows are in {report.quarantine}{of_run}."


def _published(report: Report, facts: Facts) -> str:
    change = ""
    if report.version == report.previous_version:
        change = ", unchanged"
    elif report.previous_version:
        is_same = report.fingerprint == facts.previous_fingerprint
        change = ", with the same data and new evidence" if is_same else ", with new data"
    tables = some([f"{table.name} ({counted(table.rows, 'row')})" for table in report.tables], 8)
    files = f", and in {report.delivery}" if report.delivery else "; no files are delivered on this target"
    return f"Version {report.version}{change}: {tables} in schema {report.published_schema}{files}."


def _unpublished(report: Report, facts: Facts) -> str:
    if report.rollback and not report.not_published_because:
        return (
            f"Nothing was delivered: readers were put back to version {report.rollback.version} "
            f"({report.rollback.reason}). To go on: airlock rollback {report.dataset} --end"
        )
    because = f": {report.not_published_because}" if report.not_published_because else ""
    # Nobody can tell what readers have if the delivery folder could not be read.
    is_known = report.dataset and (report.output is not None or not facts.delivers_files)
    return f"Nothing was delivered{because}." + (f" {report.readers}." if is_known else "")
