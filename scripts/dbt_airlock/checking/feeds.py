"""A feed as a check sees it: the given files, beside those that readers have. Any other feed is its inbox."""

import shutil
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.checking.cache import forget_old
from dbt_airlock.checking.given import Inboxes
from dbt_airlock.delivery.folder import DeliveredFile
from dbt_airlock.delivery.readers import Had, what_readers_have
from dbt_airlock.disk import digest_of, state_of
from dbt_airlock.read.contract import Contract
from dbt_airlock.read.feed.copies import Copy
from dbt_airlock.read.feed.lineup import Lineup
from dbt_airlock.read.load import load, members_of
from dbt_airlock.read.locate import Export, Inbox
from dbt_airlock.read.store import Elsewhere, Seed, SeedTables, Stored
from dbt_airlock.run.plan import Node

_KEEPING = threading.Lock()


@dataclass(frozen=True)
class LoadedFeed:
    lineup: Lineup
    own: Sequence[str]
    """The names of the given files."""
    others: Sequence[str]
    had: Had
    waiting: Sequence[str]
    """The files of the inbox that are left out, since readers do not have them."""
    lacking: Sequence[str]
    """The files that readers have rows of, and that have left the inbox."""
    is_whole: bool
    """Whether these files are all that a rule on totals needs."""

    @property
    def contract(self) -> Contract:
        return self.lineup.store.seed.contract

    @property
    def own_files(self) -> list[Stored]:
        return [file for file in self.lineup.every_file if file.name in self.own]

    @property
    def own_row_count(self) -> int:
        return sum(file.rows for file in self.own_files)

    @property
    def own_rows(self) -> str:
        """A query for them, with `_airlock_file`, `_airlock_line` and `_batch`."""
        return self.lineup.store.all_rows(self.own_files)

    @property
    def all_rows(self) -> str:
        return self.lineup.store.all_rows(self.lineup.files)

    @property
    def replaces_files(self) -> bool:
        return self.contract.feed.mode == "snapshot" or any(file.file in self.own for file in self.had.files)

    def has_columns(self, names: Sequence[str]) -> bool:
        return bool(names) and {name.lower() for name in names} <= {each.name.lower() for each in self.contract.columns}

    @property
    def own_copies(self) -> list[Copy]:
        """The given files that are left out, since another has their rows."""
        return [] if self.lineup.keeps_copies else [copy for copy in self.lineup.copies if copy.name in self.own]


@dataclass(frozen=True)
class Loader:
    connection: sql.Connection
    inboxes: Inboxes
    cache: Path

    def given(self, node: Node, exports: Sequence[Export], is_alone: bool) -> LoadedFeed:
        contract, names = self.inboxes.contract(node.id), {each.name for each in exports}
        had = Had() if is_alone or not contract.feed.files else self._had(node)
        seed, inbox, delivered = self._seed(node, had), self.inboxes.exports(node.id), had.files
        earlier, elsewhere = self._history(seed, inbox, delivered, replaced=names)
        lineup = load(self.connection, seed, [*exports, *earlier], from_scratch=True, elsewhere=elsewhere)

        own, others = [each.name for each in members_of(exports, contract)], list(elsewhere.files)
        lacking = sorted({file.file for file in delivered if file.live} - {*own, *others})
        is_all = bool(inbox) and {each.name for each in inbox} <= names
        is_whole = contract.feed.mode == "snapshot" or (not lacking if delivered else is_all)
        judged = names | {each.name for each in earlier}
        waiting = [each.name for each in inbox if each.name not in judged and contract.feed.files and not is_alone]
        return LoadedFeed(lineup, own, others, had, waiting, lacking, is_whole)

    def _history(
        self, seed: Seed, inbox: Sequence[Export], delivered: Sequence[DeliveredFile], replaced: set[str]
    ) -> tuple[list[Export], Elsewhere]:
        """The files of the inbox that were delivered, as they are now, and their rows."""
        # A member of an archive is named below it.
        names = {path.as_posix() for file in delivered for path in (Path(file.file), *Path(file.file).parents)}
        candidates = [each for each in inbox if each.name in names]
        if all(each.name in replaced for each in candidates):
            return [], Elsewhere(seed, {})
        kept = self._kept(seed, candidates)
        exports, files = [], {}
        for export in candidates:
            members = [member.name for member in members_of([export], seed.contract)]
            if export.name not in replaced and kept.files.keys() >= set(members):
                exports.append(export)
                files.update({name: kept.files[name] for name in members})
        return exports, replace(kept, files=files)

    def other(self, node: Node) -> LoadedFeed:
        exports, had = self.inboxes.exports(node.id), self._had(node)
        seed = self._seed(node, had)
        elsewhere = self._kept(seed, exports) if exports else None
        lineup = load(self.connection, seed, exports, from_scratch=True, elsewhere=elsewhere)
        return LoadedFeed(lineup, [], [file.name for file in lineup.files], had, [], [], is_whole=True)

    def _had(self, node: Node) -> Had:
        project = self.inboxes.project
        return what_readers_have(project.target, project.output, project.plan.datasets_with(node), node.name)

    def _seed(self, node: Node, had: Had) -> Seed:
        assert node.load
        contract = self.inboxes.contract(node.id)
        return node.load.seed(contract, Inbox("files" if contract.feed.files else "seed", []), had.past)

    def _kept(self, seed: Seed, exports: Sequence[Export]) -> Elsewhere:
        """These files' rows, from the cache. Only those that it lacks are read."""
        stem = f"rows-{digest_of([seed.name, seed.reading])[:16]}"
        content = digest_of([(each.name, each.path, state_of(each.path)) for each in exports])
        path = self.cache / f"{stem}-{content[:16]}.duckdb"
        kept = replace(seed, database=f"_airlock_{stem}", schema="main")
        with _KEEPING:
            if not path.exists():
                _fill(path, kept, exports, list(self.cache.glob(f"{stem}-*.duckdb")))
                forget_old(self.cache.glob(f"{stem}-*.duckdb"), keep=2)
                forget_old(self.cache.glob("rows-*"), keep=4 * len(self.inboxes.plan.feeds))
            self.connection.execute(f"attach {sql.literal(str(path))} as {sql.identifier(kept.database)} (read_only)")
        return Elsewhere(kept, SeedTables(self.connection, kept).recall())


def _fill(path: Path, seed: Seed, exports: Sequence[Export], earlier: Sequence[Path]) -> None:
    draft = path.with_name(f"rows-{uuid.uuid4().hex}.draft")
    try:
        if earlier:
            shutil.copyfile(max(earlier, key=lambda each: each.stat().st_mtime_ns), draft)
        with sql.connect() as connection:
            connection.execute(f"attach {sql.literal(str(draft))} as {sql.identifier(seed.database)} (type duckdb)")
            load(connection, seed, exports)
            connection.execute(f"detach {sql.identifier(seed.database)}")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
