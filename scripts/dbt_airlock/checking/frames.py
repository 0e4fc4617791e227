"""Tables of pandas, polars and Arrow. Each library is used only if the caller has given one of its tables."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from dbt_airlock import sql
from dbt_airlock.checking.rows import REASONS
from dbt_airlock.errors import AirlockError


class Frame:
    """A caller's table. Its rows are given back as they came, whatever the contract makes of them."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def names(self) -> list[str]:
        raise NotImplementedError

    def write(self, path: Path) -> None:
        """As Parquet, which the loader reads as it would the sender's.

        A column that Parquet would not give back as it is goes as text, as it would in a CSV. Parquet has no
        128-bit integers, and keeps a zoned time only in UTC, where it may be another day."""
        raise NotImplementedError

    def take(self, is_taken: Any) -> Any:
        raise NotImplementedError

    def with_reasons(self, table: Any, reasons: list[str]) -> Any:
        raise NotImplementedError

    def split(self, reasons: Mapping[int, str]) -> tuple[Any, Any]:
        """The rows that pass and those that fail. `reasons` has the latter, by their numbers from 1 on, in order."""
        has_failed = np.zeros(len(self.table), dtype=bool)
        has_failed[np.fromiter(reasons, dtype=np.int64, count=len(reasons)) - 1] = True
        return self.take(~has_failed), self.with_reasons(self.take(has_failed), list(reasons.values()))


class Pandas(Frame):
    def _flat(self) -> Any:
        """An index with a name is a column too."""
        levels = [name for name in self.table.index.names if name is not None and name not in self.table.columns]
        return self.table.reset_index(levels) if levels else self.table

    def names(self) -> list[str]:
        return list(map(str, self._flat().columns))

    def write(self, path: Path) -> None:
        flat = self._flat().set_axis(self.names(), axis="columns")
        for name in flat.columns:
            if _is_loose(flat[name]) or _has_zone(flat[name]):
                flat[name] = flat[name].astype(object).map(_as_text, na_action="ignore").astype("string")
        with sql.connect() as connection:
            connection.execute(f"set pandas_analyze_sample = {len(flat) + 1}")
            connection.register("given", flat)
            connection.execute(f"copy given to {sql.literal(str(path))} (format parquet, compression uncompressed)")

    def take(self, is_taken: Any) -> Any:
        return self.table[is_taken]

    def with_reasons(self, table: Any, reasons: list[str]) -> Any:
        return table.assign(**{REASONS: sys.modules["pandas"].array(reasons, dtype="string")})


def _as_text(value: object) -> str:
    """The number 1.125 must not look as if it could be 1125."""
    text = str(value)
    return f"{text}0" if isinstance(value, float | Decimal) and re.search(r"\.\d{3}$", text) else text


def _is_loose(column: Any) -> bool:
    """Whether DuckDB has no type for a column, or would choose one that turns True into 1."""
    pandas = sys.modules["pandas"]
    if column.dtype == np.dtype(object):
        return pandas.api.types.infer_dtype(column, skipna=True) in ("mixed", "mixed-integer", "integer")
    return isinstance(
        column.dtype, pandas.CategoricalDtype | pandas.PeriodDtype | pandas.IntervalDtype | pandas.SparseDtype
    )


def _has_zone(column: Any) -> bool:
    if column.dtype.kind == "M":
        column = column.dropna().iloc[:1]
    elif sys.modules["pandas"].api.types.infer_dtype(column, skipna=True) != "datetime":
        return False
    return any(getattr(value, "tzinfo", None) for value in column)


class Polars(Frame):
    def names(self) -> list[str]:
        return list(self.table.columns)

    def write(self, path: Path) -> None:
        polars = sys.modules["polars"]
        as_text = {
            name: polars.String
            for name, kind in self.table.schema.items()
            if str(kind) in ("Int128", "UInt128") or getattr(kind, "time_zone", None)
        }
        self.table.cast(as_text).write_parquet(path, compression="uncompressed")

    def take(self, is_taken: Any) -> Any:
        return self.table.filter(sys.modules["polars"].Series(is_taken))

    def with_reasons(self, table: Any, reasons: list[str]) -> Any:
        polars = sys.modules["polars"]
        return table.with_columns(polars.Series(REASONS, reasons, dtype=polars.String))


class LazyPolars(Polars):
    """It is run once, so that the rows which come back are those that were judged."""

    def __init__(self, table: Any) -> None:
        super().__init__(table.collect())

    def split(self, reasons: Mapping[int, str]) -> tuple[Any, Any]:
        passed, failed = super().split(reasons)
        return passed.lazy(), failed.lazy()


class Arrow(Frame):
    def names(self) -> list[str]:
        return list(self.table.schema.names)

    def write(self, path: Path) -> None:
        import pyarrow.parquet

        columns = [each.cast("string") if getattr(each.type, "tz", None) else each for each in self.table.columns]
        pyarrow.parquet.write_table(pyarrow.table(columns, names=self.names()), path, compression="none")

    def take(self, is_taken: Any) -> Any:
        return self.table.filter(is_taken)

    def with_reasons(self, table: Any, reasons: list[str]) -> Any:
        arrow = sys.modules["pyarrow"]
        table = table.drop_columns([name for name in table.schema.names if name == REASONS])
        return table.append_column(REASONS, arrow.array(reasons, arrow.string()))


KINDS = {
    ("pandas", "DataFrame"): Pandas,
    ("polars", "DataFrame"): Polars,
    ("polars", "LazyFrame"): LazyPolars,
    ("pyarrow", "Table"): Arrow,
}


def frame_of(data: object) -> Frame:
    for (library, name), kind in KINDS.items():
        if library in sys.modules and isinstance(data, getattr(sys.modules[library], name)):
            frame = kind(data)
            counts = Counter(name.lower() for name in frame.names())
            if not counts:
                raise AirlockError("the table has no columns")
            if twice := [name for name, count in counts.items() if count > 1]:
                raise AirlockError(f"the table has more than one column called {twice[0]}")
            return frame
    raise TypeError(f"check takes a path, a pandas or polars frame, or an Arrow Table, not {type(data).__name__}")
