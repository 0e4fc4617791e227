"""All that Airlock changes in dbt itself. Each change lasts for one command, in a project that uses Airlock."""

import errno
import gc
import hashlib
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import wraps
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

import jinja2
from dbt.context import base as jinja_context
from dbt_common.clients import jinja as dbt_jinja

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def module_in_jinja(module: Mapping[str, Any]) -> AbstractContextManager[Any]:
    """`modules.airlock`. dbt gives a package no other way to reach Python on every adapter."""
    modules = jinja_context.get_context_modules
    return patch.object(jinja_context, "get_context_modules", lambda: {**modules(), "airlock": module})


def macros_compiled_once() -> AbstractContextManager[Any]:
    """dbt compiles each macro anew in every command, which is most of what the hooks of a small build cost.

    Jinja keeps the code of Airlock's own macros in a temporary folder that only this user can read or write.
    """
    templates, environment = dbt_jinja.template_cache, dbt_jinja.get_environment()
    compiled_by_dbt, sources = templates.get_node_template, dict[str, str]()
    environment.loader = jinja2.DictLoader(sources)
    versions = f"{jinja2.__version__} {version('dbt-common')}"
    with suppress(OSError, RuntimeError):
        environment.bytecode_cache = jinja2.FileSystemBytecodeCache()

    def template_of(macro: Any) -> Any:
        if getattr(macro, "package_name", None) == "airlock" and macro.macro_sql not in templates.file_cache:
            name = hashlib.sha256(f"{versions} {macro.macro_sql}".encode()).hexdigest()
            sources[name] = macro.macro_sql
            # dbt then compiles it, and words any mistake in it.
            with suppress(OSError, EOFError, jinja2.TemplateError):
                templates.file_cache[macro.macro_sql] = environment.get_template(name)
        return compiled_by_dbt(macro)

    return patch.object(templates, "get_node_template", template_of)


@contextmanager
def few_collections() -> Iterator[None]:
    """dbt makes an object of every macro, thrice for each rule. Python would search them all for garbage each time."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def run_counted_as_failed() -> AbstractContextManager[Any]:
    """A hook can fail a run only by an SQL error, which dbt would print above the verdict."""
    from dbt.task.runnable import GraphRunnableTask

    return patch.object(GraphRunnableTask, "interpret_results", staticmethod(lambda _: False))


@contextmanager
def brief_on_a_full_disk() -> Iterator[None]:
    """dbt would print a traceback for each line of its log, and exit 2 after Airlock has published."""
    from dbt.artifacts.schemas.run import RunExecutionResult
    from dbt.task import runnable

    causes: list[str] = []
    screen = logging.getLogger("stdout_log")
    writers = [(runnable, "write_manifest"), (RunExecutionResult, "write")]
    writers += [(handler, "flush") for handler in logging.getLogger("file_log").handlers]
    raised, logging.raiseExceptions = logging.raiseExceptions, False
    screen.addFilter(_is_no_traceback_for_room)
    try:
        with ExitStack() as patched:
            for owner, name in writers:
                patched.enter_context(patch.object(owner, name, _if_there_is_room(getattr(owner, name), causes)))
            yield
    finally:
        screen.removeFilter(_is_no_traceback_for_room)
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
