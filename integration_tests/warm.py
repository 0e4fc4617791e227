"""A dbt or airlock command in another process, on any engine, with its start-up already paid for."""

import atexit
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest
from harness import BIN, ROOT, Run


def programs_for(engine):
    """The folder of an engine's own dbt."""
    folder = BIN if engine == "duckdb" else ROOT / f".venv-{engine}/bin"
    if engine == Path(os.environ.get("AIRLOCK_ADAPTER", "")).name:
        folder = Path(os.environ["AIRLOCK_ADAPTER_BIN"])
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is missing: run .ci/engines")
    return folder


@cache
def _server(engine):
    command = [programs_for(engine) / "python", Path(__file__).with_name("warm_server.py"), engine]
    environment = {**os.environ, "TZ": "UTC"}
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
    atexit.register(server.stdin.close)
    return server


def warm(*command, cwd, engine="duckdb", kill_at=None, **environment):
    """`kill_at` is the number of a step, or words in one, or those and the words of a step that must come before.

    If that never comes, the output ends with the count of steps."""
    server = _server(engine)
    with tempfile.NamedTemporaryFile("r", errors="replace") as out:
        request = {"command": list(map(str, command)), "cwd": str(cwd), "out": out.name, "kill_at": kill_at}
        print(json.dumps({**request, "environment": {**os.environ, **environment}}), file=server.stdin, flush=True)
        return Run(int(server.stdout.readline()), out.read())
