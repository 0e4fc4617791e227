"""Opening a file by the format that its name gives."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from dbt_airlock.errors import AirlockError, UnreadableFile
from dbt_airlock.read.contract import Column
from dbt_airlock.read.formats import packed
from dbt_airlock.read.formats.delimited import open_delimited
from dbt_airlock.read.formats.parquet import open_parquet
from dbt_airlock.read.formats.records import open_records
from dbt_airlock.read.formats.signatures import refuse_if_misnamed
from dbt_airlock.read.locate import Export
from dbt_airlock.read.table import Table
from dbt_airlock.settings.schema import Layout

UNSUPPORTED = {".xlsb", ".xml", ".pdf", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}


def open_table(export: Export, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    """`columns`, the contract's if there is one, help to find the header. `scratch` must outlive the table."""
    try:
        return _open(packed.unpacked(export, layout, scratch), layout, columns, scratch)
    except (AirlockError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # libraries raise what they like on a damaged file, and Rust's panic is no Exception
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        # The same file must give the same words in any folder.
        words = str(error).partition("\n")[0].replace(f"{export.path.parent}{os.sep}", "")[:200] or type(error).__name__
        raise UnreadableFile(f"the file cannot be read ({words})", "Check that it arrived whole.") from None


def _open(path: Path, layout: Layout, columns: Sequence[Column], scratch: Path) -> Table:
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise UnreadableFile(
            f"{suffix} files are not supported",
            "Ask the sender for CSV, JSON, Parquet, a workbook, or a .zip of those.",
        )
    if path.stat().st_size == 0:
        raise UnreadableFile("the file is empty", "Ask the sender for it again.")
    refuse_if_misnamed(path)
    if suffix in (".parquet", ".pq"):
        return open_parquet(path, columns)
    if suffix in WORKBOOKS:
        from dbt_airlock.read.formats.workbook import open_workbook  # most feeds need none of its libraries

        return open_workbook(path, layout, columns, scratch)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return open_records(path, layout, columns, scratch)
    return open_delimited(path, layout, columns, scratch)
