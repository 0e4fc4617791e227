"""The other tools. Each runs in an environment of its own."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import duckdb

from benchmark.data import Work
from benchmark.timing import Cost, median, run

FOLDER = Path(__file__).parent
REQUIREMENTS = {
    "pandera": ["pandera[polars]==0.37.1", "polars==2.2.0", "fastexcel==0.22.0"],
    "dataframely": ["dataframely==3.1.2", "polars==2.2.0"],
    "pointblank": ["pointblank==1.1.1", "importlib_resources", "polars==2.2.0"],
    "great_expectations": ["great_expectations==1.25.0"],
}


def python_of(work: Work, name: str) -> Path:
    environment = work.folder / f"env-{name}"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        (environment / "ready").touch()
    return environment / "bin/python"


def timed(work: Work, name: str, files: Sequence[Path], expected: set[str]) -> Cost:
    """Ends the benchmark unless the tool finds the `expected` tickets."""
    bad = work.folder / "bad.csv"
    cost = median(work.repeats, partial(run, [python_of(work, name), FOLDER / f"with_{name}.py", bad, *files], FOLDER))
    agree(name, {key for (key,) in duckdb.execute(f"select ticket_id from '{bad}'").fetchall()}, expected)
    return cost


def agree(name: str, theirs: set[str], ours: set[str]) -> None:
    if theirs != ours or not ours:
        raise SystemExit(
            f"{name} found {len(theirs)} bad tickets, and Airlock {len(ours)}: {sorted(theirs ^ ours)[:5]}"
        )
