"""The query that types a file's rows in one pass, keeping the text of each cell that does not parse."""

from collections.abc import Mapping, Sequence

from dbt_airlock.intake import times
from dbt_airlock.intake.causes import cause_of
from dbt_airlock.intake.cells import NUMERIC, TEMPORAL, is_common, is_present, read_cell
from dbt_airlock.intake.contract import Column, Contract
from dbt_airlock.intake.table import Table
from dbt_airlock.sql import identifier, let, literal, matches

ODD_CELLS_TYPE = "struct(column_name varchar, cause varchar, value varchar)[]"
TOTAL = r"(?i)\s*(grand |sub ?-?)?totals?:?\s*"
NO_BATCH = "(no batch)"


def zoneless_columns(contract: Contract) -> list[Column]:
    return [c for c in contract.columns if c.kind == "timestamp" and not c.spelling.time_zone]


def offset_flag(column: Column) -> str:
    return identifier(f"_airlock_offset_{column.name}")


def typed_rows(table: Table, contract: Contract, positions: Mapping[str, int], numbered: bool) -> str:
    """The contract's columns, an `offset_flag` for each zoneless time, and `_airlock_` `odd`, `is_empty` and,
    if `numbered`, `line`."""
    found = [column for column in contract.columns if column.name in positions]
    cells = {column.name: table.cell(positions[column.name], _point(column)) for column in found}
    flags = {
        f"p{index}": is_common(cells[column.name], column)
        for index, column in enumerate(contract.columns)
        if column.name in cells and column.kind != "text"
    }
    values = [
        f"{read_cell(cells[column.name], column, f'p{index}')} as v{index}"
        if column.name in cells
        else f"cast(null as {column.sql_type}) as v{index}"
        for index, column in enumerate(contract.columns)
    ]
    named = [f"v{index} as {identifier(column.name)}" for index, column in enumerate(contract.columns)]
    offsets = [
        f"{_has_offset(cells.get(column.name, 'null'))} as {offset_flag(column)}"
        for column in zoneless_columns(contract)
    ]
    own = ["is_empty as _airlock_is_empty", *["line as _airlock_line"] * numbered]
    source = _marked_rows(table, table.query if numbered else table.unnumbered or "")
    source = f"select {', '.join(['*', *(f'{test} as {flag}' for flag, test in flags.items())])} from ({source})"
    return f"""
        select {", ".join([*named, *own, *offsets])}, {_odd_cells(contract.columns, cells)} as _airlock_odd
        from (select *, {", ".join(values)} from ({source}))"""


def batch_of(file: str, contract: Contract) -> str:
    if contract.batch:
        return f"coalesce(cast(({contract.batch}\n) as varchar), {literal(NO_BATCH)})"
    return literal(file)


def _point(column: Column) -> str:
    return column.spelling.point if column.kind in NUMERIC else "."


def _has_offset(cell: str) -> str:
    is_bare = f"length({cell}) = 19 and {cell} like '%:__:__'"
    return f"case when {is_bare} then false else {matches(cell, times.WITH_OFFSET)} end"


def _marked_rows(table: Table, query: str) -> str:
    """With `is_empty`. A second header, as left by joining two exports, becomes a misfit."""
    cells = [f"c{position}" for position in table.positions]
    content = " or ".join(f"regexp_matches({cell}, '[^\\s\\pZ]')" for cell in cells)
    is_empty = f"case when c0 > '!' and c0 < '~' then false else misfit is null and ({content}) is not true end"
    query = f"select *, {is_empty} as is_empty from ({query})"
    names = [(cell, name) for cell, name in zip(cells, table.header.names, strict=False) if name]
    if len(names) < 2 or table.unnumbered:
        return query
    (first, first_name), *rest = names
    # A joined file brings its byte-order mark along.
    is_header = " and ".join(
        [
            *(f"contains({cell}, {literal(name)})" for cell, name in rest[:1]),
            f"trim({first}, ' \"' || chr(65279)) = {literal(first_name)}",
            *(f"trim({cell}) = {literal(name)}" for cell, name in rest),
        ]
    )
    blanked = ", ".join(f"case when is_header then null else {cell} end as {cell}" for cell in cells)
    header_text = literal(",".join(table.header.names))
    return f"""
        select * replace (case when is_header then {header_text} else misfit end as misfit, {blanked})
        from (select *, case when {is_header} then true else false end as is_header from ({query}))"""


def _odd_cells(columns: Sequence[Column], cells: Mapping[str, str]) -> str:
    tests, entries = [], []
    for index, column in enumerate(columns):
        if column.kind == "text" or column.name not in cells:
            continue
        cell = cells[column.name]
        is_odd = f"when v{index} is null then {is_present(cell, column)} else {_is_pointed(cell, column)}"
        test = f"case when p{index} and (v{index} is not null or {cell} is null) then false {is_odd} end"
        cause = f"case when v{index} is null then {cause_of(cell, column)} else 'decimal_point' end"
        tests.append(f"not p{index}" + f" or (v{index} is null and {cell} is not null)" * (column.kind in TEMPORAL))
        entries.append(f"case when {test} then ({literal(column.name)}, {cause}, {cell}) end")
    misfit = "when misfit is not null then [(null, 'misfit', misfit)]"
    if total := _total_label(columns, cells):
        tests.append(f"{total} is not null")
        entries.append(f"case when {total} is not null then (null, 'total', {total}) end")
    found = f"list_filter([{', '.join(entries)}], lambda cell: cell is not null)"
    odd = f"when {' or '.join(tests)} then {let('found', found, 'case when len(found) > 0 then found end')}"
    return f"cast(case {misfit} {odd if tests else ''} end as {ODD_CELLS_TYPE})"


def _total_label(columns: Sequence[Column], cells: Mapping[str, str]) -> str | None:
    """The word that marks a spreadsheet's row of sums: all that the row holds besides numbers."""
    labels = [cells[column.name] for column in columns if column.name in cells and column.kind not in NUMERIC]
    if not 0 < len(labels) < len(cells):
        return None
    label = f"concat({', '.join(labels)})"
    could_be = f"{labels[0]} is null or {labels[1]} is null" if len(labels) > 1 else "true"
    return f"case when {could_be} then case when {matches(label, TOTAL)} then {label} end end"


def _is_pointed(cell: str, column: Column) -> str:
    if column.kind != "integer":
        return "false"
    return f"contains({cell}, {literal(column.spelling.point)}) and not contains(lower({cell}), 'e')"
