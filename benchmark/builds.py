"""Whole builds, each beside what it is measured against."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import duckdb

from benchmark import growth, peers, projects
from benchmark.data import FIRST_TICKET, Tickets, Work
from benchmark.timing import Cost, Row, build, median

HEADER = ("Job", "Airlock", "Beside", "Its figure", "Ratio")
HISTORY = Tickets(10_000_000)
NEW_FILE = Tickets(100_000, start=FIRST_TICKET + HISTORY.rows)
QUARANTINED = "select row_json ->> 'ticket_id' from audit.quarantine_open"


def tickets_in(folder: Path, query: str) -> set[str]:
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        return {key for (key,) in connection.execute(query).fetchall()}


def stopped(work: Work, file: Path) -> tuple[Cost, set[str]]:
    """A first build in which the bad rows stop the dataset, and those rows."""
    folder = projects.airlock_project(work.folder / "stopped", [file], projects.ticket_rules("stop"))
    return median(work.repeats, partial(build, folder, expect=1)), tickets_in(folder, QUARANTINED)


def _published(work: Work, files: Sequence[Path]) -> Cost:
    """A first build, which sets the bad rows aside."""
    folder = work.folder / "published"
    projects.airlock_project(folder, [folder / "inbox/*"], projects.ticket_rules("set_aside"))
    projects.send(folder, files)
    return build(folder, expect=0)


def _bytes_in(folder: Path) -> int:
    """Each file once, however many names it has."""
    states = [path.lstat() for path in folder.rglob("*")]
    return sum({state.st_ino: state.st_size for state in states}.values())


def _large(work: Work) -> Iterator[Row]:
    history, new_file = work.files([HISTORY, NEW_FILE])
    folder, firsts, laters = work.folder / "published", [], []
    alone = median(work.repeats, partial(_published, work, [new_file]))
    for _ in range(work.repeats):
        firsts.append(_published(work, [history]))
        before = _bytes_in(folder)
        projects.send(folder, [new_file])
        laters.append(build(folder, expect=0, keep_warehouse=True))
        added = _bytes_in(folder) - before
    first, later = (sorted(costs)[work.repeats // 2] for costs in (firsts, laters))
    on_both = peers.timed(work, "pandera", [history, new_file], tickets_in(folder, QUARANTINED))
    shutil.rmtree(folder)
    verdict, found = stopped(work, history)
    on_history, size = peers.timed(work, "pandera", [history], found), new_file.stat().st_size

    yield beside("One new file of 100,000 rows, on 10M", later, "pandera on all the rows", on_both)
    yield beside("The same", later, "A build of that file alone", alone)
    yield "Disk added by that file", f"{added / 1e6:,.0f} MB", "The file", f"{size / 1e6:.0f} MB", f"{added / size:.1f}"
    yield (
        "Peak memory of that build",
        later.memory,
        "pandera",
        on_both.memory,
        f"{later.gibibytes / on_both.gibibytes:.2f}",
    )
    yield beside("10M rows, first build", first, "pandera", on_history)
    yield beside("The same when a rule stops it", verdict, "pandera", on_history)


def _small(work: Work) -> Iterator[Row]:
    file = work.file(Tickets(5000))
    stock = projects.stock_project(work.folder / "stock", file)
    without = median(work.repeats, partial(build, stock, expect=1))
    yield beside("5,000 rows", median(work.repeats, partial(_published, work, [file])), "dbt with no Airlock", without)
    many, few = (median(work.repeats, partial(growth.rules, work, count)) for count in (200, 20))
    yield beside("200 rules", many, "20 rules", few)


def beside(name: str, ours: Cost, other: str, theirs: Cost) -> Row:
    return name, ours.time, other, theirs.time, f"{ours.wall / theirs.wall:.2f}"


def rows(work: Work, only: str) -> Iterator[Row]:
    for name, measure in {"10M": _large, "small": _small}.items():
        if only in name:
            yield from measure(work)
