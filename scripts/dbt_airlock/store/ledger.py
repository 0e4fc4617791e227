"""Keeping a DuckDB warehouse's ledger in step with its copy in the store.

What one run adds to one table for one dataset is an entry. An entry is written whole and never changed, so each side
only takes the entries that it lacks, and no two jobs can overwrite each other. The store has them in a few Parquet
files. An erasure does change entries, so a file's name starts with the time of the last one, and what a side recorded
before an erasure that it has missed does not count.
"""

import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.store.base import OWN, Store, StoreError

FOLDER = f"{OWN}/ledger"
OF_ONE_WAREHOUSE = ("starts", "ends", "sources", "passages", "publications")
"""These say what its own tables hold, and are of no use without them."""
MOST_FILES = 12
ENTRY = "ledger_table, run_id, recorded_at, dataset"
STORED = "_airlock_stored"
TIME_IN_A_NAME = "%Y%m%dT%H%M%S%f"
NEVER = datetime(1970, 1, 1)
TRIES = 3
NOTE = "Kept in the store "


def has_ledger(store: Store) -> bool:
    return bool(_names_in(store))


def _names_in(store: Store) -> list[str]:
    return [name for name in store.names(FOLDER) if name.endswith(".parquet")]


def _erased_at(name: str) -> datetime:
    return datetime.strptime(name.partition("-")[0], TIME_IN_A_NAME)


def _is_same_entry(one: str, other: str) -> str:
    return " and ".join(f"{one}.{name} is not distinct from {other}.{name}" for name in ENTRY.split(", "))


def _rows_in(paths: Sequence[Path]) -> str:
    files = ", ".join(map(sql.path_literal, paths))
    return f"read_parquet([{files}], union_by_name = true, filename = true, hive_partitioning = false)"


@dataclass(frozen=True)
class Ledger:
    connection: sql.Connection
    store: Store
    places: Mapping[str, str]
    """Each table's relation in the warehouse."""

    def belong_to(self, identity: str) -> None:
        """A ledger that has runs goes to no other store, unless that is newly set up. Its runs would pass for that
        store's, and its erasures would void that store's records."""
        runs, note = self.places["runs"], f"{NOTE}{identity}" if identity else ""
        name = sql.literal(runs.replace('"', "").lower())
        found = f"""
            select coalesce(max(comment), ''), (select count(*) from {runs})
            from duckdb_tables()
            where lower(concat_ws('.', database_name, schema_name, table_name)) = {name}
                and starts_with(comment, '{NOTE}')"""
        own, count = sql.first_row(self.connection, found)
        if own == note:
            return
        if count and (not identity or has_ledger(self.store)):
            raise StoreError(
                f"this warehouse has the ledger of another store than {self.store.address}. "
                "Name that store, or use a new warehouse file."
            )
        self.connection.execute(f"comment on table {runs} is {sql.literal(note)}")

    def bring_in_step(self, may_write: bool = True) -> None:
        """Unless it `may_write` to the store, the warehouse only takes what it lacks."""
        for tries_left in reversed(range(TRIES)):
            try:
                return self._bring_in_step(may_write)
            except (duckdb.IOException, FileNotFoundError):  # another job may just have merged the files
                if not tries_left:
                    raise
            finally:
                self.connection.execute(f"drop table if exists {STORED}")
        return None

    def _bring_in_step(self, may_write: bool) -> None:
        names = _names_in(self.store)
        folder = self.store.fetch(FOLDER, names)
        paths, own = [folder / name for name in names], self._last_erasure()
        erased_at = max([own, *map(_erased_at, names)])
        self._list_entries(paths, erased_at)
        self._take(paths, void_until=erased_at if own < erased_at else None)
        if not may_write:
            return
        outdated = [path for path in paths if _erased_at(path.name) < erased_at]
        replaced = outdated + _to_merge([path for path in paths if path not in outdated])
        self._give(replaced, erased_at)
        for path in replaced:
            self.store.remove(f"{FOLDER}/{path.name}")

    @property
    def _tables(self) -> dict[str, str]:
        return {name: place for name, place in self.places.items() if name not in OF_ONE_WAREHOUSE}

    @property
    def _own_entries(self) -> str:
        return " union all ".join(
            f"select distinct '{name}' as ledger_table, run_id, recorded_at, dataset from {place}"
            for name, place in self._tables.items()
        )

    def _last_erasure(self) -> datetime:
        query = f"select max(recorded_at) from {self.places['interventions']} where command = 'erase'"
        return sql.first_row(self.connection, query)[0] or NEVER

    def _list_entries(self, paths: Sequence[Path], erased_at: datetime) -> None:
        """Those in the store that count, each with one of the files that have it."""
        entries = f"select *, '' as filename from ({self._own_entries}) limit 0"
        if paths:
            entries = f"""
                select {ENTRY}, max(filename) as filename
                from {_rows_in(paths)}
                where starts_with(parse_filename(filename), '{erased_at:{TIME_IN_A_NAME}}')
                    or recorded_at > timestamp '{erased_at}'
                group by all"""
        self.connection.execute(f"create or replace temp table {STORED} as {entries}")

    def _stored_rows(self, paths: Sequence[Path], entries: str) -> str:
        return f"""
            from {_rows_in(paths)} as found
            semi join ({entries}) as wanted on {_is_same_entry("found", "wanted")}
                and found.filename = wanted.filename"""

    def _take(self, paths: Sequence[Path], void_until: datetime | None) -> None:
        lacking = f"from {STORED} as stored anti join ({self._own_entries}) as own on {_is_same_entry('stored', 'own')}"
        with sql.transaction(self.connection):
            for place in self._tables.values() if void_until else ():
                self.connection.execute(f"delete from {place} where recorded_at <= timestamp '{void_until}'")
            found = self.connection.execute(f"select ledger_table, list(distinct filename) {lacking} group by 1")
            for name, files in found.fetchall():
                if name in self._tables:
                    place = self._tables[name]
                    described = self.connection.execute(f"describe {place}").fetchall()
                    columns = ", ".join(sql.identifier(column) for column, *_ in described)
                    rows = self._stored_rows(list(map(Path, files)), lacking)
                    self.connection.execute(
                        f"insert into {place} select {columns} {rows} where found.ledger_table = '{name}'"
                    )

    def _give(self, replaced: Sequence[Path], erased_at: datetime) -> None:
        """One file, with the entries that the store lacks and those of the files that it replaces."""
        lacking = f"from ({self._own_entries}) as own anti join {STORED} as stored on {_is_same_entry('stored', 'own')}"
        found = self.connection.execute(f"select ledger_table, min(recorded_at) {lacking} group by 1").fetchall()
        selects = [
            f"""
            select own.* from (select '{name}' as ledger_table, * from {self._tables[name]}) as own
            anti join {STORED} as stored on {_is_same_entry("stored", "own")}
            where own.recorded_at >= timestamp '{since}'"""
            for name, since in found
        ]
        if replaced:
            selects.append(f"select * exclude (filename) {self._stored_rows(replaced, f'from {STORED}')}")
        if not selects:
            return
        name = f"{FOLDER}/{erased_at:{TIME_IN_A_NAME}}-{uuid.uuid4().hex}.parquet"
        with tempfile.TemporaryDirectory(prefix="airlock-") as folder:
            path, rows = Path(folder, "entries.parquet"), " union all by name ".join(selects)
            self.connection.execute(f"copy ({rows}) to {sql.literal(str(path))} (format parquet, compression zstd)")
            self.store.put({name: path})


def _to_merge(paths: Sequence[Path]) -> list[Path]:
    """The smallest, once there are too many. A large one waits until the others come to half its size."""
    if len(paths) < MOST_FILES:
        return []
    sizes = {path: path.stat().st_size for path in paths}
    merged: list[Path] = []
    for path in sorted(paths, key=sizes.__getitem__):
        if len(merged) >= MOST_FILES // 2 and sizes[path] > 2 * sum(map(sizes.__getitem__, merged)):
            break
        merged.append(path)
    return merged
