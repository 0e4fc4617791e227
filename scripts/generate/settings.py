"""The schema as a page of the manual, and as macros for the gate, which must work with no Python."""

import inspect
import json
from collections.abc import Iterator, Mapping
from typing import Any

from dbt_airlock.settings import schema
from dbt_airlock.settings.types import Setting, settings_of

ORIGIN = "Written by `python -m generate` from scripts/dbt_airlock/settings/schema.py."


def macros() -> str:
    known = {
        "_known_settings": settings_of(schema.Table, schema.Dataset),
        "_known_baseline_settings": settings_of(schema.Baseline),
        "_known_vars": settings_of(schema.Vars),
    }
    return "\n".join([f"{{# {ORIGIN} #}}\n", *(_macro(name, settings) for name, settings in known.items())])


def _macro(name: str, settings: Mapping[str, Setting]) -> str:
    lines = [f"{{% macro {name}() %}}", "    {{ return({"]
    for setting in settings.values():
        facts = {"takes": setting.takes.name, "default": [] if setting.default == () else setting.default}
        if setting.name in settings_of(schema.Dataset):
            facts["of_dataset"] = True
        lines.append(f"        {setting.name!r}: {facts!r},")
    return "\n".join([*lines, "    }) }}", "{% endmacro %}", ""])


def sections() -> Iterator[str]:
    for group in schema.ALL:
        heading_and_introduction = inspect.getdoc(group)
        yield f"## {heading_and_introduction}"
        rows = ["| Name | Meaning |", "|---|---|"]
        for setting in settings_of(group).values():
            rows.append(f"| `{setting.name}` | {setting.means.text}{_of_default(setting.default)} |")
        yield "\n".join(rows)


def _of_default(default: Any) -> str:
    if default is False or default in (None, ()):
        return ""
    return f" Default: `{default if isinstance(default, str) else json.dumps(default)}`."
