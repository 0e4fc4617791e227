"""The other tools beside pandera, on one CSV file."""

from collections.abc import Iterator
from functools import partial

from benchmark import builds, peers, projects
from benchmark.data import Tickets, Work
from benchmark.timing import Row, build, median

HEADER = ("CSV, 1M", "Wall", "Peak memory")
NAMES = {
    "pandera": "pandera on polars",
    "dataframely": "dataframely",
    "pointblank": "pointblank on polars",
    "great_expectations": "Great Expectations on pandas",
}


def rows(work: Work, only: str) -> Iterator[Row]:
    file = work.file(Tickets(1_000_000))
    cost, found = builds.stopped(work, file)
    yield "`dbt build`, to a verdict", cost.time, cost.memory
    for peer, name in NAMES.items():
        if only in name:
            cost = peers.timed(work, peer, [file], found)
            yield name, cost.time, cost.memory
    stock = projects.stock_project(work.folder / "stock", file)
    cost = median(work.repeats, partial(build, stock, expect=1))
    stored = (f"select ticket_id from main_dbt_test__audit.{test.stem}" for test in stock.glob("tests/*.sql"))
    peers.agree("dbt", builds.tickets_in(stock, " union ".join(stored)), found)
    yield "dbt's own `dbt seed` and tests", cost.time, cost.memory
