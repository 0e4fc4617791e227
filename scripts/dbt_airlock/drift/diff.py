"""How one file's columns differ from another's."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import Column
from dbt_airlock.read.given_files import GivenFiles, Reading
from dbt_airlock.read.locate import Export
from dbt_airlock.read.names import folded
from dbt_airlock.read.renames import find_renames, same_places
from dbt_airlock.read.survey import Survey, survey_table

SHIFT = 3


def diff_files(old_path: Path, new_path: Path, reading: Reading) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        files = GivenFiles.at([old_path, new_path], reading, Path(scratch))
        if len(files.exports) > 2:
            raise AirlockError("diff compares two tables, and an archive holds several. Pick one with --members.")
        old, old_notes = _survey(files, files.exports[0], ())
        known = [] if reading.layout.has_no_header else [Column(column.name) for column in old]
        new, new_notes = _survey(files, files.exports[1], known)
    new_by_name = {folded(column.name): column for column in new}
    kept = [(was, new_by_name.pop(folded(was.name))) for was in old if folded(was.name) in new_by_name]
    stayed = {was.position: now.position for was, now in kept}
    gone = [column for column in old if column.position not in stayed]
    places = same_places(old[-1].position + 1, new[-1].position + 1, stayed)
    renames = find_renames(gone, list(new_by_name.values()), places)
    pairs = kept + [(rename.old, rename.new) for rename in renames]
    return {
        "digest": {"old": _digest(old), "new": _digest(new)},
        "added": sorted({column.name for column in new} - {now.name for _, now in pairs}),
        "removed": sorted({column.name for column in old} - {was.name for was, _ in pairs}),
        "renamed": sorted([rename.old.name, rename.new.name] for rename in renames),
        "retyped": sorted(
            [now.name, _type(was), _type(now)]
            for was, now in pairs
            if was.present and now.present and _type(was) != _type(now)
        ),
        "shifted": sorted(shift for was, now in pairs if (shift := _shift(was, now))),
        "evidence": {rename.new.name: rename.evidence for rename in sorted(renames, key=lambda r: r.new.name)},
        "notes": [*old_notes, *new_notes, *_respellings(pairs)],
    }


def is_breaking(changes: dict[str, Any]) -> bool:
    return bool(changes["removed"] or changes["renamed"] or changes["retyped"])


def describe(changes: dict[str, Any]) -> str:
    lines = [f"removed  {name}" for name in changes["removed"]]
    lines += [f"renamed  {old} -> {new} ({changes['evidence'][new]})" for old, new in changes["renamed"]]
    lines += [f"retyped  {name}: {old} -> {new}" for name, old, new in changes["retyped"]]
    lines += [f"added    {name}" for name in changes["added"]]
    for name, old, new, ratio in changes["shifted"]:
        times = "" if ratio is None else f", {ratio:.3g} times"
        lines.append(f"shifted  {name}: median {old:g} -> {new:g}{times} (a lead, not proof)")
    headline = "The schema changed in a way that breaks readers." if is_breaking(changes) else "Nothing breaks."
    notes = [f"note     {note}" for note in changes["notes"]]
    return "\n".join([*(lines or ["The columns and their types are the same."]), *notes, headline])


def _survey(files: GivenFiles, export: Export, known: Sequence[Column]) -> tuple[list[Survey], list[str]]:
    table = files.open(export, known)
    fitting, misfits, first_misfit = table.count_rows()
    if not fitting:
        cause = "none of its rows fits its header" if misfits else "the file has a header but no rows"
        raise AirlockError(f"{export.path}: {cause}, so its types are unknown")
    surveys = survey_table(table, files.reading.spelling_of(export))
    columns = [found for found in surveys if found.present or table.header.names[found.position]]
    notes = files.notes(export, table, misfits, first_misfit)
    notes += [
        f"{found.name}: {found.stray_count} of {found.present} values are not {_type(found)} "
        f"(first: line {found.strays[0].line}, {found.strays[0].value[:40]!r})"
        for found in columns
        if found.strays
    ]
    return columns, [f"{export.name}: {note}" for note in notes]


def _type(column: Survey) -> str:
    """How many places a file happens to write is no change of type."""
    return "double" if column.kind == "decimal" else column.kind


def _digest(columns: Sequence[Survey]) -> str:
    return digest_of({folded(column.name): _type(column) for column in columns})[:16]


def _shift(was: Survey, now: Survey) -> list[Any] | None:
    if was.median is None or now.median is None or was.median == now.median:
        return None
    ratio = now.median / was.median if was.median else None
    return [now.name, was.median, now.median, ratio] if ratio is None or not 1 / SHIFT < ratio < SHIFT else None


def _respellings(pairs: Sequence[tuple[Survey, Survey]]) -> Iterator[str]:
    for was, now in pairs:
        if now.has_decimal_points and was.kind == "integer" and not was.has_decimal_points:
            yield f"{now.name}: whole numbers are now written with a decimal point"
        if was.present and not now.present:
            yield f"{now.name}: every value is now missing"
