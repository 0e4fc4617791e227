"""Write the sender's bad rows in their own columns, with line and reason, as CSV for a spreadsheet."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.delivery.target import output_of
from dbt_airlock.disk import replace_text
from dbt_airlock.operate.rejects import rejects
from dbt_airlock.project.place import target_of
from dbt_airlock.spreadsheet import as_sheet
from dbt_airlock.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("batches", nargs="*", metavar="BATCH", help="a file or batch; default: all")
    parser.add_argument("--out", type=Path, metavar="FILE", help="where to write; default: reports/DATASET.rejects.csv")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    rows = rejects(dbt, given.dataset, given.batches)
    path = given.out or dbt.folder / output_of(target_of(dbt)) / "reports" / f"{given.dataset}.rejects.csv"
    replace_text(path, as_sheet(rows))
    show(given, {"path": path, "rows": len(rows) - 1}, f"Wrote {counted(len(rows) - 1, 'row')} to {path}.")
    return 0
