"""Being told, and putting things right."""

import csv
import json
import re
import shlex
import shutil
import signal
import socketserver
import subprocess
import sys

import pytest
from dbt_airlock import plugin
from dbt_airlock.delivery.attempts import Running
from dbt_airlock.operate.addresses import read_addresses
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import target_of
from feeds import (
    COLUMNS,
    HOLDING,
    kill_build,
    pairs,
    readers_have,
    remove,
    self_signed,
    send,
    serving,
    text,
    webhook,
    week,
)
from harness import Project, airlock, read_csv, rule

SMALL = rule("in_range", "small", column_name="amount", max=100)
HOLD_WAREHOUSE = "import duckdb, sys; held = duckdb.connect('warehouse.duckdb'); print(flush=True); sys.stdin.read()"


@pytest.fixture(scope="module")
def two_versions(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"w1.csv": week(1)}, [SMALL], HOLDING)
    project.build()
    send(project, "w2.csv", week(2))
    project.build()
    return project


@pytest.fixture
def sales(two_versions, tmp_path):
    return two_versions.copy(tmp_path / "project")


@pytest.fixture
def hook(monkeypatch):
    with webhook() as server:
        monkeypatch.setenv("AIRLOCK_NOTIFY", server.address)
        yield server


def status(project, *options):
    run = project.airlock("status", "--json", *options)
    found = run.json()["sales"]
    assert run.code == int(bool(found["needs"]))
    return found


def told(project, hook, *options):
    assert project.airlock("notify", *options).code == 0
    return hook.take()


def versions(project):
    return {path.parent.name for path in project.path.glob("deliveries/sales/*/MANIFEST.json")} - {"current"}


class TestBeingTold:
    @pytest.mark.slow
    def test_one_message_for_each_new_fault_and_one_for_recovery(self, sales, hook):
        assert (told(sales, hook), status(sales)["version"]) == ([], sales.latest("sales"))
        send(sales, "<!channel>.csv", week(3, 28) + "398,Ms Private\n399,Mr Private\n")
        sales.build(expect=1)
        (message,) = told(sales, hook)
        assert (message["title"], message["type"]) == ("sales needs a person", "failure")
        assert "!channel>.csv is held: 2 failures in amount; expected that every value is of" in message["message"]
        assert "airlock dismiss sales" in message["message"]
        assert [word for word in ("Private", "<!") if word in message["message"]] == []

        send(sales, "w4.csv", week(4, amount=500))
        sales.build(expect=1)
        states = {(each["batch"], each["state"]) for each in sales.report("sales")["failures"]}
        assert states == {("<!channel>.csv", "continuing"), ("w4.csv", "new")}
        (message,) = told(sales, hook, "--values")
        assert "w4.csv stops the dataset: 30 failures in amount" in message["message"]
        assert "Ms Private" in message["message"]
        sales.build(expect=1)
        assert told(sales, hook) == []

        remove(sales, "w4.csv", "<!channel>.csv")
        sales.build(airlock_check_only=True)
        assert (len(status(sales)["needs"]), told(sales, hook)) == (2, [])
        sales.build()
        assert sorted(each["batch"] for each in sales.report("sales")["resolved"]) == ["<!channel>.csv", "w4.csv"]
        assert [message["title"] for message in told(sales, hook) + told(sales, hook)] == ["sales has recovered"]

    def test_a_message_names_a_files_own_fault_and_its_command_can_be_pasted(self, sales, hook):
        remove(sales, "w1.csv")
        send(sales, "w2_v2.csv", week(2, amount=6))
        sales.build(expect=1)
        (message,) = told(sales, hook)
        assert "w2_v2.csv is held: it repeats rows" in message["message"]
        assert """--vars '{"airlock_forget_files": ["w1.csv"]}'""" in message["message"]

    @pytest.mark.slow
    def test_a_files_name_stays_text_and_the_commands_work_as_printed(self, sales, hook):
        def message():
            body = told(sales, hook)[0]["message"]
            assert [active for active in ("@", "<", "](") if active in body] == []
            return body

        names = ["-@everyone <@1>  `it's` [a](b).csv", "%2D~.csv"]
        for number, name in enumerate(names, start=3):
            send(sales, name, week(number) + f"{number},x\n")
        sales.build(expect=1)
        body = message()
        releasing, dismissing = (re.findall(rf"`airlock ({verb} [^`]+)`", body) for verb in ("release", "dismiss"))
        assert sales.airlock(*shlex.split(dismissing[0]), "--reason", "No", "--json").json()["batches"] == names[1:]
        assert sales.airlock(*shlex.split(releasing[1]), "--reason", "Yes", "--json").json()["batch"] == names[0]
        sales.build()
        remove(sales, names[0])
        sales.build(expect=1)
        (variables,) = re.findall(r"--vars '([^']+)'", message())
        assert json.loads(variables) == {"airlock_forget_files": names[:1]}

    def test_a_send_that_fails_is_tried_again_for_that_address_alone(self, sales, hook, monkeypatch):
        with webhook() as other:
            monkeypatch.setenv("AIRLOCK_NOTIFY", f"{hook.address} {other.address}")
            other.status = 500
            failed = sales.airlock("notify", "--max-hours", "0.000001")
            assert (failed.code, len(hook.take()), "s3cr3t" in failed.out + failed.err) == (1, 1, False)
            other.status = 200
            assert told(sales, hook, "--max-hours", "0.000001") == []
            assert "no build has finished since" in other.take()[0]["message"]
            assert told(sales, hook) == []
        assert not any(b"s3cr3t" in content for content in sales.snapshot().values())
        monkeypatch.setenv("AIRLOCK_NOTIFY", "nothing://s3cr3t")
        refused = sales.airlock("notify")
        assert (refused.code, "s3cr3t" in refused.err) == (2, False)

    @pytest.mark.parametrize(
        ("code", "cause"),
        [(302, "302 Found, a redirect. Give the address that it leads to"), (429, "429 Too Many Requests")],
    )
    def test_a_message_that_is_not_taken_is_not_told_and_the_cause_is_given(self, project, hook, code, cause):
        hook.status = code
        run = project.airlock("notify")
        assert (run.code, run.out) == (
            1,
            f"Could not tell JSON (address 1) that project needs a person: it answered {cause}. "
            "The next `airlock notify` tries again.\n",
        )
        hook.status = 200
        assert [message["title"] for message in told(project, hook)] == ["project needs a person"]

    def test_a_false_certificate_is_refused_and_named(self, project, monkeypatch, tmp_path):
        class Mail(socketserver.BaseRequestHandler):
            def handle(self):
                greeted.append(self.client_address)

        tls, greeted = self_signed(tmp_path), []
        mail = socketserver.TCPServer(("127.0.0.1", 0), Mail)
        mail.socket = tls.wrap_socket(mail.socket, server_side=True)
        by_mail = f"mailtos://me:s3cr3t@127.0.0.1:{mail.server_address[1]}?mode=ssl&from=me@example.org"
        with webhook(tls) as hook, serving(mail):
            monkeypatch.setenv("AIRLOCK_NOTIFY", f"{hook.address} {by_mail}")
            run = project.airlock("notify")
        assert (run.code, hook.take(), greeted, "s3cr3t" in run.out + run.err) == (1, [], [], False)
        assert ["certificate verify failed: self" in line for line in run.out.splitlines()] == [True, True]

    @pytest.mark.parametrize(
        ("address", "scheme"),
        [
            ("mailto://me:s3cr3t@example.org", "mailtos"),
            ("mailtos://me:s3cr3t@example.org?mode=insecure", "mailtos"),
            ("mailto://localhost?user=me&pass=s3cr3t&smtp=mail.example.org&from=me@example.org", "mailtos"),
            ("json://me:s3cr3t@example.org", "jsons"),
            ("mailtos://me:s3cr3t@example.org", None),
            ("mailto://me:s3cr3t@example.org?mode=starttls", None),
            ("mailto://me:s3cr3t@example.org?smtp=localhost", None),
            ("json://me:s3cr3t@127.0.0.1", None),
            ("json://example.org", None),
        ],
    )
    def test_a_password_without_tls_is_refused_except_on_loopback(self, address, scheme):
        usable, refusals = read_addresses(address)
        refusal = (
            "address 1 in AIRLOCK_NOTIFY would send its password without TLS. "
            f"Begin it with {scheme}://, and set no `mode` that turns TLS off."
        )
        assert (len(usable), refusals) == ((0, [refusal]) if scheme else (1, []))

    def test_a_refused_address_does_not_silence_the_others(self, project, hook, monkeypatch):
        monkeypatch.setenv("AIRLOCK_NOTIFY", f"nothing://s3cr3t {hook.address}")
        run = project.airlock("notify")
        assert (run.code, "address 1 in AIRLOCK_NOTIFY is not one" in run.err, len(hook.take())) == (2, True, 1)

    @pytest.mark.slow
    def test_t13_a_build_that_was_killed_locked_out_or_never_parsed(self, sales, hook, monkeypatch):
        assert kill_build(sales, '"audit"."runs" values').code == -signal.SIGKILL
        assert status(sales)["last_attempt"] == "unfinished"
        assert "did not finish" in told(sales, hook)[0]["message"]
        sales.build()
        assert (status(sales)["last_attempt"], told(sales, hook)[0]["title"]) == ("finished", "sales has recovered")

        monkeypatch.setattr(plugin, "LOCK_WAIT_SECONDS", 0)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", HOLD_WAREHOUSE], cwd=sales.path, **pipes) as holder:
            holder.stdout.readline()
            assert status(sales)["needs"] == []
            sales.build(expect=2)
            assert status(sales)["last_attempt"] == "unfinished"
        sales.build()
        sales.write("models/broken.yml", "models: [")
        sales.build(expect=2)
        assert status(sales)["last_attempt"] == "unfinished"

    def test_a_build_that_is_running_needs_nobody(self, sales):
        running = Running(target_of(Dbt(sales.path)), "some-run")
        assert (status(sales)["last_attempt"], status(sales)["needs"]) == ("running", [])
        running.end()
        assert status(sales)["last_attempt"] == "unfinished"

    def test_a_build_that_died_is_remembered_after_dbt_clean(self, sales):
        Running(target_of(Dbt(sales.path)), "some-run").end()
        assert (sales.dbt("clean").code, (sales.path / "target").exists()) == (0, False)
        assert status(sales)["last_attempt"] == "unfinished"

        where_it_was_kept_before = sales.path / "target/airlock"
        where_it_was_kept_before.mkdir(parents=True)
        shutil.move(sales.path / ".airlock/status/attempts", where_it_was_kept_before)
        assert status(sales)["last_attempt"] == "unfinished"
        assert sales.dbt("clean").code == 0
        assert status(sales)["last_attempt"] == "unfinished"


class TestVersions:
    @pytest.mark.slow
    def test_a_rollback_holds_until_it_is_ended(self, sales):
        (first,) = versions(sales) - {sales.latest("sales")}
        sales.model("extra", "select 1 as n", publish="sales")
        sales.build()
        newest = sales.latest("sales")
        assert sales.airlock("rollback", "sales", "0123456789ab", "--reason", "A typo").code == 2
        assert sales.airlock("rollback", "sales", first, "--reason", "Week 2's prices are wrong").code == 0
        assert (readers_have(sales), sales.latest("sales")) == (pairs(100), first)
        assert sales.query("select table_name from duckdb_tables() where schema_name = 'published'") == [("sales",)]

        remove(sales, "w2.csv")
        send(sales, "w3.csv", week(3))
        assert "sales: ROLLED BACK" in sales.build().out
        assert (readers_have(sales), status(sales)["rollback"]["reason"]) == (pairs(100), "Week 2's prices are wrong")
        assert sales.airlock("prune", "--keep", "1").code == 0
        assert versions(sales) == {first, newest}

        assert sales.airlock("rollback", "sales", "--end").code == 0
        sales.build()
        assert (readers_have(sales), status(sales)["rollback"]) == (pairs(100) + pairs(300), None)

    @pytest.mark.slow
    def test_a_build_that_publishes_nothing_makes_the_tables_again_from_the_delivery(self, sales):
        (first,) = versions(sales) - {sales.latest("sales")}
        warehouse = sales.path / "warehouse.duckdb"
        with_both_weeks = warehouse.read_bytes()
        assert sales.airlock("rollback", "sales", first, "--reason", "Wrong").code == 0
        warehouse.unlink()
        assert f"The published tables of sales were made again from version {first}." in sales.build().out
        assert readers_have(sales) == pairs(100)

        warehouse.write_bytes(with_both_weeks)
        send(sales, "w3.csv", week(3, amount=500))
        sales.build(expect=1)
        assert readers_have(sales) == pairs(100)

        assert sales.airlock("rollback", "sales", "--end").code == 0
        sales.query("drop table published.sales")
        (sales.path / "deliveries/sales/current").unlink()
        sales.build(expect=1)
        assert readers_have(sales) == pairs(100)
        remove(sales, "w3.csv")
        sales.build()
        assert readers_have(sales) == pairs(100) + pairs(200)

    def test_a_current_that_is_not_airlocks_stops_the_dataset_and_is_left_alone(self, sales):
        folder, before = sales.path / "deliveries/sales", sales.latest("sales")
        current, (first,) = folder / "current", versions(sales) - {before}
        move_it = f"{current} is not Airlock's link to the version in LATEST"

        def assert_is_named():
            assert [need["message"].startswith(move_it) for need in status(sales)["needs"]] == [True]
            verified = airlock("verify", folder)
            assert (verified.code, move_it in verified.out) == (1, True)

        for own_link in (sales.path / "inbox", "nowhere", first):
            current.unlink()
            current.symlink_to(own_link)
            assert_is_named()
        current.unlink()
        shutil.copytree(sales.delivery("sales"), current)
        (current / "notes.txt").write_text("Mine")
        assert move_it in sales.airlock("rollback", "sales", first, "--reason", "Wrong").err
        send(sales, "w3.csv", week(3))
        assert move_it in sales.build(expect=1).out
        assert_is_named()
        assert (sales.latest("sales"), (current / "notes.txt").read_text()) == (before, "Mine")

        (current / "notes.txt").unlink()
        sales.build()
        assert readers_have(sales) == pairs(100) + pairs(200) + pairs(300)

    def test_a_rollback_that_was_cut_short_keeps_builds_red(self, sales):
        (first,) = versions(sales) - {sales.latest("sales")}
        begun = {"version": first, "reason": "Wrong", "at": "2026-01-01T00:00:00+00:00", "is_complete": False}
        sales.write("deliveries/sales/ROLLBACK.json", json.dumps(begun))
        assert [need["key"] for need in status(sales)["needs"]] == ["rollback"]
        assert "did not finish. Run `airlock rollback` again" in sales.build(expect=1).out

    @pytest.mark.slow
    def test_t12_equal_files_are_stored_once_and_prune_keeps_the_newest(self, sales):
        before = sales.latest("sales")
        sales.edit("seeds/raw_sales.yml", "max: 100", "max: 99")
        sales.build()
        for name in ("sales.csv", "sales.parquet"):
            assert (sales.delivery("sales") / name).samefile(sales.path / "deliveries/sales" / before / name)
        sales.write("deliveries/sales/mine/MANIFEST.json", "{}")
        assert len(sales.airlock("prune", "--keep", "2", "--dry-run", "--json").json()["sales"]["removed"]) == 1
        assert (len(versions(sales)), sales.airlock("prune", "--keep", "0").code) == (4, 2)
        assert sales.airlock("prune", "sales", "--keep", "2").code == 0
        assert versions(sales) == {before, sales.latest("sales"), "mine"}
        assert airlock("verify", sales.path / "deliveries/sales/current").code == 0


@pytest.mark.slow
def test_rejects_are_the_senders_own_rows_and_safe_to_open(sales):
    send(sales, "w3.csv", "Note,AMOUNT,Id\n=1+1,0500,300\nfine,5,301\n@x,-2 pcs,-302\nshort\n")
    send(sales, "w4.csv", "id\n400\n")
    sales.build(expect=1)
    assert "It has some in: w3.csv, w4.csv." in sales.airlock("rejects", "sales", "w3").err
    assert sales.airlock("rejects", "sales").code == 0
    with (sales.path / "reports/sales.rejects.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    ragged = "the row is ragged: not the header's number of fields, or the header again"
    assert rows == [
        ["file", "line", "outcome", "reason", "Note", "AMOUNT", "Id", "the line as written"],
        ["w3.csv", "2", "stops the dataset", "amount must be at most 100", "'=1+1", "0500", "300", ""],
        ["w3.csv", "4", "holds the batch", "amount is not a number", "'@x", "'-2 pcs", "-302", ""],
        ["w3.csv", "5", "holds the batch", ragged, "", "", "", "short"],
        ["w4.csv", "1", "holds the batch", "column amount is missing", "", "", "", ""],
    ]


class TestRowDiff:
    def test_between_two_files(self, tmp_path):
        (tmp_path / "old.csv").write_text("id,price,name\n1,1.5,a\n2,2.5,b\n3,3.5,\n")
        (tmp_path / "new.csv").write_text("Name;ID;price;more\na;1;1.50;x\n=c;3;3.75;x\nd;4;4.5;x\n")
        files = [tmp_path / "old.csv", tmp_path / "new.csv"]
        run = airlock("diff", *files, "--rows", "--key", "id", "--json", "--out", tmp_path / "changes.csv")
        found = run.json()["new.csv"]
        assert (run.code, [found[key] for key in ("added", "removed", "changed", "same")]) == (1, [1, 1, 1, 1])
        assert [list(each.values()) for each in found["first"]] == [
            ["removed", "ID=2", None, None, None],
            ["changed", "ID=3", "Name", None, "=c"],
            ["changed", "ID=3", "price", "3.50", "3.75"],
            ["added", "ID=4", None, None, None],
        ]
        assert found["not_compared"] == ["more"]
        assert [row[6:] for row in read_csv(tmp_path / "changes.csv")] == [
            ["id", "price", "name", "more"],
            ["2", "2.5", "b", ""],
            ["3", "3.75", "'=c", "x"],
            ["3", "3.75", "'=c", "x"],
            ["4", "4.5", "d", "x"],
        ]
        assert airlock("diff", files[0], files[0], "--rows", "--key", "id").code == 0
        assert airlock("diff", *files, "--rows", "--key", "id", "--out", files[1]).code == 2
        assert "several rows with more=x" in airlock("diff", files[1], files[1], "--rows", "--key", "more").err

    def test_between_two_versions(self, sales):
        old = sales.delivery("sales")
        send(sales, "w2.csv", text([(200, 6), *pairs(202, 29)]))
        sales.build()
        assert "--key must name columns of sales" in airlock("diff", old, old.parent, "--rows").err
        assert airlock("diff", old, old.parent, "--rows", "--key", "id").out.splitlines() == [
            "sales: 1 row added, 1 removed, 1 changed and 58 the same.",
            "  amount changed in 1 row",
            "  changed  id=200: amount '5' -> '6'",
            "  removed  id=201",
            "  added    id=230",
        ]
