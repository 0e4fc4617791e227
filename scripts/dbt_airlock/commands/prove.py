"""Show that each rule can fail, by damaging a copy of the data. Exit 1 if one cannot be shown to."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from dbt_airlock.commands.output import add_json_option, progress, show
from dbt_airlock.commands.project_options import add_project_options, dbt_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.lab import keep_results, open_lab, rule_marks
from dbt_airlock.evidence.prove.run import prove
from dbt_airlock.words import counted

SHOWN_DAMAGES = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", nargs="?", metavar="DATASET", help="default: every rule of the project")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    with open_lab(dbt, given.dataset, progress) as lab:
        if not lab.build.rules:
            raise AirlockError("there are no rules to prove")
        results = prove(lab, progress)
        marks = rule_marks(lab)
    for name, parts in lab.build.datasets.items():
        own = {
            "rules": [entry for entry in results["rules"] if entry["id"] in parts.rules],
            "unguarded_columns": parts.unguarded,
        }
        if name:
            keep_results(dbt, "prove", name, own, marks[name])
    show(given, results, "\n".join(_lines(results)))
    return int(any(entry["status"] == "unproven" for entry in results["rules"]))


def _lines(results: dict[str, Any]) -> Iterator[str]:
    unproven = [entry for entry in results["rules"] if entry["status"] == "unproven"]
    yield f"{len(results['rules']) - len(unproven)} of {len(results['rules'])} rules are proven able to fail."
    for entry in unproven:
        missed = [trial for trial in entry["tried"] if trial["result"] != "caught"]
        why = entry["note"] or f"it did not catch {counted(len(missed), 'kind')} of damage, such as:"
        yield f"  UNPROVEN  {entry['table']}: {entry['name']}: {why}"
        yield from (f"              {trial['damage']} ({trial['result']})" for trial in missed[:SHOWN_DAMAGES])
    if unproven:
        yield "  Mend each rule, or declare a fault that it must catch, with `must_break` (docs/evidence.md)."
    for entry in results["rules"]:
        if entry["status"] == "proven":
            caught = [trial["damage"] for trial in entry["tried"] if trial["result"] == "caught"]
            more = f" and {len(caught) - 2} more" * (len(caught) > 2)
            yield f"  proven    {entry['table']}: {entry['name']}: {entry['note'] or '; '.join(caught[:2]) + more}"
    for table, names in results["unguarded_columns"].items():
        yield f"No rule judges the values of these columns of {table}: {', '.join(names)}."
