"""A project with a history, made by 0.1.0 as its manual says, and then upgraded. `.ci/upgrade` runs this."""

import signal
from functools import partial
from random import Random

import layouts
import pytest
from harness import REFERENCE, ROOT, Project, airlock
from releases import running
from test_any_layout import make_table
from warm import warm

run_released = running("0.1.0")
STORED = ["runs", "results", "rule_sql", "quarantine", "measurements", "inputs", "batches", "holds"]
RULES = """
      - airlock.in_range:
          name: sane
          arguments: {column_name: amount, max: 1000, on_fail: hold_batch}
      - airlock.distribution:
          name: usual
          arguments: {baseline: ref('base'), columns: [paid, size], on_fail: warn}
"""


def week(number, amount="12.50"):
    rows = (f"{number}{n:03},{amount if n == 0 else f'{n}.10'},{int(n % 20 > 0)},{n}\n" for n in range(100))
    return "id,amount,paid,size\n" + "".join(rows)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    project = Project(folder / "shop")
    run = partial(run_released, cwd=project.path)

    (folder / "w1.csv").write_text(week(1))
    run("airlock", "init", "shop", "--name", "orders", "--from", "w1.csv", "--key", "id", cwd=folder)
    project.model("extra", "select 1 as n", publish="orders")
    run("dbt", "build")
    project.edit("seeds/raw_orders.yml", "    data_tests:\n", "    data_tests:" + RULES)
    project.baseline("base", "raw_orders")
    project.edit("models/orders.sql", "{{", "-- depends_on: {{ ref('base') }}\n{{")
    run("airlock", "freeze", "orders")
    for number, amount in ((2, "5000.50"), (3, "7000.00"), (4, "12.50")):
        project.write(f"inbox/orders/w{number}.csv", week(number, amount))
    run("dbt", "build")
    run("airlock", "release", "orders", "w2.csv", "--reason", "A real order")
    run("dbt", "build")
    bad = project.write("inbox/orders/w5.csv", "id\n1\n")
    run("dbt", "build", expect=1)
    bad.unlink()
    return project


@pytest.fixture
def upgraded(released, tmp_path):
    project = released.copy(tmp_path)
    assert project.airlock("upgrade").code == 0
    project.edit("models/orders.yml", "publish: orders", "publish: orders\n          held: warn")
    return project


def stored(project):
    return {table: project.query(f"from audit.{table}") for table in STORED}


def assert_whole(released, upgraded):
    before, after = stored(released), stored(upgraded)
    assert {table: [row for row in rows if row in before[table]] for table, rows in after.items()} == before
    report = upgraded.report("orders")
    assert (report["status"], report["held_batches"]) == ("published", ["w3.csv"])
    assert [waiver["batch"] for waiver in report["waivers"]] == ["w2.csv"]
    assert report["fingerprint"] == released.manifest("orders")["fingerprint"]
    assert upgraded.query("from published.orders") == released.delivered("orders")
    migrated = "select table_name from audit.publications where column_names is null order by 1"
    assert upgraded.query(migrated) == [("extra",), ("orders",)]


def test_all_that_was_stored_opens_before_any_build(released, upgraded):
    versions = list(upgraded.path.glob("deliveries/orders/*/"))
    assert [airlock("verify", version).code for version in versions] == [0] * 3
    assert upgraded.airlock("report").code == 0
    assert (
        f"Readers still have version {released.latest('orders')}" in (upgraded.path / "reports/orders.html").read_text()
    )
    assert upgraded.airlock("release", "orders", "w3.csv", "--reason", "Real too").code == 0


def test_the_next_build_delivers_the_same_and_knows_the_old_tables_as_its_own(released, upgraded):
    assert "base cannot tell the commonest values of paid" in upgraded.build().out
    assert_whole(released, upgraded)
    assert upgraded.report("orders")["previous_version"] == released.latest("orders")
    upgraded.freeze("orders")
    upgraded.model("extra", "select 1 as n")
    upgraded.build()
    assert (upgraded.rules("orders")["usual"]["status"], upgraded.report("orders")["retired_tables"]) == (
        "pass",
        ["extra"],
    )
    (upgraded.path / "inbox/orders/w1.csv").unlink()
    assert "the last delivery took w1.csv, now gone" in upgraded.build(expect=1).out


@pytest.mark.parametrize(
    "words",
    [
        '"audit"."edges" (',
        '"audit"."quarantine" as',
        '"audit"."publications" values',
        '"audit"."builds" values',
        "orders.json",
    ],
)
@pytest.mark.long
def test_a_kill_during_the_migration_loses_nothing(released, upgraded, words):
    killed = warm("dbt", "build", cwd=upgraded.path, kill_at=words)
    assert killed.code == -signal.SIGKILL, killed.out
    upgraded.build()
    assert_whole(released, upgraded)


def test_a_held_batch_is_red_without_the_upgrade_step_and_an_old_version_can_be_rolled_back_to(released, tmp_path):
    project = released.copy(tmp_path)
    assert project.airlock("upgrade").code == 0
    (project.path / "inbox/orders/w3.csv").unlink()
    project.write("inbox/orders/w6.csv", week(6, "8000.00"))
    project.build(expect=1)
    assert (project.report("orders")["status"], project.report("orders")["held_batches"]) == ("published", ["w6.csv"])
    assert project.airlock("rollback", "orders", released.latest("orders"), "--reason", "A test").code == 0
    assert project.query("from published.orders") == released.delivered("orders")


def test_a_project_that_was_not_upgraded_is_told_to_be(released, tmp_path):
    project = released.copy(tmp_path)
    assert "Run `airlock upgrade`" in project.dbt("seed", "--select", "raw_orders").out
    assert "Run `airlock upgrade`" in project.airlock("report").err


@pytest.mark.long
def test_the_released_contracts_read_their_files_to_the_same_values(tmp_path):
    project = Project(tmp_path / "shop")
    real = [min(ROOT.glob("samples/orders/weekly/*.csv")), *sorted(REFERENCE.glob("covid_daily/*.csv"))[::2]]
    real += [*REFERENCE.glob("helpdesk/t*.csv"), *REFERENCE.glob("weather/[bP]*.csv")]
    drafted = {f"real_{number}": path for number, path in enumerate(real)}
    for name, path in drafted.items():
        options = ("--missing", "NA", "--date-format", "%m/%d/%y %H:%M")
        run_released("airlock", "init", "shop", "--name", name, "--from", path, *options, cwd=tmp_path)
    for seed in range(20, 26):
        random = Random(seed)
        types, rows = make_table(random)
        saved = [layouts.save(types, rows, random) for _ in range(12)]
        project.feed(f"made_{seed}", types, {f"{n:02}{ending}": content for n, (ending, content) in enumerate(saved)})
    run_released("dbt", "build", cwd=project.path)
    names = [*drafted, *(f"made_{seed}" for seed in range(20, 26))]
    before = {name: project.manifest(name) for name in names}

    assert project.airlock("upgrade").code == 0
    for seed in range(20, 26):
        project.edit(f"seeds/raw_made_{seed}.yml", "files:", "keep_copies: true\n        files:")
    project.build()
    for name in names:
        assert project.manifest(name)["version"] != before[name]["version"]
        assert project.manifest(name)["fingerprint"] == before[name]["fingerprint"], name
