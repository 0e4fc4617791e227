"""Which table's rows become which other table's, as far as a run's counts and rules can tell."""

from dataclasses import dataclass, field

from dbt_airlock.explain.report import Step
from dbt_airlock.pages.data import PageData, RecordedNode

KEEPS_HISTORY = ("incremental", "snapshot")


@dataclass(eq=False)
class Table:
    node: RecordedNode
    step: Step | None
    """Its counts, if the run built or judged it."""
    parents: list["Table"] = field(default_factory=list, repr=False)
    children: list["Table"] = field(default_factory=list, repr=False)
    inlined: list[str] = field(default_factory=list)
    """The ephemeral models that are part of its query."""
    origin: "Table | None" = field(default=None, repr=False)
    """The parent whose rows it takes over, if one can be told."""

    @property
    def name(self) -> str:
        return self.node.name

    def lineage(self) -> set["Table"]:
        found, waiting = {self}, [self]
        while waiting:
            new = set(waiting.pop().parents) - found
            found |= new
            waiting += new
        return found


@dataclass(frozen=True)
class Account:
    """What a `reconciles` rule found: the rows of `source` that `table` dropped, by reason."""

    source: Table
    table: Table
    dropped: dict[str, int]


@dataclass(frozen=True)
class Flow:
    tables: list[Table]
    accounts: list[Account]

    def related_to(self, name: str) -> set[str]:
        """A table, those that it is built from and those that are built from it."""
        lineages = {table.name: {each.name for each in table.lineage()} for table in self.tables}
        return {name, *lineages.get(name, []), *(other for other, above in lineages.items() if name in above)}


def flow_of(page: PageData) -> Flow:
    nodes = {node.id: node for node in page.nodes}
    steps = {step.id: step for step in page.report.steps}
    tables = {
        node.id: Table(node, steps.get(node.id))
        for node in page.nodes
        if not node.id.startswith("test.") and node.materialized != "ephemeral"
    }
    for table in tables.values():
        for parent_id in _real_parents(table.node, nodes, table.inlined):
            table.parents.append(tables[parent_id])
            tables[parent_id].children.append(table)
    accounts = _accounts(page, nodes, tables)
    for table in tables.values():
        table.origin = _origin(table, accounts)
    order = {step_id: place for place, step_id in enumerate(steps)}
    return Flow(sorted(tables.values(), key=lambda table: (order.get(table.node.id, len(order)), table.name)), accounts)


def _real_parents(node: RecordedNode, nodes: dict[str, RecordedNode], inlined: list[str]) -> list[str]:
    """Looks through ephemeral models, and adds their names to `inlined`."""
    found = []
    for parent in (nodes[parent_id] for parent_id in sorted(node.parents) if parent_id in nodes):
        if parent.materialized != "ephemeral":
            found.append(parent.id)
        elif parent.name not in inlined:
            inlined.append(parent.name)
            found += _real_parents(parent, nodes, inlined)
    return list(dict.fromkeys(found))


def _accounts(page: PageData, nodes: dict[str, RecordedNode], tables: dict[str, Table]) -> list[Account]:
    accounts = []
    for rule in page.report.rules:
        if rule.type != "reconciles" or rule.status not in ("pass", "warn", "fail") or rule.id not in nodes:
            continue
        read = [tables[parent] for parent in nodes[rule.id].parents if parent in tables]
        # The conditions under `dropped` may read other tables too, so only the rule's claim tells its source.
        sources = [table for table in read if f" row of {table.name} " in rule.claim]
        subjects = [table for table in read if table.name == rule.table]
        if not sources and subjects and len(subjects[0].parents) == 1:
            # The source is ephemeral, so its rows are those of the table above it.
            sources = subjects[0].parents
        dropped = {
            str(each.label): int(each.measured)
            for each in rule.measurements
            if each.measure == "dropped" and each.measured
        }
        if sources and subjects:
            accounts.append(Account(sources[0], subjects[0], dropped))
    return accounts


def _origin(table: Table, accounts: list[Account]) -> Table | None:
    if table.step is None:
        return None
    counted = [parent for parent in table.parents if parent.step]
    as_many = [parent for parent in counted if parent.step and parent.step.kept == table.step.rows]
    # Rows from another run cannot be set against this run's.
    is_of_this_run = table.node.was_built and table.node.materialized not in KEEPS_HISTORY
    candidates = counted if is_of_this_run else as_many
    if len(table.parents) == 1:
        return next(iter(candidates), None)
    sources = {account.source for account in accounts if table in account.table.lineage()}
    direct = [parent for parent in candidates if parent in sources]
    reconciled = [parent for parent in candidates if sources & parent.lineage()]
    return next((choice[0] for choice in (direct, reconciled, as_many) if len(choice) == 1), None)
