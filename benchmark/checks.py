"""`airlock check` on a small file, beside a build of it."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmark import projects
from benchmark.data import write_tickets
from benchmark.timing import BIN, Cost, build, median, run

ROWS = 5000
CALLS = 21
LATER_CALLS = f"""
import statistics, sys, timeit, dbt_airlock
print(statistics.median(timeit.repeat(lambda: dbt_airlock.check(sys.argv[1]), number=1, repeat={CALLS})[1:]))"""


def check(folder: Path, file: Path, repeats: int) -> tuple[Cost, set[str]]:
    """With the project compiled once before. Also gives the bad tickets that it lists."""
    command = [BIN / "airlock", "check", file]
    run([*command, "--json"], folder, expect=1)
    failures = json.loads((folder / "benchmark.log").read_text())["failures"]
    bad = {failure["key"].removeprefix("ticket_id=") for failure in failures}
    return median(repeats, partial(run, command, folder, expect=1)), bad


def small_file(work: Path, repeats: int) -> dict[str, float]:
    """Seconds."""
    file = write_tickets(work / f"data/tickets-{ROWS}.csv", ROWS)
    folder = projects.airlock_project(work / "verdict", [file], projects.ticket_rules("stop"))
    seconds = {"`dbt build`": median(repeats, partial(build, folder, expect=1)).wall}
    seconds["`airlock check`, the first time"] = run([BIN / "airlock", "check", file], folder, expect=1).wall
    seconds["`airlock check`, project unchanged"] = check(folder, file, repeats)[0].wall
    run([sys.executable, "-c", LATER_CALLS, file], folder)
    return seconds | {"Later calls of `dbt_airlock.check`": float((folder / "benchmark.log").read_text())}
