"""The warehouses whose tables can be fetched into a private DuckDB, to be delivered from there."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.engines.staged import Columns, StagedWarehouse

LONGEST_LINE = 2**26


class FetchingWarehouse(StagedWarehouse):
    def fetch(self, query: str, staging: sql.Connection, folder: Path) -> None:
        """The rows of a query become the table `fetched` of `staging`."""
        path = folder / "fetched.csv"
        with self._errors():
            columns = self._write_csv(query, path)
        types = ", ".join(f"{sql.literal(name)}: {sql.literal(kind)}" for name, kind in columns.items())
        staging.execute(
            f"create table fetched as select * exclude (_airlock_first) from read_csv({sql.path_literal(path)}, "
            f"columns = {{'_airlock_first': 'varchar', {types}}}, auto_detect = false, header = false, "
            "delim = ',', quote = '\"', escape = '\"', new_line = '\\n', allow_quoted_nulls = false, "
            f"hive_partitioning = false, parallel = false, max_line_size = {LONGEST_LINE})"
        )
        path.unlink()

    def copy_and_fetch(
        self, source: str, copy: str, names: list[str], order_by: Sequence[str], staging: sql.Connection, folder: Path
    ) -> None:
        """The source is read once, so that the copy and what is fetched agree. Only the latter keeps `order_by`."""
        known = set(map(str.lower, names))
        extra = [sql.identifier(name) for name in dict.fromkeys(map(str.lower, order_by)) if name not in known]
        columns = ", ".join([*map(sql.identifier, names), *extra])
        self.transact([f"drop table if exists {copy}", f"create table {copy} as select {columns} from {source}"])
        self.fetch(f"select * from {copy}", staging, folder)
        self.transact([f"alter table {copy} drop column {name}" for name in extra])

    @abstractmethod
    def _write_csv(self, query: str, path: Path) -> Columns:
        """With no header, and nothing at all for null. Each line starts with an extra cell, so that none is blank."""
