"""What `prove` and `backtest` found, as the page tells it."""

from typing import Any

from dbt_airlock.pages import charts
from dbt_airlock.pages.data import PageData


def evidence_view(page: PageData, prove: dict[str, Any] | None, backtest: dict[str, Any] | None) -> dict[str, Any]:
    backtest = backtest or {}
    sweeps = {
        fault: charts.sweep(
            [step["size"] for step in steps], [step["fired"]["gate"] / backtest["batches"] for step in steps]
        )
        for fault, steps in backtest.get("sweep", {}).items()
    }
    return {"sweeps": sweeps}
