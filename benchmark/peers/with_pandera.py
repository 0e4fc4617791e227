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
tickets = pl.scan_csv(sys.argv[2:], schema=types).collect()
try:
    schema.validate(tickets, lazy=True)
    bad = []
except pa.errors.SchemaErrors as errors:
    bad = errors.failure_cases["index"].drop_nulls().unique()
tickets[bad].write_csv(sys.argv[1])
