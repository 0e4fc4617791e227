"""Propose limits that keep the gate's false alarms within a budget. Exit 1 if no limits can."""

from argparse import ArgumentParser, Namespace
from typing import Any

import yaml

from dbt_airlock.cli.budget import add_budget_option
from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.evidence.calibrate import calibrate
from dbt_airlock.run.plan import Plan
from dbt_airlock.run.sandbox import open_sandbox
from dbt_airlock.words import counted

MOST_BLAMED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    add_budget_option(parser)
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    with open_sandbox(dbt_of(given), given.dataset) as sandbox:
        results = calibrate(sandbox, given.false_alarms)
    results["yaml"] = _as_yaml(results, sandbox.plan) if results["within_budget"] else ""
    show(given, results, results["yaml"].rstrip() or _blame(results))
    return int(not results["within_budget"])


def _blame(results: dict[str, Any]) -> str:
    lines = [
        f"No limits keep within {100 * results['budget']:g}% false alarms. At their widest, the gate kept out "
        f"{results['false_alarms']} of {results['batches']} good batches ({results['rate']:.1%})."
    ]
    for each in results["blame"][:MOST_BLAMED]:
        column = f", on {each['column']}" if each["column"] else ""
        lines.append(f"  {each['rule']}{column}: {counted(each['batches'], 'batch')}")
    return "\n".join(
        [*lines, "Loosen such a rule, or leave its column out, and calibrate again.", *results["warnings"]]
    )


def _as_yaml(results: dict[str, Any], plan: Plan) -> str:
    first, last = results["period"]
    reason = (
        f"Calibrated for {100 * results['budget']:g}% false alarms: the gate kept out {results['false_alarms']} of "
        f"{results['batches']} good batches ({results['rate']:.1%}), {first} to {last}. "
        "Each was judged by limits chosen without it."
    )
    lines = [f"# {reason}", *(f"# WARNING: {warning}" for warning in results["warnings"])]
    declared = plan.named(results["baseline"]).settings["baseline"] if results["baseline"] else {}
    if results["season"] != declared.get("season"):
        baseline = {key: value for key, value in {**declared, "season": results["season"]}.items() if value}
        lines += [
            f"\n# In the meta.airlock of {results['baseline']}. Then run `airlock freeze`.",
            _dump({"baseline": baseline}),
        ]
    for rule in plan.rules.values():
        if rule.name in results["limits"]:
            arguments = {key: value for key, value in rule.written.items() if key != "model"}
            body = {"name": rule.name, "description": reason, "arguments": arguments | results["limits"][rule.name]}
            body |= {"config": {"where": rule.where}} if rule.where else {}
            test = ".".join(filter(None, [rule.namespace, rule.generic]))
            lines += [f"\n# In {rule.file}, in place of {rule.name}.", _dump([{test: body}])]
    return "\n".join(lines) + "\n"


def _dump(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=120).rstrip()
