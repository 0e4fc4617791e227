"""The warehouses whose tables can be fetched into a private DuckDB, to be delivered from there."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from dbt_airlock import sql
from dbt_airlock.engines.staged import Columns, StagedWarehouse

LONGEST_LINE = 2**26


class FetchingWarehouse(StagedWarehouse):
    ROW_PLACE: ClassVar[str]
    """SQL for a text that tells a stored row from all others of its table."""

    def fetch(self, query: str, staging: sql.Connection, table: str, folder: Path) -> None:
        path = folder / "fetched.csv"
        with self._errors():
            columns = self._write_csv(query, path)
        types = ", ".join(f"{sql.literal(name)}: {sql.literal(kind)}" for name, kind in columns.items())
        staging.execute(
            f"create table {table} as select * exclude (_airlock_first) from read_csv({sql.path_literal(path)}, "
            f"columns = {{'_airlock_first': 'varchar', {types}}}, auto_detect = false, header = false, "
            "delim = ',', quote = '\"', escape = '\"', new_line = '\\n', allow_quoted_nulls = false, "
            f"hive_partitioning = false, parallel = false, max_line_size = {LONGEST_LINE})"
        )
        path.unlink()

    def typed_columns(self, relation: str, names: Sequence[str]) -> list[str]:
        """A select list in which each of these columns has one type, as it must in a file."""
        return [sql.identifier(name) for name in names]

    @abstractmethod
    def names_in(self, schema: str) -> dict[str, str]:
        """For each table or view of a schema, `table`, `view` or `materialized view`."""

    @abstractmethod
    def clear_free_space(self, tables: Sequence[tuple[str, str]]) -> None:
        """So that nothing is left of the rows that were deleted from these schemas' tables."""

    @abstractmethod
    def _write_csv(self, query: str, path: Path) -> Columns:
        """With no header, and nothing at all for null. Each line starts with an extra cell, so that none is blank."""
