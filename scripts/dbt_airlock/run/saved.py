"""An untouched copy of a table, and queries for changed versions of it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import RESERVED_NAME

ROW = "_airlock_row"
"""Numbers the rows of a saved table, in the order of its files."""
BATCH = "_airlock_batch"
BATCH_OF_ROW = "coalesce(cast(_batch as varchar), '(no batch)')"


@dataclass(frozen=True)
class Saved:
    """It has ROW and BATCH beside the columns in `types`."""

    table: str
    types: dict[str, str]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.types if not RESERVED_NAME.fullmatch(name)]

    def named(self, name: str) -> str:
        for column in self.types:
            if column.lower() == str(name).strip('"').lower():
                return column
        raise AirlockError(f"there is no column {name}. The columns are {', '.join(self.columns)}.")

    def kind(self, name: str) -> str:
        """integer, decimal, double, text, boolean, date, timestamp, or the engine's own name."""
        stored = self.types[self.named(name)].lower()
        kinds = {"integer": r"u?\w*int(eger)?$", "double": "double|float", "text": "varchar|enum"}
        return next((kind for kind, form in kinds.items() if re.match(form, stored)), re.split(r"[ (_]", stored)[0])

    def mentioned_in(self, text: str) -> list[str]:
        words = re.sub(r"'[^']*'|--[^\n]*", "", text)
        return [name for name in self.columns if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", words)]

    def changed(self, values: Mapping[str, str], where: str = "true") -> str:
        """A query for the table with these columns set, in the rows that meet `where`."""
        replaced = ", ".join(
            f"case when {where}\nthen cast({value}\nas {self.types[name]}) else {cell} end as {cell}"
            for name, value in zip(map(self.named, values), values.values(), strict=True)
            for cell in [sql.identifier(name)]
        )
        return f"select * replace ({replaced}) from {self.table}"

    def only(self, batches: Collection[str], negated: bool = False) -> "Saved":
        among = f"{BATCH} {'not in' if negated else 'in'} ({sql.literals(['', *batches])})"
        return Saved(f"(from {self.table} where {among})", self.types)

    def without(self, where: str) -> str:
        return f"select * from {self.table} where ({where}\n) is not true"

    def repeating(self, where: str) -> str:
        return f"select * from {self.table} union all select * from {self.table} where {where}\n"


def as_table(query: str, numbered: bool = False) -> str:
    """A query over a saved table, fit to take the original's place."""
    return f"select * exclude ({BATCH}{'' if numbered else f', {ROW}'}) from ({query}\n)"
