"""Set up the store that AIRLOCK_STORE or the plugin's `output` names, with this project's history."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.operate.moving import set_up
from dbt_airlock.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", type=Path, metavar="DIR", help="the folder with deliveries/; default: the project's"
    )
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    done = set_up(dbt_of(given), given.source)
    text = f"The store {done.store} is set up."
    if done.was_set_up:
        text = f"The store {done.store} was set up already."
    elif done.files:
        text += f" It got {counted(done.files, 'file')} of history. Their originals are still there, for you to remove."
    show(given, asdict(done), text)
    return 0
