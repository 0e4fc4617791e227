"""A built project in scratch space, in which tables can be swapped for damaged ones and rules run on them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import RESERVED_NAME
from dbt_airlock.project.build import Build, Node, Rule, build_past_failures
from dbt_airlock.project.runner import Dbt
from dbt_airlock.project.scratch import Scratch, scratch_copy

ROW = "_airlock_row"
"""Numbers the rows of a saved table, in the order of its files."""
BATCH = "_airlock_batch"
WHOLE_TABLE = "(whole table)"

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Saved:
    """An untouched copy of a table, with ROW and BATCH added."""

    table: str
    types: dict[str, str]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.types if not RESERVED_NAME.fullmatch(name)]

    def named(self, name: str) -> str:
        for column in self.types:
            if column.lower() == str(name).strip('"').lower():
                return column
        raise AirlockError(f"there is no column {name}. The columns are {', '.join(self.columns)}.")

    def kind(self, name: str) -> str:
        """integer, decimal, double, text, boolean, date, timestamp, or the engine's own name."""
        stored = self.types[self.named(name)].lower()
        kinds = {"integer": r"u?\w*int(eger)?$", "double": "double|float", "text": "varchar|enum"}
        return next((kind for kind, form in kinds.items() if re.match(form, stored)), re.split(r"[ (_]", stored)[0])

    def mentioned_in(self, text: str) -> list[str]:
        words = re.sub(r"'[^']*'|--[^\n]*", "", text)
        return [name for name in self.columns if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", words)]

    def changed(self, values: Mapping[str, str], where: str = "true") -> str:
        """A query for the table with these columns set, in the rows that meet `where`."""
        replaced = ", ".join(
            f"case when {where}\nthen cast({value}\nas {self.types[name]}) else {cell} end as {cell}"
            for name, value in zip(map(self.named, values), values.values(), strict=True)
            for cell in [sql.identifier(name)]
        )
        return f"select * replace ({replaced}) from {self.table}"

    def only(self, batches: Collection[str], negated: bool = False) -> "Saved":
        among = f"{BATCH} {'not in' if negated else 'in'} ({sql.literals(['', *batches])})"
        return Saved(f"(from {self.table} where {among})", self.types)

    def without(self, where: str) -> str:
        return f"select * from {self.table} where ({where}\n) is not true"

    def repeating(self, where: str) -> str:
        return f"select * from {self.table} union all select * from {self.table} where {where}\n"


@dataclass
class Lab:
    scratch: Scratch
    build: Build
    connection: sql.Connection
    _saved: dict[str, Saved] = field(default_factory=dict)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def value(self, query: str) -> Any:
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def types_of(self, query: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.rows(f"describe {query}\n")}

    def save(self, query: str) -> Saved:
        """Call outside `experiment`, which would undo it."""
        if query not in self._saved:
            types = self.types_of(query)
            order = "_row_id, columns(*)" if "_row_id" in types else "columns(*)"
            batch = "coalesce(cast(_batch as varchar), '(no batch)')" if "_batch" in types else f"'{WHOLE_TABLE}'"
            table = f"airlock_lab.saved_{len(self._saved)}"
            self.connection.execute(
                f"create table {table} as select *, row_number() over () as {ROW}, {batch} as {BATCH} "
                f"from (select * from ({query}\n) order by {order})"
            )
            self._saved[query] = Saved(table, types)
        return self._saved[query]

    def saved(self, node: Node) -> Saved:
        return self.save(f"select * from {node.relation}")

    @contextmanager
    def experiment(self) -> Iterator[None]:
        self.connection.execute("begin")
        try:
            yield
        finally:
            self.connection.execute("rollback")

    def put(self, node: Node, query: str, numbered: bool = False) -> None:
        """Put a query over a saved table in a node's place."""
        hidden = BATCH if numbered else f"{BATCH}, {ROW}"
        self.replace(node.relation, f"select * exclude ({hidden}) from ({query}\n)")

    def replace(self, relation: str, query: str) -> None:
        self.connection.execute(f"create or replace table {relation} as {query}\n")

    def refill(self, seed: Node, rows: Sequence[Sequence[str]]) -> None:
        """As if dbt had loaded a CSV with these rows."""
        self.connection.execute(f"delete from {seed.relation}")
        sql.insert_rows(self.connection, seed.relation, [[cell or None for cell in row] for row in rows])

    def failures(self, rule: Rule) -> str:
        """A query for what the rule returns and counts, each row with its `_airlock_action`."""
        returned = f"({(rule.sql or '').strip().removesuffix(';')}\n)"
        if rule.type:
            return f"select * from {returned} where _airlock_action not in ('tolerated', 'not_judged')"
        measure, warn_if, error_if = rule.counting
        counts = f"select {measure} {warn_if} or {measure} {error_if} from {returned}"
        return f"select *, '{rule.action}' as _airlock_action from {returned} where ({counts})"

    def measurements(self, rule: Rule) -> str:
        if not rule.measuring:
            raise AirlockError(f"{rule.name} measures nothing, so its declaration cannot ask for this.")
        return rule.measuring

    @contextmanager
    def lent_to_dbt(self) -> Iterator[Dbt]:
        """dbt opens the file itself."""
        self.connection.close()
        try:
            yield self.scratch.dbt
        finally:
            self.connection = self.scratch.connect()


@contextmanager
def open_lab(dbt: Dbt, dataset: str | None, progress: Progress) -> Iterator[Lab]:
    with scratch_copy(dbt) as scratch:
        progress("Building a scratch copy")
        lab = Lab(scratch, build_past_failures(scratch.dbt, dataset), scratch.connect())
        try:
            lab.connection.execute("create schema airlock_lab")
            _make_views_tables(lab)
            yield lab
        finally:
            lab.connection.close()


def _make_views_tables(lab: Lab) -> None:
    """So that damage to one table stays in that table, and every node can be replaced in one way."""
    for node in lab.build.nodes.values():
        if node.exists and node.materialized != "ephemeral":
            try:
                with lab.experiment():
                    lab.connection.execute(f"drop view {node.relation}")
            except duckdb.Error:
                continue
            lab.replace("airlock_lab.viewed", f"select * from {node.relation}")
            lab.connection.execute(f"drop view {node.relation}")
            lab.replace(node.relation, "select * from airlock_lab.viewed")


def results_path(dbt: Dbt, command: str, dataset: str) -> Path:
    return dbt.target_folder / "airlock" / f"{dataset}.{command}.json"


def rule_marks(lab: Lab) -> dict[str, dict[str, str]]:
    """For each dataset, a hash of each of its rules as it is written now."""
    names = [name for name in lab.build.datasets if name]
    with lab.lent_to_dbt() as dbt:
        return dict(zip(names, dbt.ask_all([("_rule_marks", [name]) for name in names], dict[str, str]), strict=True))


def keep_results(dbt: Dbt, command: str, dataset: str, results: Mapping[str, Any], marks: Mapping[str, str]) -> None:
    """For `airlock report` to show. By the `marks` it tells whether the rules have changed since."""
    replace_text(results_path(dbt, command, dataset), as_json({**results, "marks": marks}))
