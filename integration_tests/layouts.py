"""One table, saved in the ways that people save it."""

import csv
import gzip
import io
import json
import tempfile
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import xlwt
from odf import teletype
from odf.element import Element
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

DUCKDB_TYPES = {"text": "varchar", "integer": "bigint"}
XLS_FORMATS = {date: "yyyy-mm-dd", time: "hh:mm:ss"}
DAY_SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]


def spelled(value, random):
    """A value as text, in one of the spellings that mean the same."""
    if value is None:
        return ""
    if isinstance(value, str | time):
        return str(value)
    if isinstance(value, bool):
        text = random.choice([str(value), str(value).upper(), str(int(value))])
    elif isinstance(value, int):
        text = random.choice([str(value), f"{value}.0", f"{Decimal(value):e}"])
    elif isinstance(value, datetime):
        text = value.isoformat(random.choice("T "))
    elif isinstance(value, date):
        text = value.strftime(random.choice(DAY_SPELLINGS))
    else:
        text = random.choice([str(value), f"{Decimal(str(value)):E}"])
    return random.choice(["{}", "{}", " {} "]).format(text)


def as_text(names, rows, random):
    is_tidy = random.random() < 0.4
    delimiter = random.choice(",;\t|")
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ends = random.choice([["\n"], ["\r\n"]] if is_tidy else [["\r"], ["\n", "\r\n", "\r"]])
    trailing = [""] * (0 if is_tidy else random.randint(0, 2))
    lines = [] if is_tidy or random.random() < 0.5 else [["Weekly export"], ["Made", "2026-01-05"], []]
    lines.append([random.choice([str, str.upper, " {} ".format])(name) for name in names] + trailing)
    for row in rows:
        lines.append([spelled(value, random) for value in row] + trailing)
        if random.random() < 0.1:
            lines.append([""] * len(lines[-1]) if is_tidy else [])
    text = random.choice(["", "\ufeff"])
    for line in lines:
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(line)
        text += out.getvalue().removesuffix("\r\n") + random.choice(ends)
    return text.encode()


def as_workbook(names, rows, above=()):
    book = openpyxl.Workbook()
    for row in [*above, names, *rows]:
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell in row:
            if isinstance(cell.value, str):
                cell.data_type = "s"
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def as_xls(names, rows, above=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for line, row in enumerate([*above, names, *rows]):
        for column, value in enumerate(row):
            shown = "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime) else XLS_FORMATS.get(type(value), "General")
            if value is not None:
                sheet.write(line, column, value, xlwt.easyxf(num_format_str=shown))
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def ods_cell(value, **attributes):
    if value is None:
        return TableCell(**attributes)
    if isinstance(value, str):
        cell = TableCell(valuetype="string", **attributes)
    elif isinstance(value, bool):
        cell = TableCell(valuetype="boolean", booleanvalue=str(value).lower(), **attributes)
    elif isinstance(value, date):
        cell = TableCell(valuetype="date", datevalue=value.isoformat(), **attributes)
    elif isinstance(value, time):
        cell = TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"), **attributes)
    else:
        cell = TableCell(valuetype="float", value=str(value), **attributes)
    paragraph = P()
    teletype.addTextToElement(paragraph, str(value))
    cell.addElement(paragraph)
    return cell


def as_ods(names, rows, above=()):
    """A row may be a ready TableRow, and a value a ready cell."""
    book, table = OpenDocumentSpreadsheet(), Table(name="Sheet")
    for row in [*above, names, *rows]:
        table.addElement(row if isinstance(row, Element) else ods_row(row))
    book.spreadsheet.addElement(table)
    out = io.BytesIO()
    book.write(out)
    return out.getvalue()


def ods_row(values, **attributes):
    row = TableRow(**attributes)
    for value in values or [None]:
        row.addElement(value if isinstance(value, Element) else ods_cell(value))
    return row


def as_json(names, rows, by_line):
    def written(value):
        is_bare = isinstance(value, Decimal)
        return str(value) if is_bare else json.dumps(value, default=str, ensure_ascii=by_line)

    records = [
        "{" + ", ".join(f"{json.dumps(name)}: {written(value)}" for name, value in zip(names, row, strict=True)) + "}"
        for row in rows
    ]
    return ("".join(f"{record}\n" for record in records) if by_line else f"[{', '.join(records)}]").encode()


def as_zip(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_parquet(types, rows):
    columns = ", ".join(f'"{name}" {DUCKDB_TYPES.get(kind, kind)}' for name, kind in types.items())
    with duckdb.connect() as connection, tempfile.TemporaryDirectory() as folder:
        connection.execute(f"create table saved ({columns})")
        connection.executemany(f"insert into saved values ({', '.join('?' * len(types))})", rows)
        connection.execute(f"copy saved to '{folder}/saved.parquet'")
        return Path(folder, "saved.parquet").read_bytes()


def save(types, rows, random):
    """A file's ending and its bytes, with the columns in any order."""
    order = random.sample(range(len(types)), len(types))
    names = [list(types)[index] for index in order]
    rows = [[row[index] for index in order] for row in rows]
    ending = random.choice([".csv", ".csv", ".txt", ".CSV.gz", ".parquet", ".xlsx"])
    if ending == ".parquet":
        return ending, as_parquet({name: types[name] for name in names}, rows)
    if ending == ".xlsx":
        return ending, as_workbook(names, rows, random.choice([[], [["A title"], []]]))
    text = as_text(names, rows, random)
    return ending, gzip.compress(text) if ending.endswith(".gz") else text
