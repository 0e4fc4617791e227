"""The schema as a page of the manual, and as macros for the gate, which must work with no Python."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbt_airlock.settings import schema
from dbt_airlock.settings.types import Setting, settings_of

ORIGIN = "Written by `python -m dbt_airlock.settings` from scripts/dbt_airlock/settings/schema.py."


def copies() -> dict[Path, str]:
    """Each file's text, by its path in the checkout."""
    return {Path("macros/settings/schema.sql"): _macros(), Path("docs/settings.md"): _page()}


def _macros() -> str:
    macros = {
        "_known_settings": settings_of(schema.Table, schema.Dataset),
        "_known_feed_settings": settings_of(schema.Feed),
        "_known_baseline_settings": settings_of(schema.Baseline),
        "_known_vars": settings_of(schema.Vars),
    }
    return "\n".join([f"{{# {ORIGIN} #}}\n", *(_macro(name, settings) for name, settings in macros.items())])


def _macro(name: str, settings: Mapping[str, Setting]) -> str:
    lines = [f"{{% macro {name}() %}}", "    {{ return({"]
    for setting in settings.values():
        facts = {"takes": setting.takes.name, "default": [] if setting.default == () else setting.default}
        if setting.name in settings_of(schema.Dataset):
            facts["of_dataset"] = True
        lines.append(f"        {setting.name!r}: {facts!r},")
    return "\n".join([*lines, "    }) }}", "{% endmacro %}", ""])


def _page() -> str:
    lines = [
        f"<!-- {ORIGIN} -->",
        "# Settings",
        "",
        "Settings stand under `config: meta: airlock:`. A misspelt one stops its dataset, and the message gives the",
        "nearest right name. A var that starts with `airlock_` and is not listed here is refused before anything is",
        "built.",
    ]
    for group in schema.ALL:
        lines += ["", f"## {group.__doc__}", "", "| Name | Default | Meaning |", "|---|---|---|"]
        for setting in settings_of(group).values():
            lines.append(f"| `{setting.name}` | {_as_written(setting.default)} | {setting.means.text} |")
    return "\n".join([*lines, ""])


def _as_written(default: Any) -> str:
    if default in (None, ()):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"
