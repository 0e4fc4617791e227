"""Runs dbt and airlock commands without paying for their start each time. `warm.py` is its client.

    python warm_server.py ENGINE

Each command gets a copy of this process, and can be killed as it begins a step: a statement, or the replacing of a
file. Commands for Spark run in this process itself, so that they share one cluster.
"""

import contextlib
import gc
import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import dbt_airlock.bridge.jobs  # noqa: F401
import duckdb
from dbt.adapters.sql import SQLConnectionManager
from dbt.cli.main import dbtRunner
from dbt_airlock import cli
from dbt_common.clients.jinja import template_cache
from dbt_common.tests import enable_test_caching

LONGEST_SECONDS = 600
PARTS_WITH_MACROS = ["dbt_project.yml", "profiles.yml", "packages.yml", "macros", "example_macros", "dbt_packages"]


class Watched:
    """A connection to DuckDB that tells of each statement."""

    def __init__(self, connection, step):
        self.connection, self.step = connection, step

    def __getattr__(self, name):
        return getattr(self.connection, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def cursor(self):
        return Watched(self.connection.cursor(), self.step)

    def execute(self, query, *bindings):
        self.step(query)
        return self.connection.execute(query, *bindings)


def kill_at(number_or_words, engine):
    """Returns the count of steps."""
    numbers = itertools.count(1)
    awaited = list(number_or_words) if isinstance(number_or_words, list) else [number_or_words]

    def step(words):
        number = next(numbers)
        if awaited[-1] in words if isinstance(awaited[-1], str) else number == awaited[-1]:
            awaited.pop()
        if not awaited:
            os.kill(os.getpid(), signal.SIGKILL)

    def replace(draft, path):
        step(path.name)
        return real_replace(draft, path)

    def add_query(manager, sql, *given, **named):
        step(sql)
        return real_add_query(manager, sql, *given, **named)

    real_connect, real_replace, real_add_query = duckdb.connect, Path.replace, SQLConnectionManager.add_query
    Path.replace = replace
    if engine == "duckdb":
        duckdb.connect = lambda *given, **named: Watched(real_connect(*given, **named), step)
    else:
        SQLConnectionManager.add_query = add_query
    return numbers


def run_dbt(arguments):
    result = dbtRunner().invoke(arguments)
    if result.exception:
        print(result.exception)
    return 0 if result.success else 2 if result.exception else 1


def carry_out(request, engine):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["environment"])
    with Path(request["out"]).open("w") as out:
        os.dup2(out.fileno(), 1)
        os.dup2(out.fileno(), 2)
    program, *arguments = sys.argv = request["command"]
    numbers = None if request["kill_at"] is None else kill_at(request["kill_at"], engine)
    try:
        code = run_dbt(arguments) if program == "dbt" else cli.main(arguments)
    except SystemExit as stop:
        code = stop.code
    except Exception:
        traceback.print_exc()
        code = 3
    if numbers:
        print(next(numbers) - 1)
    sys.stdout.flush()
    sys.stderr.flush()
    return code


def in_a_copy(request, engine):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(LONGEST_SECONDS)
    os._exit(carry_out(request, engine))


def warm_up(request):
    """Compiles the macros of the first request's project, most of which all projects share."""
    enable_test_caching()
    os.environ.update(request["environment"])
    command = request["command"]
    options = command[command.index("--target") :][:2] if "--target" in command else []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # With no models or unit tests: parsing those starts threads, which a copy of this process would wait for.
        for part in (Path(request["cwd"], name) for name in PARTS_WITH_MACROS):
            if part.exists():
                (shutil.copytree if part.is_dir() else shutil.copy)(part, part.name)
        manifest = dbtRunner().invoke(["parse", "--quiet", *options]).result
    for macro in manifest.macros.values() if manifest else []:
        template_cache.get_node_template(macro)
    gc.freeze()


def serve(engine):
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for number, request in enumerate(map(json.loads, sys.stdin)):
        if number == 0:
            warm_up(request)
        code = (carry_out if engine == "spark" else in_a_copy)(request, engine)
        print(code, file=replies, flush=True)


serve(sys.argv[1])
