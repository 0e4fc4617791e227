"""A seed that is to be loaded, as the dbt package describes it."""

from pathlib import Path
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import Contract, WrittenColumn, read_contract
from dbt_airlock.intake.store import Seed
from dbt_airlock.messages import Message


class SeedRequest(Message):
    database: str | None
    schema_name: str
    name: str
    settings: dict[str, Any]
    columns: list[WrittenColumn]
    contract_path: str
    own_file: Path
    other_files: Any
    """What `airlock_files` gives for this seed, as the user wrote it."""

    def contract(self) -> Contract:
        try:
            return read_contract(self.settings, self.columns)
        except AirlockError as error:
            raise AirlockError(f"{self.contract_path}: {error}") from None

    def seed(self, contract: Contract, origin: str) -> Seed:
        return Seed(self.database or "", self.schema_name, self.name, contract, self.contract_path, origin)
