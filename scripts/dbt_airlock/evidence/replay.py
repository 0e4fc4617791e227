"""Running a dataset's compiled models and rules again from one table on, and seeing which batches they fire on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.evidence.lab import BATCH, Lab, Saved
from dbt_airlock.evidence.reach import judged_batches
from dbt_airlock.project.build import LOOKED, Node, Rule
from dbt_airlock.sql import literals

GATE = "gate"
KEEPS_OUT = ("stop", "hold_batch", "set_aside")


@dataclass(frozen=True)
class Fired:
    batches: frozenset[str]
    rows: int
    """The rows that failed; for a rule on whole batches, or the gate, the rows kept out with them."""
    judged: frozenset[str] = frozenset()
    """The batches that the rule looked at, if the run was asked to tell."""

    def __add__(self, other: "Fired") -> "Fired":
        return Fired(self.batches | other.batches, self.rows + other.rows, self.judged | other.judged)


@dataclass(frozen=True)
class Replay:
    lab: Lab
    table: Node
    only: Sequence[Rule] | None = None
    """By default, all rules from the table on."""

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self.lab.build.downstream_of(self.table) if node.materialized != "ephemeral"]

    @property
    def rules(self) -> list[Rule]:
        affected = {node.id for node in self.lab.build.downstream_of(self.table)}
        rules = self.lab.build.rules.values() if self.only is None else self.only
        return [rule for rule in rules if rule.subject in affected]

    def check(self) -> None:
        for item in (*self.nodes, *self.rules):
            if item.status not in ("success", *LOOKED) and not (isinstance(item, Node) and item.exists):
                raise FellShort(f"{item.name} could not run, so nothing can be measured. {item.message or ''}")
        if GATE in (rule.name for rule in self.rules):
            raise AirlockError(f"`{GATE}` stands for all rules that keep data out. Give that rule another name.")

    def run(self, query: str, among: Collection[str] | None = None, with_judged: bool = False) -> dict[str, Fired]:
        """What fires with `query`, over a saved table, in the table's place. With `among`, its other batches do not
        count."""
        lab, fired, judged = self.lab, {}, {}
        with lab.experiment():
            lab.replace("airlock_lab.replayed", query)
            lab.put(self.table, "from airlock_lab.replayed")
            sizes = dict(lab.rows(f"select {BATCH}, count(*) from airlock_lab.replayed group by 1"))
            others = set() if among is None else sizes.keys() - set(among)
            sizes = {batch: rows for batch, rows in sizes.items() if batch not in others}
            lab.connection.execute(
                "create table airlock_lab.fired (rule varchar, action varchar, batch varchar, row_id varchar)"
            )
            waiting, built = self.rules, {self.table.id}
            pending = {node.id for node in self.nodes[1:]}
            for node in self.nodes:
                if node is not self.table and any(self._needs(rule, node) for rule in waiting):
                    lab.replace(node.relation, (node.sql or "").strip().removesuffix(";"))
                built.add(node.id)
                for rule in [rule for rule in waiting if not (pending - built) & set(rule.parents)]:
                    self._run_rule(rule)
                    if with_judged:
                        judged[rule.name] = judged_batches(lab, rule, list(sizes))
                    waiting.remove(rule)
            if others:
                lab.connection.execute(f"delete from airlock_lab.fired where batch in ({literals(sorted(others))})")
            for rule in self.rules:
                fired[rule.name] = self._tally(f"rule = '{rule.id.encode().hex()}'", sizes, is_gate=False)
            fired[GATE] = self._tally(f"action in {KEEPS_OUT}", sizes, is_gate=True)
        if with_judged:
            judged[GATE] = frozenset().union(*(judged[rule.name] for rule in self.rules if rule.action != "warn"))
        return {name: replace(each, judged=judged.get(name, frozenset())) for name, each in fired.items()}

    def _needs(self, rule: Rule, node: Node) -> bool:
        return any(later.id in rule.parents for later in self.lab.build.downstream_of(node))

    def _run_rule(self, rule: Rule) -> None:
        lab = self.lab
        lab.replace("airlock_lab.returned", lab.failures(rule))
        if set(rule.declared.actions) & {"hold_batch", "set_aside"}:
            lab.replace(rule.relation, "from airlock_lab.returned")
        columns = lab.types_of("from airlock_lab.returned")
        row_id = "cast(returned._row_id as varchar)" if "_row_id" in columns else "null"
        if rule.is_measured or "_batch" in columns:
            batch = "cast(returned._batch as varchar)"
        elif "_row_id" in columns and "_row_id" in lab.types_of("from airlock_lab.replayed"):
            batch = f"(select min({BATCH}) from airlock_lab.replayed as origin where origin._row_id = returned._row_id)"
        else:
            batch = "null"
        if row_id == "null" and rule.declared.returns not in ("measurements", "files"):
            row_id = "to_json(returned)"
        lab.connection.execute(f"""
            insert into airlock_lab.fired
            select '{rule.id.encode().hex()}', _airlock_action, {batch}, {row_id}
            from airlock_lab.returned as returned""")

    def _tally(self, which: str, sizes: Mapping[str, int], is_gate: bool) -> Fired:
        """A failure that names no batch is of the whole table, and counts against every batch."""
        is_whole = "row_id is null or action <> 'set_aside'" if is_gate else "row_id is null"
        found = self.lab.rows(
            f"select batch, bool_or({is_whole}), count(distinct row_id) from airlock_lab.fired where {which} group by 1"
        )
        rows: dict[str, int] = {}
        loose = 0
        for batch, whole, count in found:
            for name in sizes if batch is None else [batch]:
                rows[name] = max(rows.get(name, 0), sizes.get(name, 0) if whole else 0 if batch is None else count)
            loose += count if batch is None and not whole else 0
        return Fired(frozenset(rows), min(sum(rows.values()) + loose, sum(sizes.values())))


def judged_table(lab: Lab, name: str | None) -> Node:
    """The named table; else the one that declares faults; else the first whose rows the most rules see."""
    nodes = [node for node in lab.build.nodes.values() if node.materialized != "ephemeral" and not node.is_airlocks_own]
    if name:
        if named := [node for node in nodes if node.name == name]:
            return named[0]
        raise AirlockError(f"the dataset has no table {name}. It has: {', '.join(node.name for node in nodes)}.")
    return max(nodes, key=lambda node: (bool(node.settings.get("faults")), len(Replay(lab, node).rules)))


def baseline_of(lab: Lab, table: Node) -> Node | None:
    """The baseline that this table's rules read."""
    parents = [lab.build.nodes[key] for rule in Replay(lab, table).rules for key in rule.parents]
    return next((node for node in parents if node.settings.get("baseline")), None)


def trusted_rows(lab: Lab, baseline: Node) -> Saved:
    """The rows that `airlock freeze` makes a baseline from."""
    with lab.lent_to_dbt() as dbt:
        query = dbt.ask("_trusted_query", baseline.name, answer=str)
    return lab.save(query)


def batches_of(lab: Lab, saved: Saved) -> list[str]:
    return [batch for (batch,) in lab.rows(f"select distinct {BATCH} from {saved.table} order by 1")]
