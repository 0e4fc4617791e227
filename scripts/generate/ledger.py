"""The reference of the ledger's tables, from the macro that makes them and the comment above it."""

import re
from ast import literal_eval
from collections.abc import Iterator
from pathlib import Path


def sections(macros: Path) -> Iterator[str]:
    source = macros.read_text(encoding="utf-8")
    ((comment, listed),) = re.findall(r"(?s)One row for each:(.*?)#}.*?return\((.*?)\) }}", source)
    meanings = dict(re.findall(r"(?m)^ +(\w+) +(.*?) ?$", comment))
    yield "## Tables"
    rows = ["| Table | One row for each | Columns |", "|---|---|---|"]
    for name, columns in literal_eval(listed).items():
        names = ", ".join(f"`{column.split()[0]}`" for column in columns)
        rows.append(f"| `{name}` | {meanings[name]} | {names} |")
    yield "\n".join(rows)
