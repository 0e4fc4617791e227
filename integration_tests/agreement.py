"""Holding `airlock check` against a build of the same files."""

import re
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from unittest import mock

from dbt_airlock.checking import cache
from dbt_airlock.checking.check import run_check
from dbt_airlock.checking.findings import verdict_of
from dbt_airlock.checking.given import Inboxes
from dbt_airlock.checking.rows import failures_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt
from harness import Project

OF_LAST_BUILD = "run_id = (select arg_max(run_id, recorded_at) from audit.results)"
FAILURE = "rule, action, table_name, batch, file, line, row_key, column_name, value, reason"
# A check says what a rule found. It does not say that later rows or a person made that moot.
MOOT = ("superseded", "dismissed")


def check_of_inbox(project, alone=False, **variables):
    """On a copy in which every model is below a feed, so that the rules on made-up tables count too."""
    with tempfile.TemporaryDirectory() as folder:
        copy = project.copy(Path(folder, "project"))
        copy.seed("anchor", {"n": "integer"}, {"anchor.csv": "n\n1\n"})
        for path in copy.path.glob("models/**/*.sql"):
            path.write_text("-- depends_on: {{ ref('anchor') }}\n" + path.read_text())
        if alone:
            shutil.rmtree(copy.path / "deliveries", ignore_errors=True)
        dbt = Dbt(copy.path, variables)
        compiled, _ = cache.current_project(dbt)
        paths = [export.path for feed in compiled.plan.feeds for export in Inboxes(compiled).exports(feed.id)]
        check = run_check(dbt, paths, None, is_alone=False)
        with check.connection:
            return verdict_of(check), failures_of(check)


def compare(project, verdict, failures):
    """The rules that both applied, and those that only the build did, with the check's reason."""
    built = dict(project.query(f"select rule, status from audit.results where {OF_LAST_BUILD}"))
    checked = {rule.name: rule for rule in verdict.rules}
    looked = {name for name, status in built.items() if status in ("pass", "warn", "fail") and name in checked}
    both = {name for name in looked if checked[name].status != "not_applied"}
    blind = {name for name, status in built.items() if status in ("not_judged", "error")}
    assert [rule.name for rule in verdict.rules if rule.name in blind and rule.status == "pass"] == []
    assert [(name, checked[name].why) for name in both if checked[name].status == "error"] == []

    nth = "dense_rank() over (partition by rule order by dataset) as nth"
    stored = f"select *, {nth} from audit.quarantine where {OF_LAST_BUILD}"
    theirs = Counter(project.query(f"select {FAILURE} from ({stored}) where is_cause and nth = 1"))
    moot = {(row[0], *row[2:]) for row in theirs if row[1] in MOOT}
    ours = Counter(map(astuple, failures))
    ours, theirs = (
        {row: count for row, count in rows.items() if row[0] in both and (row[0], *row[2:]) not in moot}
        for rows in (ours, theirs)
    )
    assert set(ours.items()) ^ set(theirs.items()) == set()
    return both, {name: checked[name].why for name in looked - both}


def assert_check_agrees(project, **variables):
    """After a project's first build."""
    both, only_built = compare(project, *check_of_inbox(project, alone=True, **variables))
    assert both
    assert only_built == {}


def with_every_build():
    """The check comes first, since a build changes what readers have. A project that it refuses is passed over."""
    build = Project.build

    def check_and_build(project, *arguments, expect=0, **variables):
        checked = None
        if not arguments:
            with suppress(AirlockError):
                checked = check_of_inbox(project, **variables)
        run = build(project, *arguments, expect=expect, **variables)
        if checked and re.search("(?m): (PUBLISHED|STOPPED|CHECKED)", run.out):
            compare(project, *checked)
        return run

    return mock.patch.object(Project, "build", check_and_build)
