"""The `airlock` command. Exit 0: fine. 1: the data or the rules fall short. 2: the call or set-up is wrong."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

import duckdb

from dbt_airlock import __version__
from dbt_airlock.cli.output import say
from dbt_airlock.errors import AirlockError, FellShort

COMMANDS = (
    *("init", "check", "learn", "contract", "upgrade", "diff", "verify", "freeze", "status", "notify", "release"),
    *("dismiss", "rejects", "rollback", "prune", "erase", "prove", "backtest", "calibrate", "report", "review"),
    *("leakage", "store"),
)


def build_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="airlock", description="Guard the files you are sent. `dbt build` does the main job; these do the rest."
    )
    parser.add_argument("--version", action="version", version=f"airlock {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in names:
        command = import_module(f"dbt_airlock.cli.{name}")
        own = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # Importing every command would take longer than some of them need to run.
    arguments = build_parser(words[:1] if words and words[0] in COMMANDS else COMMANDS).parse_args(words)
    try:
        return int(arguments.run(arguments))
    except (AirlockError, OSError, duckdb.Error) as error:
        say(f"airlock: {error}", is_error=True)
        return 1 if isinstance(error, FellShort) else 2
