"""A project of each release moves into a store with its history, though the move is killed. `.ci/upgrade` runs this."""

import signal
from functools import partial

import dbt_airlock
import pytest
from buckets import delivered, naming_a_store, throw_away
from feeds import COLUMNS, pairs, send, text, week
from harness import Project, rule
from releases import running
from warm import warm

STORED = ["runs", "results", "quarantine", "measurements", "inputs", "batches"]


@pytest.mark.parametrize(
    ("release", "kind"), [pytest.param("0.1.0", "folder", marks=pytest.mark.long), ("0.2.0", "s3")]
)
def test_a_project_moves_into_a_store(release, kind, tmp_path, monkeypatch):
    def stored():
        return {table: set(project.query(f"from audit.{table}")) for table in STORED}

    project = Project(tmp_path / "shop")
    run = partial(running(release), cwd=project.path)
    (tmp_path / "w0.csv").write_text(week(9))
    run("airlock", "init", "shop", "--name", "other", "--from", "w0.csv", cwd=tmp_path)
    small = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
    project.feed("sales", COLUMNS, {"w1.csv": text([*pairs(100), (199, 500)])}, [small])
    run("dbt", "build")
    first = project.latest("sales")
    send(project, "w2.csv", week(2))
    run("dbt", "build")
    before, second = stored(), project.latest("sales")
    assert project.airlock("upgrade").code == 0

    with naming_a_store(monkeypatch, kind, tmp_path):
        for step in ["LATEST"] * (kind == "folder") + ["compression zstd"]:
            assert warm("airlock", "store", cwd=project.path, kill_at=step).code == -signal.SIGKILL
            assert "half set up" in project.airlock("status").err
        assert project.airlock("store").code == 0

        status = throw_away(project).airlock("status", "sales", "--json").json()["sales"]
        assert (status["version"], status["last_build"]) == (second, None if release == "0.1.0" else "published")
        assert dbt_airlock.latest("sales", project_dir=project.path).parent == first
        send(project, "w3.csv", week(3))
        throw_away(project).build()
        assert {table: rows & before[table] for table, rows in stored().items()} == before
        assert delivered(project) == pairs(100) + pairs(200) + pairs(300)
        assert delivered(project, version=first) == pairs(100)
