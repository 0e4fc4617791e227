"""A first contract for some files, from all of their rows. It loses nothing and guesses nothing."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from slugify import slugify

from dbt_airlock.errors import AirlockError
from dbt_airlock.intake import causes, numbers
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.formats import open_alone
from dbt_airlock.intake.header import folded, match_columns
from dbt_airlock.intake.survey import Survey, cells_query, survey
from dbt_airlock.intake.table import Table
from dbt_airlock.settings.schema import Layout, Spelling

MAX_NAME_LENGTH = 56
AMOUNT = re.compile(r"[+-]?[$€£¥₹]\s?\d[\d.,]*|[+-]?\d[\d.,]*(\s?[%$€£]|\s[^\W\d]{1,5})")


@dataclass(frozen=True)
class Hint:
    """A reading that only the user can confirm."""

    note: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class DraftColumn:
    name: str
    header: str
    optional: bool
    survey: Survey
    hint: Hint | None


@dataclass(frozen=True)
class Draft:
    columns: Sequence[DraftColumn]
    rows: int
    layout: Layout
    spelling: Spelling
    key: Sequence[str]
    required: Sequence[str]
    notes: Sequence[str]


def draft_contract(
    paths: Sequence[Path], layout: Layout, spelling: Spelling, key: Sequence[str], required: Sequence[str]
) -> Draft:
    known: list[Column] = []
    queries, notes, places, rows = [], [], [], 0
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        for path in paths:
            table = open_alone(path, layout, known, Path(scratch))
            numbering = _number_columns(table, known)
            queries.append(cells_query(table, numbering, spelling))
            places.append(set(numbering.values()))
            fitting, misfits, first_misfit = table.count_rows()
            if not fitting + misfits:
                raise AirlockError(f"{path}: the file has a header but no rows, so there is nothing to draft from")
            rows += fitting
            notes += [f"{path.name}: {note}." for note in _file_notes(table, misfits, first_misfit)]
        surveys = survey(queries, {number: column.name for number, column in enumerate(known)}, spelling)
    surveys = [found for found in surveys if found.present or not found.name.startswith("(column ")]
    columns = [
        DraftColumn(name, found.name, any(found.position not in place for place in places), found, _hint(found))
        for name, found in zip(plain_names([found.name for found in surveys]), surveys, strict=True)
    ]
    notes += [f"{column.name}: {column.hint.note}" for column in columns if column.hint]
    notes += [
        f"{column.name}: not in every file, so marked optional. If it was only renamed, use `aliases`."
        for column in columns
        if column.optional
    ]
    return Draft(columns, rows, layout, spelling, _resolve(key, columns), _resolve(required, columns), notes)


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


def _number_columns(table: Table, known: list[Column]) -> dict[int, int]:
    """Each position's number among all columns seen so far, which gain those that are new."""
    numbers_by_name = {column.name: number for number, column in enumerate(known)}
    numbering = {position: numbers_by_name[name] for name, position in match_columns(table.header, known).items()}
    for position in table.positions:
        if position not in numbering:
            numbering[position] = len(known)
            known.append(Column(table.header.label(position)))
    return numbering


def _file_notes(table: Table, misfits: int, first_misfit: int | None) -> Iterator[str]:
    if table.header.above:
        yield f"the header is on line {table.header.line}, and what stands above it is skipped"
    if misfits:
        yield f"{misfits} of its rows do not fit the header (first: line {first_misfit}), which stops the build"
    yield from table.notes


def _hint(found: Survey) -> Hint | None:
    if found.strays:
        examples = ", ".join(f"{stray.value[:40]!r} on line {stray.line}" for stray in found.strays)
        values = [stray.value.strip() for stray in found.strays]
        words = [value for value in values if re.fullmatch(causes.MISSING_WORD, value)]
        lines = [causes.yaml_line("missing", words)] if words else _reading(values)[1]
        note = f"{found.stray_count} of {found.present} values are not {found.kind} ({examples})."
        remedy = f" If that is how they are written, declare {_either(lines)}." if lines else ""
        return Hint(f"{note} They stop the build.{remedy}", lines)
    if found.kind == "text" and found.examples:
        type_name, lines = _reading([value.strip() for value in found.examples])
        if lines:
            note = f"kept as text, such as {found.examples[0][:40]!r}."
            return Hint(f"{note} To read it as {type_name}, set that data_type and {_either(lines)}.", lines)
    return None


def _reading(values: Sequence[str]) -> tuple[str, list[str]]:
    """A type, and the settings that could each make these values readable as it."""
    if formats := causes.date_formats_fitting(values):
        lines = [causes.yaml_line("date_formats", [pattern]) for pattern in formats]
        return "timestamp" if ":" in formats[0] else "date", lines
    if all(map(AMOUNT.fullmatch, values)):
        return "double", [causes.affix_line(values[0])]
    unread = [value for value in values if not re.fullmatch(numbers.NUMBER, value)]
    doubtful = unread or [value for value in values if re.fullmatch(numbers.THOUSANDS_LOOKALIKE, value)]
    marked = [causes.mark_lines(value) for value in doubtful]
    return "double", min(marked, key=len, default=[])


def _either(lines: Sequence[str]) -> str:
    return " or ".join(f"`{line}`" for line in lines)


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
