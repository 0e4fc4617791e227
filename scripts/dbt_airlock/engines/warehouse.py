"""What the package's Python needs of a warehouse."""

from collections.abc import Sequence
from typing import Any, Protocol

from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.store import Seed


class Warehouse(Protocol):
    def load(self, seed: Seed, exports: Sequence[Export], from_scratch: bool) -> dict[str, Any]:
        """Returns the seed's `rows`, and the `type` of relation that it now is."""

    def attempt(self, query: str) -> list[Any]:
        """The first row. A failure leaves dbt's transaction as it was."""
