"""Loading a seed: a view of its rows, and beside it `__files`, `__findings` and `__cells`."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.read import cuts, seals
from dbt_airlock.read.contract import Contract
from dbt_airlock.read.feed.lineup import Lineup
from dbt_airlock.read.feed.overwritten import sampled
from dbt_airlock.read.feed.stamps import Stamp
from dbt_airlock.read.formats import packed
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.header_findings import header_findings
from dbt_airlock.read.locate import Export
from dbt_airlock.read.names import match_columns
from dbt_airlock.read.odd_cells import list_odd_cells
from dbt_airlock.read.offers import with_offers_for_a_contract
from dbt_airlock.read.remarks import FINDINGS_COLUMNS, Remark
from dbt_airlock.read.remedies import Remedies
from dbt_airlock.read.store import Elsewhere, Opened, Seed, SeedTables, Stored, may_be_large
from dbt_airlock.read.survey import Survey, survey_table
from dbt_airlock.read.table import Ending, Table
from dbt_airlock.settings.schema import Spelling
from dbt_airlock.terminal import working

FILES_AT_A_TIME = 50


@dataclass
class Reader:
    """Opens each file at most once."""

    seed: Seed
    exports: Mapping[str, Export]
    scratch: Path
    tables: dict[str, Table]
    say: Callable[[str], None]

    def table(self, name: str) -> Table:
        if name not in self.tables:
            self.say(f"reading {name}, file {len(self.tables) + 1} of {len(self.exports)}")
            contract = self.seed.contract.for_file(name)
            self.tables[name] = open_table(self.exports[name], contract.layout, contract.columns, self.scratch)
        return self.tables[name]

    def opened(self, file: Stored) -> Opened:
        size = self.exports[file.name].path.stat().st_size
        return Opened(file.name, self.table(file.name), file.positions or {}, size)


def load(
    connection: sql.Connection,
    seed: Seed,
    exports: Sequence[Export],
    from_scratch: bool = False,
    transaction: AbstractContextManager[None] | None = None,
    elsewhere: Elsewhere | None = None,
) -> Lineup:
    """Bring the seed's tables in line with these files, all at once.

    With `elsewhere`, the tables are for one use, and are never recalled.
    """
    store, contract = SeedTables(connection, seed, elsewhere), seed.contract
    stamps = {export.path: Stamp.of(export.name, export.path, contract.feed.quiet_seconds) for export in exports}
    members = members_of(exports, contract)
    borrowed = elsewhere.files if elsewhere else {}
    with (
        tempfile.TemporaryDirectory(prefix="airlock-") as scratch,
        _threads(2) as pool,
        _threads(1) as opener,
        sql.in_utc(connection),
        working(f"Loading {seed.name}") as say,
    ):
        reader = Reader(seed, {member.name: member for member in members}, Path(scratch), {}, say)
        checksums = {each.name: pool.submit(packed.checksum, each) for each in members if each.name not in borrowed}
        recalled = {} if from_scratch else store.recall()
        intact = seals.intact(store, [file for name, file in recalled.items() if name in checksums])
        kept = {file.name: file for file in intact if checksums[file.name].result() == file.sha256}
        # Python opens the next files while DuckDB stores those before.
        opening = {name: opener.submit(_open, reader, name) for name in checksums if name not in kept}
        large = {
            name: _add_if_large(store, reader, opening[name].result())
            for name in opening
            if may_be_large(reader.exports[name].path)
        }
        with transaction or nullcontext():
            store.keep_only([name for name, file in kept.items() if not file.suffix])
            stored = _add_small(store, reader, (large.get(name) or each.result() for name, each in opening.items()))
            added = [replace(file, sha256=checksums[file.name].result()) for file in stored]
            # With nothing to compare it with, now or later, a file's sums would only cost time.
            is_lone = elsewhere is not None and len(members) == 1 and not seed.past.delivered
            added = added if is_lone else seals.sealed(store, added)
            files = sorted([*borrowed.values(), *kept.values(), *added], key=lambda file: file.name)
            files = sampled(store, files) if added and not is_lone else files
            say("comparing its files")
            lineup = Lineup.of(store, files)
            worded = with_offers_for_a_contract(
                _findings(reader, lineup), list(reader.exports), contract.per_file, seed.contract_path
            )
            store.replace("__findings", FINDINGS_COLUMNS, [finding[:-1] for finding in worded])
            store.settle(files, lineup.places(), {each.name: stamps[each.path].as_text for each in members})
            for stamp in stamps.values():
                if stamp.has_changed:
                    raise AirlockError(f"{stamp.name} changed while it was being read. Build again.")
    return lineup


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """After an error, what they have not begun is dropped."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def members_of(exports: Sequence[Export], contract: Contract) -> list[Export]:
    return [member for each in exports for member in packed.members_of(each, contract.for_file(each.name).layout)]


def _findings(reader: Reader, lineup: Lineup) -> list[Remark]:
    store, files = lineup.store, sorted(lineup.files, key=lambda file: file.name)
    of_files = list(_file_findings(reader, files))
    remedies = Remedies(store.seed, {file.name: file for file in files}, reader.table)
    of_cells = list_odd_cells(store.connection, remedies, store.all_rows(files))
    return [*of_files, *of_cells, *lineup.findings(of_cells), *store.seed.passed_over]


def _open(reader: Reader, name: str) -> Stored:
    columns = reader.seed.contract.columns
    try:
        table = reader.table(name)
        positions = match_columns(table.header.labels, columns)
        for column, position in positions.items():
            if position in table.unreadable:
                remedy = "Ask the sender for it as text, or take it out of the contract."
                raise UnreadableFile(f"column {column} is {table.unreadable[position]}", remedy)
    except UnreadableFile as fault:
        remedy = fault.remedy + packed.if_it_is_not_data(reader.exports[name], reader.exports.values())
        return Stored(
            name, "", 0, [Remark(name, "unreadable_file", fault.cause, remedy, line=fault.line, offers=fault.offers)]
        )
    findings = [finding._replace(file=name) for finding in table.findings]
    file = Stored(
        name,
        "",
        0,
        findings,
        positions,
        len(table.positions),
        skipped=table.skipped,
        mends=list(table.mends.items()),
        ending=table.ending,
    )
    if not _could_be_renamed(file, reader.seed):
        findings += header_findings(name, table, columns, positions, {}, reader.seed.contract_path)
    return file


def _add_if_large(store: SeedTables, reader: Reader, file: Stored) -> Stored:
    if file.positions is None or not store.can_stand_alone(reader.table(file.name)):
        return file
    suffix, rows = store.add_alone(reader.opened(file))
    table = reader.table(file.name)
    return _with_rows(replace(file, suffix=suffix, first_line=table.header.line + 1), table, rows)


def _add_small(store: SeedTables, reader: Reader, files: Iterable[Stored]) -> list[Stored]:
    """Neighbours that are written alike go in together, since planning the SQL takes longer than a small file."""
    has_window = re.search(r"(?i)\bover\b", store.seed.contract.batch or "")

    def form_of(file: Stored) -> object:
        if file.positions is None or file.suffix:
            return None
        table, columns = reader.table(file.name), store.seed.contract.for_file(file.name).columns
        cells = table.marks, table.typed, table.declared, table.has_empty_text
        reading = cells, table.misfit_cause, bool(table.unnumbered), table.lines is None, table.header.line > 0
        return file.name if table.questioned or has_window else (table.header.names, file.positions, columns, reading)

    added: list[Stored] = []
    for form, group in groupby(files, form_of):
        while alike := list(islice(group, FILES_AT_A_TIME)):
            if form is not None:
                rows = store.add_shared([reader.opened(file) for file in alike])
                alike = [_with_rows(file, reader.table(file.name), rows.get(file.name, 0)) for file in alike]
            added += alike
    return added


def _with_rows(file: Stored, table: Table, rows: int) -> Stored:
    blank = {"blank": table.lines - rows} if table.lines and table.lines > rows else {}
    return replace(file, rows=rows, skipped={**file.skipped, **blank})


def _could_be_renamed(file: Stored, seed: Seed) -> bool:
    """Whether it both lacks columns and has new ones. What is found then depends on the other files too."""
    return file.positions is not None and len(file.positions) < min(file.width, len(seed.contract.columns))


def _unended(files: Sequence[Stored], delivered: frozenset[tuple[str, str]]) -> set[str]:
    """The new files that may be cut off: they lack a last line end, which readers' files, or all others, have."""
    texts = [file for file in files if file.ending is not None]
    had = {file.name: file.ending for file in texts if (file.name, file.sha256) in delivered}
    is_one_unended = len(texts) > 1 and sum(file.ending != Ending.LINE_END for file in texts) == 1
    if not is_one_unended and set(had.values()) != {Ending.LINE_END}:
        return set()
    return {file.name for file in texts if file.ending == Ending.OPEN and file.name not in had}


def _file_findings(reader: Reader, files: Sequence[Stored]) -> Iterator[Remark]:
    seed = reader.seed
    known_values: dict[str, Survey] = {}
    unended = _unended(files, seed.past.checksums)
    for index, file in enumerate(files):
        yield from file.findings
        if passed_over := reader.exports[file.name].passed_over:
            names = ", ".join(passed_over[:5]) + (" and more" if len(passed_over) > 5 else "")
            yield Remark(file.name, "skipped", f"its archive also holds {names}, which `members` leaves out")
        if file.name in unended:
            message = "the file may be cut off: it has no last line end, although the feed's files usually have one"
            yield Remark(file.name, "unended", message, cuts.REMEDY)
        if file.positions == {} and (
            hint := packed.if_it_is_not_data(reader.exports[file.name], reader.exports.values())
        ):
            yield Remark(file.name, "unreadable_file", "the file has none of the contract's columns", hint.strip())
        if file.positions is not None and not file.rows:
            yield Remark(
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
