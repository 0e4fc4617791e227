"""The features that use the future in the working tree, and did not in the base."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage.results import Doubt, Results
from dbt_airlock.leakage.search import find_leaks, to_build, to_cut
from dbt_airlock.review.revisions import Revision
from dbt_airlock.run.sandbox import sandbox_in


def new_leaks(base: Revision, head: Revision) -> list[dict[str, Any]]:
    """For each dataset with features whose SQL has changed. It builds in the revisions' warehouses again."""
    before = {name: dataset.sql_mark for name, dataset in base.build.datasets.items()}
    names = [name for name, each in head.build.datasets.items() if name and each.sql_mark != before.get(name, "")]
    now = _tested(head, names)
    was = _tested(base, [name for name in names if before.get(name) and (now[name].leaks or now[name].doubts)])
    return [_difference(was.get(name, Results(name)), now[name]) for name in names]


def _tested(revision: Revision, names: Sequence[str]) -> dict[str, Results]:
    found: dict[str, Results] = {}
    if names:
        with sandbox_in(revision.scratch, to_cut, to_build) as sandbox:
            for name in names:
                try:
                    found[name] = find_leaks(sandbox, name)
                except AirlockError as error:
                    found[name] = Results(name, untested=[Doubt(name, [], f"It could not be tested: {error}")])
    return found


def _difference(was: Results, now: Results) -> dict[str, Any]:
    known = {(leak.column, leak.model) for leak in was.leaks}
    leaks = [leak for leak in now.leaks if (leak.column, leak.model) not in known]
    doubted = {doubt.summary for doubt in was.not_shown_safe}
    return {
        "dataset": now.dataset,
        "cuts": now.cuts,
        "leaks": [{**asdict(leak), "summary": leak.summary, "evidence": leak.evidence} for leak in leaks],
        "older_leaks": [leak.column for leak in now.leaks if leak not in leaks],
        "doubts": [doubt.summary for doubt in now.doubts if doubt.summary not in doubted],
    }
