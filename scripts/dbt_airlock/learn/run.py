"""`airlock learn`, from end to end."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dbt_airlock.errors import FellShort
from dbt_airlock.evidence.limits import FOLDS, batches_to_measure, interval
from dbt_airlock.learn import FEWEST_BATCHES
from dbt_airlock.learn.bands import Band
from dbt_airlock.learn.files import Files
from dbt_airlock.learn.fitting import Fitted, fit
from dbt_airlock.learn.history import History, history_of, table_to_learn
from dbt_airlock.learn.install import install
from dbt_airlock.learn.trials import common_faults, try_faults
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.terminal import progress
from dbt_airlock.words import counted


def learn(sandbox: Sandbox, table: str | None, budget: float, with_held: bool) -> dict[str, Any]:
    history = history_of(sandbox, table_to_learn(sandbox, table), with_held)
    needed = math.ceil(batches_to_measure(budget) * FOLDS / (FOLDS - 1))
    if len(history.batches) < FEWEST_BATCHES:
        besides = f", besides {len(history.left_out)} that its rules hold or stop" if history.left_out else ""
        raise FellShort(
            f"{history.node.name} has {counted(len(history.batches), 'batch')}{besides}, so it cannot promise any "
            f"rate. Learning takes at least {FEWEST_BATCHES}, and a rate of {100 * budget:g}% needs about {needed}."
        )
    fitted, files = fit(history, budget), Files(history)
    with files.undone_on_failure():
        progress("Running the new rules on the history")
        installed = install(history, fitted, files, _evidence(history, fitted, budget))
        tallies, let_in = try_faults(history, fitted.columns, installed.odd)

    is_within_budget = fitted.alarms <= budget * fitted.held_out
    return {
        "table": history.node.name,
        "batches": len(history.batches),
        "period": [history.batches[0], history.batches[-1]],
        "budget": budget,
        "false_alarms": fitted.alarms,
        "held_out": fitted.held_out,
        "rate": fitted.alarms / fitted.held_out,
        "interval": interval(fitted.alarms, fitted.held_out),
        "within_budget": is_within_budget,
        "batches_needed": needed,
        "is_promised": is_within_budget and len(history.batches) >= needed,
        "roles": fitted.roles,
        "statistics": len(fitted.bands),
        "cycles": _cycles(fitted.bands),
        "rules": [{"name": rule.name, "rule": rule.rule, "columns": rule.columns} for rule in installed.learnt],
        "odd_batches": installed.odd,
        "left_out": history.left_out,
        "held_by_learnt": history.held_by_learnt,
        "let_in": let_in,
        "faults": {column: {name: vars(tally) for name, tally in own.items()} for column, own in tallies.items()},
        "not_tried": sum(fault.name not in tallies.get(name, {}) for name, fault in common_faults(fitted.columns)),
        "files": files.changed,
    }


def _cycles(bands: Sequence[Band]) -> dict[str, int]:
    names = {"weekday": "weekly", "month": "yearly"}
    return dict(Counter(names[next(iter(band.swings)).split()[0]] for band in bands if band.swings))


def _evidence(history: History, fitted: Fitted, budget: float) -> str:
    return (
        f"{len(fitted.bands)} statistics of {len(history.batches)} batches, {history.batches[0]} to "
        f"{history.batches[-1]}, for {100 * budget:g}% false alarms. The learnt rules together held {fitted.alarms} of "
        f"{fitted.held_out} batches that they were not learnt from. `airlock learn` rewrites each rule whose name "
        "starts with learnt_, so rename one to make it your own."
    )
