"""Which batches a dataset's rules fire on, with other rows in one of its tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.evidence.results import GATE
from dbt_airlock.run.plan import Node, Rule
from dbt_airlock.run.runner import SCHEMA, Runner
from dbt_airlock.run.saved import BATCH, as_table
from dbt_airlock.sql import literal, literals

KEEPS_OUT = ("stop", "hold_batch", "set_aside")
GIVEN = f"{SCHEMA}.given"
FIRED = f"{SCHEMA}.fired"


@dataclass(frozen=True)
class Fired:
    batches: frozenset[str]
    rows: int
    """The rows that failed; for a rule on whole batches, or the gate, the rows kept out with them."""
    judged: frozenset[str] = frozenset()
    """The batches that the rule looked at, if it was asked to tell."""

    def __add__(self, other: "Fired") -> "Fired":
        return Fired(self.batches | other.batches, self.rows + other.rows, self.judged | other.judged)


@dataclass(frozen=True)
class Firing:
    runner: Runner
    table: Node
    rules: Sequence[Rule]

    def on(self, query: str, among: Collection[str] | None = None, with_judged: bool = False) -> dict[str, Fired]:
        """By rule, and for the GATE, with `query` over a saved table in the table's place.

        With `among`, its other batches do not count.
        """
        runner = self.runner
        runner.replace(GIVEN, query)
        sizes = dict(runner.rows(f"select {BATCH}, count(*) from {GIVEN} group by 1"))
        others = set() if among is None else sizes.keys() - set(among)
        sizes = {batch: rows for batch, rows in sizes.items() if batch not in others}
        with runner.swapped({self.table.id: as_table(f"from {GIVEN}")}, self.rules):
            runner.rows(f"create table {FIRED} (rule varchar, action varchar, batch varchar, row_id varchar)")
            for rule in self.rules:
                runner.rows(f"insert into {FIRED} {self._failures(rule)}")
            if others:
                runner.rows(f"delete from {FIRED} where batch in ({literals(sorted(others))})")
            fired = {rule.name: self._tally(f"rule = {literal(rule.id)}", sizes, is_gate=False) for rule in self.rules}
            fired[GATE] = self._tally(f"action in {KEEPS_OUT}", sizes, is_gate=True)
            if not with_judged:
                return fired
            judged = {rule.name: self._judged(rule, list(sizes)) for rule in self.rules}
        judged[GATE] = frozenset().union(*(judged[rule.name] for rule in self.rules if rule.action != "warn"))
        return {name: replace(each, judged=judged[name]) for name, each in fired.items()}

    def _failures(self, rule: Rule) -> str:
        """A query for its rows of FIRED."""
        columns = self.runner.types_of(rule.relation)
        if "_batch" in columns:
            batch = "cast(returned._batch as varchar)"
        elif "_row_id" in columns and "_row_id" in self.runner.types_of(GIVEN):
            batch = f"(select min({BATCH}) from {GIVEN} as origin where origin._row_id = returned._row_id)"
        else:
            batch = "null"
        if "_row_id" in columns:
            row_id = "cast(returned._row_id as varchar)"
        else:
            row_id = "null" if rule.returns in ("measurements", "files") else "to_json(returned)"
        failures = rule.failures(rule.relation)
        return f"select {literal(rule.id)}, _airlock_action, {batch}, {row_id} from ({failures}) as returned"

    def _tally(self, which: str, sizes: Mapping[str, int], is_gate: bool) -> Fired:
        """A failure that names no batch is of the whole table, and counts against every batch."""
        is_whole = "row_id is null or action <> 'set_aside'" if is_gate else "row_id is null"
        found = self.runner.rows(
            f"select batch, bool_or({is_whole}), count(distinct row_id) from {FIRED} where {which} group by 1"
        )
        rows: dict[str, int] = {}
        loose = 0
        for batch, whole, count in found:
            for name in sizes if batch is None else [batch]:
                rows[name] = max(rows.get(name, 0), sizes.get(name, 0) if whole else 0 if batch is None else count)
            loose += count if batch is None and not whole else 0
        return Fired(frozenset(rows), min(sum(rows.values()) + loose, sum(sizes.values())))

    def _judged(self, rule: Rule, batches: Sequence[str]) -> frozenset[str]:
        """Those of these batches that a rule looks at. One that does not work by batch judges all or none."""
        subject = self.runner.plan.nodes[rule.subject]
        if rule.is_measured and rule.measuring:
            looks = f"select _batch, outcome <> 'not_judged' from {rule.measurements}"
        elif rule.where and subject.exists and "_batch" in self.runner.types_of(subject.relation):
            looks = f"select cast(_batch as varchar), ({rule.where}\n) is true from {subject.relation}"
        else:
            return frozenset(batches)
        found = self.runner.rows(f"select distinct * from ({looks})")
        judged = {batch for batch, is_judged in found if is_judged}
        works_by_batch = None not in judged and not {batch for batch, _ in found}.isdisjoint(batches)
        if works_by_batch:
            return frozenset(judged.intersection(batches))
        return frozenset(batches if judged else ())
