"""Show that no feature uses what was not yet known. Exit 1 if one does, or cannot be tested."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.delivery.plan import LeakageTest
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.results import results_path
from dbt_airlock.leakage.results import Results, lines_of
from dbt_airlock.leakage.search import CUTS, find_leaks, to_build, to_cut
from dbt_airlock.run.sandbox import open_sandbox


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    parser.add_argument("--cuts", type=int, default=CUTS, help=f"how many moments to cut at; default: {CUTS}")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    if given.cuts < 2:
        raise AirlockError("--cuts must be 2 or more")
    dbt = dbt_of(given)
    with open_sandbox(dbt, given.dataset, to_cut, to_build=to_build) as sandbox:
        results = find_leaks(sandbox, given.dataset, given.cuts)
        mark = sandbox.plan.datasets[given.dataset].sql_mark
    replace_text(results_path(dbt, "leakage", given.dataset), _for_the_card(results, mark).model_dump_json())
    show(given, {**asdict(results), "ok": not results.is_failed}, "\n".join(lines_of(results)))
    return int(results.is_failed)


def _for_the_card(results: Results, mark: str) -> LeakageTest:
    return LeakageTest(
        sql=mark,
        cuts=results.cuts,
        is_complete=not (results.unstable or results.untested),
        leaks=[leak.summary for leak in results.leaks],
        doubts=[doubt.summary for doubt in results.doubts],
    )
