"""A project with learnt rules and decisions, made by 0.2.0 and then upgraded. `.ci/upgrade` runs this."""

from functools import partial

import pytest
from feeds import COLUMNS, pairs, text, week
from harness import ROOT, Project, airlock, rule
from releases import running

run_released = running("0.2.0")
STORED = ["runs", "results", "quarantine", "measurements", "files", "holds", "publications"]
HISTORY = sorted(ROOT.glob("samples/orders/history/*.csv"))[-13:]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Its last build stopped `stock` for a loss of rows, which has since been released."""
    folder = tmp_path_factory.mktemp("released")
    project = Project(folder / "shop")
    run = partial(run_released, cwd=project.path)
    run("airlock", "init", "shop", "--name", "orders", "--from", *HISTORY, cwd=folder)
    run("airlock", "learn", "orders")
    project.write("inbox/orders/2026-W14.csv", (ROOT / "samples/orders/2026-W14.csv").read_bytes())

    rules = [
        rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch"),
        rule("within_baseline", "usual", baseline="ref('base')", columns=["amount"], on_fail="warn"),
    ]
    project.feed("stock", COLUMNS, {"u1.csv": week(1), "u2.csv": week(2)}, rules, mode="upsert", key=["id"])
    project.baseline("base", "raw_stock")
    run("airlock", "freeze", "stock")
    project.edit("models/stock.sql", "{{", "-- depends_on: {{ ref('base') }}\n{{")
    project.write("inbox/raw_stock/u3.csv", text([(300, 500)]))
    run("dbt", "build", expect=1)
    run("airlock", "dismiss", "orders", "2026-W14.csv", "--reason", "In cents")
    run("airlock", "release", "stock", "u3.csv", "--reason", "A real order")
    project.write("inbox/raw_stock/u2.csv", text(pairs(200, 20)))
    project.write("inbox/raw_stock/u4.csv", text(pairs(220, 10)))
    run("dbt", "build", expect=1)
    run("airlock", "release", "stock", "u2.csv", "--reason", "Split in two")
    return project


def stored(project):
    return {table: project.query(f"from audit.{table}") for table in STORED}


def test_all_that_was_stored_opens_and_every_decision_still_holds(released, tmp_path):
    project = released.copy(tmp_path / "shop")
    assert "Run `airlock upgrade`" in project.dbt("seed", "--select", "raw_stock").out
    assert project.airlock("upgrade").code == 0

    status = project.airlock("status", "--json").json()
    assert {name: len(each["needs"]) for name, each in status.items()} == {"orders": 0, "stock": 1}
    assert project.airlock("report").code == 0
    assert [airlock("verify", project.delivery(name)).code for name in ("orders", "stock")] == [0, 0]

    project.build()
    before, after = stored(released), stored(project)
    assert {table: [row for row in rows if row in before[table]] for table, rows in after.items()} == before
    assert project.report("orders")["dismissed_batches"] == ["2026-W14.csv"]
    assert project.manifest("orders")["fingerprint"] == released.manifest("orders")["fingerprint"]
    assert {entry["status"] for entry in project.report("orders")["rules"]} == {"pass"}
    assert sorted(waiver["rule"] for waiver in project.manifest("stock")["waivers"]) == ["max_shrink", "small"]
    assert sorted(project.delivered("stock")) == [*pairs(100), *pairs(200), (300, 500)]
    assert project.returned("usual", "id") == [(300,)]
