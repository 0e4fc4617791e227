"""Telling the user when a file's first bytes belie its name. The name alone decides how a file is read."""

from pathlib import Path

from dbt_airlock.errors import UnreadableFile

ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
FORMATS = {
    ZIP: ("a zip archive, as .xlsx, .ods and .zip files are", {".xlsx", ".xlsm", ".ods"}),
    OLD_OFFICE: ("an .xls workbook, or a newer one with a password", {".xls"}),
    b"PAR1\x15": ("a .parquet file", {".parquet", ".pq"}),
    b"\x1f\x8b\x08": ("packed with gzip, as .gz files are", set()),
    b"%PDF-": ("a PDF", set()),
}


def refuse_if_misnamed(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(512)
    suffix = path.suffix.lower()
    for signature, (words, suffixes) in FORMATS.items():
        if start.startswith(signature):
            if suffix in suffixes:
                return
            remedy = "Give it the right ending, or ask the sender for it again, with no password."
            raise UnreadableFile(f"the file's name does not fit its content: it is {words}", remedy)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods") and b"\0\0" not in start:
        cause = f"the file is not a readable {suffix} workbook"
        if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
            raise UnreadableFile(f"{cause}, but HTML or XML", "Open it in a spreadsheet program, and save it as .xlsx.")
        raise UnreadableFile(f"{cause}, but text", "If it is a table, give it the ending .csv.")
