"""dbt, killed as it begins a step: a statement on DuckDB, or the replacing of a file.

    python killed_dbt.py NUMBER_OR_WORDS DBT_ARGUMENTS...

If that step never comes, it prints how many there were.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

import duckdb
from dbt.cli.main import dbtRunner

stop_at, *arguments = sys.argv[1:]
numbers = itertools.count(1)


def step(words):
    number = next(numbers)
    if number == int(stop_at) if stop_at.isdigit() else stop_at in words:
        os.kill(os.getpid(), signal.SIGKILL)


class Watched:
    def __init__(self, connection):
        self.connection = connection

    def __getattr__(self, name):
        return getattr(self.connection, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def cursor(self):
        return Watched(self.connection.cursor())

    def execute(self, query, *bindings):
        step(query)
        return self.connection.execute(query, *bindings)


def replace(draft, path):
    step(path.name)
    return real_replace(draft, path)


real_connect, real_replace = duckdb.connect, Path.replace
duckdb.connect = lambda *given, **named: Watched(real_connect(*given, **named))
Path.replace = replace
result = dbtRunner().invoke(arguments)
print(next(numbers) - 1)
sys.exit(0 if result.success else 1)
