"""Show that each rule can fail, by damaging a copy of the data. Exit 1 if one cannot be shown to."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.prove.run import prove
from dbt_airlock.evidence.results import keep_results
from dbt_airlock.run.plan import Dataset
from dbt_airlock.run.sandbox import open_sandbox
from dbt_airlock.words import counted

SHOWN_DAMAGES = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every rule of the project")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    with open_sandbox(dbt, given.dataset) as sandbox:
        if not sandbox.plan.rules:
            raise AirlockError("there are no rules to prove")
        results = prove(sandbox)
        by_dataset = {name: _part_of(results, dataset) for name, dataset in sandbox.plan.datasets.items() if name}
        keep_results(dbt, sandbox, "prove", by_dataset)
    show(given, results, "\n".join(_lines(results)))
    return int(any(entry["status"] == "unproven" for entry in results["rules"]))


def _part_of(results: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    rules = [entry for entry in results["rules"] if entry["id"] in dataset.members]
    return {"rules": rules, "unguarded_columns": dataset.unguarded}


def _lines(results: dict[str, Any]) -> Iterator[str]:
    unproven = [entry for entry in results["rules"] if entry["status"] == "unproven"]
    yield f"{len(results['rules']) - len(unproven)} of {len(results['rules'])} rules are proven able to fail."
    for entry in unproven:
        missed = [trial for trial in entry["tried"] if trial["result"] != "caught"]
        why = entry["note"] or f"it did not catch {counted(len(missed), 'kind')} of damage, such as:"
        yield f"  UNPROVEN  {entry['table']}: {entry['name']}: {why}"
        yield from (f"              {trial['damage']} ({trial['result']})" for trial in missed[:SHOWN_DAMAGES])
    if unproven:
        yield "  Mend each rule, or declare a fault that it must catch, with `must_break` (docs/reference/evidence.md)."
    for entry in results["rules"]:
        if entry["status"] == "proven":
            caught = [trial["damage"] for trial in entry["tried"] if trial["result"] == "caught"]
            more = f" and {len(caught) - 2} more" * (len(caught) > 2)
            yield f"  proven    {entry['table']}: {entry['name']}: {entry['note'] or '; '.join(caught[:2]) + more}"
    for table, names in results["unguarded_columns"].items():
        yield f"No rule judges the values of these columns of {table}: {', '.join(names)}."
