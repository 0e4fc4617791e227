"""Times `learn`, and a build with and without its rules, on made-up feeds of several shapes."""

import argparse
import shutil
import tempfile
from pathlib import Path

import duckdb
from dbt_airlock.sql import literal

from benchmark import timing

SHAPES = ["100x200x10", "1000x200x10", "100x200x100", "8x1000000x3", "1x1000000x20"]

parser = argparse.ArgumentParser(prog="python -m benchmark.learning.growth", description=__doc__)
parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="BATCHESxROWSxCOLUMNS")
parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-learning"))
given = parser.parse_args()


def write_batch(path: Path, first: int, rows: int, columns: int) -> Path:
    """An id, and then numbers and categories in turn."""
    cells = [
        f"hash(range, {at}) % 1000" if at % 2 else f"'kind ' || hash(range, {at}) % 20" for at in range(1, columns)
    ]
    listed = ", ".join(f"{cell} as c{at}" for at, cell in enumerate(cells))
    query = f"select range as id, {listed} from range({first}, {first + rows})"
    duckdb.execute(f"copy ({query}) to {literal(str(path))} (header)")
    return path


print("| Batches | Rows in each | Columns | Build | With learnt rules | `learn` |\n|--:|--:|--:|--:|--:|--:|")
for shape in given.shapes:
    batches, rows, columns = map(int, shape.split("x"))
    work, airlock = given.work.absolute() / shape, timing.BIN / "airlock"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    files = [write_batch(work / f"{at}.csv", 10**8 + at * rows, rows, columns) for at in range(batches)]
    timing.run([airlock, "init", "project", "--name", "feed", "--from", *files], work)
    project = work / "project"
    timing.build(project, 0)
    plain = timing.build(project, 0, keep_warehouse=True)
    learning = timing.run([airlock, "learn", "feed"], project)
    timing.run([timing.BIN / "dbt", "list"], project)
    guarded = timing.build(project, 0, keep_warehouse=True)
    seconds = " | ".join(f"{cost.wall:.1f} s" for cost in (plain, guarded, learning))
    print(f"| {batches:,} | {rows:,} | {columns} | {seconds} |", flush=True)
