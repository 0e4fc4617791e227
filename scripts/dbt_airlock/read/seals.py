"""Hashes and counts of a file's stored rows, which show later whether they were altered or sent before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.read.store import SeedTables, Stored


def row_values(store: SeedTables) -> str:
    """A row's values, with the text of those that did not parse."""
    return ", ".join([*(sql.identifier(column.name) for column in store.seed.contract.columns), "_airlock_odd"])


def intact(store: SeedTables, files: Sequence[Stored]) -> list[Stored]:
    """Those whose stored rows are still the ones that were read: anyone can update a table."""
    try:
        sums = _sums(store, files)
    except (duckdb.BinderException, duckdb.CatalogException):
        return []
    return [file for file in files if sums.get(file.name, [None])[0] == file.rows_hash]


def sealed(store: SeedTables, files: Sequence[Stored]) -> list[Stored]:
    """These files, just stored, with what sums up their rows."""
    names = [column.name for column in store.seed.contract.columns]
    present = ", ".join(f"count({sql.identifier(name)})" for name in names)
    values = "cast(sum(case when not _airlock_is_empty then hash(_airlock_code) end) as varchar)"
    sums = _sums(store, files, values, f"[{present}]")
    summed = []
    for file in files:
        rows_hash, values_hash, counts = sums.get(file.name, [None, None, [0] * len(names)])
        missing = {name: file.rows - count for name, count in zip(names, counts, strict=True) if count < file.rows}
        summed.append(replace(file, rows_hash=rows_hash, values_hash=values_hash, missing=missing))
    return summed


def _sums(store: SeedTables, files: Sequence[Stored], *aggregates: str) -> dict[str, list[Any]]:
    """By file: a hash of every column and of each row's place, and then these aggregates."""
    bookkeeping = "*columns('^_(airlock_(code|line|is_empty|offset_.*|order_.*)|batch)$')"
    figures = ", ".join([f"cast(sum(hash({bookkeeping})) as varchar)", *aggregates])
    coded = f"select *, hash({row_values(store)}) as _airlock_code"
    queries = [
        f"select {sql.literal(file.name)}, {figures} "
        f"from ({coded}, rowid as _airlock_line from {store.seed.table(file.suffix)})"
        for file in files
        if file.suffix
    ]
    if shared := [file for file in files if not file.suffix]:
        rows = f"{coded}, false as _airlock_is_empty from ({store.all_rows(shared)})"
        queries.append(f"select _airlock_file, {figures} from ({rows}) group by 1")
    return {name: sums for query in queries for name, *sums in store.connection.execute(query).fetchall()}
