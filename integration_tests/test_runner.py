"""The runner, as commands use it."""

import pytest
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.run.sandbox import open_sandbox
from feeds import COLUMNS, pairs, text
from harness import rule


@pytest.mark.slow
def test_models_are_made_again_from_several_swapped_tables_and_all_is_undone(project):
    small = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
    project.feed("sales", COLUMNS, {"w1.csv": text(pairs(1, 3, 50))}, [small])
    project.model("rates", "select 2 as rate")
    project.model("total", "select sum(amount * rate) from {{ ref('sales') }}, {{ ref('rates') }}", publish="sales")
    with open_sandbox(Dbt(project.path), "sales") as sandbox:
        raw, rates, total = map(sandbox.plan.named, ("raw_sales", "rates", "total"))
        tables = {raw.id: f"select * replace (amount * id as amount) from {raw.relation}", rates.id: "select 3 as rate"}
        with sandbox.swapped(tables, [total]):
            assert sandbox.value(f"from {total.relation}") == (50 + 100) * 3
        with sandbox.swapped(tables):
            assert sandbox.value(f"from {total.relation}") == 3 * 50 * 2
        assert sandbox.values(f"select amount from {raw.relation}") == [50, 50, 50]
