"""The reference of commands, from what `--help` prints."""

from argparse import Action, ArgumentParser
from collections.abc import Callable, Iterator
from importlib import import_module

from dbt_airlock.cli import GROUPS
from dbt_airlock.cli.output import add_json_option
from dbt_airlock.cli.project_options import add_project_options
from dbt_airlock.cli.reading import add_reading_options

SHARED = {
    "--json": add_json_option,
    "dbt options": add_project_options,
    "file options": add_reading_options,
}


def sections() -> Iterator[str]:
    shared = {label: {action.dest for action in _actions(add)} for label, add in SHARED.items()}
    yield "## Shared options"
    yield _meanings(_actions(add_json_option) + _actions(add_project_options))
    for title, names in GROUPS.items():
        yield f"## {title}"
        for name in names:
            module = import_module(f"dbt_airlock.cli.{name}")
            own, labels = _actions(module.add_arguments), []
            for label, options in shared.items():
                if options <= {action.dest for action in own}:
                    own = [action for action in own if action.dest not in options]
                    labels.append(f"[{label}]")
            needed = [_as_typed(action) for action in own if action.required or not action.option_strings]
            yield f"### `{name}`"
            yield f"`{' '.join(['airlock', name, *needed, *labels])}`"
            yield str(module.__doc__)
            yield _meanings(own)


def _actions(add_arguments: Callable[[ArgumentParser], None]) -> list[Action]:
    parser = ArgumentParser(add_help=False)
    add_arguments(parser)
    return parser._actions


def _meanings(actions: list[Action]) -> str:
    """An argument without help, such as DATASET, says what it is by its name."""
    helps = {_as_typed(action): action.help % vars(action) for action in actions if action.help}
    return "\n".join(f"- `{typed}`: {text}." for typed, text in helps.items())


def _as_typed(action: Action) -> str:
    value = "|".join(action.choices or ()) or str(action.metavar or action.dest.upper())
    shapes: dict[int | str | None, str] = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}
    return " ".join([*action.option_strings, shapes.get(action.nargs, value)]).strip()
