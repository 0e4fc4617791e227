"""Write the Data Health page of the last run, or the note for whoever sends the files."""

import datetime
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.commands.output import add_json_option, say, show
from dbt_airlock.commands.project_options import add_project_options, dbt_of
from dbt_airlock.disk import replace_text
from dbt_airlock.pages import health

FORMATS = {"html": (".html", health.as_html), "markdown": (".md", health.as_note)}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every one that has been built")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: reports/DATASET.html or .md; - to print")
    parser.add_argument("--format", choices=FORMATS, default="html", help="markdown is the note for the sender")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    pages = health.gather(dbt, given.dataset)
    ending, write = FORMATS[given.format]
    text = write(pages, datetime.datetime.now(datetime.UTC))
    if given.out == Path("-"):
        say(text)
        return 0
    names = [page.data.report.dataset for page in pages]
    folder = dbt.folder / (pages[0].data.report.output or "") / "reports"
    path = given.out or folder / f"{names[0] if len(names) == 1 else 'all-datasets'}{ending}"
    replace_text(path, text)
    figures = {name: health.figures(page.data) for name, page in zip(names, pages, strict=True)}
    show(given, {"path": path, "rows": figures}, f"Wrote {path}.")
    return 0
