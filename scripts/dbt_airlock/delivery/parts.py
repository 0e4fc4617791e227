"""A table with `partition_by`: which of its parts are as in the last version, and which rows are yet to be copied."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.manifest import KINDS, file_of
from dbt_airlock.delivery.plan import Comparison, Part, PlannedTable
from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError

CODE, CONTENT = "_airlock_part", "_airlock_content"
PROBE = "_airlock_columns"
MOST_PARTS = 10_000
NO_ROWS = "part-empty"
LONGEST_NAME = 60
HASHED_EXACTLY = r"U?(TINY|SMALL|BIG)INT|U?INTEGER|BOOLEAN|DATE|TIMESTAMP[\w ]*|DECIMAL\((\d|1[0-8]),\d+\)"
ONE_TEXT_FOR_A_VALUE = r"VARCHAR|U?\w*INT(EGER)?|BOOLEAN|DATE|TIMESTAMP(_\w+)?|UUID|DECIMAL\([\d, ]+\)|ENUM\(.*\)"


@dataclass(frozen=True)
class Partitioned:
    connection: sql.Connection
    table: PlannedTable
    types: Mapping[str, str]
    """Of all columns of the model, by their names in lower case."""

    @classmethod
    def of(cls, connection: sql.Connection, table: PlannedTable) -> "Partitioned":
        types = {name.lower(): kind for name, kind in _described(connection, table.source)}
        if unknown := [name for name in table.order_by if name.lower() not in types]:
            raise AirlockError(f"{table.name} has no column {unknown[0]}")
        if not re.fullmatch(ONE_TEXT_FOR_A_VALUE, kind := types[str(table.partition_by).lower()], re.DOTALL):
            raise AirlockError(f"partition_by names a column of the type {kind}. Use text, a whole number or a date.")
        return cls(connection, table, types)

    @property
    def rows(self) -> str:
        """The model's, each with its part's code, and a hash of its values and of what decides its place."""
        content = self._hash([*self.table.names, *self.table.order_by])
        code = self._hash([str(self.table.partition_by)])
        return f"select *, {code} as {CODE}, {content} as {CONTENT} from {self.table.source}"

    @cached_property
    def definition(self) -> str:
        """Of the columns that readers get."""
        return self._definition(f"select {', '.join(map(sql.identifier, self.table.names))} from {self.table.source}")

    def _hash(self, names: Iterable[str]) -> str:
        """DuckDB gives equal hashes to some values that differ: 0 and -0, [] and null, 0 and -1 in 128 bits, and texts
        that a collation takes as one. So most types go by the bytes of their text."""
        values = []
        for name in dict.fromkeys(names):
            value, kind = sql.identifier(name), self.types[name.lower()]
            if kind in ("DOUBLE", "FLOAT"):
                values += [value, f"signbit({value})"]
            elif "TIME ZONE" in kind and not re.fullmatch(HASHED_EXACTLY, kind):  # its text depends on the connection
                values.append(f"create_sort_key({value}, 'asc nulls last')")
            else:
                values.append(value if re.fullmatch(HASHED_EXACTLY, kind) else f"encode(cast({value} as varchar))")
        return f"hash(hash({', '.join(values)}))"

    def parts_in(self, rows: str) -> list[Part]:
        """They have no names yet."""
        query = f"select {CODE}, count(*), sum({CONTENT}), sum({self._hash(self.table.names)}) from ({rows}) group by 1"
        # All else that decides a part's bytes.
        form = [duckdb.__version__, self.table.order_by, self.definition]
        return [
            Part(name="", rows=rows, content=digest_of([form, code, rows, content])[:32], code=code, sum=total)
            for code, rows, content, total in self._by_part(query)
        ]

    def names_in(self, rows: str) -> dict[int, str]:
        """By code."""
        value = sql.identifier(str(self.table.partition_by))
        values = f"select {CODE}, min(cast({value} as varchar)) from {rows} group by 1"
        return {code: _name_of(value) for code, value in self._by_part(values)}

    def _by_part(self, query: str) -> list[tuple[Any, ...]]:
        found = self.connection.execute(f"{query} limit {MOST_PARTS + 1}").fetchall()
        if len(found) > MOST_PARTS:
            raise AirlockError(f"partition_by gives more than {MOST_PARTS:,} parts. Use a column with fewer values.")
        return found

    def compared_with(self, last: Path | None) -> Comparison:
        """`last` is the folder of the version before."""
        manifest = verify.manifest_if_whole(last)
        tables = {table["name"]: table for table in manifest.get("tables", [])}
        had = tables.get(self.table.name, {}).get("parts")
        if not (last and had):
            return Comparison()
        now = {part.content: part for part in self.parts_in(self.rows)}
        outputs = {output["file"]: output for output in manifest["outputs"]}
        kept, others = [], []
        for part in had:
            files = [outputs[file_of(self.table.name, kind, part["name"])] for kind in KINDS]
            if part["content"] in now and all(verify.is_whole(last, output) for output in files):
                kept.append(now[part["content"]].model_copy(update={"name": part["name"], "outputs": files}))
            else:
                others.append(last / file_of(self.table.name, "parquet", part["name"]))
        try:
            return self._comparison(last, kept, others) if kept else Comparison()
        except duckdb.Error:  # such as a damaged file
            return Comparison()

    def _comparison(self, last: Path, kept: list[Part], others: Sequence[Path]) -> Comparison:
        """A view may give other rows each time that it is read, so those of the kept parts come from their files.

        Rows are known by their values. If an equal row leaves the published table with another part, it is put back."""
        table, row = self.table, self._hash(self.table.names)
        published = table.published
        if published and self._definition(f"from {published}") != self.definition:
            published = None

        def sums(rows: str) -> tuple[Any, ...]:
            return sql.first_row(self.connection, f"select count(*), coalesce(sum({row}), 0) from {rows}")

        of_kept = sum(part.rows for part in kept), sum(part.sum for part in kept)
        if published and not others and sums(published) == of_kept:
            return Comparison(kept=kept, leaving="false")
        stored = self._rows_in([last / file_of(table.name, "parquet", part.name) for part in kept])
        # Parquet cannot hold every value exactly.
        if sums(stored) != of_kept:
            return Comparison()
        if published and others:
            leaving = f"{row} in (select {row} from {self._rows_in(others)})"
            if sums(f"{published} where not {leaving}") == sums(f"{stored} where not {leaving}"):
                return Comparison(kept=kept, leaving=leaving, lacking=f"from {stored} where {leaving}")
        return Comparison(kept=kept, lacking=f"from {stored}")

    def _rows_in(self, files: Sequence[Path]) -> str:
        names = {sql.identifier(name): self.types[name.lower()] for name in self.table.names}
        columns = ", ".join(f"cast({name} as {kind}) as {name}" for name, kind in names.items())
        return f"(select {columns} from {verify.rows_in(*files)})"

    def _definition(self, query: str) -> str:
        """With the collations of its columns, which `describe` leaves out."""
        self.connection.execute(f"create or replace temp table {PROBE} as {query} limit 0")
        (text,) = sql.first_row(self.connection, f"select sql from duckdb_tables() where table_name = '{PROBE}'")
        self.connection.execute(f"drop table {PROBE}")
        return str(text)


def among(parts: Sequence[Part]) -> str:
    return f"{CODE} in ({', '.join(f'{part.code}::ubigint' for part in parts)})" if parts else "false"


def _name_of(value: str | None) -> str:
    """It is a file's name on any disk, and no reader takes it for a hidden file or for a column's value."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", "missing" if value is None else value).strip("-")
    return f"part-{words[:LONGEST_NAME]}-{digest_of(value)[:12]}"


def _described(connection: sql.Connection, relation: str) -> list[tuple[str, str]]:
    return [row[:2] for row in connection.execute(f"describe select * from {relation}").fetchall()]
