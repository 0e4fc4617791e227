"""Where the rows are, and what erasing them would take. Nothing is changed here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock.delivery.kept_files import KeptFiles
from dbt_airlock.erasure.deliveries import Deliveries
from dbt_airlock.erasure.inbox import InboxFile, files_of
from dbt_airlock.erasure.mirror import Mirror
from dbt_airlock.erasure.subject import Key, Rows, Subject
from dbt_airlock.erasure.warehouse import Warehouse
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.store.base import Store
from dbt_airlock.words import counted

SHOWN_LINES = 5
OUT_OF_REACH = [
    "copies that readers took, backups, git's history, and messages that were sent",
    "files outside the project, its output and its inboxes, and compressed files that no seed reads",
    "the warehouses of other machines that use this store, and any earlier versions that a bucket keeps of its objects",
    "other targets, each of which needs an erasure of its own",
    "figures that were computed from the rows, such as counts and baselines",
    "what the disk itself keeps of deleted files",
]


@dataclass(frozen=True)
class Stores:
    warehouse: Warehouse
    deliveries: Mapping[str, Deliveries]

    def everything(self) -> list[Rows]:
        delivered = [rows for each in self.deliveries.values() for rows in each.everything()]
        return [*self.warehouse.everything(), *delivered]

    def subject(self, where: str, seed: str | None) -> Subject:
        warehouse = self.warehouse
        seeds = sorted(frozenset().union(*warehouse.scope.lineage.values()))
        if seed and seed not in seeds:
            raise AirlockError(f"--seed is one of: {', '.join(seeds)}.")
        subject = Subject(warehouse.connection, where, seed, warehouse.loaded(), self._keys())
        everything = self.everything()
        if not any(subject.fits(rows.relation) for rows in everything if not seed or rows.seeds == {seed}):
            raise AirlockError(
                "--where fits no table of the dataset. Check its column names, and put text in 'quotes'."
            )
        return subject.with_keys(everything).with_values(everything)

    def _keys(self) -> dict[str, Key]:
        scope, keys = self.warehouse.scope, dict[str, Key]()
        for seed in scope.seeds:
            if written := seed.settings.get("key"):
                columns = list(map(str, written if isinstance(written, list) else [written]))
                keys |= dict.fromkeys(scope.seeds_of(seed.name), Key(columns))
        return keys

    def clean_inbox(
        self, project: Path, store: Store, subject: Subject, samples: Mapping[tuple[str, str], Profile]
    ) -> list[InboxFile]:
        """The files in the inbox. Refuses if one has the rows."""
        scope, files = self.warehouse.scope, list[InboxFile]()
        for seed in scope.seeds:
            kept = KeptFiles(store, seed.name).exports()
            files += files_of(seed, scope.seeds_of(seed.name), project, kept, subject, samples)
        if holding := [_where_in(file) for file in files if file.lines or file.has_unread_trace]:
            has_choice = len(scope.seeds) > 1 and not subject.seed
            raise FellShort(
                f"the rows are still in the inbox, and the next build would bring them back: {', '.join(holding)}. "
                "Take them out of those files first. Nothing was erased."
                + " If a file has left the inbox, put a copy without the rows there, under the same name."
                * any(KeptFiles(store, seed.name).exports() for seed in scope.seeds)
                + " If the condition is meant for one seed only, name that with --seed." * has_choice
            )
        return files

    def files_behind(self, subject: Subject) -> set[str]:
        """The checksums of the files that the rows came from."""
        loaded = self.warehouse.loaded_files(subject)
        delivered = {checksum for each in self.deliveries.values() for checksum in each.files_behind(subject)}
        # A file that is still loaded speaks for itself.
        delivered -= {checksum for checksum, _ in loaded}
        holding = {checksum for checksum, has_rows in loaded if has_rows}
        return holding | delivered | self.warehouse.ledger.files_behind(subject)

    def to_rebuild(self, subject: Subject, inbox: set[str]) -> list[str]:
        """The tables that readers have, which may be made from the rows and cannot show which those are."""
        return [
            table
            for each in self.deliveries.values()
            if each.folder.latest in each.folder.versions()
            for table in each.in_doubt(str(each.folder.latest), subject, inbox)
        ]

    def out_of_reach(self, subject: Subject) -> Iterator[str]:
        again = "Erase again by a column that can."
        for place in self.warehouse.untold(subject):
            yield f"the same person's rows of {place}, since the condition cannot tell them. {again}"
        if count := self.warehouse.ledger.count_untold(subject):
            yield f"{counted(count, 'row')} of quarantine, of which the condition cannot tell whose they are. {again}"
        yield from (f"the source {name}, which Airlock does not write" for name in self.warehouse.scope.sources)
        if isinstance(self.warehouse, Mirror):
            yield "tables outside the dataset, which are not searched, and a database server's own logs and catalog"
        yield from OUT_OF_REACH


def _where_in(file: InboxFile) -> str:
    return f"{file.name} ({_listed(file.lines) if file.lines else 'in what could not be read'}, for {file.seed})"


def _listed(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - SHOWN_LINES} more" if len(lines) > SHOWN_LINES else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:SHOWN_LINES]))}{more}"
