"""dataframely. Arguments: the file for the bad rows, then the input files."""

import sys

import dataframely as dy
import polars as pl
from contract import RANGES, RATE, REQUIRED, TYPES, VALUES

COLUMNS = {"text": dy.String, "integer": dy.Int64, "double": dy.Float64, "timestamp": dy.Datetime}


def column(name: str) -> dy.Column:
    low, high = RANGES.get(name, (None, None))
    options = {key: bound for key, bound in (("min", low), ("max", high)) if bound is not None}
    if name in VALUES:
        options["check"] = lambda value: value.is_in(VALUES[name])
    return COLUMNS[TYPES[name]](nullable=name not in REQUIRED, primary_key=name == "ticket_id", **options)


schema = type("Tickets", (dy.Schema,), {name: column(name) for name in TYPES})
tickets = pl.scan_csv(sys.argv[2:], schema={name: each.dtype for name, each in schema.columns().items()}).collect()
_, failures = schema.filter(tickets)
assert RATE[0] <= tickets["escalated_72h"].mean() <= RATE[1]
failures.invalid().write_csv(sys.argv[1])
