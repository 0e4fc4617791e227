"""`airlock learn`, from end to end."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from dbt_airlock.evidence.limits import FOLDS, batches_to_measure, interval
from dbt_airlock.learn.cycles import name_of_cycle
from dbt_airlock.learn.files import Edits, Files
from dbt_airlock.learn.fitting import Fitted, fit
from dbt_airlock.learn.history import Described, History, history_of, steps_to_learn, table_to_learn
from dbt_airlock.learn.install import Installed, install
from dbt_airlock.learn.listing import suspect_cells
from dbt_airlock.learn.roles import MOMENTS
from dbt_airlock.learn.trials import common_faults, try_faults
from dbt_airlock.learn.yaml_file import with_batch
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.run.sandbox import open_sandbox
from dbt_airlock.terminal import progress


@dataclass(frozen=True)
class Request:
    dataset: str | None
    table: str | None
    batch: str | None
    budget: float
    with_held: bool


def learn(dbt: Dbt, given: Request) -> dict[str, Any]:
    edits = Edits(dbt.folder)
    with edits.undone_on_failure():
        if given.batch:
            table = dbt.ask("_described", given.table, answer=Described)
            path, text = edits.yaml_of(table)
            edits.write(path, with_batch(path, text, table.place, given.batch))
        with open_sandbox(
            dbt, given.dataset, table=given.table, to_build=lambda plan: steps_to_learn(plan, given.table)
        ) as sandbox:
            history = history_of(sandbox, table_to_learn(sandbox.plan, given.table), given.with_held)
            fitted = fit(history, given.budget)
            progress("Running the new rules on the history")
            installed = install(history, fitted, Files(history, edits), _evidence(history, fitted, given.budget))
            results = _of_rules(history, fitted, installed)
            if not history.is_short:
                results |= _of_batches(history, fitted, given.budget) | _of_faults(history, fitted, installed)
    return results | {"files": edits.changed}


def _of_rules(history: History, fitted: Fitted, installed: Installed) -> dict[str, Any]:
    times = [column.name for column in fitted.columns if column.kind in MOMENTS and column.present == history.rows]
    return {
        "table": history.node.name,
        "rows": history.rows,
        "batches": len(history.batches) if history.facts.batches else None,
        "period": [history.batches[0], history.batches[-1]] if history.facts.batches else None,
        "could_be_batched_by": [] if history.facts.batches else times,
        "roles": fitted.roles,
        "rules": [
            {"name": rule.name, "rule": rule.rule, "columns": rule.columns, "on_fail": rule.on_fail}
            for rule in installed.learnt
        ],
        "cells": suspect_cells(history, fitted.warnings, installed.of_strays),
        "odd_batches": installed.odd,
        "left_out": history.left_out,
        "held_by_learnt": history.held_by_learnt,
    }


def _of_batches(history: History, fitted: Fitted, budget: float) -> dict[str, Any]:
    needed, alarms = math.ceil(batches_to_measure(budget) * FOLDS / (FOLDS - 1)), len(fitted.alarms)
    is_within_budget = alarms <= budget * fitted.held_out
    cycles = Counter(name for band in fitted.bands for name in sorted(set(map(name_of_cycle, band.swings))))
    return {
        "budget": budget,
        "false_alarms": alarms,
        "odd_among_them": len(fitted.odd),
        "held_out": fitted.held_out,
        "rate": alarms / fitted.held_out,
        "interval": _to_expect(fitted),
        "within_budget": is_within_budget,
        "batches_needed": needed,
        "is_promised": is_within_budget and len(history.batches) >= needed,
        "only_warns_because": history.why_it_cannot_hold,
        "statistics": len(fitted.bands),
        "cycles": dict(cycles),
        "segments": dict(Counter(segment.column for segment in fitted.segments)),
    }


def _to_expect(fitted: Fitted) -> tuple[float, float]:
    """The rate in as many new batches, which have a chance of their own. At best, the odd batches were all faulty."""
    count, alarms = fitted.held_out, len(fitted.alarms)
    (low, _), (_, high) = (interval(each / 2, count / 2) for each in (alarms - len(fitted.odd), alarms))
    return math.floor(low * count) / count, math.ceil(high * count) / count


def _of_faults(history: History, fitted: Fitted, installed: Installed) -> dict[str, Any]:
    tallies, let_in = try_faults(history, fitted.columns, installed.odd, installed.on_batches)
    return {
        "let_in": let_in,
        "faults": {column: {name: vars(tally) for name, tally in own.items()} for column, own in tallies.items()},
        "not_tried": sum(fault.name not in tallies.get(name, {}) for name, fault in common_faults(fitted.columns)),
    }


def _evidence(history: History, fitted: Fitted, budget: float) -> str:
    return (
        f"{len(fitted.bands)} statistics of {len(history.batches)} batches, {history.batches[0]} to "
        f"{history.batches[-1]}, for {100 * budget:g}% false alarms. The learnt rules together held "
        f"{len(fitted.alarms)} of {fitted.held_out} batches that they were not learnt from. `airlock learn` rewrites "
        "each rule whose name starts with learnt_, so rename one to make it your own."
    )
