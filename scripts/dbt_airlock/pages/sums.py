"""Where each input's rows went, as sums that balance.

A sum follows rows from table to table for as long as they can be told apart. Every difference between two counts is a
term, so it balances by construction. A term has a reason only where a rule gave one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from dbt_airlock.explain.report import Report, Step
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.flow import KEEPS_HISTORY, Account, Flow, Table, flow_of
from dbt_airlock.pages.problems import Problem
from dbt_airlock.pages.wording import listed
from dbt_airlock.words import counted


@dataclass(frozen=True)
class Term:
    rows: int
    """Below zero for rows that leave."""
    kind: str
    words: str
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Bar:
    """A term as it is drawn, in per cent of the width: the rows that go on, and those that leave or join."""

    term: Term
    going_on: float
    moved: float


@dataclass(frozen=True)
class Sum:
    name: str
    is_input: bool
    start: Term
    changes: list[Term]
    end: Term
    splits: list[tuple[str, int]]
    path: list[tuple[str, int]]

    @property
    def bars(self) -> list[Bar]:
        levels = [self.start.rows]
        for change in self.changes:
            levels.append(levels[-1] + change.rows)
        scale = 100 / (max(levels) or 1)
        middle = [
            Bar(change, scale * min(before, after), scale * abs(change.rows))
            for change, (before, after) in zip(self.changes, pairwise(levels), strict=True)
        ]
        return [Bar(self.start, 0, scale * self.start.rows), *middle, Bar(self.end, 0, scale * self.end.rows)]


@dataclass(frozen=True)
class Sums:
    inputs: list[Sum]
    others: list[Sum]
    """Of the tables that no input's rows can be followed into."""
    uncounted: list[str]


def sums_of(page: PageData, problems: list[Problem]) -> Sums:
    flow = flow_of(page)
    told: set[Table] = set()
    sums = []
    for table in flow.tables:
        if table.step and table not in told:
            path = _path_from(table)
            splits = _splits(path[-1], page.report)
            told.update(path, splits)
            sums.append(_sum(path, splits, flow, page.report, problems))
    inputs = sorted((each for each in sums if each.is_input), key=lambda each: each.end.kind != "published")
    uncounted = [table.name for table in flow.tables if not table.parents and not table.step]
    return Sums(inputs, [each for each in sums if not each.is_input], uncounted)


def _counts(table: Table) -> Step:
    assert table.step is not None
    return table.step


def _heirs(table: Table) -> list[Table]:
    return [child for child in table.children if child.origin is table]


def _path_from(table: Table) -> list[Table]:
    """It ends at a published table, and where the rows go several ways or cannot be followed."""
    path = [table]
    while not path[-1].node.is_published and len(heirs := _heirs(path[-1])) == 1:
        path += heirs
    return path


def _splits(table: Table, report: Report) -> list[Table]:
    """The published tables that a rule has shown to be this table's rows, shared out."""
    is_covered = any(
        (rule.type, rule.table, rule.status) == ("splits_cover", table.name, "pass") for rule in report.rules
    )
    parts = [heir for heir in _heirs(table) if heir.node.is_published]
    adds_up = sum(_counts(part).kept for part in parts) == _counts(table).kept
    return sorted(parts, key=lambda part: -_counts(part).kept) if is_covered and adds_up else []


def _sum(path: list[Table], splits: list[Table], flow: Flow, report: Report, problems: list[Problem]) -> Sum:
    first, last = path[0], path[-1]
    start = _start(first)
    # A branch begins with all that its origin passed on.
    chain = [first.origin, *path] if first.origin else path
    between = _between(chain, flow.accounts)
    changes = []
    for table in path:
        changes += [*between.get(table, []), *_kept_out(table, report, problems)]
    changes += _dropped_before_mixing(last, flow.accounts)
    left = start.rows + sum(change.rows for change in changes)
    return Sum(
        name=first.name,
        is_input=not first.parents,
        start=start,
        changes=changes,
        end=Term(left, *_ending(last, splits, report)),
        splits=[(split.name, _counts(split).kept) for split in splits],
        path=[(table.name, _counts(table).rows) for table in path],
    )


def _start(table: Table) -> Term:
    if table.origin:
        return Term(_counts(table.origin).kept, "start", f"taken from {table.origin.name}")
    if not table.parents:
        words = "read"
    elif not table.node.was_built:
        words = "in this table, which another run built"
    elif table.node.materialized in KEEPS_HISTORY:
        words = "in this table, which keeps rows from run to run"
    else:
        words = f"made from {listed([parent.name for parent in table.parents])}"
    return Term(_counts(table).rows, "start", words)


def _kept_out(table: Table, report: Report, problems: list[Problem]) -> Iterator[Term]:
    step, own = _counts(table), [problem for problem in problems if problem.rule.table == table.name]
    if step.superseded:
        yield Term(-step.superseded, "superseded", "superseded by later files")
    if step.held:
        holding = [problem for problem in own if problem.state in ("held", "dismissed")]
        fates = {"dismissed" if hold.dismissal else "held" for hold in report.holds if hold.table_name == table.name}
        fate = "held or dismissed" if len(fates) > 1 else min(fates, default="held")
        yield Term(-step.held, "held", f"{fate}, each with its whole batch", holding)
    if step.set_aside:
        yield Term(-step.set_aside, "aside", "set aside", [problem for problem in own if problem.state == "aside"])


def _between(chain: list[Table], accounts: list[Account]) -> dict[Table, list[Term]]:
    """The terms for what each model did to the rows that it was given."""
    lost = {table: _counts(parent).kept - _counts(table).rows for parent, table in pairwise(chain)}
    named: dict[Table, list[Term]] = {table: [] for table in lost}
    accounted = {account.table for account in accounts if account.source in chain}
    doubted = {table for table in lost if table not in accounted and any(_counts(table).dropped.values())}
    spans = [
        (chain[chain.index(account.source) + 1 : chain.index(account.table) + 1], account)
        for account in accounts
        if account.source in chain and account.table in chain and account.dropped
    ]
    for span, account in sorted(spans, key=lambda pair: len(pair[0])):
        dropped, unexplained = sum(account.dropped.values()), sum(lost[table] for table in span)
        is_first = not any(named[table] for table in span)
        explained = -sum(term.rows for table in span for term in named[table])
        if unexplained and dropped == unexplained + explained:
            for table in span:
                lost[table], named[table] = 0, []
            named[account.table] = _dropped(account)
        elif len(span) == 1 and is_first and dropped < unexplained:
            lost[account.table] -= dropped
            named[account.table] = _dropped(account)
        elif is_first:
            doubted.update(span)
    return {table: named[table] + _unexplained(table, lost[table], named[table], table in doubted) for table in lost}


def _dropped(account: Account) -> list[Term]:
    return [Term(-rows, "dropped", f"dropped: {reason.replace('_', ' ')}") for reason, rows in account.dropped.items()]


def _unexplained(table: Table, lost: int, named: list[Term], is_doubted: bool) -> list[Term]:
    model = f"the model {table.name}" + (f" (with {listed(table.inlined)})" if table.inlined else "")
    if lost < 0:
        return [Term(-lost, "added", f"added by {model}, which makes more rows than it is given")]
    if is_doubted:
        why = "whose stated reasons do not add up to this"
    else:
        why = "which gives no reason for these" if named else "which gives no reason"
    return [Term(-lost, "dropped", f"dropped or merged by {model}, {why}")] if lost else []


def _dropped_before_mixing(table: Table, accounts: list[Account]) -> list[Term]:
    """A model that mixes several tables may still account for each of them."""
    if table.node.is_published or len(table.children) != 1 or _heirs(table):
        return []
    own = [account for account in accounts if account.source is table and account.table is table.children[0]]
    return _dropped(own[0]) if own and sum(own[0].dropped.values()) <= _counts(table).kept else []


def _ending(table: Table, splits: list[Table], report: Report) -> tuple[str, str]:
    if table.node.is_published or splits:
        place = table.name if table.node.is_published else counted(len(splits), "table")
        if report.status == "published":
            return "published", f"published in {place}"
        return "unpublished", f"kept in {place}, but this run published nothing"
    if not table.children:
        return "used", "used only by rules, not published"
    built = [child for child in table.children if child.step]
    if not built:
        why = "the dataset was stopped" if report.status == "stopped" else "this run did not build what comes next"
        return "unpublished", f"taken no further than {table.name}, because {why}"
    words = f"passed on to {listed([child.name for child in built])}"
    if not _heirs(table) and all(len(child.parents) > 1 for child in built):
        words += ", to be combined with other tables"
    return "used", words
