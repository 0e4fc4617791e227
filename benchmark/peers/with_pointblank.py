"""pointblank on polars. Arguments: the file for the bad rows, then the input files."""

import sys

import pointblank as pb
import polars as pl
from contract import RANGES, RATE, REQUIRED, TYPES, VALUES

DTYPES = {"text": pl.String, "integer": pl.Int64, "double": pl.Float64, "timestamp": pl.Datetime("us")}

tickets = pl.scan_csv(sys.argv[2:], schema={name: DTYPES[kind] for name, kind in TYPES.items()}).collect()
checks = pb.Validate(tickets).col_vals_not_null(REQUIRED).rows_distinct("ticket_id")
for name, values in VALUES.items():
    checks = checks.col_vals_in_set(name, values)
for name, (low, high) in RANGES.items():
    if high is None:
        checks = checks.col_vals_ge(name, low, na_pass=True)
    else:
        checks = checks.col_vals_between(name, low, high, na_pass=True)
extracts = checks.interrogate(extract_limit=len(tickets)).get_data_extracts()
assert RATE[0] <= tickets["escalated_72h"].mean() <= RATE[1]
pl.concat(rows.select("ticket_id") for rows in extracts.values()).write_csv(sys.argv[1])
