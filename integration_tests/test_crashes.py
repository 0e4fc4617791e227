"""Builds that are killed, starved of disk, or in each other's way."""

import os
import resource
import shutil
import signal
import subprocess
from random import Random

import duckdb
import pytest
from dbt_airlock import plugin
from dbt_airlock.engines import locks
from dbt_airlock.read import load, store
from feeds import webhook
from harness import BIN, Project, airlock, process, rule
from warm import warm

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("AIRLOCK_KILLS", 50))
COLUMNS = {"id": "integer", "amount": "integer"}
SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
OLD, NEW = (1000, 1000), (21000, 41000)
BUILD = [BIN / "dbt", "build", "--log-level-file", "none"]
# Words of the step that each part of publishing begins with. The second table's swap comes after the first's.
PUBLISHING = ["copy (", 'rename to "sales"', 'rename to "totals"', '"audit"."runs" values', "LATEST", "sales.json"]
PUBLISHING += [("commit", '"audit"."runs" values'), ("current", "LATEST")]


def rows(first, count, amount):
    return "id,amount\n" + "".join(f"{first + n},{amount}\n" for n in range(count)) + f"{first + count},500\n"


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"a.csv": rows(0, 1000, 1)}, [SMALL])
    project.model("totals", "select count(*) as n, sum(amount) as total from {{ ref('sales') }}", publish="sales")
    project.build()
    return project


@pytest.fixture
def sales(first_version, tmp_path):
    project = first_version.copy(tmp_path)
    project.write("inbox/raw_sales/b.csv", rows(5000, 20000, 2))
    return project


def start(project, **options):
    return subprocess.Popen(
        BUILD, cwd=project.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def build_until(project, stop_at):
    """A build that is killed as it begins a step: the one with this number, or the first with these words."""
    return warm("dbt", *BUILD[1:], cwd=project.path, kill_at=stop_at)


@pytest.fixture(scope="module")
def steps_of_a_build(first_version, tmp_path_factory):
    project = first_version.copy(tmp_path_factory.mktemp("whole"))
    project.write("inbox/raw_sales/b.csv", rows(5000, 20000, 2))
    whole = build_until(project, 0)
    assert whole.code == 0, whole.out
    return int(whole.out.split()[-1])


def what_readers_have(project):
    """The version in the tables and the one in the files, each checked to be whole."""
    tables = project.query("select count(*), sum(amount) from published.sales")
    assert project.query("select * from published.totals") == tables
    assert airlock("verify", project.path / "deliveries/sales").code == 0
    delivered = project.delivered("sales")
    assert project.delivered("sales", "totals") == [(len(delivered), sum(amount for _, amount in delivered))]
    return tables[0], project.delivered("sales", "totals")[0]


def assert_recovers(project):
    tables, files = what_readers_have(project)
    assert (tables, files) in [(OLD, OLD), (OLD, NEW), (NEW, NEW)]
    before = project.query("select * from audit.quarantine order by all")
    project.build()
    assert what_readers_have(project) == (NEW, NEW)
    after = project.query("select * from audit.quarantine order by all")
    assert set(before) < set(after)
    by_run = "select list(file order by file) from audit.quarantine group by run_id order by min(recorded_at)"
    first, *later = [files for (files,) in project.query(by_run)]
    assert (first, later) == (["a.csv"], [["a.csv", "b.csv"]] * len(later))
    assert project.query("select count(*) from information_schema.tables where table_schema = 'published'") == [(2,)]
    assert not list((project.path / "deliveries/sales").glob(".*"))


@pytest.mark.parametrize("seed", range(KILLS))
@pytest.mark.long
def test_killed_at_a_random_step(sales, steps_of_a_build, seed):
    assert build_until(sales, Random(seed).randint(1, steps_of_a_build)).code == -signal.SIGKILL
    assert_recovers(sales)


@pytest.mark.parametrize("words", PUBLISHING)
def test_killed_while_publishing(sales, words):
    assert build_until(sales, words).code == -signal.SIGKILL
    # LATEST moves just before the swap and the run's record are committed.
    expected = {PUBLISHING[-2]: (OLD, NEW), PUBLISHING[-1]: (NEW, NEW), "sales.json": (NEW, NEW)}.get(words, (OLD, OLD))
    assert what_readers_have(sales) == expected
    assert_recovers(sales)


@pytest.mark.parametrize("most_bytes", [100_000, 1_500_000])
def test_a_disk_that_takes_no_more(sales, most_bytes):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = [*BUILD, "--no-write-json", "--no-partial-parse"]
    done = subprocess.run(command, cwd=sales.path, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode in (1, 2), "File too large" in done.stdout) == (True, True)
    assert_recovers(sales)


def test_a_build_that_published_exits_0_though_dbts_own_files_find_no_room(sales):
    for name in ("logs/dbt.log", "target/run_results.json"):
        (sales.path / name).parent.mkdir()
        (sales.path / name).symlink_to("/dev/full")
    run = process(BIN / "dbt", "build", cwd=sales.path)
    # dbt writes its first two lines before it loads any plugin.
    with_airlock = run.out.partition("Registered adapter")[2].splitlines()
    assert (run.code, what_readers_have(sales), len(with_airlock) < 50) == (0, (NEW, NEW), True), run.out[-3000:]
    assert "dbt could not write all its own files in logs/ and target/: No space left on device." in with_airlock


def test_a_build_that_can_write_nothing_says_so_briefly_and_every_address_is_told(sales, monkeypatch):
    def without_room(*command):
        return process("sh", "-c", 'ulimit -f 0 && exec "$@"', "sh", *command, cwd=sales.path)

    build = without_room(*BUILD)
    assert (build.code, "File too large" in build.out, len(build.out.splitlines()) < 10) == (2, True, True), build.out
    with webhook() as first, webhook() as second:
        monkeypatch.setenv("AIRLOCK_NOTIFY", f"{first.address} {second.address}")
        notified = without_room(BIN / "airlock", "notify")
    assert (notified.code, notified.out) == (2, "airlock: [Errno 27] File too large\n")
    assert ["did not finish" in hook.take()[0]["message"] for hook in (first, second)] == [True, True]


@pytest.mark.parametrize(("options", "words"), [("size=128k", "No space left"), ("size=1m,ro", "Read-only")])
def test_a_full_or_unwritable_delivery_folder(sales, options, words):
    folder, kept = sales.path / "deliveries", sales.path / "kept"
    shutil.copytree(folder, kept)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    try:
        shutil.copytree(kept, folder, dirs_exist_ok=True)
        subprocess.run(["mount", "-o", f"remount,{options}", folder], check=True)
        out = sales.build(expect=1).out
        assert "the delivery could not be written" in out
        assert words in out
        assert what_readers_have(sales) == (OLD, OLD)
        subprocess.run(["mount", "-o", "remount,rw,size=50m", folder], check=True)
        assert_recovers(sales)
    finally:
        subprocess.run(["umount", folder], check=True)


def test_a_file_that_changes_while_it_is_read(sales, monkeypatch):
    def add_and_change(*arguments):
        sales.write("inbox/raw_sales/b.csv", rows(5000, 20000, 2))
        return add_shared(*arguments)

    add_shared = store.SeedTables.add_shared
    sales.write("inbox/raw_sales/b.csv", rows(5000, 10, 3))
    with monkeypatch.context() as patch:
        patch.setattr(store.SeedTables, "add_shared", add_and_change)
        assert "b.csv changed while it was being read" in sales.build(expect=1).out
    assert_recovers(sales)


def test_two_builds_at_once(sales):
    builds = [start(sales), start(sales)]
    outputs = [build.communicate()[0] for build in builds]
    # On a busy machine the first build outlasts the second's wait.
    ends = sorted((build.returncode, "is in use by" in out) for build, out in zip(builds, outputs, strict=True))
    assert ends[0][0] == 0, outputs
    assert ends[1][0] == 0 or ends[1] == (2, True), outputs
    assert_recovers(sales)


def test_g9_builds_are_kept_apart_where_dbt_lets_go_of_the_file_between_nodes(sales):
    sales.edit("profiles.yml", "threads: 2", "threads: 1\n      keep_open: false")
    held = locks.lock_on_this_machine("warehouse", str(sales.path / "warehouse.duckdb"), "main")
    assert "Another build is using the schema main" in sales.build(expect=2).out
    held()
    assert_recovers(sales)


def test_a_locked_database_gets_a_wait_and_one_line(sales, monkeypatch):
    monkeypatch.setattr(plugin, "LOCK_WAIT_SECONDS", 0.5)
    hold = "import duckdb; held = duckdb.connect('warehouse.duckdb'); print(flush=True); input()"
    with subprocess.Popen(
        [BIN / "python", "-c", hold], cwd=sales.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        reader.stdout.readline()
        out = sales.build(expect=2).out
        reader.communicate(b"\n")
    assert f"warehouse.duckdb is in use by another process (PID {reader.pid})" in out
    assert len(out.splitlines()) < 20


def test_audit_tables_of_a_newer_format_are_refused(sales):
    sales.query("update audit.runs set format_version = 99")
    assert "The audit tables have format 99" in sales.build(expect=1).out
    assert what_readers_have(sales) == (OLD, OLD)
    assert sales.query("select count(*) from audit.quarantine") == [(1,)]


@pytest.mark.parametrize("large_from", [store.LARGE_FILE_BYTES, 60])
def test_only_changed_files_are_parsed_and_the_result_is_that_of_a_build_from_scratch(project, monkeypatch, large_from):
    def state():
        tables = ("raw_sales", "raw_sales__findings", "raw_sales__cells", "audit.quarantine_open")
        return project.latest("sales"), [
            project.query(f"select columns(lambda c: c not in ('run_id', 'recorded_at')) from {t} order by all")
            for t in tables
        ]

    def open_table(export, *others):
        parsed.append(export.name)
        return real_open(export, *others)

    parsed, real_open = [], load.open_table
    monkeypatch.setattr(load, "open_table", open_table)
    monkeypatch.setattr(store, "LARGE_FILE_BYTES", large_from)
    intake = [rule("matches_header"), rule("parses", on_fail="set_aside")]
    rules = [SMALL, rule("unique_key", "keyed", columns="id", on_fail="set_aside")]
    files = {
        "a.csv": rows(0, 99, 1) + ",\n100,x\n",
        "b.csv": rows(200, 3, 1),
        "c.csv": rows(300, 30, 1),
        "d.csv": rows(400, 30, 1),
    }
    project.feed("sales", COLUMNS, files, rules, intake, {"max_set_aside": 0.3})
    project.build()

    parsed.clear()
    project.write("inbox/raw_sales/c.csv", rows(300, 30, 2))
    project.write("inbox/raw_sales/e.csv", "id,amount\n7,7\n501,1\n502,1\n503,1\n")
    (project.path / "inbox/raw_sales/d.csv").unlink()
    project.build(airlock_forget_files=["d.csv"])
    assert parsed == ["c.csv", "e.csv"]
    assert project.returned("keyed", "_row_id") == [("a.csv:0000000009",), ("e.csv:0000000002",)]
    assert project.query("select file, line from raw_sales__cells") == [("a.csv", 103)]
    kept = state()
    project.build("--full-refresh")
    assert (len(parsed), state()) == (6, kept)

    project.edit("seeds/raw_sales.yml", "files:", "missing: [x]\n        files:")
    project.build()
    assert (len(parsed), project.query("select * from raw_sales__cells")) == (10, [])
    with duckdb.connect(project.path / "warehouse.duckdb") as connection:
        own_tables = connection.execute(
            "select count(*) from duckdb_tables() where table_name like '%__rows_%'"
        ).fetchall()
    assert own_tables == [(2 if large_from == 60 else 0,)]
