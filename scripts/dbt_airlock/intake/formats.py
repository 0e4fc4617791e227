"""Opening a file by the format that its name gives."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import duckdb

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.delimited import open_delimited
from dbt_airlock.intake.header import Row, find_header
from dbt_airlock.intake.table import Table
from dbt_airlock.settings.schema import Layout

UNSUPPORTED = {".xls", ".xlsb", ".ods", ".zip", ".json", ".jsonl", ".xml", ".pdf"}


def open_table(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    """`columns`, the contract's if there is one, help to find the header. `scratch` must outlive the table."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise UnreadableFile(f"{suffix} files are not supported", "Ask the sender for CSV, Parquet or .xlsx.")
    try:
        if path.stat().st_size == 0:
            raise UnreadableFile("the file is empty", "Ask the sender for it again.")
        if suffix in (".parquet", ".pq"):
            return _open_parquet(path)
        if suffix in (".xlsx", ".xlsm"):
            from dbt_airlock.intake.workbook import open_workbook  # openpyxl is slow to import

            return open_workbook(path, layout, columns, scratch)
        return open_delimited(path, layout, columns, scratch)
    except (OSError, EOFError, zlib.error, duckdb.Error) as error:
        cause = f"the file cannot be read ({str(error).splitlines()[0]})"
        raise UnreadableFile(cause, "Check that it arrived whole.") from None


def open_alone(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    """For commands that cannot go on without the file."""
    if not path.is_file():
        raise AirlockError(f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist")
    try:
        return open_table(path, layout, columns, scratch)
    except UnreadableFile as fault:
        raise AirlockError(f"{path}: {fault}") from None


def _open_parquet(path: Path) -> Table:
    source = f"read_parquet({sql.path_literal(path)}, hive_partitioning = false)"
    with sql.connect() as connection:
        described = connection.execute(f"describe select * from {source}").fetchall()
        stored = connection.execute(f"select name from parquet_schema({sql.path_literal(path)})").fetchall()
        # Damage inside the file must show here, where it fails this file alone.
        connection.execute(f"select max(hash(columns(*))) from {source}")
    # DuckDB renames repeated columns as it reads; the schema of a flat file has them as written.
    names = [row[0] for row in (stored[1:] if len(stored) == len(described) + 1 else described)]
    header = find_header([Row(0, names, "")], (), None)
    numbers = "".join("01"[bool(re.match("FLOAT|DOUBLE|DECIMAL", row[1]))] for row in described)
    cells = ", ".join(f"nullif({_as_text(f'#{i + 1}', row[1])}, '') as c{i}" for i, row in enumerate(described))
    return Table(
        header,
        f"select row_number() over () as line, cast(null as varchar) as misfit, '{numbers}' as stored_numbers, "
        f"{cells} from {source}",
    )


def _as_text(column: str, stored_type: str) -> str:
    if stored_type == "TIMESTAMP WITH TIME ZONE":
        return f"cast(timezone('UTC', {column}) as varchar) || 'Z'"
    return f"cast({column} as varchar)"
