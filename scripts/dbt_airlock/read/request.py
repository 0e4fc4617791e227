"""A seed that is to be loaded, as the dbt package describes it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.read.contract import Contract, WrittenColumn, read_contract
from dbt_airlock.read.feed.past import Delivered, Past
from dbt_airlock.read.locate import Export, Inbox, find_exports
from dbt_airlock.read.store import Seed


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
    are_its_usual_files: bool = False
    """As for the base of a review, which is given those of the head."""
    rival_files: list[str]
    """The `files` of the project's other seeds."""
    key_actions: list[str]
    unique: list[str]
    dismissed: list[tuple[str, str]]
    taught_until: list[str]

    def contract(self) -> Contract:
        try:
            return read_contract(self.settings, self.columns)
        except AirlockError as error:
            raise AirlockError(f"{self.contract_path}: {error}") from None

    def inbox(self, project: Path, kept: Sequence[Export] = (), may_fetch: bool = True) -> Inbox:
        """The `kept` files stand in for those that have left it."""
        feed, rivals = self.contract().feed, self.rival_files if may_fetch else None
        kept = kept if feed.files and (self.other_files is None or self.are_its_usual_files) else ()
        inbox = find_exports(feed, self.other_files, self.own_file, project, rivals, may_fetch, bool(kept))
        by_name = {export.name: export for export in [*kept, *inbox.exports]}
        return replace(inbox, exports=[by_name[name] for name in sorted(by_name)])

    def seed(self, contract: Contract, inbox: Inbox, delivered: Sequence[Delivered] = ()) -> Seed:
        copies = frozenset((file.file, file.sha256) for file in delivered if file.is_copy)
        originals = tuple(file for file in delivered if not file.is_copy)
        actions, taught_until = frozenset(self.key_actions), frozenset(self.taught_until)
        past = Past(originals, actions, copies, taught_until, frozenset(self.dismissed), frozenset(self.unique))
        place = self.database or "", self.schema_name, self.name
        return Seed(*place, contract, self.contract_path, inbox.origin, past, inbox.passed_over)
