"""`dbt_airlock.check`: judging data from Python."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload

import duckdb

from dbt_airlock.checking import rows
from dbt_airlock.checking.check import Check, run_check
from dbt_airlock.checking.findings import verdict_of
from dbt_airlock.checking.verdict import MOST_FINDINGS, Failure, Verdict
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt, StrPath
from dbt_airlock.read.feed.order import UNNAMED
from dbt_airlock.terminal import printable

Table = TypeVar("Table")


@dataclass(frozen=True, repr=False, eq=False)
class Result(Verdict, Generic[Table]):
    """What `check` found. It is true if it is `ok`."""

    _split: Callable[[], tuple[Table, Table]]
    _list_failures: Callable[[], list[Failure]]

    @cached_property
    def _tables(self) -> tuple[Table, Table]:
        return self._split()

    @property
    def passed(self) -> Table:
        """The rows that no rule which was applied keeps out."""
        return self._tables[0]

    @property
    def failed(self) -> Table:
        """The other rows, with the column `airlock_reasons`."""
        return self._tables[1]

    @cached_property
    def failures(self) -> list[Failure]:
        """Each row, batch or file that breaks a rule, warnings too."""
        return self._list_failures()

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return printable("\n".join(self.lines()))

    def _repr_html_(self) -> str:
        from dbt_airlock.templating import render

        return render("check.html", result=self, most=MOST_FINDINGS)


class Options(TypedDict, total=False):
    feed: str | None
    alone: bool
    name: str | None
    project_dir: StrPath
    profiles_dir: StrPath | None
    target: str | None
    vars: Mapping[str, Any] | None


@overload
def check(data: StrPath | list[str] | list[Path], **options: Unpack[Options]) -> Result[duckdb.DuckDBPyRelation]: ...
@overload
def check(data: Table, **options: Unpack[Options]) -> Result[Table]: ...
def check(
    data: Any,
    *,
    feed: str | None = None,
    alone: bool = False,
    name: str | None = None,
    project_dir: StrPath = ".",
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
) -> Result[Any]:
    """Judge a file, a list of files, or a pandas, polars or Arrow table against a feed's contract and rules.

    `feed` is its seed or dataset. With `alone`, the data is not compared with what readers have. `name` is the
    file's name that it would have in the inbox. The others are as for dbt. Raises `AirlockError` if the call or the
    project is wrong, and never for bad data.
    """
    dbt = Dbt.at(project_dir, profiles_dir, target, vars)
    with _own_errors():
        if isinstance(data, str | os.PathLike):
            return _check_files(dbt, [data], feed, alone, name)
        if isinstance(data, list | tuple):
            return _check_files(dbt, data, feed, alone, name)
        return _check_table(dbt, data, feed, alone, name or UNNAMED)


def _check_files(dbt: Dbt, given: Sequence[StrPath], feed: str | None, is_alone: bool, name: str | None) -> Result[Any]:
    paths = [Path(each).expanduser() for each in given]
    if not paths or (name and len(paths) > 1):
        raise AirlockError("`name` is for a single file" if paths else "there is no file to check")
    with tempfile.TemporaryDirectory(prefix="airlock-") as folder:
        # A file's format goes by its ending, which an upload's temporary name may lack.
        if name and paths[0].is_file() and Path(name).suffixes != paths[0].suffixes:
            paths = [shutil.copyfile(paths[0], Path(folder, Path(name).name))]
        checked = run_check(dbt, paths, feed, is_alone, name)
    verdict = verdict_of(checked)

    def split() -> tuple[Any, Any]:
        id, *others = checked.given
        if others:
            raise AirlockError("these files are of several feeds, so their rows make no one table")
        passed, failed = (checked.cursor().sql(query) for query in rows.passed_and_failed(checked, id, verdict))
        return passed, failed

    return _result(checked, verdict, split)


def _check_table(dbt: Dbt, table: object, feed: str | None, is_alone: bool, name: str) -> Result[Any]:
    from dbt_airlock.checking.frames import frame_of

    frame = frame_of(table)
    with tempfile.TemporaryDirectory(prefix="airlock-") as folder:
        try:
            frame.write(Path(folder, "table.parquet"))
        except Exception as error:  # each library has errors of its own
            raise AirlockError(f"the table holds something that no file could: {str(error).splitlines()[0]}") from error
        checked = run_check(dbt, [Path(folder, "table.parquet")], feed, is_alone, name)
    verdict = verdict_of(checked)
    # At once, since the caller may go on to change the table.
    tables = frame.split(rows.reasons_by_line(checked, len(frame.table), verdict))
    return _result(checked, verdict, lambda: tables)


def _result(checked: Check, verdict: Verdict, split: Callable[[], tuple[Any, Any]]) -> Result[Any]:
    return Result(**vars(verdict), _split=split, _list_failures=lambda: rows.failures_of(checked))


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise AirlockError(str(error).split("\n")[0]) from error
