"""The query that types a file's rows in one pass, keeping the text of each cell that does not parse."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_airlock.read import numbers, times, traits
from dbt_airlock.read.cells import ALWAYS, NUMERIC, TEMPORAL, is_common, is_present, read_cell
from dbt_airlock.read.contract import Column, Contract
from dbt_airlock.read.looks import BrokenCell, StoredNumber, StoredText, StoredTime
from dbt_airlock.read.table import Table
from dbt_airlock.sql import Connection, first_row, identifier, let, literal, matches

ODD_CELLS_TYPE = "struct(column_name varchar, cause varchar, value varchar)[]"
TOTAL = r"(?i)\s*(grand |sub ?-?)?totals?:?\s*"
UNREAD = "unread"
"""Stands for a cause that is found later: the SQL for it is long, and most columns never need it."""
NO_BATCH = "(no batch)"


@dataclass(frozen=True)
class Cell:
    """SQL for a column that the file has."""

    column: Column
    text: str
    is_common: str
    value: str
    is_broken: str | None


def plain_columns(connection: Connection, table: Table, contract: Contract, positions: Mapping[str, int]) -> set[str]:
    """The typed columns in which a plain cast reads every cell. They need none of the long SQL for other spellings."""
    tests = {}
    for column in contract.columns:
        position = positions.get(column.name)
        if position is None or position in table.typed or column.kind == "text":
            continue
        if not table.holds(position, BrokenCell):
            text = text_of(table, position, column)
            is_real = f" and ({text} is null or try_cast({text} as {column.sql_type}) is not null)"
            tests[column.name] = f"bool_and({is_common(text, column)}{is_real * (column.kind in TEMPORAL)})"
    if not tests:
        return set()
    found = first_row(connection, f"select {', '.join(tests.values())} from ({table.unnumbered or table.query})")
    return {name for name, is_plain in zip(tests, found, strict=True) if is_plain is not False}


def text_of(table: Table, position: int, column: Column) -> str:
    if column.kind in ("integer", "decimal") and table.declared.get(position) == "double":
        return f"replace({numbers.from_float(f'c{position}', column)}, '.', '{column.spelling.point}')"
    text = table.cell(position, column.spelling.point if column.kind in NUMERIC else ".")
    if column.kind in ("integer", "decimal") and (is_stored := table.holds(position, StoredNumber)):
        # A stored 1.250 cannot be 1250, so it must not look as if it could.
        return f"case when {is_stored} and {text} like '%.__0' then {text} || '0' else {text} end"
    return text


def typed_rows(
    table: Table,
    contract: Contract,
    file: str,
    positions: Mapping[str, int],
    plain: Collection[str],
    carried: Sequence[str],
) -> str:
    """The contract's columns, their `traits`, `_airlock_odd` and `_airlock_is_empty`.

    With any columns that are `carried` along from the table's query, its rows are numbered.
    """
    cells, flags, values = {}, [], []
    for index, column in enumerate(contract.for_file(file).columns):
        if column.name not in positions:
            values.append(f"cast(null as {column.sql_type}) as v{index}")
            continue
        position = positions[column.name]
        if position in table.typed:
            # Of its text, it only matters whether there is any, and whether that ends in a zone.
            text = f"case when t{position} is not null then '0{table.typed[position]}' end"
            cells[column.name] = Cell(column, text, ALWAYS, f"v{index}", None)
            values.append(f"t{position} as v{index}")
            continue
        text, common = text_of(table, position, column), ALWAYS if column.name in plain else f"p{index}"
        cell = cells[column.name] = Cell(column, text, common, f"v{index}", table.holds(position, BrokenCell))
        flags += [] if column.kind == "text" or common == ALWAYS else [f"{is_common(text, column)} as p{index}"]
        values.append(f"{_value(table, position, cell)} as v{index}")

    named = [f"v{index} as {identifier(column.name)}" for index, column in enumerate(contract.columns)]
    named += ["is_empty as _airlock_is_empty", *carried]
    for trait in traits.traits_of(contract):
        found = cells.get(trait.column.name)
        noted = trait.noted(found.column, found.text, found.is_common) if found else "null"
        named.append(f"cast({noted} as {trait.type}) as {trait.name}")
    source = _marked_rows(table, table.query if carried else table.unnumbered or "")
    return f"""
        select {", ".join(named)}, {_odd_cells(table, list(cells.values()))} as _airlock_odd
        from (select *, {", ".join(values)} from (select {", ".join(["*", *flags])} from ({source})))"""


def batch_of(contract: Contract) -> str:
    if contract.batch:
        return f"coalesce(cast(({contract.batch}\n) as varchar), {literal(NO_BATCH)})"
    return "_airlock_file"


def _value(table: Table, position: int, cell: Cell) -> str:
    column, text = cell.column, cell.text
    if column.kind == "text" and column.spelling.keep_empty_text and table.has_empty_text:
        text = f"coalesce({text}, case when {table.holds(position, StoredText)} then '' end)"
    value = read_cell(text, column, cell.is_common)
    if column.kind in TEMPORAL and times.turns_iso_round(column) and (is_stored := table.holds(position, StoredTime)):
        as_stored = replace(column, spelling=replace(column.spelling, date_formats=()))
        value = f"case when {is_stored} then {read_cell(text, as_stored)} else {value} end"
    return f"case when {cell.is_broken} then null else {value} end" if cell.is_broken else value


def _marked_rows(table: Table, query: str) -> str:
    """With `is_empty`. A second header, as left by joining two exports, becomes a misfit."""
    cells = [f"c{position}" for position in table.positions]
    if table.lines is not None:
        content = " or ".join(f"regexp_matches({cell}, '[^\\s\\pZ]')" for cell in cells)
        is_empty = f"case when c0 > '!' and c0 < '~' then false else ({content}) is not true end"
        return f"select *, {is_empty} as is_empty from ({query})"
    query = f"select *, false as is_empty from ({query})"
    names = [(cell, name) for cell, name in zip(cells, table.header.names, strict=False) if name]
    if len(names) < 2 or not table.header.line:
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


def _odd_cells(table: Table, cells: Sequence[Cell]) -> str:
    """Each entry is made only where its quick test is true."""
    checks = [check for cell in cells if (check := _cell_check(cell))]
    if row_check := _row_check(table, cells):
        checks.append(row_check)
    misfit = f"when misfit is not null then [(null, '{table.misfit_cause}', misfit)]"
    found = f"list_filter([{', '.join(entry for _, entry in checks)}], lambda cell: cell is not null)"
    listed = let("found", found, "case when len(found) > 0 then found end")
    odd = f"when {' or '.join(test for test, _ in checks)} then {listed}" if checks else ""
    return f"cast(case {misfit} {odd} end as {ODD_CELLS_TYPE})"


def _cell_check(cell: Cell) -> tuple[str, str] | None:
    column, text, value = cell.column, cell.text, cell.value
    if cell.is_common == ALWAYS:
        return None
    tests, cases = [], []
    if cell.is_broken:
        cause = f"case when starts_with({text}, '#') then 'error_cell' else 'lost_digits' end"
        tests.append(cell.is_broken)
        cases.append(f"when {cell.is_broken} then case when {is_present(text, column)} then {cause} end")
    if column.kind != "text":
        tests.append(f"not {cell.is_common}")
        if column.kind in TEMPORAL:
            tests.append(f"({value} is null and {text} is not null)")
        cases.append(f"when {value} is null then case when {is_present(text, column)} then '{UNREAD}' end")
    if column.kind == "integer":
        is_pointed = f"contains({text}, {literal(column.spelling.point)}) and not contains(lower({text}), 'e')"
        cases.append(f"when not {cell.is_common} and {is_pointed} then 'decimal_point'")
    if not tests:
        return None
    test = " or ".join(tests)
    entry = let(
        "cause",
        f"case {' '.join(cases)} end",
        f"case when cause is not null then ({literal(column.name)}, cause, {text}) end",
    )
    return test, f"case when {test} then {entry} end"


def _row_check(table: Table, cells: Sequence[Cell]) -> tuple[str, str] | None:
    """For a row that is not data."""
    cases = {}
    whole_row = " || ',' || ".join(f"coalesce(c{position}, '')" for position in table.positions[:20])
    for cause in sorted(set(table.questioned.values())):
        lines = ", ".join(str(line) for line, own in table.questioned.items() if own == cause)
        cases[f"line in ({lines})"] = f"(null, '{cause}', {whole_row})"
    if label := _total_label(cells):
        cases[f"{label} is not null"] = f"(null, 'total', {label})"
    if not cases:
        return None
    return " or ".join(cases), f"case {' '.join(f'when {test} then {entry}' for test, entry in cases.items())} end"


def _total_label(cells: Sequence[Cell]) -> str | None:
    """The word "total", where that is all that a row holds besides numbers. It needs no sum, and may be anywhere."""
    labels = [cell.text for cell in cells if cell.column.kind not in NUMERIC]
    if not 0 < len(labels) < len(cells):
        return None
    label = f"concat({', '.join(labels)})"
    could_be = f"{labels[0]} is null or {labels[1]} is null" if len(labels) > 1 else "true"
    return f"case when {could_be} then case when {matches(label, TOTAL)} then {label} end end"
