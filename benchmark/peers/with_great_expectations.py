"""Great Expectations on pandas. Arguments: the file for the bad rows, then the input file."""

import sys

import great_expectations as gx
import pandas as pd
from contract import RANGES, RATE, REQUIRED, VALUES

tickets = pd.read_csv(sys.argv[2], parse_dates=["created_at"])
context = gx.get_context(mode="ephemeral")
definition = (
    context.data_sources.add_pandas("files").add_dataframe_asset("tickets").add_batch_definition_whole_dataframe("all")
)
expect = gx.expectations
suite = gx.ExpectationSuite(
    "tickets",
    [
        *(expect.ExpectColumnValuesToNotBeNull(column=name) for name in REQUIRED),
        expect.ExpectColumnValuesToBeUnique(column="ticket_id"),
        *(expect.ExpectColumnValuesToBeInSet(column=name, value_set=values) for name, values in VALUES.items()),
        *(
            expect.ExpectColumnValuesToBeBetween(column=name, min_value=low, max_value=high)
            for name, (low, high) in RANGES.items()
        ),
        expect.ExpectColumnMeanToBeBetween(column="escalated_72h", min_value=RATE[0], max_value=RATE[1]),
    ],
)
batch = definition.get_batch({"dataframe": tickets})
results = batch.validate(suite, result_format={"result_format": "COMPLETE"}).results
bad = sorted({index for result in results for index in result.result.get("unexpected_index_list") or []})
tickets.loc[bad].to_csv(sys.argv[1], index=False)
