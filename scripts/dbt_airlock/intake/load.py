"""Loading a seed: a view of its rows, and beside it `__files`, `__findings` and `__cells`."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.disk import sha256_of
from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.intake.findings import FINDINGS_COLUMNS, Finding, header_findings, layout_findings
from dbt_airlock.intake.formats import open_table
from dbt_airlock.intake.header import match_columns
from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.odd_cells import list_odd_cells
from dbt_airlock.intake.store import Seed, Store, Stored
from dbt_airlock.intake.survey import Survey, survey_table
from dbt_airlock.intake.table import Table
from dbt_airlock.settings.schema import Spelling


@dataclass
class Reader:
    """Opens each file at most once."""

    seed: Seed
    paths: Mapping[str, Path]
    scratch: Path
    tables: dict[str, Table]

    def table(self, name: str) -> Table:
        if name not in self.tables:
            contract = self.seed.contract
            self.tables[name] = open_table(self.paths[name], contract.layout, contract.columns, self.scratch)
        return self.tables[name]


def load(
    connection: sql.Connection,
    seed: Seed,
    exports: Sequence[Export],
    from_scratch: bool = False,
    transaction: AbstractContextManager[None] | None = None,
) -> int:
    """Bring the seed's tables in line with these files, all at once. Returns the number of rows."""
    store = Store(connection, seed)
    states = {export.name: _state(export.path) for export in exports}
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch, ThreadPoolExecutor(2) as pool:
        reader = Reader(seed, {export.name: export.path for export in exports}, Path(scratch), {})
        checksums = {export.name: pool.submit(sha256_of, export.path) for export in exports}
        recalled = {} if from_scratch else store.recall()
        intact = store.intact([file for name, file in recalled.items() if name in checksums])
        kept = {file.name: file for file in intact if checksums[file.name].result() == file.sha256}
        opened = [_add_if_large(store, reader, _open(reader, name)) for name in checksums if name not in kept]
        fresh = [replace(file, sha256=checksums[file.name].result()) for file in opened]
        with transaction or nullcontext():
            store.keep_only([name for name, file in kept.items() if not file.suffix])
            added = store.sealed([_add_if_small(store, reader, file) for file in fresh])
            files = sorted([*kept.values(), *added], key=lambda file: file.name)
            findings = [*_file_findings(reader, files), *list_odd_cells(connection, seed, store.all_rows(files))]
            store.replace("__findings", FINDINGS_COLUMNS, findings)
            store.settle(files)
            for export in exports:
                if _state(export.path) != states[export.name]:
                    raise AirlockError(f"{export.name} changed while it was being read. Build again.")
    return sum(file.rows for file in files)


def _state(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _open(reader: Reader, name: str) -> Stored:
    columns = reader.seed.contract.columns
    try:
        table = reader.table(name)
        positions = match_columns(table.header, columns)
    except UnreadableFile as fault:
        return Stored(name, "", 0, [Finding(name, "unreadable_file", fault.cause, fault.remedy, line=fault.line)])
    file = Stored(name, "", 0, list(layout_findings(name, table, columns)), positions, len(table.positions))
    if _could_be_renamed(file, reader.seed):
        return file
    return replace(
        file,
        findings=[*file.findings, *header_findings(name, table, columns, positions, {}, reader.seed.contract_path)],
    )


def _add_if_large(store: Store, reader: Reader, file: Stored) -> Stored:
    if file.positions is None or not store.can_stand_alone(
        reader.table(file.name), reader.paths[file.name].stat().st_size
    ):
        return file
    suffix, rows = store.add_alone(reader.table(file.name), file.positions)
    return replace(file, suffix=suffix, rows=rows)


def _add_if_small(store: Store, reader: Reader, file: Stored) -> Stored:
    if file.positions is None or file.suffix:
        return file
    return replace(file, rows=store.add_shared(file.name, reader.table(file.name), file.positions))


def _could_be_renamed(file: Stored, seed: Seed) -> bool:
    """Whether it both lacks columns and has new ones. What is found then depends on the other files too."""
    return file.positions is not None and len(file.positions) < min(file.width, len(seed.contract.columns))


def _file_findings(reader: Reader, files: Sequence[Stored]) -> Iterator[Finding]:
    seed = reader.seed
    known_values: dict[str, Survey] = {}
    for index, file in enumerate(files):
        yield from file.findings
        if file.positions is not None and not file.rows:
            yield Finding(
                file.name, "no_rows", "the file has a header but no rows", "Ask the sender whether the export failed."
            )
        if file.positions is not None and _could_be_renamed(file, seed):
            gone = [
                column.name for column in seed.contract.columns if column.name not in {*file.positions, *known_values}
            ]
            known_values |= _sample_elsewhere(reader, gone, [*reversed(files[:index]), *files[index + 1 :]])
            table = reader.table(file.name)
            yield from header_findings(
                file.name, table, seed.contract.columns, file.positions, known_values, seed.contract_path
            )


def _sample_elsewhere(reader: Reader, names: Sequence[str], others: Sequence[Stored]) -> dict[str, Survey]:
    """The values of these columns in the nearest files that have them, as evidence of a rename."""
    samples: dict[str, Survey] = {}
    for other in others:
        positions = other.positions or {}
        if here := [name for name in names if name in positions and name not in samples]:
            surveys = survey_table(reader.table(other.name), Spelling(), [positions[name] for name in here])
            samples |= zip(here, surveys, strict=True)
    return samples
