"""Erasing in a warehouse other than DuckDB. The dataset's tables are copied to a private DuckDB and erased there, and
then what has changed in the copy is changed in the warehouse, in one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.fetching import FetchingWarehouse
from dbt_airlock.engines.staged import SUFFIXES
from dbt_airlock.erasure.scope import Place, Scope
from dbt_airlock.erasure.subject import types_of
from dbt_airlock.erasure.warehouse import Warehouse

ROWS_AT_A_TIME = 5_000


@dataclass(frozen=True)
class Copy:
    real: Place
    mirrored: Place
    before: str
    """The rows as they were fetched, each with its `_airlock_place`."""


@dataclass(frozen=True)
class Mirror(Warehouse):
    real: FetchingWarehouse
    copies: list[Copy] = field(default_factory=list)
    refreshes: list[str] = field(default_factory=list)

    def fill(self) -> None:
        self.connection.execute(f"attach {sql.literal(str(self.path.with_name('before.duckdb')))} as airlock_before")
        for number, (place, kind) in enumerate(_existing(self.real, self.scope).items()):
            before = f"airlock_before.table_{number}"
            row_place = self.real.ROW_PLACE if kind == "table" else "null"
            query = f"select {row_place} as _airlock_place, * from {place.relation}"
            self.real.fetch(query, self.connection, before, self.path.parent)
            rows = f"select * exclude (_airlock_place) from {before}"
            self.connection.execute(f"create schema if not exists {sql.identifier(place.schema_name)}")
            # As on DuckDB, a seed is a view of the rows that are cached.
            is_seed = place in self.scope.seed_places
            mirrored = Place(schema_name=place.schema_name, name=f"{place.name}__rows") if is_seed else place
            self.connection.execute(f"create {'table' if kind == 'table' else 'view'} {mirrored.relation} as {rows}")
            if is_seed:
                self.connection.execute(f"create view {place.relation} as from {mirrored.relation}")
            if kind == "table":
                self.copies.append(Copy(place, mirrored, before))
            elif kind == "materialized view":
                self.refreshes.append(f"refresh materialized view {place.relation}")

    def rewrite(self) -> None:
        changes = [statement for copy in self.copies for statement in self._changes(copy)]
        self.real.transact(changes + self.refreshes)
        self.real.clear_free_space([(copy.real.schema_name, copy.real.name) for copy in self.copies])

    def _changes(self, copy: Copy) -> Iterator[str]:
        """A row that was scrubbed is deleted, and inserted as it is now."""
        names = list(map(sql.identifier, types_of(self.connection, copy.mirrored.relation)))
        columns, now = ", ".join(names), copy.mirrored.relation
        if not self.connection.execute(f"from {now} limit 1").fetchall():
            if self.connection.execute(f"from {copy.before} limit 1").fetchall():
                yield f"delete from {copy.real.relation}"
            return
        is_same = " and ".join(f"was.{name} is not distinct from is_now.{name}" for name in names)
        gone = f"select _airlock_place from {copy.before} as was anti join {now} as is_now on {is_same}"
        for places in self._in_parts(gone):
            listed = sql.literals([place for (place,) in places])
            yield f"delete from {copy.real.relation} where {self.real.ROW_PLACE} in ({listed})"
        new = f"select cast(columns(*) as varchar) from {now} as is_now anti join {copy.before} as was on {is_same}"
        for rows in self._in_parts(new):
            values = ", ".join(
                f"({', '.join('null' if cell is None else sql.literal(cell) for cell in row)})" for row in rows
            )
            yield f"insert into {copy.real.relation} ({columns}) values {values}"

    def _in_parts(self, query: str) -> Iterator[list[tuple[str, ...]]]:
        result = self.connection.execute(query)
        while rows := result.fetchmany(ROWS_AT_A_TIME):
            yield rows


def _existing(real: FetchingWarehouse, scope: Scope) -> dict[Place, str]:
    """All of the scope that the warehouse has, and the stored failures of rules that are no more."""
    beside_seeds = [
        Place(schema_name=seed.schema_name, name=seed.name + suffix)
        for seed in scope.seed_places
        for suffix in SUFFIXES
    ]
    wanted = [*scope.ledger_places.values(), *beside_seeds, *scope.tables, *scope.published]
    wanted += [*scope.stored_failures, *scope.staged]
    present = {schema: real.names_in(schema) for schema in {place.schema_name for place in wanted}}
    listed = [Place(schema_name=schema, name=name) for schema, names in present.items() for name in names]
    wanted += filter(scope.has_name_of_past_rule, listed)
    return {
        place: present[place.schema_name][place.name] for place in wanted if place.name in present[place.schema_name]
    }


def mirror_in(folder: Path, connection: sql.Connection, real: FetchingWarehouse, scope: Scope) -> Mirror:
    mirror = Mirror(connection, folder / "mirror.duckdb", scope, real)
    mirror.fill()
    return mirror
