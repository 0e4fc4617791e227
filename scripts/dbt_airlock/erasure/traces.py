"""Finding values inside text: as a whole word, so that ann@example.com is not found in mary.ann@example.com."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_airlock import sql

ERASED = "[erased]"
BLOCK_BYTES = 4_000_000
# Python and DuckDB read these alike. A full stop ends a value only where no word goes on after it.
BEFORE = "(^|[^0-9A-Za-z._@+-])"
AFTER = r"($|[^0-9A-Za-z._@+-]|\.$|\.[^0-9A-Za-z])"
BETWEEN_FIELDS = re.compile(r"""[,;:|\t"'{}]""")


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


@dataclass(frozen=True)
class Likeness:
    """How a row looks as a line of a file, for when none of its values gives it away alone."""

    named: frozenset[str]
    """Its values in the columns that the condition names."""
    others: frozenset[str]

    @classmethod
    def of(cls, named: Sequence[str | None], others: Sequence[str | None]) -> "Likeness":
        own = _fields(",".join(filter(None, named)))
        return cls(own, _fields(",".join(filter(None, others))) - own)

    def is_among(self, fields: frozenset[str]) -> bool:
        return self.named <= fields and 2 * len(self.others & fields) > len(self.others)


def _fields(line: str) -> frozenset[str]:
    return frozenset(field.strip() for field in BETWEEN_FIELDS.split(line.lower())) - {""}


def has_line_like(path: Path, rows: Collection[Likeness]) -> bool:
    by_value = defaultdict(list)
    for row in rows:
        if row.named:
            by_value[max(row.named, key=len)].append(row)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while by_value and (line := file.readline(BLOCK_BYTES)) and "\0" not in line:
            fields = _fields(line)
            if any(row.is_among(fields) for value in fields for row in by_value.get(value, ())):
                return True
    return False


def files_in(top: Path) -> Iterator[Path]:
    """Environments and git's own store are passed over."""
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if name != ".git" and not Path(folder, name, "pyvenv.cfg").exists()]
        yield from (path for name in names if (path := Path(folder, name)).is_file())
