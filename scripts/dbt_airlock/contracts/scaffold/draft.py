"""A first contract for some files, from all of their rows. It guesses nothing."""

import re
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from slugify import slugify

from dbt_airlock.contracts.scaffold.feed import drafted_feed, refuse_if_overlapping, time_of_change
from dbt_airlock.contracts.scaffold.hints import Hint, hint_for
from dbt_airlock.contracts.scaffold.observed import may_be_listed
from dbt_airlock.contracts.scaffold.renamed import renames_between
from dbt_airlock.errors import AirlockError
from dbt_airlock.personal import NAMES_SOMEONE
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats.packed import if_it_is_not_data
from dbt_airlock.read.given_files import GivenFiles, Reading
from dbt_airlock.read.header import unnamed
from dbt_airlock.read.names import folded, match_columns
from dbt_airlock.read.offers import for_some_files, yaml_line
from dbt_airlock.read.renames import Rename
from dbt_airlock.read.survey import Source, Survey, survey
from dbt_airlock.read.table import Table
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.schema import Feed

MAX_NAME_LENGTH = 56
HEADER_SHOWN = 100


@dataclass(frozen=True)
class DraftColumn:
    name: str
    header: str
    optional: bool
    survey: Survey
    hint: Hint | None
    renames: Sequence[Rename]
    spellings: Sequence[str]
    """Of its name, where that varies within a file."""

    @property
    def reading(self) -> dict[str, Any]:
        """Its `data_type`, and the settings under which it has that."""
        return {"data_type": self.survey.type} | (self.hint.taken if self.hint else {})

    @property
    def type(self) -> str:
        return str(self.reading["data_type"])

    @property
    def aliases(self) -> list[str]:
        """Those that need no confirming."""
        names = [*self.spellings, *(rename.new.name for rename in self.renames if rename.has_same_words)]
        return [name for name in dict.fromkeys(names) if name != self.header]

    @property
    def offered_aliases(self) -> list[str]:
        """All, if any needs confirming."""
        unconfirmed = [rename.new.name for rename in self.renames if not rename.has_same_words]
        return [*self.aliases, *unconfirmed] if unconfirmed else []


@dataclass(frozen=True)
class Draft:
    columns: Sequence[DraftColumn]
    rows: int
    reading: Reading
    key: Sequence[str]
    required: Sequence[str]
    notes: Sequence[str]
    feed: Feed
    files: int
    newest_by: str | None
    """Only offered."""
    listed: Sequence[str]
    """The columns whose few values may be written down."""


def draft_contract(
    paths: Sequence[Path],
    reading: Reading,
    key: Sequence[str],
    required: Sequence[str],
    mode: str | None,
    period: str | None,
) -> Draft:
    if mode == "upsert" and not key:
        raise AirlockError("--mode upsert needs a --key")
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        files = GivenFiles.at(paths, reading, Path(scratch))
        sources, names = _open_all(files)
        if spaced := _spaced_delimiters(sources):
            files = replace(files, reading=_with_delimiters(reading, spaced, len(sources)))
            sources, names = _open_all(files)
        rows, notes = _rows_and_notes(files, sources)
        surveys = survey(sources, names)
        if renamed := renames_between(sources, surveys):
            sources = [replace(source, numbering=_renumbered(source.numbering, renamed)) for source in sources]
            surveys = survey(sources, {number: name for number, name in names.items() if number not in renamed})
        reading = files.reading
        if any(source.table.has_empty_text for source in sources):
            reading = replace(reading, spelling=replace(reading.spelling, keep_empty_text=True))
        columns = _columns(sources, surveys, renamed, reading)
        key = _resolve(key, columns)
        if key and mode is None:
            refuse_if_overlapping(sources, [column.survey.position for column in columns if column.name in key])
        keys = [each.survey.position for each in columns if each.name in key or NAMES_SOMEONE.fullmatch(each.name)]
        listed = [each.name for each in columns if may_be_listed(each.name, each.survey, sources, keys)]
    feed, feed_notes = drafted_feed(Feed(mode=mode or "append", period=period), [source.name for source in sources])
    notes += [*feed_notes, *(f"{column.name}: {note}" for column in columns for note in _column_notes(column))]
    newest_by = None
    if feed.mode == "upsert":
        newest_by = time_of_change({column.name: column.type for column in columns if column.name not in key})
    if newest_by:
        notes.append(
            f"{newest_by}: if it says when a row was changed, set `newest_by: {newest_by}` in the seed's meta.airlock, "
            "so that each key keeps its newest row. Otherwise the row in the latest file wins."
        )
    return Draft(columns, rows, reading, key, _resolve(required, columns), notes, feed, len(sources), newest_by, listed)


def _columns(
    sources: Sequence[Source], surveys: Sequence[Survey], renamed: Mapping[int, tuple[int, Rename]], reading: Reading
) -> list[DraftColumn]:
    if not reading.layout.has_no_header:
        surveys = [found for found in surveys if found.present or found.name != unnamed(found.position)]
    numbers_by_file = [set(source.numbering.values()) for source in sources]
    return [
        DraftColumn(
            name,
            found.name,
            any(found.position not in numbers for numbers in numbers_by_file),
            found,
            hint_for(found, reading.spelling, sources),
            [rename for first, rename in renamed.values() if first == found.position],
            _spellings(sources, found.position),
        )
        for name, found in zip(plain_names([found.name for found in surveys]), surveys, strict=True)
    ]


def _spellings(sources: Sequence[Source], number: int) -> list[str]:
    return [
        name
        for source in sources
        for position, names in source.table.spellings.items()
        if source.numbering[position] == number
        for name in names
    ]


def plain_names(headers: Sequence[str]) -> list[str]:
    """Lower snake case, distinct. A header that is plain already keeps its name."""
    names: list[str] = []
    for number, header in enumerate(headers, start=1):
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", header).replace("%", " percent ").replace("&", " ")
        stem = slugify(words, separator="_", max_length=MAX_NAME_LENGTH) or f"column_{number}"
        name = stem = f"column_{stem}" if stem[0].isdigit() or stem == "null" else stem
        copy = 1
        while name in names or (name != header and name in headers):
            copy += 1
            name = f"{stem}_{copy}"
        names.append(name)
    return names


def _open_all(files: GivenFiles) -> tuple[list[Source], dict[int, str]]:
    """The files, and the names of all their columns by number. A file with no header takes the others' names."""
    known: list[Column] = []
    sources = []
    for export in sorted(files.exports, key=lambda export: files.reading.layout_of(export).has_no_header):
        table = files.open(export, known)
        sources.append(Source(export.name, table, _number_columns(table, known), files.reading.spelling_of(export)))
    _refuse_strangers(files, sources)
    return sources, {number: column.name for number, column in enumerate(known)}


def _refuse_strangers(files: GivenFiles, sources: Sequence[Source]) -> None:
    """Such as an archive's README, which reads as a table of one column."""
    uses = Counter(number for source in sources for number in source.numbering.values())
    exports = {export.name: export for export in files.exports}
    for source in sources:
        is_alone = all(uses[number] == 1 for number in source.numbering.values())
        if is_alone and (hint := if_it_is_not_data(exports[source.name], files.exports)):
            raise AirlockError(f"{source.name} shares no column with the other files.{hint}")


def _number_columns(table: Table, known: list[Column]) -> dict[int, int]:
    """Each position's number among all columns seen so far, which gain those that are new."""
    numbers_by_name, labels = {column.name: number for number, column in enumerate(known)}, table.header.labels
    numbering = {position: numbers_by_name[name] for name, position in match_columns(labels, known).items()}
    for position in table.positions:
        if position not in numbering:
            numbering[position] = len(known)
            known.append(Column(labels[position]))
    return numbering


def _renumbered(numbering: Mapping[int, int], renamed: Mapping[int, tuple[int, Rename]]) -> dict[int, int]:
    return {position: renamed[number][0] if number in renamed else number for position, number in numbering.items()}


def _spaced_delimiters(sources: Sequence[Source]) -> dict[str, str]:
    """By file. A space after every delimiter, in the header too, is no part of what was typed."""
    padded = [(source.name, found) for source in sources for found in source.table.findings if found.kind == "padded"]
    return {name: found.offers[0][1]["delimiter"] for name, found in padded}


def _with_delimiters(reading: Reading, spaced: Mapping[str, str], files: int) -> Reading:
    if len(spaced) == files and len(set(spaced.values())) == 1:
        return replace(reading, layout=replace(reading.layout, delimiter=next(iter(spaced.values()))))
    for name, delimiter in spaced.items():
        globs = for_some_files({"delimiter": delimiter}, [name], reading.per_file)["per_file"]
        reading = replace(reading, per_file=PerFile(globs))
    return reading


def _rows_and_notes(files: GivenFiles, sources: Sequence[Source]) -> tuple[int, list[str]]:
    exports = {export.name: export for export in files.exports}
    rows, notes = 0, _header_note(files, sources)
    for source in sources:
        fitting, misfits, first_misfit = source.table.count_rows()
        if not fitting + misfits:
            raise AirlockError(f"{source.name}: the file has a header but no rows, so there is nothing to draft from")
        rows += fitting
        own = files.notes(exports[source.name], source.table, misfits, first_misfit)
        own += [f"{source.table.spelt(at)} are read as one column, by its `aliases`." for at in source.table.spellings]
        notes += [f"{source.name}: {note}" for note in own]
    return rows, notes


def _header_note(files: GivenFiles, sources: Sequence[Source]) -> list[str]:
    """A row of words cannot be told from a header, so the user is shown what was taken for one."""
    first, header = sources[0].name, sources[0].table.header
    if not header.line or files.reading.per_file.applied(first, files.reading.layout).header_line:
        return []
    names = textwrap.shorten(", ".join(header.labels), HEADER_SHOWN, placeholder=" ...")
    return [
        f"{first}: line {header.line} was taken for the header: {names}. "
        "If the files have none, draft again with `--header-line 0`."
    ]


def _column_notes(column: DraftColumn) -> Iterator[str]:
    if column.hint:
        yield column.hint.note
    if column.survey.lookalikes and column.survey.kind != "text":
        first, second = column.survey.lookalikes
        yield f"{first!r} and {second!r} are read as one number. If they differ, make its data_type text."
    for rename in column.renames:
        seems = f"seems to be called {rename.new.name!r} in later files ({rename.evidence})"
        if rename.has_same_words:
            yield f"{seems}, so that is among its `aliases`."
        else:
            alias = yaml_line("aliases", column.offered_aliases)
            yield f"{seems}, which fails the build. If so, set `{alias}`. If not, list both as `optional: true`."
    if column.optional:
        yield "not in every file, so marked optional. If it was only renamed, use `aliases`."


def _resolve(given: Sequence[str], columns: Sequence[DraftColumn]) -> list[str]:
    """Contract names for columns that the user named either way, perhaps with commas between."""
    names = {column.name: column.name for column in columns}
    names |= {folded(column.header): column.name for column in columns}
    resolved = []
    for text in given:
        for part in [text] if folded(text) in names else text.split(","):
            if folded(part) not in names:
                raise AirlockError(f"there is no column {part!r}. The columns: {', '.join(c.name for c in columns)}")
            resolved.append(names[folded(part)])
    return list(dict.fromkeys(resolved))
