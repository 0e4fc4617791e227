"""The schema as a page of the manual, and as macros for the gate, which must work with no Python."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbt_airlock.settings import schema
from dbt_airlock.settings.types import Setting, settings_of

ORIGIN = "Written by `python -m dbt_airlock.settings` from scripts/dbt_airlock/settings/schema.py."
INTRODUCTION = """\
# Settings

This page lists every setting and var that Airlock has, for you to look up. The arguments of rules are in
[Rules](rules.md), and the [glossary](glossary.md) explains the words.

A setting goes in your YAML under `config: meta: airlock:`. Each heading below says whether that is on a seed, on one of
its columns or on a model:

```yaml
seeds:
  - name: raw_orders
    config:
      meta:
        airlock:
          files: inbox/orders/*.csv    # a setting on the seed
    columns:
      - name: amount
        data_type: decimal(12,2)
        config:
          meta:
            airlock:
              strip_prefix: "$"        # a setting on one column
```

A misspelt setting stops its dataset, and the message suggests the nearest correct name."""


def copies() -> dict[Path, str]:
    """Each file's text, by its path in the checkout."""
    return {Path("macros/basics/settings.sql"): _macros(), Path("docs/settings.md"): _page()}


def _macros() -> str:
    macros = {
        "_known_settings": settings_of(schema.Table, schema.Dataset),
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
    lines = [f"<!-- {ORIGIN} -->", INTRODUCTION]
    for group in schema.ALL:
        heading_and_introduction = inspect.getdoc(group)
        lines += ["", f"## {heading_and_introduction}", "", "| Name | Default | Meaning |", "|---|---|---|"]
        for setting in settings_of(group).values():
            lines.append(f"| `{setting.name}` | {_as_written(setting.default)} | {setting.means.text} |")
    return "\n".join([*lines, ""])


def _as_written(default: Any) -> str:
    if default in (None, ()):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"
