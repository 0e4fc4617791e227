"""The `airlock` command. Exit 0: fine. 1: the data or the rules fall short. 2: the call or set-up is wrong."""

import argparse
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module

import duckdb

from dbt_airlock import __version__
from dbt_airlock.cli.output import say
from dbt_airlock.errors import AirlockError, FellShort

GROUPS = {
    "Start here": ("init", "learn", "check", "status"),
    "When a batch is held": ("release", "dismiss", "rejects", "report", "diff"),
    "Run it unattended": ("notify", "store", "rollback", "prune", "erase", "upgrade"),
    "Test the rules and the features": ("prove", "backtest", "calibrate", "freeze", "leakage", "review"),
    "Work with senders and readers": ("contract", "verify"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


def build_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    modules = {name: import_module(f"dbt_airlock.cli.{name}") for name in names}
    parser = argparse.ArgumentParser(
        prog="airlock",
        description="Guard the files you are sent. `dbt build` does the main job; these do the rest.\n"
        + "\n".join(_grouped({name: str(module.__doc__) for name, module in modules.items()})),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"airlock {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", help="one of the above")
    for name, module in modules.items():
        own = commands.add_parser(name, description=module.__doc__)
        own.set_defaults(run=module.run)
        module.add_arguments(own)
    return parser


def _grouped(descriptions: Mapping[str, str]) -> Iterator[str]:
    """The first sentence of each, under its group."""
    for title, names in GROUPS.items():
        yield f"\n{title}:"
        for name in (name for name in names if name in descriptions):
            summary = descriptions[name].partition(". ")[0].removesuffix(".")
            yield textwrap.fill(f"{summary}.", 100, initial_indent=f"  {name:<11}", subsequent_indent=" " * 13)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # Importing every command would take longer than some of them need to run.
    arguments = build_parser(words[:1] if words and words[0] in COMMANDS else COMMANDS).parse_args(words)
    try:
        return int(arguments.run(arguments))
    except (AirlockError, OSError, duckdb.Error) as error:
        say(f"airlock: {error}", is_error=True)
        return 1 if isinstance(error, FellShort) else 2
