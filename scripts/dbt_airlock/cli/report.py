"""Write the Data Health page of the last build, or the note for whoever sends the files."""

import datetime
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.cli.output import add_json_option, say, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.disk import replace_text
from dbt_airlock.pages import health

INDEX = "all-datasets"
FORMATS = {"html": (".html", health.as_html), "markdown": (".md", health.as_note)}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every dataset that has been built")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="where to write, or - to print; default: reports/DATASET.html or .md"
    )
    parser.add_argument("--format", choices=FORMATS, default="html", help="markdown is the note for the sender")
    parser.add_argument("--trial", action="store_true", help="show the last run, even if it could not publish")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    pages, now = health.gather(dbt, given.dataset, given.trial), datetime.datetime.now(datetime.UTC)
    ending, write = FORMATS[given.format]
    if given.out == Path("-"):
        say(write(pages, now))
        return 0
    folder = dbt.folder / (pages[0].data.report.output or "") / "reports"
    ending = f".trial{ending}" if given.trial else ending
    path = given.out or folder / f"{_file_name(pages[0]) if len(pages) == 1 else INDEX}{ending}"
    # A dataset with the index's name would be overwritten by it, so then all go into one file.
    is_linked = ending == ".html" and len(pages) > 1 and INDEX not in map(_file_name, pages)
    if is_linked and not given.out:
        paths = _write_linked(pages, path, now)
        told = f"Wrote {path}, which links to {', '.join(each.name for each in paths)}."
    else:
        index = folder / f"{INDEX}.html"
        has_index = ending == ".html" and len(pages) == 1 and not given.out and index.is_file() and path != index
        replace_text(path, health.as_page(pages[0], now, index.name) if has_index else write(pages, now))
        paths, told = [path] * len(pages), f"Wrote {path}."
    figures = {page.dataset: health.figures(page.data) for page in pages}
    show(given, {"path": path, "rows": figures, "pages": dict(zip(figures, paths, strict=True))}, told)
    return 0


def _write_linked(pages: list[health.Page], index: Path, now: datetime.datetime) -> list[Path]:
    """Writes a page for each dataset beside the index, and returns their paths."""
    paths = [index.with_name(f"{_file_name(page)}.html") for page in pages]
    for page, path in zip(pages, paths, strict=True):
        replace_text(path, health.as_page(page, now, index.name))
    replace_text(index, health.as_index(pages, [path.name for path in paths], now))
    return paths


def _file_name(page: health.Page) -> str:
    """A dataset whose name is not plain is stopped, and still has a page that says so."""
    return re.sub(r"[^\w-]", "_", page.dataset)
