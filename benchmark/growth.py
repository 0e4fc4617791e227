"""How the time of a whole build grows with ten times of one thing."""

import csv
import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb

from benchmark import projects
from benchmark.data import FIRST_TICKET, Tickets, Work
from benchmark.projects import airlock_project, rule
from benchmark.timing import BIN, Cost, Row, build, median, run

HEADER = ("What grows", "Smaller size", "Wall", "Wall at ten times the size", "Ratio")
ROOT = Path(__file__).parents[1]
EXAMPLE_PARTS = ("macros", "example_macros", "models", "seeds", "tests", "analyses", "samples")
ONCE = ("rule_sql", "quarantine_rows")
"""Later runs refer to what these have already."""


def _tickets(work: Work, rows: int = 100_000) -> Path:
    return work.file(Tickets(rows))


def files(work: Work, count: int) -> Cost:
    paths = work.files([Tickets(1000, start=FIRST_TICKET + 1000 * n) for n in range(count)])
    return build(airlock_project(work.folder / "growth", paths, projects.ticket_rules("set_aside")), expect=0)


def batches(work: Work, count: int) -> Cost:
    rules = [
        rule("row_count", min=1, on_fail="hold_batch"),
        rule("not_stuck", columns=["word_count"], by_batch=True, on_fail="warn"),
    ]
    return build(
        airlock_project(work.folder / "growth", [_tickets(work)], rules, batch=f"ticket_id[3:]::int % {count}"),
        expect=0,
    )


def columns(work: Work, count: int) -> Cost:
    types, path = {f"c{n}": "integer" for n in range(count)}, work.folder / "data/wide.csv"
    duckdb.execute(
        f"copy (select {', '.join(f'range + {n} as c{n}' for n in range(count))} from range(10000)) to '{path}'"
    )
    return build(
        airlock_project(work.folder / "growth", [path], [rule("required", columns=list(types))], types), expect=0
    )


def baseline_columns(work: Work, count: int) -> Cost:
    """`within_baseline` on every column of 50 rows."""
    folder = projects.empty_project(work.folder / "growth")
    cells = ", ".join(f"range + {n} as c{n}" for n in range(count))
    within = rule("within_baseline", baseline="ref('base')")
    projects.add_model(folder, "wide", f"select {cells} from range(50)", [within], publish="wide")
    projects.add_baseline(folder, "base", of="wide")
    run([BIN / "airlock", "freeze", "wide"], folder)
    return build(folder, expect=0)


def rules(work: Work, count: int) -> Cost:
    many = [rule("in_range", column_name="word_count", max=1000 + n, on_fail="set_aside") for n in range(count)]
    return build(airlock_project(work.folder / "growth", [_tickets(work)], many), expect=0)


def failing_rows(work: Work, count: int) -> Cost:
    failing = rule("holds", expression=f"ticket_id[3:]::int >= {FIRST_TICKET + count}", on_fail="set_aside")
    return build(airlock_project(work.folder / "growth", [_tickets(work, 1_000_000)], [failing]), expect=0)


def past_runs(work: Work, count: int) -> Cost:
    folder = airlock_project(work.folder / "growth", [_tickets(work)], projects.ticket_rules("set_aside"))
    build(folder, expect=0)
    add_past_runs(folder, count)
    build(folder, expect=0, keep_warehouse=True)
    return build(folder, expect=0, keep_warehouse=True)


def add_past_runs(folder: Path, count: int) -> None:
    """The ledger's rows of one real run, copied to earlier days. The next build gives them to the store."""
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        ledger = f"select table_name from duckdb_tables() where schema_name = 'audit' and table_name not in {ONCE}"
        for (table,) in connection.execute(ledger).fetchall():
            earlier = "run_id || range as run_id, recorded_at - to_days(range) as recorded_at"
            connection.execute(
                f"insert into audit.{table} select * exclude (range) replace ({earlier}) "
                f"from audit.{table}, range(1, {count})"
            )


def _examples(work: Work) -> Path:
    folder = work.folder / "examples"
    shutil.rmtree(folder, ignore_errors=True)
    for part in EXAMPLE_PARTS:
        shutil.copytree(ROOT / part, folder / part)
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(ROOT / name, folder)
    return folder


def _help_desks(work: Work, count: int) -> tuple[Path, tuple[str, str]]:
    """The shipped sample, that many times over, each copy with ids of its own, and the options that load it."""
    folder, files = _examples(work), {}
    for seed in folder.glob("seeds/helpdesk/*.csv"):
        header, *rows = csv.reader(seed.read_text().splitlines())
        files[seed.stem] = str(work.folder / f"data/{seed.name}")
        with Path(files[seed.stem]).open("w", newline="") as file:
            csv.writer(file).writerow(header)
            for copy in range(count):
                csv.writer(file).writerows(
                    [
                        f"{cell}-{copy}" if cell and name.endswith("_id") else cell
                        for name, cell in zip(header, row, strict=True)
                    ]
                    for row in rows
                )
    return folder, ("--vars", json.dumps({"airlock_files": files}))


def help_desks(work: Work, count: int) -> Cost:
    folder, options = _help_desks(work, count)
    return build(folder, 0, False, "--select", "tag:helpdesk", *options)


def leakage_beside_build(work: Work, count: int = 800) -> tuple[Cost, Cost]:
    """On a million tickets."""
    folder, options = _help_desks(work, count)
    built = build(folder, 0, False, "--select", "tag:helpdesk", *options)
    return built, run([BIN / "airlock", "leakage", "helpdesk", *options], folder)


GROWTHS: dict[str, tuple[Callable[[Work, int], Cost], int]] = {
    "files of 1,000 rows": (files, 50),
    "batches": (batches, 1000),
    "columns": (columns, 50),
    "columns under within_baseline": (baseline_columns, 200),
    "rules": (rules, 20),
    "failing rows": (failing_rows, 50_000),
    "past runs": (past_runs, 200),
    "copies of the help-desk sample": (help_desks, 80),
}


def rows(work: Work, only: str) -> Iterator[Row]:
    for name, (measure, count) in GROWTHS.items():
        if only in name:
            small, large = measure(work, count), measure(work, 10 * count)
            yield name, f"{count:,}", small.time, large.time, f"{large.wall / small.wall:.1f}"


def backtest_beside_build(work: Work, variables: str) -> tuple[Cost, Cost]:
    folder, options = _examples(work), ("--vars", variables)
    run([BIN / "airlock", "freeze", "weather", *options], folder)
    built = build(folder, 0, False, "--select", "tag:weather", *options)
    return built, run([BIN / "airlock", "backtest", "weather", *options], folder)


def unrelated_run(work: Work, models: int = 300) -> tuple[Cost, Cost]:
    """One model that has nothing to do with a large dataset, with the package's hooks and without them."""
    folder = projects.empty_project(work.folder / "unrelated")
    projects.add_model(folder, "m0", "select 1 as n", [rule("row_count", min=1)])
    for n in range(1, models):
        settings = {"publish": "chain"} if n == models - 1 else {}
        projects.add_model(folder, f"m{n}", f"from {{{{ ref('m{n - 1}') }}}}", [], **settings)
    (folder / "models/lone.sql").write_text("select 1 as n")
    run_lone = partial(run, [BIN / "dbt", "run", "--select", "lone"], folder)
    run_lone()
    with_hooks = median(work.repeats, run_lone)
    package = folder / "dbt_packages/airlock/dbt_project.yml"
    package.write_text(package.read_text().partition("on-run-start")[0])
    run_lone()
    return with_hooks, median(work.repeats, run_lone)
