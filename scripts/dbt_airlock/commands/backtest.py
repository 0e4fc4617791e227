"""Count each rule's false alarms on data taken as good, and the batches in which it catches each fault."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from dbt_airlock.commands.output import add_json_option, as_table, progress, show
from dbt_airlock.commands.project_options import add_project_options, dbt_of
from dbt_airlock.evidence.backtest import CLEAN, Options, backtest
from dbt_airlock.evidence.lab import keep_results, open_lab
from dbt_airlock.evidence.replay import GATE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("--table", help="the table to put faults into (default: the one that declares them)")
    parser.add_argument("--from", dest="first", metavar="BATCH", help="the first batch of the period")
    parser.add_argument("--to", dest="last", metavar="BATCH", help="the last batch, or the start of its name")
    parser.add_argument("--sweep", nargs="*", metavar="FAULT", help="grow these faults, or all, step by step")
    parser.add_argument("--no-model", action="store_true", help="skip what the faults cost the declared model")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    with open_lab(dbt, given.dataset, progress) as lab:
        options = Options(given.table, given.first, given.last, given.sweep, not given.no_model)
        results = backtest(lab, options, progress)
    keep_results(dbt, "backtest", given.dataset, results)
    show(given, results, "\n".join([*_summary(results), *_sweeps(results), *_model(results)]))
    return 0


def _summary(results: dict[str, Any]) -> Iterator[str]:
    fired, beyond, total = results["fired"], results["beyond"], results["batches"]
    clean = fired[CLEAN]
    if clean[GATE] == total:
        yield "The gate fires on every batch with no fault in it, so what it catches cannot be told."
    for fault in results["unnoticed"]:
        warning = [rule for rule in clean if rule not in (GATE, *results["gate"]) and fired[fault][rule] > clean[rule]]
        others = f" Rules that only warn see it: {', '.join(warning)}." if warning else ""
        counts = f"it fires on {fired[fault][GATE]} batches, and on {clean[GATE]} with no fault"
        yield f"UNNOTICED  No rule of the gate notices {fault}: {counts}.{others}"
    yield from (f"NOT RUN    {fault}: {error}" for fault, error in results["not_run"].items())
    first, last = results["period"]
    yield f"\nFalse alarms on {total} batches of {results['table']} ({first} to {last}, {results['rows_judged']} rows):"
    rules = [GATE, *(rule for rule in clean if rule != GATE)]
    names = {rule: rule if rule in (GATE, *results["gate"]) else f"{rule} (warns)" for rule in rules}
    yield from as_table([["", "batches", "rows"], *([names[r], clean[r], results["rows"][CLEAN][r]] for r in rules)])
    yield "\nBatches caught with the fault in every one (and beyond those that fire anyway):"
    for fault in sorted(set(fired) - {CLEAN}, key=lambda name: (beyond[name][GATE], name)):
        by = [f"{rule} {fired[fault][rule]} ({beyond[fault][rule]})" for rule in rules[1:] if beyond[fault][rule]]
        yield f"  {fault}: gate {fired[fault][GATE]} ({beyond[fault][GATE]})" + (f"; {', '.join(by)}" if by else "")


def _sweeps(results: dict[str, Any]) -> Iterator[str]:
    for fault, steps in results.get("sweep", {}).items():
        half = next((step["size"] for step in steps if 2 * step["fired"][GATE] > results["batches"]), None)
        noticed = "at no size of the sweep" if half is None else f"first at {half:g}"
        yield f"\nSweep of {fault}: the gate catches most batches {noticed}."
        sizes, caught = [f"{step['size']:g}" for step in steps], [step["fired"][GATE] for step in steps]
        yield from as_table([["size", *sizes], ["gate", *caught]])


def _model(results: dict[str, Any]) -> Iterator[str]:
    def cell(cost: dict[str, Any]) -> str:
        interval = " ({:+.3g} to {:+.3g})".format(*cost["interval"]) if cost["interval"] else ""
        return f"{cost['loss']:.4g}{interval}"

    model = results.get("model")
    if model and "skipped" in model:
        yield f"\nSkipped: {model['skipped']}."
    elif model:
        yield f"\n{model['metric']} on {model['target']} with no fault: {model['clean']:.4g}"
        yield "With each fault (and a 95% interval of the change):"
        rows = [
            [fault, *map(cell, costs.values()), f"{results['fired'][fault][GATE] / results['batches']:.0%}"]
            for fault, costs in model["faults"].items()
        ]
        yield from as_table([["", "served", "trained on", "both", "caught"], *rows])
