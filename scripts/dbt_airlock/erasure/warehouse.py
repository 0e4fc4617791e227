"""Erasing in the DuckDB file: its tables, the ledger, and the free space that deleted rows leave."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.erasure.reports import without_quotes
from dbt_airlock.erasure.scope import Place, Scope
from dbt_airlock.erasure.subject import Subject, types_of
from dbt_airlock.intake.store import OWN_TABLE

LEDGER_TEXTS = {
    "quarantine_rows": ["batch", "row_key", "value", "reason", "row_json"],
    "quarantine_sets": ["batch"],
    "measurements": ["batch", "label", "note"],
    "batches": ["batch"],
    "holds": ["batch"],
    "problems": ["message"],
    "builds": ["message"],
    "results": ["message"],
    "steps": ["message"],
}


@dataclass(frozen=True)
class Warehouse:
    connection: sql.Connection
    path: Path
    scope: Scope

    def _places(self, kind: str = "BASE TABLE") -> list[Place]:
        rows = self.connection.execute(
            "select table_schema, table_name from information_schema.tables "
            "where table_catalog = current_database() and table_type = ? order by all",
            [kind],
        )
        return [Place(schema_name=schema, name=name) for schema, name in rows.fetchall()]

    def _existing(self, places: list[Place], kind: str = "BASE TABLE") -> list[Place]:
        wanted = {str(place).lower() for place in places}
        return [place for place in self._places(kind) if str(place).lower() in wanted]

    @property
    def tables(self) -> list[Place]:
        return self._existing(self.scope.tables)

    def relations(self) -> list[str]:
        """Every query that may show the subject's rows in their columns."""
        loaded = [*self._existing(self.scope.seed_places, "VIEW"), *self.tables]
        return [*(place.relation for place in loaded), *self._quarantined().values()]

    def _quarantined(self) -> dict[str, str]:
        """For each table, a query for its rows in quarantine, typed as far as they can be."""
        stored, scope = self.scope.ledger["quarantine_rows"], self.scope
        places = [*self._existing(scope.seed_places + scope.tables, "VIEW"), *self.tables]
        named = f"select table_name, unnest(json_keys(row_json)) as name from {stored} where {scope.of_datasets}"
        keys = f"select table_name, list(distinct name) from ({named}) group by 1"
        queries = {}
        for table, names in self.connection.execute(keys).fetchall():
            known = [place for place in places if place.name == table]
            types = dict.fromkeys(sorted(names), "VARCHAR") | (
                types_of(self.connection, known[0].relation) if known else {}
            )
            cells = ", ".join(
                f"try_cast(row_json ->> {sql.literal(_pointer(name))} as {kind}) as {sql.identifier(name)}"
                for name, kind in types.items()
            )
            of_table = f"{scope.of_datasets} and table_name = {sql.literal(table)}"
            queries[table] = f"(select rowid as _airlock_place, {cells} from {stored} where {of_table})"
        return queries

    def _in_quarantine(self, subject: Subject) -> str:
        seeds = [seed.name for seed in self.scope.seeds]
        selects = [
            f"select _airlock_place from {rows} where {subject.rows_in(self.connection, rows, table not in seeds)}"
            for table, rows in self._quarantined().items()
        ]
        is_ragged = subject.is_named_in("row_json ->> '_raw_text'")
        return f"{self.scope.of_datasets} and (rowid in ({' union all '.join(selects) or 'null'}) or {is_ragged})"

    def _deletions(self, subject: Subject) -> Iterator[tuple[str, str, str]]:
        """A name for people, the table, and which of its rows."""
        yield "quarantine", self.scope.ledger["quarantine_rows"], self._in_quarantine(subject)
        for place in self.tables:
            yield str(place), place.relation, subject.rows_in(self.connection, place.relation)

    def counts(self, subject: Subject) -> dict[str, int]:
        cached = [
            (str(place), place.relation, subject.rows_in(self.connection, place.relation, is_derived=False))
            for place in self._existing(self.scope.seed_places, "VIEW")
        ]
        counts = {
            name: sql.first_row(self.connection, f"select count(*) from {table} where {where}")[0]
            for name, table, where in [*cached, *self._deletions(subject)]
        }
        return {name: count for name, count in counts.items() if count}

    def erase(self, subject: Subject) -> None:
        deletions, caches = list(self._deletions(subject)), list(self._caches())
        with sql.transaction(self.connection):
            for _, table, where in deletions:
                self.connection.execute(f"delete from {table} where {where}")
            for place in caches:
                self.connection.execute(f"delete from {place.relation}")
            self._scrub_ledger(subject)

    def _caches(self) -> Iterator[Place]:
        """What the next build makes again. It may hold pieces of values, so it is emptied whole."""
        places, scope = self._places(), self.scope
        for seed in scope.seed_places:
            for place in places:
                suffix = str(place).removeprefix(str(seed))
                if suffix in ("__rows", "__cells", "__findings", "__files") or OWN_TABLE.fullmatch(suffix):
                    yield place
        yield from self._existing(scope.stored_failures)
        # dbt leaves the stored failures of a rule that was renamed or removed.
        past = f"select distinct rule from {scope.ledger['results']} where {scope.of_datasets}"
        rules = {name for (name,) in self.connection.execute(past).fetchall()}
        schemas = {place.schema_name for place in scope.stored_failures}
        for place in places:
            if place.schema_name in schemas and (place.name in rules or self._is_a_rules(place, past)):
                yield place

    def _is_a_rules(self, place: Place, past: str) -> bool:
        """dbt shortens a long name of a rule to its start and a hash."""
        start = sql.literal(place.name.rpartition("_")[0])
        is_shortened = len(place.name.rpartition("_")[2]) == 32
        return is_shortened and bool(self.connection.execute(f"{past} and starts_with(rule, {start})").fetchall())

    def _scrub_ledger(self, subject: Subject) -> None:
        ledger, own = self.scope.ledger, self.scope.of_datasets
        for table, columns in LEDGER_TEXTS.items():
            for column in map(sql.identifier, columns):
                found = f"select distinct {column} from {ledger[table]} where {own} and {subject.may_be_in(column)}"
                changes = [(subject.scrubbed(text), text) for (text,) in self.connection.execute(found).fetchall()]
                self._update(ledger[table], column, changes)
        reports = self.connection.execute(f"select report from {ledger['runs']} where {own}").fetchall()
        changes = [(json.dumps(without_quotes(json.loads(text), subject)), text) for (text,) in reports]
        self._update(ledger["runs"], "report", changes)
        # Rows that come again must be stored again, not referred to.
        self.connection.execute(f"update {ledger['quarantine_sets']} set content = null where {own}")

    def _update(self, table: str, column: str, changes: list[tuple[str, str]]) -> None:
        pairs = "(select unnest(?::varchar[]) as new_text, unnest(?::varchar[]) as old_text)"
        self.connection.execute(
            f"update {table} set {column} = new_text from {pairs} "
            f"where {column} = old_text and {self.scope.of_datasets}",
            [[new for new, _ in changes], [old for _, old in changes]],
        )

    def still_holding(self, subject: Subject) -> list[str]:
        """Any table at all that has a named value."""
        places = []
        for place in self._places() if subject.named else []:
            texts = [
                sql.identifier(name)
                for name, kind in types_of(self.connection, place.relation).items()
                if kind == "VARCHAR"
            ]
            has_one = subject.is_named_in(f"concat_ws(' ', {', '.join(texts)})") if texts else "false"
            if self.connection.execute(f"select 1 from {place.relation} where {has_one} limit 1").fetchall():
                places.append(f"the table {place}")
        return places

    def rewrite(self) -> None:
        """Deleted rows stay in the file until their blocks are used again, so it is replaced by a fresh copy.

        The connection is of no use afterwards."""
        fresh = self.path.with_name(f".{self.path.name}.fresh")
        for path in (fresh, Path(f"{fresh}.wal")):
            path.unlink(missing_ok=True)
        (own,) = sql.first_row(self.connection, "select current_database()")
        self.connection.execute(f"checkpoint; attach {sql.literal(str(fresh))} as airlock_fresh")
        self.connection.execute(f"copy from database {sql.identifier(own)} to airlock_fresh; detach airlock_fresh")
        shutil.copymode(self.path, fresh)
        fresh.replace(self.path)


def _pointer(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")
