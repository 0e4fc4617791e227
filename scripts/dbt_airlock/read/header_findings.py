"""How a file's columns depart from its contract's."""

from collections.abc import Iterator, Mapping, Sequence

from dbt_airlock.read.contract import Column
from dbt_airlock.read.offers import yaml_line
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.renames import Rename, find_renames, same_places
from dbt_airlock.read.survey import Survey, survey_table
from dbt_airlock.read.table import Table
from dbt_airlock.settings.schema import Spelling


def header_findings(
    file: str,
    table: Table,
    columns: Sequence[Column],
    positions: Mapping[str, int],
    known_values: Mapping[str, Survey],
    contract_path: str,
) -> Iterator[Remark]:
    new = sorted(set(table.positions) - set(positions.values()))
    renames = _renames(table, columns, positions, new, known_values)
    line, labels = table.header.line, table.header.labels
    for column in columns:
        if column.name in positions:
            yield from _unlisted_names(file, table, column, positions[column.name], contract_path)
            continue
        kind = "optional_missing" if column.optional else "missing"
        message = f"{'optional ' * column.optional}column {column.name} is missing"
        remedy = f"Ask the sender for it, or mark it `optional: true` in {contract_path}."
        if rename := renames.get(column.name):
            kind = "optional_missing" if column.optional else "renamed"
            message += f"; {rename.new.name} is new, and may be its new name ({rename.evidence})"
            alias = yaml_line("aliases", [*column.aliases, rename.new.name])
            remedy = f"If it was renamed, set `{alias}` in the column's meta.airlock in {contract_path}."
        elif column.optional:
            remedy = "Its values are missing in this file's rows."
        yield Remark(file, kind, message, remedy, column.name, line)
    for position in sorted(set(new) - {rename.new.position for rename in renames.values()}):
        name = labels[position]
        remedy = f"To load it, add it to {contract_path}."
        yield Remark(file, "new", f"column {name} is new and is not loaded", remedy, name, line)


def _unlisted_names(file: str, table: Table, column: Column, position: int, contract_path: str) -> Iterator[Remark]:
    """Names that vary within one file may be two fields, so the contract must list each."""
    lines = table.spellings.get(position, {})
    if unlisted := [name for name in lines if name not in (column.name, *column.headers)]:
        message = f"column {column.name} is called {table.spelt(position)}"
        alias = yaml_line("aliases", [*column.aliases, *unlisted])
        remedy = f"If they are one column, set `{alias}` in the column's meta.airlock in {contract_path}."
        yield Remark(file, "renamed", message, remedy, column.name, lines[unlisted[0]])


def _renames(
    table: Table,
    columns: Sequence[Column],
    positions: Mapping[str, int],
    new: Sequence[int],
    known_values: Mapping[str, Survey],
) -> dict[str, Rename]:
    gone = [
        Survey(column.name, index, column.type, sample=known.sample if known else ())
        for index, column in enumerate(columns)
        for known in [known_values.get(column.name)]
        if column.name not in positions
    ]
    if not gone or not new:
        return {}
    kept = {index: positions[column.name] for index, column in enumerate(columns) if column.name in positions}
    places = same_places(len(columns), len(table.positions), kept)
    renames = find_renames(gone, survey_table(table, Spelling(), new), places)
    return {rename.old.name: rename for rename in renames}
