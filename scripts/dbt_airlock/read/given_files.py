"""Files that a command is given, with no contract but its options. It cannot go on without any of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.read.causes import CAUSES
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats import packed
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.locate import Export
from dbt_airlock.read.offers import as_options
from dbt_airlock.read.table import Table
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.schema import Layout, Spelling


@dataclass(frozen=True)
class Reading:
    layout: Layout = field(default_factory=Layout)
    spelling: Spelling = field(default_factory=Spelling)
    per_file: PerFile = field(default_factory=PerFile)

    def layout_of(self, export: Export) -> Layout:
        return self.per_file.applied(export.name, self.layout)

    def spelling_of(self, export: Export) -> Spelling:
        return self.per_file.applied(export.name, self.spelling)


@dataclass(frozen=True)
class GivenFiles:
    exports: Sequence[Export]
    reading: Reading
    scratch: Path

    @classmethod
    def at(cls, paths: Sequence[Path], reading: Reading, scratch: Path) -> "GivenFiles":
        for path in paths:
            if not path.is_file():
                raise AirlockError(f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist")
        wholes = [Export(path.name, path) for path in paths]
        return cls(
            [own for whole in wholes for own in packed.members_of(whole, reading.layout_of(whole))], reading, scratch
        )

    def open(self, export: Export, known: Sequence[Column]) -> Table:
        try:
            return self._open(export, known)
        except UnreadableFile as fault:
            only_for = None if self._all_want(fault) else export.name
            options = as_options(fault.offers, only_for, self.reading.per_file)
            place = f"{export.path}/{export.member}" if export.member else export.path
            words = " ".join([f"{place}: {fault.cause}.", *options, fault.remedy]).rstrip()
            raise AirlockError(words + packed.if_it_is_not_data(export, self.exports)) from None

    def _open(self, export: Export, known: Sequence[Column]) -> Table:
        columns = [replace(column, spelling=self.reading.spelling_of(export)) for column in known]
        return open_table(export, self.reading.layout_of(export), columns, self.scratch)

    def _all_want(self, fault: UnreadableFile) -> bool:
        """Whether the setting that this fault offers first is one for every file."""
        if not fault.offers or len(self.exports) == 1:
            return True
        for export in self.exports:
            try:
                self._open(export, ())
            except UnreadableFile as own:
                if own.offers and own.offers[0][1] == fault.offers[0][1] and not self.reading.per_file.of(export.name):
                    continue
            return False
        return True

    def notes(self, export: Export, table: Table, misfits: int, first_misfit: int | None) -> list[str]:
        """What is odd about a file, and the options that would read it."""
        only_for = export.name if len(self.exports) > 1 else None
        notes = []
        for finding in table.findings:
            options = as_options(finding.offers, only_for, self.reading.per_file)
            remedy = [finding.remedy] if finding.remedy and not options else []
            notes.append(" ".join([f"{finding.message}.", *remedy, *options]))
        for line, cause in sorted(table.questioned.items())[:1]:
            notes.append(f"line {line} is {CAUSES[cause].problem}, which fails the build.")
        if misfits:
            notes.append(
                f"{misfits} of its rows do not fit the header (first: line {first_misfit}), which fails the build."
            )
        if mend := table.mends.get(min(table.questioned, default=0)) or table.mends.get(first_misfit or 0):
            notes[-1] += " " + as_options([mend], only_for, self.reading.per_file)[0]
        labels = table.header.labels
        notes += [f"column {labels[at]} is {why}, which fails the build." for at, why in table.unreadable.items()]
        return notes
