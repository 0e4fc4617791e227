"""The `airlock` command. Exit 0: fine. 1: the data or the rules fall short. 2: the call or set-up is wrong."""

import argparse
from collections.abc import Sequence

import duckdb

from dbt_airlock import __version__
from dbt_airlock.commands import (
    backtest,
    calibrate,
    contract,
    diff,
    dismiss,
    erase,
    freeze,
    init,
    learn,
    notify,
    prove,
    prune,
    rejects,
    release,
    report,
    review,
    rollback,
    status,
    upgrade,
    verify,
)
from dbt_airlock.commands.output import say
from dbt_airlock.errors import AirlockError, FellShort

COMMANDS = {
    "init": init,
    "learn": learn,
    "contract": contract,
    "upgrade": upgrade,
    "diff": diff,
    "verify": verify,
    "freeze": freeze,
    "status": status,
    "notify": notify,
    "release": release,
    "dismiss": dismiss,
    "rejects": rejects,
    "rollback": rollback,
    "prune": prune,
    "erase": erase,
    "prove": prove,
    "backtest": backtest,
    "calibrate": calibrate,
    "report": report,
    "review": review,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="airlock", description="Guard the files you are sent. `dbt build` does the main job; these do the rest."
    )
    parser.add_argument("--version", action="version", version=f"airlock {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        return int(COMMANDS[arguments.command].run(arguments))
    except (AirlockError, OSError, duckdb.Error) as error:
        say(f"airlock: {error}", is_error=True)
        return 1 if isinstance(error, FellShort) else 2
