"""pandera on polars. Arguments: the file for the bad rows, then the input files."""

import sys

import pandera.polars as pa
import polars as pl
from contract import RANGES, RATE, REQUIRED, TYPES, VALUES

DTYPES = {"text": pl.String, "integer": pl.Int64, "double": pl.Float64, "timestamp": pl.Datetime("us")}


def checks(name: str) -> list[pa.Check]:
    low, high = RANGES.get(name, (None, None))
    found = [pa.Check.isin(VALUES[name])] if name in VALUES else []
    return found + [check(bound) for check, bound in ((pa.Check.ge, low), (pa.Check.le, high)) if bound is not None]


types = {name: DTYPES[kind] for name, kind in TYPES.items()}
schema = pa.DataFrameSchema(
    {
        name: pa.Column(kind, checks(name), nullable=name not in REQUIRED, unique=name == "ticket_id")
        for name, kind in types.items()
    },
    checks=pa.Check(lambda data: data.lazyframe.select(pl.col("escalated_72h").mean().is_between(*RATE))),
)


def read(paths: list[str]) -> pl.DataFrame:
    if paths[0].endswith(".parquet"):
        return pl.read_parquet(paths)
    if paths[0].endswith(".jsonl"):
        return pl.read_ndjson(paths, schema=types)
    if paths[0].endswith(".xlsx"):
        return pl.read_excel(paths[0]).cast(types)
    return pl.scan_csv(paths, schema_overrides=types).collect()


def bad_rows(tickets: pl.DataFrame) -> pl.DataFrame:
    try:
        schema.validate(tickets, lazy=True)
    except pa.errors.SchemaErrors as errors:
        return tickets[errors.failure_cases["index"].drop_nulls().unique()]
    return tickets.clear()


if __name__ == "__main__":
    bad_rows(read(sys.argv[2:])).write_csv(sys.argv[1])
