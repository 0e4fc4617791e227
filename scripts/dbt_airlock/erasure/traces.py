"""Finding values inside text: as a whole word, so that ann@example.com is not found in mary.ann@example.com."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from dbt_airlock import sql

ERASED = "[erased]"
BLOCK_BYTES = 4_000_000
# Python and DuckDB read these alike. A full stop ends a value only where no word goes on after it.
BEFORE = "(^|[^0-9A-Za-z._@+-])"
AFTER = r"($|[^0-9A-Za-z._@+-]|\.$|\.[^0-9A-Za-z])"


def _any_of(values: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", value) for value in sorted(values, key=len, reverse=True))
    return f"(?:{'|'.join(escaped)})"


def is_in(text: str, values: Collection[str]) -> str:
    """SQL for whether the SQL `text` has one of the values, in any case."""
    pattern = sql.literal(f"(?i){BEFORE}{_any_of(values)}{AFTER}")
    return f"coalesce(regexp_matches({text}, {pattern}), false)" if values else "false"


def scrubbed(text: str, values: Collection[str]) -> str:
    return re.sub(f"(?i){BEFORE}{_any_of(values)}(?={AFTER})", rf"\1{ERASED}", text) if values else text


def holds(path: Path, values: Collection[str]) -> bool:
    if not values:
        return False
    wanted = [value.encode().lower() for value in values]
    pattern = re.compile(f"{BEFORE}{_any_of(values)}{AFTER}".encode(), re.IGNORECASE)
    with path.open("rb") as file:
        while block := (file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)).lower():
            if any(value in block for value in wanted) and pattern.search(block):
                return True
    return False


def files_holding(folders: Sequence[Path], values: Collection[str]) -> Iterator[Path]:
    """Environments and git's own store are passed over."""
    for top in folders if values else []:
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if name != ".git" and not Path(folder, name, "pyvenv.cfg").exists()]
            yield from (path for name in names if (path := Path(folder, name)).is_file() and holds(path, values))
