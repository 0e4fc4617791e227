"""Say, in Markdown for a pull request, what the working tree changes in the rules and in the data."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.review.data_changes import effects
from dbt_airlock.review.new_leaks import new_leaks
from dbt_airlock.review.revisions import both_revisions
from dbt_airlock.review.rule_changes import differences
from dbt_airlock.templating import render


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="GIT_REF", help="the revision to compare with")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    with both_revisions(dbt_of(given), given.base) as (base, head):
        findings = {
            "base": given.base,
            "differences": [asdict(difference) for difference in differences(base, head)],
            "effects": effects(base, head),
            "leakage": new_leaks(base, head),
        }
    show(given, findings, render("review.md", **findings).rstrip())
    return 0
