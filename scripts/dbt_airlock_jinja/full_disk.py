"""What dbt does on a full disk: a traceback for each line of its log, and exit 2 after Airlock has published."""

import errno
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def said_briefly() -> Iterator[None]:
    """Meanwhile dbt's log and its record of the run are done without if there is no room, and one line says so."""
    from dbt.artifacts.schemas.run import RunExecutionResult
    from dbt.task import runnable

    causes: list[str] = []
    screen = logging.getLogger("stdout_log")
    writers = [(runnable, "write_manifest"), (RunExecutionResult, "write")]
    writers += [(handler, "flush") for handler in logging.getLogger("file_log").handlers]
    originals = [(owner, name, getattr(owner, name)) for owner, name in writers]
    for owner, name, write in originals:
        setattr(owner, name, _if_there_is_room(write, causes))
    raised, logging.raiseExceptions = logging.raiseExceptions, False
    screen.addFilter(_is_no_traceback_for_room)
    try:
        yield
    finally:
        screen.removeFilter(_is_no_traceback_for_room)
        for owner, name, write in originals:
            setattr(owner, name, write)
        # dbt logs a little more on its way out.
        logging.raiseExceptions = raised and not causes
        if causes:
            with suppress(OSError):
                print(f"dbt could not write all its own files in logs/ and target/: {causes[0]}.", file=sys.stderr)


def _is_for_room(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in NO_ROOM


def _if_there_is_room(write: Callable[..., None], causes: list[str]) -> Callable[..., None]:
    @wraps(write)
    def tolerant(*given: Any, **named: Any) -> None:
        try:
            write(*given, **named)
        except OSError as error:
            if not _is_for_room(error):
                raise
            causes.append(str(error.strerror))

    return tolerant


def _is_no_traceback_for_room(record: logging.LogRecord) -> bool:
    """dbt has just printed the error itself."""
    return not (_is_for_room(sys.exception()) and "Traceback (most recent call last)" in record.getMessage())
