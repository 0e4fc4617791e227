"""Timing a whole process."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "GX_ANALYTICS_ENABLED": "false"}
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as after a plain `pip install`


Row = tuple[str, ...]


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    gibibytes: float
    output: str = ""

    @property
    def time(self) -> str:
        return f"{self.wall:.{1 + (self.wall < 3)}f} s"

    @property
    def memory(self) -> str:
        return f"{self.gibibytes:.2f} GiB"


def run(command: Sequence[object], folder: Path, expect: int | None = 0) -> Cost:
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | NO_TELEMETRY | WITH_BYTECODE, stdout=out, stderr=out
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        output = out.read()
    if expect not in (None, os.waitstatus_to_exitcode(status)):
        raise SystemExit(f"{command[0]} did not exit with {expect}:\n{output[-3000:]}")
    return Cost(wall, usage.ru_maxrss / 2**20, output)


def median(repeats: int, measure: Callable[[], Cost]) -> Cost:
    return sorted(measure() for _ in range(repeats))[repeats // 2]


def build(folder: Path, expect: int, keep_warehouse: bool = False, *options: str) -> Cost:
    """With the project parsed once before, as it is from day to day."""
    if not keep_warehouse:
        for path in folder.glob("warehouse.duckdb*"):
            path.unlink()
        shutil.rmtree(folder / ".airlock", ignore_errors=True)
    if not (folder / "target").exists():
        run([BIN / "dbt", "list", *options], folder)
    return run([BIN / "dbt", "build", *options], folder, expect)
