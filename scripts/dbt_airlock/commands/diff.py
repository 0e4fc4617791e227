"""Compare the columns of two files. Exit 1 if one was removed, renamed or retyped."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.commands.output import add_json_option, show
from dbt_airlock.commands.reading import add_reading_options, reading_of
from dbt_airlock.drift.diff import describe, diff_files, is_breaking


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    add_json_option(parser)
    add_reading_options(parser)


def run(given: Namespace) -> int:
    changes = diff_files(given.old, given.new, reading_of(given))
    show(given, changes, describe(changes))
    return int(is_breaking(changes))
