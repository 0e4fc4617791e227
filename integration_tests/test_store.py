"""Jobs that keep nothing, with one store in a folder or on S3."""

import os
import re
import shutil
import signal
import socket
from datetime import UTC, datetime

import dbt_airlock
import duckdb
import fsspec
import polars
import pytest
import yaml
from buckets import SECRET, delivered, naming_a_store, serving_bucket, throw_away, use_server
from dbt_airlock.bridge import publishing
from dbt_airlock.delivery.attempts import Running, alone_with_the_store
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from dbt_airlock.store import ledger
from dbt_airlock.store.base import LostRace
from dbt_airlock.store.bucket import Bucket
from dbt_airlock.store.opening import open_store
from deltalake import DeltaTable
from feeds import COLUMNS, HOLDING, kill_build, pairs, remove, send, text, webhook, week
from harness import BIN, ROOT, Project, airlock, process, read_csv, rule
from s3fs import S3FileSystem
from warm import warm

SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")
IN_PARTS = {"partition_by": "_batch", "max_held": 1}
COMMITTING = "git init && git add . && git -c user.name=A -c user.email=a@example.com commit -m Start"
ON_BOTH = pytest.mark.parametrize("store", ["folder", "s3"], indirect=True)
ON_S3 = pytest.mark.parametrize("store", ["s3"], indirect=True)


def each_change_on(kind):
    """On the other kind of store, only `.ci/full` runs it."""
    kinds = [pytest.param(each, marks=[pytest.mark.long] * (each != kind)) for each in ("folder", "s3")]
    return pytest.mark.parametrize("store", kinds, indirect=True)


@pytest.fixture
def store(request, monkeypatch, tmp_path):
    with naming_a_store(monkeypatch, getattr(request, "param", "folder"), tmp_path) as address:
        yield address


def sales(project, files, dataset=(), **settings):
    project.feed("sales", COLUMNS, files, [SMALL], HOLDING, IN_PARTS | dict(dataset), key=["id"], **settings)
    assert project.airlock("store").code == 0
    return project


def fresh(project, *command):
    run = throw_away(project).airlock(*command)
    assert run.code == 0, run.out + run.err
    return run


def version(project):
    return dbt_airlock.latest(project_dir=project.path).version


def contents(store):
    system, top = fsspec.core.url_to_fs(store, skip_instance_cache=True)
    return {name.removeprefix(f"{top}/"): system.cat_file(name) for name in system.find(top) if system.isfile(name)}


@pytest.mark.slow
@each_change_on("s3")
def test_every_command_works_from_a_fresh_clone(project, store, monkeypatch, tmp_path):
    sales(project, {"w1.csv": week(1)}).build()
    first, between = version(project), datetime.now(UTC)
    send(project, "w2.csv", week(2))
    send(project, "w3.csv", text([(300, 500)]))
    assert f"in {store}/deliveries/sales/" in throw_away(project).build(expect=1).out
    second = version(project)

    assert "w3.csv is held" in throw_away(project).airlock("status").out
    with webhook() as hook:
        monkeypatch.setenv("AIRLOCK_NOTIFY", hook.address)
        for _ in range(2):
            fresh(project, "notify", "--values")
        assert ["'500'" in each["message"] for each in hook.take()] == [True]
    assert not (project.path / "warehouse.duckdb").exists()
    fresh(project, "rejects", "sales", "--out", tmp_path / "rejects.csv")
    assert read_csv(tmp_path / "rejects.csv")[1][-2:] == ["300", "500"]
    assert "w3.csv" in fresh(project, "report", "--out", "-").out
    (tmp_path / "w1.csv").write_text(week(9))
    assert "w1.csv was overwritten" in throw_away(project).airlock("check", tmp_path / "w1.csv").out
    assert airlock("verify", f"{store}/deliveries/sales").code == 0

    fresh(project, "release", "sales", "w3.csv", "--reason", "A real order")
    remove(project, "w1.csv")
    assert "the last delivery took w1.csv, now gone" in throw_away(project).build(expect=1).out
    send(project, "w1.csv", week(1, amount=6))
    throw_away(project).build()
    assert delivered(project) == [*pairs(100, amount=6), *pairs(200), (300, 500)]
    statuses = project.query("select status from audit.runs order by recorded_at")
    assert statuses == [("published",), ("published",), ("stopped",), ("published",)]
    assert project.query("select distinct batch, value from audit.quarantine") == [("w3.csv", "500")]

    now = dbt_airlock.latest(deliveries=f"{store}/deliveries")
    changes = vars(now.changes(since=second))
    named = {kind: [re.search(r"part-(w\d)", file)[1] for file in files] for kind, files in changes.items()}
    assert (now.parent, named) == (second, {"added": ["w3"], "replaced": ["w1"], "removed": []})
    assert delivered(project, as_of=between) == delivered(project, version=first) == pairs(100)
    with pytest.raises(dbt_airlock.AirlockError, match="no version is known before"):
        delivered(project, as_of="2020-01-01")
    sides = [f"{store}/deliveries/sales/{name}" for name in (first, second)]
    assert airlock("diff", *sides, "--rows", "--key", "id", "--json").json()["sales"]["added"] == 30

    fresh(project, "rollback", "sales", first, "--reason", "Wrong prices")
    assert "readers were put back" in throw_away(project).build().out
    assert (delivered(project), sorted(project.query("from published.sales"))) == (pairs(100), pairs(100))
    assert fresh(project, "prune", "--keep", "1", "--json").json()["sales"]["removed"] == [second]
    assert [name for name in contents(store) if second in name] == []
    assert [name for name, content in contents(store).items() if SECRET.encode() in content] == []


@pytest.mark.long
@each_change_on("folder")
def test_an_erasure_reaches_the_ledger_the_kept_files_and_the_delta_table(project, store, tmp_path):
    def people(*rows):
        return "email,amount\n" + "".join(f"{name}@example.com,{amount}\n" for name, amount in rows)

    def has_her(name, content):
        (tmp_path / "file").write_bytes(content)
        rows = duckdb.sql(f"from read_parquet('{tmp_path}/file')") if name.endswith(".parquet") else None
        return "annabel" in (str(rows.fetchall()) if rows else str(content))

    others = [(f"person{number}", 1) for number in range(30)]
    files = {"a.csv": people(("annabel", 5), ("annabel", 500), *others)}
    aside = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
    project.feed(
        "sales", {"email": "text", "amount": "integer"}, files, [aside], dataset={"delta": True}, keep_files=True
    )
    fresh(project, "store")
    project.build()
    stale = project.copy(tmp_path / "stale")
    places = {
        name.split("/")[1] + "/delta" * ("/delta/" in name)
        for name, each in contents(store).items()
        if has_her(name, each)
    }
    assert places == {"files", "ledger", "sales", "sales/delta"}

    erase = ["erase", "sales", "--where", "email = 'annabel@example.com'", "--reason", "Asked", "--yes"]
    remove(project, "a.csv")
    assert "put a copy without the rows there" in throw_away(project).airlock(*erase).err
    send(project, "a.csv", people(*others))
    fresh(project, *erase)
    assert [name for name, content in contents(store).items() if has_her(name, content)] == []
    project.build()
    assert len(polars.read_delta(f"{store}/deliveries/sales/delta/sales", storage_options=for_delta(store))) == 30

    # A warehouse that missed the erasure does not bring the rows back.
    remove(stale, "a.csv")
    stale.build()
    assert [name for name, content in contents(store).items() if has_her(name, content)] == []
    assert (len(delivered(stale)), stale.query("from audit.quarantine")) == (30, [])


def for_delta(store):
    return {"allow_http": "true"} if store.startswith("s3") else None


@pytest.mark.long
@each_change_on("folder")
def test_the_delta_table_has_the_rows_of_each_delivery(project, store):
    def publish(expected):
        throw_away(project).build()
        assert [row[:2] for row in delivered(project)] == expected
        had.append(delivered(project))

    had, address = [], f"{store}/deliveries/sales/delta/sales"
    sales(project, {"w1.csv": week(1)}, {"delta": True})
    publish(pairs(100))
    first = version(project)
    send(project, "w2.csv", week(2))
    publish(pairs(100) + pairs(200))
    send(project, "w1.csv", week(1, amount=6))
    publish(pairs(100, amount=6) + pairs(200))
    more = "timestamp '2026-01-02 03:04:05' as at, 1.50 as price, [id] as ids, {'day': date '2026-01-02'} as inner_row"
    project.write("models/sales.sql", f"select *, {more} from ({{{{ airlock.passed(ref('raw_sales')) }}}})")
    publish(pairs(100, amount=6) + pairs(200))
    fresh(project, "rollback", "sales", first, "--reason", "Wrong prices")
    had.append(pairs(100))

    for number, rows in enumerate(had):
        assert sorted(polars.read_delta(address, version=number, storage_options=for_delta(store)).rows()) == rows
        table = DeltaTable(address, version=number, storage_options=for_delta(store)).to_pyarrow_table(
            engine="datafusion"
        )
        assert sorted(tuple(row.values()) for row in table.to_pylist()) == rows
    fresh(project, "rollback", "sales", "--end")
    fresh(project, "prune", "--keep", "1")
    assert sorted(polars.read_delta(address, storage_options=for_delta(store)).rows()) == pairs(100)
    assert len([name for name in contents(store) if re.search(r"delta/sales/\w+\.parquet", name)]) == 3

    project.edit("models/sales.sql", "1.50 as price", "time '10:00' as opens")
    assert "Delta Lake has no type for opens, which is TIME" in project.build(expect=1).out
    assert delivered(project) == pairs(100)


@pytest.mark.slow
def test_kept_files_may_leave_the_inbox(project, store):
    sales(project, {"w1.csv": week(1), "w2.csv": text([(200, 500)])}, keep_files=True).build(expect=1)
    shutil.rmtree(project.path / "inbox")
    throw_away(project).build()
    send(project, "w3.csv", week(3))
    throw_away(project).build()
    assert delivered(project) == pairs(100) + pairs(300)

    remove(project, "w3.csv")
    assert fresh(project, "check", project.write("w4.csv", week(4)), "--json").json()["earlier_files"] == 2
    fresh(project, "prove")
    send(project, "w1.csv", week(1, amount=6))
    throw_away(project).build(airlock_forget_files=["w3.csv"])
    remove(project, "w1.csv")
    throw_away(project).build()
    assert delivered(project) == pairs(100, amount=6)


@pytest.mark.long
def test_both_sides_of_a_review_read_the_kept_files(project, store):
    sales(project, {"w1.csv": week(1), "w2.csv": week(2)}, keep_files=True).build()
    shutil.rmtree(project.path / "inbox")
    throw_away(project)
    assert process("bash", "-ec", COMMITTING, cwd=project.path).code == 0
    project.write("models/sales.sql", "from ({{ airlock.passed(ref('raw_sales')) }}) where id <> 200")
    assert "- `sales` loses 1 row." in project.airlock("review", "--base", "HEAD").out


@pytest.mark.long
def test_a_kept_file_is_the_one_that_was_published_and_only_its_seed_forgets_it(project, store, monkeypatch, tmp_path):
    def after_the_rival(self, warehouse):
        assert warm("dbt", "build", "--select", "+sales", cwd=rival.path).code == 0
        return deliver(self, warehouse)

    files = {"w1.csv": week(1), "w2.csv": week(2)}
    project.feed("refunds", COLUMNS, files, keep_files=True)
    sales(project, files, keep_files=True).build()
    rival, deliver = throw_away(project.copy(tmp_path / "rival")), publishing.Deliver.run
    send(rival, "w1.csv", week(1, amount=6))
    with monkeypatch.context() as patch:
        patch.setattr(publishing.Deliver, "run", after_the_rival)
        assert "another job has published" in project.build("--select", "+sales", expect=1).out
    shutil.rmtree(project.path / "inbox")
    project.build()
    assert delivered(project) == pairs(100, amount=6) + pairs(200)

    project.edit("seeds/raw_sales.yml", "keep_files: true", "keep_files: false")
    send(project, "w1.csv", week(1, amount=7))
    project.build()
    remove(project, "w1.csv")
    assert "both keep w2.csv" in project.build(expect=1, airlock_forget_files=["w2.csv"]).out
    project.build(airlock_forget_files=["raw_sales/w2.csv"])
    assert (delivered(project), delivered(project, "refunds")) == (pairs(100, amount=7), pairs(100) + pairs(200))
    assert len([name for name in contents(store) if "/files/" in name]) == 3


@pytest.mark.slow
def test_a_warehouse_stays_with_its_store_and_upkeep_excludes_builds(project, store, monkeypatch):
    sales(project, {"w1.csv": week(1)}).build()
    target = target_of(Dbt(project.path))
    with alone_with_the_store(target):
        assert "`prune` or `erase` is at work" in warm("dbt", "build", cwd=project.path).out
    running = Running(target, "some-run")
    assert "a build is at work" in project.airlock("prune", "--keep", "1").err
    running.end()

    monkeypatch.setenv("AIRLOCK_STORE", "my-bucket/shop")
    assert "is empty or half set up" in project.build(expect=2).out
    monkeypatch.delenv("AIRLOCK_STORE")
    assert "has the ledger of another store" in project.build(expect=2).out
    throw_away(project).build()
    monkeypatch.setenv("AIRLOCK_STORE", store)
    assert "has the ledger of another store" in project.airlock("prune", "--keep", "1").err


@pytest.mark.slow
@each_change_on("s3")
@pytest.mark.parametrize("job", [pytest.param("Look", marks=pytest.mark.long), "Finish"])
def test_of_two_jobs_that_race_one_publishes_and_the_other_says_so(project, store, job, monkeypatch, tmp_path):
    def after_the_rival(self, warehouse):
        if not outcomes:
            outcomes.append(warm("dbt", "build", cwd=rival.path))
        return run(self, warehouse)

    sales(project, {"w1.csv": week(1)}).build()
    rival, outcomes, run = throw_away(project.copy(tmp_path / "rival")), [], getattr(publishing, job).run
    send(rival, "w2.csv", week(2))
    send(project, "w3.csv", week(3))
    send(project, "w4.csv", text([(400, 500)]))
    with monkeypatch.context() as patch:
        patch.setattr(getattr(publishing, job), "run", after_the_rival)
        assert "another job has published or rolled back sales" in project.build(expect=1).out
    assert (outcomes[0].code, delivered(project)) == (0, pairs(100) + pairs(200))
    assert sorted(project.query("from published.sales")) == pairs(100)

    send(project, "w2.csv", week(2))
    remove(project, "w4.csv")
    project.build()
    assert delivered(project) == sorted(project.query("from published.sales")) == pairs(100) + pairs(200) + pairs(300)
    statuses = project.query("select status from audit.runs order by recorded_at")
    assert statuses == [("published",), ("stopped",), ("published",), ("published",)]
    rival.build(expect=1)
    assert rival.query("select batch from audit.quarantine") == [("w4.csv",)]


@ON_BOTH
def test_a_write_that_is_overtaken_at_the_last_moment_changes_nothing(store, tmp_path):
    opened = open_store(store, tmp_path)
    for expected in (None, b"theirs"):
        with (
            pytest.raises(LostRace),
            opened.swapping("LATEST", expected if isinstance(opened, Bucket) else b"", b"ours"),
        ):
            opened.write("LATEST", b"theirs" + (expected or b""))
        assert opened.read("LATEST") != b"ours"
    with opened.swapping("LATEST", opened.read("LATEST"), b"ours"):
        pass
    assert opened.read("LATEST") == b"ours"
    opened.write("emptied", b"")
    assert (opened.read("emptied"), opened.read("absent")) == (b"", None)


@pytest.mark.slow
@each_change_on("folder")
def test_a_store_that_is_empty_is_never_a_first_run(project, store, monkeypatch):
    project.feed("sales", COLUMNS, {"w1.csv": week(1)})
    assert f"the store {store} is empty" in project.build(expect=2).out
    assert [project.airlock(*command).code for command in (["status"], ["prune", "--keep", "1"])] == [2, 2]
    with webhook() as hook:
        monkeypatch.setenv("AIRLOCK_NOTIFY", hook.address)
        assert (project.airlock("notify").code, "is empty" in hook.take()[0]["message"]) == (2, True)
    assert contents(store) == {}
    monkeypatch.setenv("AIRLOCK_STORE", "")
    assert "AIRLOCK_STORE is set, and empty" in project.build(expect=2).out
    assert not (project.path / "deliveries").exists()


@pytest.mark.long
def test_a_store_that_cannot_be_reached_is_never_a_first_run(project, monkeypatch):
    project.feed("sales", COLUMNS, {"w1.csv": week(1)})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_server(monkeypatch, *closed.getsockname())
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setenv("AIRLOCK_STORE", "s3://nowhere/shop")
        assert "the store s3://nowhere/shop cannot be used" in project.build(expect=2).out


@ON_S3
def test_a_bucket_that_ignores_conditions_is_refused(project, store, monkeypatch):
    monkeypatch.setattr(Bucket, "write_if", lambda bucket, name, content, _: bucket.write(name, content))
    assert "ignores conditional writes" in project.airlock("store").err
    assert "half set up" in project.airlock("status").err


@pytest.mark.long
@ON_S3
def test_a_listing_goes_past_its_first_page(store, tmp_path):
    opened, names = open_store(store, tmp_path), [f"{number:04}" for number in range(1005)]
    (tmp_path / "file").touch()
    opened.put({f"many/{name}/file": tmp_path / "file" for name in names})
    assert (opened.names("many"), len(opened.files("many"))) == (names, 1005)


@pytest.mark.long
@ON_S3
def test_the_requests_of_a_fresh_machine_do_not_grow_with_the_past(project, store, monkeypatch):
    async def counted(system, method, *given, **named):
        requests[-1] += 1
        return await call(system, method, *given, **named)

    requests, call = [0], S3FileSystem._call_s3
    monkeypatch.setattr(ledger, "MOST_FILES", 3)
    sales(project, {})
    monkeypatch.setattr(S3FileSystem, "_call_s3", counted)
    for number in range(1, 9):
        requests.append(0)
        send(project, "w1.csv", week(1, amount=number))
        throw_away(project).build()
    assert 0 < max(requests[-3:]) <= max(requests[:-3])
    assert project.query("select count(*), count(distinct run_id) from audit.runs") == [(8, 8)]


@pytest.mark.slow
@each_change_on("folder")
def test_after_a_kill_on_either_side_of_the_publishing_write_a_fresh_machine_carries_on(project, store):
    sales(project, {"w1.csv": week(1)}).build()
    send(project, "w2.csv", week(2))
    send(project, "w3.csv", text([(300, 500)]))
    assert kill_build(throw_away(project), '"audit"."runs" values').code == -signal.SIGKILL
    assert delivered(project) == pairs(100)
    assert throw_away(project).airlock("status", "--json").json()["sales"]["last_attempt"] == "unfinished"
    assert kill_build(throw_away(project), ("commit", '"audit"."runs" values')).code == -signal.SIGKILL
    assert delivered(project) == pairs(100) + pairs(200)

    remove(project, "w2.csv", "w3.csv")
    assert "the last delivery took w2.csv, now gone" in throw_away(project).build(expect=1).out
    assert project.query("select batch from audit.quarantine") == [("w3.csv",)] * 2


def test_the_default_store_outlives_the_warehouse_and_keeps_itself_out_of_git(project):
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": text([(200, 500)])}, [SMALL])
    project.build(expect=1)
    before = project.query("from audit.quarantine")
    (project.path / "warehouse.duckdb").unlink()
    shutil.rmtree(project.path / "reports")
    assert project.airlock("release", "sales", "w2.csv", "--reason", "A real order").code == 0
    assert project.query("from audit.quarantine") == before != []
    process("git", "init", cwd=project.path)
    assert ".airlock" not in process("git", "status", "--short", cwd=project.path).out


@pytest.mark.long
def test_the_guides_commands_take_a_job_from_nothing_to_a_bucket(tmp_path, monkeypatch):
    guide = (ROOT / "docs/guides/schedule.md").read_text()
    job = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", guide)[1])["jobs"]["build"]
    commands = [step["run"] for step in job["steps"] if "run" in step and not step["run"].startswith("pip")]
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    with serving_bucket(monkeypatch, "my-bucket") as bucket, webhook() as hook:
        (tmp_path / "w1.csv").write_text(week(1))
        assert airlock("init", tmp_path / "shop", "--name", "sales", "--from", tmp_path / "w1.csv").code == 0
        shop = Project(tmp_path / "shop")
        (contract,) = shop.path.glob("seeds/raw_sales.yml")
        contract.write_text(
            re.sub(r"files: .*", "files: s3://my-bucket/inbox/*.csv\n        quiet_seconds: 0", contract.read_text())
        )
        setting_up = re.search(r"(?s)```sh\n(.*?)```", guide)[1]
        assert process("bash", "-ec", f"{setting_up}\n{COMMITTING}", cwd=shop.path).code == 0

        environment = {"AIRLOCK_STORE": job["env"]["AIRLOCK_STORE"], "AIRLOCK_NOTIFY": hook.address}
        for day, (content, codes) in enumerate([(week(1), [0, 0]), (week(2) + "299,x\n", [1, 0])]):
            bucket.put_object(Key=f"inbox/w{day}.csv", Body=content)
            process("git", "clone", shop.path, tmp_path / f"day{day}", cwd=tmp_path)
            runs = [process("bash", "-c", command, cwd=tmp_path / f"day{day}", **environment) for command in commands]
            assert [run.code for run in runs] == codes, runs
        assert [message["title"] for message in hook.take()] == ["sales needs a person"]
        assert sorted(dbt_airlock.latest(deliveries="s3://my-bucket/shop/deliveries").table().fetchall()) == pairs(100)
