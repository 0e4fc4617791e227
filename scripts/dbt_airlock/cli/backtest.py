"""Count each rule's false alarms on data taken as good, and the batches in which it catches each fault."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from dbt_airlock.cli.output import add_json_option, as_table, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.evidence.backtest import Options, backtest
from dbt_airlock.evidence.results import CLEAN, GATE, catches, false_alarms, keep_results, swept
from dbt_airlock.evidence.tables import judged_table
from dbt_airlock.run.sandbox import open_sandbox
from dbt_airlock.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("--table", help="the table to put faults into (default: the one that declares them)")
    parser.add_argument("--from", dest="first", metavar="BATCH", help="the first batch to judge")
    parser.add_argument("--to", dest="last", metavar="BATCH", help="the last batch to judge, or the start of its name")
    parser.add_argument("--sweep", nargs="*", metavar="FAULT", help="grow these faults, or all, step by step")
    parser.add_argument("--no-model", action="store_true", help="skip what the faults cost the declared model")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    with open_sandbox(dbt, given.dataset, lambda plan: [judged_table(plan, given.table)]) as sandbox:
        options = Options(given.table, given.first, given.last, given.sweep, not given.no_model)
        results = backtest(sandbox, options)
        keep_results(dbt, sandbox, "backtest", {given.dataset: results})
    show(given, results, "\n".join([*_summary(results), *_sweeps(results), *_model(results)]))
    return 0


def _summary(results: dict[str, Any]) -> Iterator[str]:
    clean, total, words = results["fired"][CLEAN], results["batches"], results["faults"]
    rules = [rule for rule in clean if rule != GATE]
    if clean[GATE] == total:
        yield "Every batch raises a false alarm, so what the gate catches cannot be told."
    for fault in results["unnoticed"]:
        warning = [rule for rule in rules if rule not in results["gate"] and catches(results, fault, rule).found]
        others = f" Rules that only warn see it: {', '.join(warning)}." if warning else ""
        yield f"MISSED   {fault}: {words[fault]}. The gate keeps out no more batches than with no fault.{others}"
    yield from (f"NOT RUN  {fault}: {error}" for fault, error in results["not_run"].items())
    first, last = results["period"]
    yield f"\nFalse alarms on {total} batches of {results['table']} ({first} to {last}, {results['rows_judged']} rows)."
    yield "A false alarm is a good batch that the rules would keep out. Every batch is taken as good."
    yield "The gate is all rules that do more than warn."
    names = {GATE: GATE} | {rule: rule if rule in results["gate"] else f"{rule} (warns)" for rule in rules}
    alarms = [[name, false_alarms(results, rule), results["rows"][CLEAN][rule]] for rule, name in names.items()]
    yield from as_table([["", "batches", "rows"], *alarms])
    yield "\nBatches caught, of those that had the fault, were judged and raise no false alarm:"
    for fault in sorted(results["chances"], key=lambda name: (catches(results, name, GATE).share, name)):
        counts = {rule: catches(results, fault, rule) for rule in names}
        yield f"  {fault}: {words[fault]}"
        yield "    " + ", ".join(f"{rule} {count}" for rule, count in counts.items() if count.found or rule == GATE)


def _sweeps(results: dict[str, Any]) -> Iterator[str]:
    for fault in results.get("sweep", {}):
        steps = swept(results, fault)
        half = next((size for size, count in steps if count.share > 0.5), None)
        noticed = "at no size" if half is None else f"first at {half:g}"
        yield f"\nSweep of {fault}: caught in more than half of {counted(steps[0][1].of, 'batch')} {noticed}."
        sizes, caught = [f"{size:g}" for size, _ in steps], [count.found for _, count in steps]
        yield from as_table([["size", *sizes], ["caught", *caught]])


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
            [fault, *map(cell, costs.values()), f"{catches(results, fault, GATE).share:.0%}"]
            for fault, costs in model["faults"].items()
        ]
        yield from as_table([["", "served", "trained on", "both", "caught"], *rows])
