"""Every batch of a run with its reasons, by month if batches are days, and otherwise in the order of their names."""

import contextlib
import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby

from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.flow import flow_of
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.states import did_all_rules_run, gravest, gravity
from dbt_airlock.pages.wording import fault, listed
from dbt_airlock.words import counted

GROUP_SIZE = 31
RECENT_GROUPS = 12
MOST_BATCHES = 20_000
MOST_REASONS = 5


@dataclass(frozen=True)
class Reason:
    state: str
    text: str
    anchor: str | None = None


@dataclass(frozen=True)
class Batch:
    anchor: str
    name: str
    rows: str
    state: str
    reasons: list[Reason]
    unlisted_reasons: int
    day: datetime.date | None


@dataclass(frozen=True)
class Group:
    title: str
    batches: list[Batch]

    @property
    def counts(self) -> list[tuple[str, int]]:
        return state_counts(self.batches)


@dataclass(frozen=True)
class Batches:
    counts: list[tuple[str, int]]
    total: int
    recent: list[Group]
    earlier: Group
    earlier_groups: list[Group]
    unlisted: int
    did_all_rules_run: bool


def batches_of(page: PageData, problems: list[Problem]) -> Batches:
    reasons, sizes = _reasons(page, problems), _sizes(page)
    unbroken = "pass" if did_all_rules_run(page.report) else "not_judged"
    batches = [
        Batch(
            anchor=f"batch-{number}",
            name=name,
            rows=_rows(sizes.get(name, {})),
            state=gravest([unbroken, *(reason.state for reason in reasons[name])]),
            reasons=sorted(reasons[name], key=lambda reason: gravity(reason.state))[:MOST_REASONS],
            unlisted_reasons=max(len(reasons[name]) - MOST_REASONS, 0),
            day=_day(name),
        )
        for number, name in enumerate(sorted({*sizes, *reasons}), 1)
    ]
    groups = _grouped(batches[-MOST_BATCHES:])
    earlier = groups[:-RECENT_GROUPS]
    return Batches(
        counts=state_counts(batches),
        total=len(batches),
        did_all_rules_run=did_all_rules_run(page.report),
        recent=groups[-RECENT_GROUPS:],
        earlier=Group("Earlier", [batch for group in earlier for batch in group.batches]),
        earlier_groups=earlier,
        unlisted=max(len(batches) - MOST_BATCHES, 0),
    )


def state_counts(batches: list[Batch]) -> list[tuple[str, int]]:
    return sorted(Counter(batch.state for batch in batches).items(), key=lambda pair: gravity(pair[0]))


def _reasons(page: PageData, problems: list[Problem]) -> dict[str, list[Reason]]:
    report = page.report
    problem_of = {(problem.rule.id, problem.action): problem for problem in problems}
    reasons: dict[str, list[Reason]] = defaultdict(list)
    loaded = {batch for _, batch, _ in page.batches}
    for tally in page.by_batch:
        # A model may have left the batch's name behind, while its rows still tell their file.
        name = tally.batch or (tally.file if tally.file in loaded else None)
        if name and (problem := problem_of.get((tally.rule_id, tally.action))):
            more = f" (and {tally.failures - 1:,} more)" if tally.failures > 1 else ""
            reasons[name].append(Reason(problem.state, fault(problem.rule, tally) + more, problem.anchor))
    for rule in report.rules:
        problem = problem_of.get((rule.id, "not_judged"))
        unjudged = {each.batch: each.note for each in rule.measurements if each.outcome == "not_judged"}
        for batch, note in unjudged.items():
            if batch and problem:
                reasons[batch].append(Reason("not_judged", note or "a rule could not judge it", problem.anchor))
    for name in {file.file for file in report.files if file.fate == "superseded"}:
        reasons[name].append(Reason("superseded", "Later files have replaced its rows."))
    out = {hold.batch for hold in report.holds} | {file.file for file in report.files if file.fate != "used"}
    for name, why in _left_out(page).items():
        reasons[name] += [] if name in out else [Reason("left_out", why)]
    decisions = [("waived", waiver.batch, waiver.reason) for waiver in report.waivers]
    decisions += [("dismissed", hold.batch, hold.dismissal) for hold in report.holds if hold.dismissal]
    known = {*reasons, *loaded}
    for state, batch, reason in dict.fromkeys(decisions):
        if batch in known:
            reasons[batch].append(Reason(state, f"The reason given: {reason}"))
    return reasons


def _left_out(page: PageData) -> dict[str, str]:
    """The batches that later tables lack, although they have others of the same table. Each with why."""
    flow, names, found = flow_of(page), defaultdict(set), dict[str, str]()
    for table_name, batch, _ in page.batches:
        names[table_name].add(batch)
    for table in (table for table in flow.tables if names[table.name]):
        own = names[table.name]
        later = [each for each in flow.tables if names[each.name] & own and table in each.lineage() - {each}]
        if later:
            between = {each for each in later[0].lineage() if table in each.lineage()}
            accounts = [each for each in flow.accounts if {each.source, each.table} <= between]
            why = listed([reason.replace("_", " ") for each in accounts for reason in each.dropped])
            words = f"A model drops it on the way to {later[0].name}" + (f": {why}." if why else ".")
            found |= dict.fromkeys(own.difference(*(names[each.name] for each in later)), words)
    return found


def _sizes(page: PageData) -> dict[str, dict[str, int]]:
    sizes: dict[str, dict[str, int]] = defaultdict(dict)
    for table, batch, rows in page.batches:
        sizes[batch][table] = rows
    return sizes


def _rows(by_table: dict[str, int]) -> str:
    if len(set(by_table.values())) > 1:
        return ", ".join(f"{counted(rows, 'row')} in {table}" for table, rows in by_table.items())
    return counted(max(by_table.values(), default=0), "row")


def _grouped(batches: list[Batch]) -> list[Group]:
    days, others = [batch for batch in batches if batch.day], [batch for batch in batches if not batch.day]
    groups = [Group(month, list(some)) for month, some in groupby(days, key=lambda batch: f"{batch.day:%B %Y}")]
    for start in range(0, len(others), GROUP_SIZE):
        some_others = others[start : start + GROUP_SIZE]
        ends = dict.fromkeys([some_others[0].name, some_others[-1].name])
        groups.append(Group(" to ".join(ends), some_others))
    return groups


def _day(name: str) -> datetime.date | None:
    with contextlib.suppress(ValueError):
        day = datetime.date.fromisoformat(name)
        return day if str(day) == name else None
    return None
