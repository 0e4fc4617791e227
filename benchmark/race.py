"""One job, done by each contestant, with a check that all find the same bad rows."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import duckdb

from benchmark import checks, projects
from benchmark.data import write_tickets
from benchmark.timing import Cost, build, median, run

PEERS = Path(__file__).parent / "peers"
REQUIREMENTS = {
    "pandera": ["pandera[polars]==0.37.1", "polars==2.2.0"],
    "dataframely": ["dataframely==3.1.2", "polars==2.2.0"],
    "pointblank": ["pointblank==1.1.1", "importlib_resources", "polars==2.2.0"],
    "great_expectations": ["great_expectations==1.25.0"],
}
NEW_FILE_ROWS = 100_000
MOST_ROWS_FOR_STOCK_SEEDS = 1_000_000
MOST_ROWS_IN_MEMORY = 10_000_000
MEMORY_LIMIT = "640MB"


def _peer(work: Path, name: str, files: Sequence[Path], repeats: int) -> tuple[Cost, set[str]]:
    environment = work / f"env-{name}"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        (environment / "ready").touch()
    command = [environment / "bin/python", PEERS / f"with_{name}.py", work / "bad.csv", *files]
    cost = median(repeats, partial(run, command, work))
    return cost, {key for (key,) in duckdb.execute(f"select ticket_id from '{work / 'bad.csv'}'").fetchall()}


def _ids(folder: Path, query: str) -> set[str]:
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        return {key for (key,) in connection.execute(query).fetchall()}


def _quarantined(folder: Path) -> set[str]:
    return _ids(folder, "select row_json ->> 'ticket_id' from audit.quarantine_open")


def _published(work: Path, file: Path) -> Cost:
    return build(projects.airlock_project(work / "publish", [file], projects.ticket_rules("set_aside")), expect=0)


def _one_more_file(folder: Path, loaded: Path) -> Cost:
    shutil.copyfile(loaded, folder / "warehouse.duckdb")
    return build(folder, expect=1, keep_warehouse=True)


def contestants(work: Path, rows: int, repeats: int) -> Iterator[tuple[str, Cost]]:
    file = write_tickets(work / f"data/tickets-{rows}.csv", rows)
    extra = write_tickets(work / f"data/more-after-{rows}.csv", NEW_FILE_ROWS, start=10_000_000 + rows - 1)
    folder = projects.airlock_project(work / "verdict", [file], projects.ticket_rules("stop"))
    if rows > MOST_ROWS_IN_MEMORY:
        projects.limit_memory(folder, MEMORY_LIMIT)
    yield "Airlock: verdict", median(repeats, partial(build, folder, expect=1))
    found = _quarantined(folder)
    if len(found) != rows // 1000:
        raise SystemExit(f"Airlock found {len(found)} bad tickets, not {rows // 1000}")

    def agreeing(name: str, cost: Cost, theirs: set[str], ours: set[str] = found) -> tuple[str, Cost]:
        if theirs != ours:
            raise SystemExit(
                f"{name} found {len(theirs)} bad tickets, and Airlock {len(ours)}: {sorted(theirs ^ ours)[:5]}"
            )
        return name, cost

    if rows > MOST_ROWS_IN_MEMORY:
        return
    yield agreeing("`airlock check`", *checks.check(folder, file, repeats))
    cost = median(repeats, partial(_published, work, file))
    yield agreeing("Airlock: verdict, setting aside, publishing, delivering", cost, _quarantined(work / "publish"))
    shutil.rmtree(work / "publish")
    yield agreeing("pandera on polars", *_peer(work, "pandera", [file], repeats))
    yield agreeing("dataframely", *_peer(work, "dataframely", [file], repeats))
    yield agreeing("pointblank on polars", *_peer(work, "pointblank", [file], repeats))
    yield agreeing("Great Expectations on pandas", *_peer(work, "great_expectations", [file], 1))
    if rows <= MOST_ROWS_FOR_STOCK_SEEDS:
        stock = projects.stock_project(work / "stock", file)
        cost = median(repeats, partial(build, stock, expect=1))
        stored = " union ".join(
            f"select ticket_id from main_dbt_test__audit.{test.stem}" for test in stock.glob("tests/*.sql")
        )
        yield agreeing("Stock `dbt seed` and tests", cost, _ids(stock, stored))

    loaded = (folder / "warehouse.duckdb").rename(work / "loaded.duckdb")
    folder = projects.airlock_project(work / "verdict", [file, extra], projects.ticket_rules("stop"))
    yield (
        f"Airlock: verdict on one new file of {NEW_FILE_ROWS:,} rows",
        median(repeats, partial(_one_more_file, folder, loaded)),
    )
    yield agreeing(
        "pandera on polars: both files", *_peer(work, "pandera", [file, extra], repeats), _quarantined(folder)
    )
