"""`airlock check` on each format and each kind of table, beside pandera on polars."""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from benchmark import peers, projects
from benchmark.data import Tickets, Work
from benchmark.peers.contract import TYPES
from benchmark.timing import BIN, Cost, Row, median, run

HEADER = ("Input", "`airlock check`", "pandera", "Ratio", "Airlock's memory", "pandera's memory")
FILES = {
    "CSV, 5,000 rows": Tickets(5000),
    "CSV, 1M": Tickets(1_000_000),
    "CSV, 10M": Tickets(10_000_000),
    "CSV in gzip, 2M": Tickets(2_000_000, "csv.gz"),
    "CSV with quotes and line breaks, 1M": Tickets(1_000_000, is_quoted=True),
    "CSV with a tenth bad, 1M": Tickets(1_000_000, one_in=10),
    "CSV of 200 columns, 100,000": Tickets(100_000, extra_columns=186),
    "Parquet, 10M": Tickets(10_000_000, "parquet"),
    "JSON lines, 1M": Tickets(1_000_000, "jsonl"),
    "Workbook, 100,000": Tickets(100_000, "xlsx"),
}
FRAME = Tickets(2_000_000, "parquet")
FRAME_READERS = {
    "polars frame": "from polars import read_parquet as read",
    "pandas frame": "from pandas import read_parquet as read",
    "Arrow table": "from pyarrow.parquet import read_table as read",
}
IN_ONE_PROCESS = """
import json, statistics, sys, timeit
{imports}
table = read(sys.argv[1])
bad = sorted({{str(key) for key in bad_rows(table)["ticket_id"]}})
print(json.dumps([statistics.median(timeit.repeat(lambda: bad_rows(table), number=1, repeat={repeats})), bad]))"""
WITH_AIRLOCK = "import dbt_airlock\ndef bad_rows(table): return dbt_airlock.check(table).failed"
WITH_PANDERA = "from polars import read_parquet as read\nfrom with_pandera import bad_rows"
BAD_TICKETS = "import sys, dbt_airlock; dbt_airlock.check(sys.argv[1]).failed.select('ticket_id').to_csv(sys.argv[2])"


def _project(work: Work, extras: Sequence[str]) -> Path:
    types = TYPES | dict.fromkeys(extras, "integer")
    folder = work.folder / f"check-{len(types)}"
    return projects.airlock_project(folder, [folder / "inbox/*"], projects.ticket_rules("stop"), types)


def _of_file(work: Work, folder: Path, file: Path) -> tuple[Cost, Cost]:
    """The first call also compiles the project, as it is from day to day."""
    listed = work.folder / "listed.csv"
    run([sys.executable, "-c", BAD_TICKETS, file, listed], folder)
    ours = median(work.repeats, partial(run, [BIN / "airlock", "check", file], folder, expect=1))
    return ours, peers.timed(work, "pandera", [file], set(listed.read_text().splitlines()[1:]))


def _in_one_process(work: Work, python: Path, imports: str, folder: Path) -> tuple[Cost, set[str]]:
    """The time is that of one call, and the memory that of the whole process."""
    cost = run([python, "-c", IN_ONE_PROCESS.format(imports=imports, repeats=work.repeats), work.file(FRAME)], folder)
    seconds, bad = json.loads(cost.output.splitlines()[-1])
    return Cost(seconds, cost.gibibytes), set(bad)


def rows(work: Work, only: str) -> Iterator[Row]:
    project = cache(partial(_project, work))
    for name, tickets in FILES.items():
        if only in name:
            yield _beside(name, *_of_file(work, project(tuple(tickets.extras)), work.file(tickets)))
    for name, reader in FRAME_READERS.items():
        if only in name:
            ours, found = _in_one_process(work, Path(sys.executable), f"{reader}\n{WITH_AIRLOCK}", project(()))
            theirs, bad = _in_one_process(work, peers.python_of(work, "pandera"), WITH_PANDERA, peers.FOLDER)
            peers.agree("pandera", bad, found)
            yield _beside(f"{name}, 2M, in one process", ours, theirs)


def _beside(name: str, ours: Cost, theirs: Cost) -> Row:
    return name, ours.time, theirs.time, f"{ours.wall / theirs.wall:.2f}", ours.memory, theirs.memory
