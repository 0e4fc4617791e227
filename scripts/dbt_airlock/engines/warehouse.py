"""What the package's Python needs of a warehouse."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypedDict

from dbt_airlock.engines.locks import Claim, Release
from dbt_airlock.read.locate import Export
from dbt_airlock.read.store import Seed


class Loaded(TypedDict):
    rows: int
    type: Literal["table", "view"]


class Warehouse(Protocol):
    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> Loaded: ...

    def store(self, query: str, database: str | None, schema: str, name: str) -> None:
        """Replace a table by the rows of a query that DuckDB runs on files."""

    def first_row(self, query: str) -> list[Any]:
        """Call with no transaction open, since a failure would end it."""

    def transact(self, statements: Sequence[str]) -> None:
        """All or none, where the engine has transactions."""

    def transacting(self, statements: Sequence[str]) -> AbstractContextManager[None]:
        """The same. They are run before the block, and committed after it."""

    def take_lock(self, claim: Claim) -> Release | None:
        """What releases the lock on building in a schema; None if another build has it."""
