"""How often the rules fire on data taken as good, and on that data with each fault in every batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.faults import Fault, declared_faults, stock_faults
from dbt_airlock.evidence.firing import Fired, Firing
from dbt_airlock.evidence.results import CLEAN, GATE
from dbt_airlock.evidence.tables import baseline_of, judged_table, require_built_from, rules_from
from dbt_airlock.run.plan import Node
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import Saved
from dbt_airlock.sql import literal
from dbt_airlock.terminal import progress


@dataclass(frozen=True)
class Options:
    table: str | None = None
    first: str | None = None
    last: str | None = None
    sweep: Sequence[str] | None = None
    """The faults to sweep; empty for all."""
    with_model: bool = True


@dataclass(frozen=True)
class Judge:
    """The batches outside the period stay in the table: without them, a rule on the whole table would miss rows."""

    firing: Firing
    whole: Saved
    batches: Sequence[str]

    def fired(self, fault: Fault | None) -> dict[str, Fired]:
        """A rule that remembers needs the good batches before each, so then the fault goes into every other in turn."""
        if not fault:
            return self.firing.on(f"from {self.whole.table}", self.batches, with_judged=True)
        if not any(rule.remembers for rule in self.firing.rules):
            return self._with(fault, self.batches)
        even, odd = self._with(fault, self.batches[::2]), self._with(fault, self.batches[1::2])
        return {rule: even[rule] + odd[rule] for rule in even}

    def _with(self, fault: Fault, batches: Sequence[str]) -> dict[str, Fired]:
        return self.firing.on(fault.query_in(self.whole, batches), batches)


def backtest(sandbox: Sandbox, options: Options) -> dict[str, Any]:
    table = judged_table(sandbox.plan, options.table)
    require_built_from(sandbox.plan, table)
    firing = Firing(sandbox, table, rules_from(sandbox.plan, table))
    whole, batches = _period(sandbox, table, options)
    if not batches:
        raise AirlockError(
            f"{table.name} has no batch to judge" + " in that period" * bool(options.first or options.last)
        )
    saved = whole.only(batches)
    declared = declared_faults(table.settings)
    faults = declared or stock_faults(sandbox, saved, list(table.settings.get("key") or []))
    if unknown := set(options.sweep or ()) - {fault.name for fault in faults}:
        raise AirlockError(
            f"there is no fault {min(unknown)}. The faults: {', '.join(fault.name for fault in faults)}."
        )

    progress(f"No fault, on {len(batches)} batches of {table.name}")
    judge = Judge(firing, whole, batches)
    runs, errors = {CLEAN: judge.fired(None)}, {}
    for fault in faults:
        progress(f"Fault {fault.name}")
        try:
            runs[fault.name] = judge.fired(fault)
        except duckdb.Error as error:
            if declared:
                raise AirlockError(f"fault {fault.name} could not be run: {str(error).splitlines()[0]}") from None
            errors[fault.name] = str(error).splitlines()[0]
    descriptions = {fault.name: fault.words for fault in faults}
    faults = [fault for fault in faults if fault.name in runs]
    clean = runs[CLEAN]
    results: dict[str, Any] = {
        "table": table.name,
        "batches": len(batches),
        "period": [batches[0], batches[-1]],
        "rows_judged": sandbox.value(f"select count(*) from {saved.table}"),
        "gate": [rule.name for rule in firing.rules if rule.action != "warn"],
        "unnoticed": [
            fault.name
            for fault in faults
            if len(runs[fault.name][GATE].batches) <= len(clean[GATE].batches) < len(batches)
        ],
        "fired": {name: _counts(run) for name, run in runs.items()},
        "beyond": {name: _beyond(run, clean) for name, run in runs.items()},
        "judged": {rule: len(fired.judged | fired.batches) for rule, fired in clean.items()},
        "chances": {
            fault.name: _chances(runs[fault.name], clean, fault.changed_batches(sandbox, saved)) for fault in faults
        },
        "rows": {name: {rule: fired.rows for rule, fired in run.items()} for name, run in runs.items()},
        "not_run": errors,
        "faults": descriptions,
    }
    if options.sweep is not None:
        swept = [fault for fault in faults if fault.name in options.sweep or not options.sweep]
        results["sweep"] = _sweep(judge, swept, clean)
        results["sizes"] = {fault.name: fault.size_words for fault in swept if fault.name in results["sweep"]}
    if options.with_model and table.settings.get("model"):
        results["model"] = _model_costs(sandbox, table, saved, faults)
    return results


def _counts(run: Mapping[str, Fired]) -> dict[str, int]:
    return {rule: len(fired.batches) for rule, fired in run.items()}


def _beyond(run: Mapping[str, Fired], clean: Mapping[str, Fired]) -> dict[str, int]:
    return {rule: len(fired.batches - clean[rule].batches) for rule, fired in run.items()}


def _chances(run: Mapping[str, Fired], clean: Mapping[str, Fired], changed: frozenset[str]) -> dict[str, int]:
    """For each rule, the batches in which it could have caught the fault. One that it fails anyway shows nothing."""
    return {
        rule: len(((clean[rule].judged & changed) | fired.batches) - clean[rule].batches) for rule, fired in run.items()
    }


def _period(sandbox: Sandbox, table: Node, options: Options) -> tuple[Saved, list[str]]:
    """The table, and its batches to judge. A period may reach back to those that only the baseline's table has."""
    whole = sandbox.saved(table)
    if not (options.first or options.last):
        return whole, sandbox.batches_of(whole)
    if "_batch" not in whole.types:
        raise AirlockError(f"{table.name} has no _batch, so a period means nothing")
    batch = "cast(_batch as varchar)"
    within = f"{batch} >= {literal(options.first or '')}"
    if options.last:
        # By prefix, so that --to 2014 takes in 2014-12-31.
        within += f" and left({batch}, {len(options.last)}) <= {literal(options.last)}"
    if baseline := baseline_of(sandbox.plan, table):
        wider = sandbox.plan.named(baseline.settings["baseline"]["of"])
        if sandbox.plan.reads(table, [wider.id]) and sandbox.saved(wider).types == whole.types:
            earlier = f"from {wider.relation} anti join {table.relation} using (_batch) where {within}"
            whole = sandbox.save(f"from {table.relation} union all by name {earlier}")
    return whole, sandbox.batches_of(replace(whole, table=f"(from {whole.table} where {within})"))


def _sweep(judge: Judge, faults: Sequence[Fault], clean: Mapping[str, Fired]) -> dict[str, Any]:
    sweeps: dict[str, list[dict[str, Any]]] = {}
    for fault in faults:
        for size, sized in fault.sizes():
            progress(f"Sweep of {fault.name}: {size:g}")
            run = judge.fired(sized)
            step = {"size": size, "fired": _counts(run), "beyond": _beyond(run, clean)}
            sweeps.setdefault(fault.name, []).append(step)
    return sweeps


def _model_costs(sandbox: Sandbox, table: Node, saved: Saved, faults: Sequence[Fault]) -> dict[str, Any]:
    if not find_spec("sklearn"):
        return {"skipped": "what each fault costs the declared model needs the extra `ml` (scikit-learn)"}
    from dbt_airlock.evidence.model_cost import model_costs

    return model_costs(sandbox, table, saved, faults)
