"""Where a seed's typed rows are kept between builds, so that a file is parsed once for each contract.

Small files share one table. A large file gets a table of its own, in which a row's place gives its line:
numbering the rows while reading them would leave DuckDB a single thread.
"""

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import duckdb

from dbt_airlock import __version__, sql
from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError, Offer
from dbt_airlock.read.contract import Contract
from dbt_airlock.read.feed.past import Past, Profile
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.table import Table
from dbt_airlock.read.traits import traits_of
from dbt_airlock.read.typed_rows import ODD_CELLS_TYPE, batch_of, plain_columns, typed_rows

LARGE_FILE_BYTES = 16_000_000
SAMPLE_ROWS = 2000
SURVEYED_BYTES_A_COLUMN = 250_000
"""Below this, it is quicker to read a file twice than to plan for spellings that it does not have."""
LINE_DIGITS = 10
# The line is padded with zeros by way of a leading 1, which is a third faster than lpad.
ROW_ID = f"_airlock_file || ':' || substr(cast(_airlock_line + {10**LINE_DIGITS} as varchar), 2)"
OWN_TABLE = re.compile(r"__rows_[0-9a-f]{16}")
FILES_COLUMNS = (
    "file varchar, origin varchar, sha256 varchar, row_count bigint, state varchar, skipped varchar, "
    "profile varchar, stamp varchar, place bigint, order_key varchar, period varchar, is_senior bigint, "
    "lost_share double, moved_share double, lost_by varchar, most_lost double"
)


@dataclass(frozen=True)
class Seed:
    database: str
    schema: str
    name: str
    contract: Contract
    contract_path: str
    origin: str
    """Where the files came from: `seed`, `files` or `airlock_files`."""
    past: Past = field(default_factory=Past)
    passed_over: Sequence[Remark] = ()
    """On what lies in the inbox and is not read."""

    def table(self, suffix: str = "") -> str:
        return ".".join(map(sql.identifier, (self.database, self.schema, self.name + suffix)))

    @property
    def reading(self) -> str:
        """A hash of all, besides a file itself, that decides what is read from it."""
        contract = asdict(self.contract) | {"feed": self.contract.batch}
        return digest_of([__version__, duckdb.__version__, contract, self.contract_path])


@dataclass(frozen=True)
class Stored:
    """What was read from one file."""

    name: str
    sha256: str
    rows: int
    findings: Sequence[Remark]
    positions: Mapping[str, int] | None = None
    """None if the file was unreadable."""
    width: int = 0
    suffix: str | None = None
    """Of its own table, if it has one."""
    first_line: int = 0
    """That of the first row in that table."""
    rows_hash: str | None = None
    """Of its rows as they were stored."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """This and the next two are as in its `Table`."""
    mends: Sequence[tuple[int, Offer]] = ()
    ending: str | None = None
    values_hash: str | None = None
    """Of its rows' values, whatever their order. This and the rest come with `rows_hash`."""
    missing: Mapping[str, int] = field(default_factory=dict)
    identity: Sequence[str] = ()
    keys: Sequence[str] = ()

    @property
    def profile(self) -> Profile:
        return Profile(rows=self.rows, missing=dict(self.missing), identity=[*self.identity], keys=[*self.keys])


class Opened(NamedTuple):
    """A file whose rows are yet to be stored."""

    name: str
    table: Table
    positions: Mapping[str, int]
    size: int


class Loss(NamedTuple):
    """How much of the delivered file of that name is gone, and the columns by which its rows were sought."""

    share: float | None = None
    moved: float | None = None
    """The further share that is only in new files, which may yet be held."""
    columns: str | None = None
    most: float | None = None
    """What `share` may be in truth, if only some of its rows were sought."""


@dataclass(frozen=True)
class Place:
    """A file's standing among the others."""

    number: int | None = None
    order_key: str | None = None
    period: str | None = None
    is_senior: bool = False
    """Readers have it, or it is the original of a copy. A newcomer that repeats its keys is the one at fault."""
    loss: Loss = field(default_factory=Loss)


@dataclass(frozen=True)
class Elsewhere:
    """Files whose rows stay where they were read before: in the tables of `seed`, which is in another database."""

    seed: Seed
    files: Mapping[str, Stored]


def may_be_large(path: Path) -> bool:
    """Before the file is opened."""
    return path.suffix.lower() in (".gz", ".zip", ".parquet", ".pq") or path.stat().st_size >= LARGE_FILE_BYTES


class SeedTables:
    def __init__(self, connection: sql.Connection, seed: Seed, elsewhere: Elsewhere | None = None) -> None:
        self.connection, self.seed, self.elsewhere = connection, seed, elsewhere

    def _existing(self) -> dict[str, str]:
        """The suffixes of the seed's tables and views, with which each is."""
        rows = self.connection.execute(
            "select table_name, table_type from information_schema.tables "
            "where lower(table_catalog) = lower(?) and lower(table_schema) = lower(?) and starts_with(table_name, ?)",
            [self.seed.database, self.seed.schema, self.seed.name],
        ).fetchall()
        return {name.removeprefix(self.seed.name): "view" if kind == "VIEW" else "table" for name, kind in rows}

    def recall(self) -> dict[str, Stored]:
        """The files that earlier builds read by this very contract. Whether their rows are intact is not known yet."""
        existing = self._existing()
        if not {"__files", "__rows"} <= existing.keys():
            return {}
        recalled, reading = {}, self.seed.reading
        for (text,) in self.connection.execute(f"select state from {self.seed.table('__files')}").fetchall():
            state = json.loads(text)
            # What kept a file from being read may have passed, as a lack of memory does.
            if (
                state.pop("reading") == reading
                and state["positions"] is not None
                and (state["suffix"] or "__rows") in existing
            ):
                recalled[state["name"]] = Stored(**state | {"findings": [Remark(*row) for row in state["findings"]]})
        return recalled

    def can_stand_alone(self, table: Table) -> bool:
        shadows_place = any(column.name.lower() == "rowid" for column in self.seed.contract.columns)
        if table.size < LARGE_FILE_BYTES or not table.unnumbered or table.questioned or shadows_place:
            return False
        return bool(sql.first_row(self.connection, "select current_setting('preserve_insertion_order')")[0])

    def add_alone(self, file: Opened) -> tuple[str, int]:
        """Call outside a transaction: rows get their places when they are committed. No view reads the table yet."""
        suffix, contract = f"__rows_{uuid.uuid4().hex[:16]}", self.seed.contract
        rows = self._typed(file, carried=())
        rows = f"select *, {batch_of(contract)} as _batch from ({rows})" if contract.batch else rows
        columns = self._columns(
            self._seldom_repeated(file), ["_airlock_is_empty boolean", *["_batch varchar"] * bool(contract.batch)]
        )
        self.replace(suffix, columns, [])
        self.connection.execute(f"insert into {self.seed.table(suffix)} by name {rows}")
        counted = f"select count(*) from {self.seed.table(suffix)} where not _airlock_is_empty"
        return suffix, sql.first_row(self.connection, counted)[0]

    def _typed(self, file: Opened, carried: Sequence[str]) -> str:
        contract = self.seed.contract.for_file(file.name)
        is_small = max(file.size, file.table.size) < SURVEYED_BYTES_A_COLUMN * len(contract.columns)
        plain = plain_columns(self.connection, file.table, contract, file.positions) if is_small else set()
        return typed_rows(file.table, self.seed.contract, file.name, file.positions, plain, carried)

    def _seldom_repeated(self, file: Opened) -> list[str]:
        """Text such as a key is left uncompressed: packing it is a fifth of the load."""
        names = [
            each.name for each in self.seed.contract.columns if each.kind == "text" and each.name in file.positions
        ]
        counts = "".join(f", approx_count_distinct(c{file.positions[name]})" for name in names)
        rows, *found = sql.first_row(
            self.connection, f"select count(*){counts} from ({file.table.unnumbered} limit {SAMPLE_ROWS})"
        )
        return [name for name, distinct in zip(names, found, strict=True) if 2 * distinct > rows]

    def _columns(self, uncompressed: Sequence[str], own: Sequence[str]) -> str:
        contract = self.seed.contract
        columns = [
            f"{sql.identifier(column.name)} {column.sql_type}"
            + " using compression uncompressed" * (column.name in uncompressed)
            for column in contract.columns
        ]
        traits = [f"{trait.name} {trait.type}" for trait in traits_of(contract)]
        return ", ".join([*columns, *own, f"_airlock_odd {ODD_CELLS_TYPE}", *traits])

    def keep_only(self, names: Sequence[str]) -> None:
        """Clear the shared table of all other files."""
        if names:
            kept = f"select unnest([{sql.literals(names)}])"
            self.connection.execute(f"delete from {self.seed.table('__rows')} where _airlock_file not in ({kept})")
            return
        self.replace(
            "__rows", self._columns((), ["_batch varchar", "_airlock_file varchar", "_airlock_line bigint"]), []
        )

    def add_shared(self, files: Sequence[Opened]) -> dict[str, int]:
        """Files that are written alike, in one statement. Returns how many rows each has."""
        queries = (f"select *, {sql.literal(file.name)} as file from ({file.table.query})" for file in files)
        united = " union all ".join(queries)
        first, table = files[0], self.seed.table("__rows")
        as_one = replace(first.table, query=united, unnumbered=first.table.unnumbered and united)
        whole = first._replace(table=as_one, size=sum(file.size for file in files))
        rows = self._typed(whole, carried=("file as _airlock_file", "line as _airlock_line"))
        kept = f"select * exclude (_airlock_is_empty), {batch_of(self.seed.contract)} as _batch from ({rows})"
        (count,) = sql.first_row(self.connection, f"insert into {table} by name {kept} where not _airlock_is_empty")
        if len(files) == 1:
            return {first.name: count}
        return dict(self.connection.execute(f"select _airlock_file, count(*) from {table} group by 1").fetchall())

    def all_rows(self, files: Sequence[Stored]) -> str:
        """A query for every row of these files, with its bookkeeping columns."""
        if self.elsewhere and (there := [file for file in files if file.name in self.elsewhere.files]):
            here = self.all_rows([file for file in files if file.name not in self.elsewhere.files])
            return f"{here} union all by name {SeedTables(self.connection, self.elsewhere.seed).all_rows(there)}"
        names = sql.literals(["", *(file.name for file in files if not file.suffix)])
        shared = f"select * from {self.seed.table('__rows')} where _airlock_file in ({names})"
        alone = (
            f"select * exclude (_airlock_is_empty), rowid + {file.first_line} as _airlock_line, "
            + f"{sql.literal(file.name)} as _airlock_file"
            + ("" if self.seed.contract.batch else f", {sql.literal(file.name)} as _batch")
            + f" from {self.seed.table(file.suffix)} where not _airlock_is_empty"
            for file in files
            if file.suffix
        )
        return " union all by name ".join([shared, *alone])

    def settle(self, files: Sequence[Stored], places: Mapping[str, Place], stamps: Mapping[str, str]) -> None:
        """Make the seed a view of the files that have a place, and forget all that are not among `files`."""
        in_use, reading = {file.suffix for file in files}, self.seed.reading
        for suffix, kind in self._existing().items():
            if not suffix or (kind == "table" and suffix not in in_use and self._is_own_table(suffix)):
                self.connection.execute(f"drop {kind} {self.seed.table(suffix)}")
        columns = ", ".join(sql.identifier(column.name) for column in self.seed.contract.columns)
        # Without the database, so that the view still works in a copy of the file.
        placed = [file for file in files if file.name in places]
        rows = self.all_rows(placed).replace(f"from {sql.identifier(self.seed.database)}.", "from ")
        self.connection.execute(
            f"create view {self.seed.table()} as "
            f"select {columns}, {ROW_ID} as _row_id, _batch{self._deletion_mark(rows)} from ({rows})"
        )
        described = []
        for file in files:
            count, skipped = (file.rows, file.skipped) if file.name in places else (0, {"copy": file.rows})
            *place, is_senior, loss = astuple(places.get(file.name, Place()))
            standing = (*place, int(is_senior), *loss)
            state = json.dumps(asdict(file) | {"reading": reading})
            facts = (json.dumps(skipped, sort_keys=True), file.profile.model_dump_json(), stamps[file.name])
            described.append((file.name, self.seed.origin, file.sha256, count, state, *facts, *standing))
        self.replace("__files", FILES_COLUMNS, described)

    def _deletion_mark(self, rows: str) -> str:
        if not (condition := self.seed.contract.feed.deleted_when):
            return ""
        mark = f"case when {condition}\n then 1 else 0 end"
        try:
            self.connection.execute(f"select sum({mark}) from ({rows})")
        except duckdb.Error as error:
            raise AirlockError(f"`deleted_when` cannot be worked out: {str(error).splitlines()[0]}") from None
        return f", {mark} as _airlock_is_deletion"

    def _is_own_table(self, suffix: str) -> bool:
        if not OWN_TABLE.fullmatch(suffix):
            return False
        described = self.connection.execute(f"describe {self.seed.table(suffix)}").fetchall()
        return "_airlock_is_empty" in (name for name, *_ in described)

    def replace(self, suffix: str, columns: str, rows: Sequence[Sequence[str | float | None]]) -> None:
        self.connection.execute(f"create or replace table {self.seed.table(suffix)} ({columns})")
        sql.insert_rows(self.connection, self.seed.table(suffix), rows)
