"""A machine that has kept nothing, beside a store in a folder that has a long history."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from unittest import mock

from benchmark import growth, projects
from benchmark.builds import HISTORY, NEW_FILE, beside
from benchmark.data import Work
from benchmark.timing import BIN, Row, build, median, run

HEADER = ("From a fresh clone", "Airlock", "Beside", "Its figure", "Ratio")
PAST_RUNS = 1000


def rows(work: Work, only: str) -> Iterator[Row]:
    history, new_file = work.files([HISTORY, NEW_FILE])
    folder, store = work.folder / "clone", work.folder / "store"
    shutil.rmtree(store, ignore_errors=True)

    def clone() -> None:
        projects.airlock_project(folder, [folder / "inbox/*"], projects.ticket_rules("set_aside"))
        projects.send(folder, [history])

    with mock.patch.dict(os.environ, AIRLOCK_STORE=str(store)):
        clone()
        run([BIN / "airlock", "store"], folder)
        first = build(folder, expect=0)
        growth.add_past_runs(folder, PAST_RUNS)
        build(folder, expect=0, keep_warehouse=True)

        clone()
        status = median(work.repeats, partial(run, [BIN / "airlock", "status"], folder))
        projects.send(folder, [new_file])
        later = build(folder, expect=0)
    yield beside(f"One new file, on 10M rows and {PAST_RUNS:,} past runs", later, "The first build", first)
    yield "`airlock status`", status.time, "", "", ""
    for each in (folder, store):
        shutil.rmtree(each)
