"""`airlock check`: what it finds, what it says that it could not apply, and that it changes nothing."""

import os
import pty
import subprocess
import sys
import termios
import time
from contextlib import suppress

import dbt_airlock
import duckdb
import pytest
from agreement import check_of_inbox, compare
from dbt_airlock import terminal
from dbt_airlock.checking import cache
from feeds import COLUMNS, HOLDING, pairs, send, text, week
from harness import BIN, ROOT, Project, process, rule, warn
from histories import as_csv, changed, learn, meters, name_of, started

RULES = [
    rule("in_range", "small", column_name="amount", max="{{ var('most', 100) }}", on_fail="set_aside"),
    rule("unique_key", "once", columns=["id"], on_fail="hold_batch"),
    rule("row_count", "enough", min=50),
]
DOUBLED = "select id, 2 * amount as doubled, _row_id, _batch from ({{ airlock.passed(ref('raw_sales')) }})"


@pytest.fixture(scope="module")
def shop(module_project):
    """Two weeks are delivered. Tests that change it take a copy."""
    project = module_project
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2)}, RULES, HOLDING)
    project.seed("raw_people", {"name": "text", "town": "text"}, {"people.csv": "name,town\nAda,Ely\n"})
    project.model("doubled", DOUBLED, [warn("in_range", "modest", column_name="doubled", max=100)], publish="sales")
    project.build()
    return project


@pytest.fixture
def sent(tmp_path):
    return Project(tmp_path / "sent").write


def check(project, *words, expect=0, **variables):
    run = project.airlock("check", *words, "--json", **variables)
    assert run.code == expect, run.out + run.err
    return run.json()


def places(found):
    return [(each["rule"], each["action"], each["file"], each["line"]) for each in found["failures"]]


def not_applied(found):
    return {each["name"]: each["why"] for each in found["rules"] if each["status"] == "not_applied"}


@pytest.mark.long
def test_a_file_is_judged_beside_a_running_build_and_nothing_changes(shop, sent):
    path, before = sent("w3.csv", week(3) + "7,500\n8,60\n"), shop.snapshot()
    with duckdb.connect(shop.path / "warehouse.duckdb"):
        run = process(BIN / "airlock", "check", path, cwd=shop.path)
    assert (run.code, run.out.splitlines()) == (
        0,
        [
            "w3.csv: PASSED, with rows set aside. Of 6 rules, 1 set rows aside, 1 warned, 4 passed.",
            "  ASIDE raw_sales: amount must be at most 100: 1 row (first: w3.csv line 32, '500')",
            "  WARN  doubled: doubled must be at most 100: 1 row (first: w3.csv line 33, '120')",
            "  Judged 32 rows as raw_sales, together with 2 files that readers have. Nothing was changed.",
        ],
    )
    assert shop.snapshot() == before


def test_a_bad_file_is_named_with_its_line_and_remedy(shop, sent):
    run = shop.airlock("check", sent("w3.csv", week(3).replace("302,5", "302,$5")))
    assert (run.code, run.out.splitlines()[1:3]) == (
        1,
        [
            "  HELD  w3.csv: amount: 1 of 30 values is not a number (first: line 4, '$5')",
            '        If the unit changes nothing, set `strip_prefix: "$"` in the column\'s meta.airlock in '
            "seeds/raw_sales.yml.",
        ],
    )


def test_keys_are_held_against_what_readers_have(shop, sent):
    repeat = sent("w3.csv", week(3) + "100,5\n")
    assert places(check(shop, repeat, expect=1)) == [("once", "hold_batch", "w3.csv", 32)]
    alone = check(shop, repeat, "--alone")
    assert (alone["verdict"], not_applied(alone)) == ("pass", {"enough": "it needs the feed's other files"})
    assert check(shop, sent("w1.csv", week(1, amount=6)))["verdict"] == "pass"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("w1.csv", week(1, count=25), "w1.csv was overwritten, and 25 of its rows pass, where 30 did before"),
        ("w3.csv", text(pairs(300, 8) + pairs(400, 2, 500)), "in w3.csv, 2 of 10 rows were set aside, more than 10%"),
        ("w3.csv", "id,amount\n", "w3.csv: the file has a header but no rows"),
        ("w3.csv", b"id,amount\n1,\xe9\n", "w3.csv: the text is not valid utf-8"),
    ],
)
def test_what_would_stop_a_build_or_hold_the_file_fails(shop, sent, name, content, words):
    found = check(shop, sent(name, content), "--feed", "sales", expect=1)
    assert words in found["findings"][0]["message"]


def test_the_feed_is_found_by_its_header(shop, sent):
    assert check(shop, sent("new.csv", "Town,name,extra\nEly,Bo,1\n"))["feeds"] == ["raw_people"]
    for words, message in {
        (sent("odd.csv", "a,b\n1,2\n"),): "odd.csv has the header of none of the feeds raw_people, raw_sales",
        (sent("w3.csv", week(3)), "--feed", "sale"): "there is no feed or dataset 'sale'",
        ("nowhere.csv",): "nowhere.csv does not exist",
    }.items():
        run = shop.airlock("check", *words)
        assert (run.code, message in run.err) == (2, True), run.err


@pytest.mark.slow
def test_new_deliveries_count_without_compiling_and_lost_ones_are_said(shop, sent, tmp_path, monkeypatch):
    project, repeat = shop.copy(tmp_path / "copy"), sent("w4.csv", week(4) + "300,5\n")
    send(project, "w3.csv", week(3))
    assert check(project, repeat)["earlier_files"] == 2
    monkeypatch.setattr(cache, "run_compiler", None)
    project.build()
    assert places(check(project, repeat, expect=1)) == [("once", "hold_batch", "w4.csv", 32)]
    (project.path / "inbox/raw_sales/w3.csv").unlink()
    why = "it needs w3.csv as readers have it, and that has left the inbox"
    assert not_applied(check(project, repeat)) == {"once": why, "enough": why}


@pytest.mark.slow
def test_each_edit_is_seen_by_the_next_check(shop, sent, tmp_path, monkeypatch):
    project, path = shop.copy(tmp_path / "copy"), sent("w3.csv", week(3) + "7,40\n")

    def reasons(**variables):
        return sorted(
            {each["reason"] for each in project.airlock("check", path, "--json", **variables).json()["failures"]}
        )

    assert reasons() == []
    assert reasons(most=30) == ["amount must be at most 30"]
    project.edit("models/doubled.sql", "2 *", "{{ env_var('TIMES', 3) }} *")
    assert reasons() == ["doubled must be at most 100"]
    monkeypatch.setenv("TIMES", "2")
    assert reasons() == []
    project.write("dbt_project.yml", (project.path / "dbt_project.yml").read_text() + "\nvars: {most: 20}\n")
    assert reasons() == ["amount must be at most 20"]
    project.edit("vendor/airlock/macros/rules/row/in_range.sql", " must be ", " ought to be ")
    assert reasons() == ["amount ought to be at most 20"]

    # With the file's size and time as they were.
    contract = project.path / "seeds/raw_sales.yml"
    status = contract.stat()
    project.edit("seeds/raw_sales.yml", "data_type: integer", "data_type: boolean")
    os.utime(contract, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert any("true or false" in reason for reason in reasons())


@pytest.mark.long
def test_on_the_examples_a_serving_file_passes_and_a_new_baseline_is_seen(examples, sent):
    header, *rows = (ROOT / "seeds/helpdesk/raw_tickets.csv").read_text().splitlines(keepends=True)
    thousands = ROOT / "samples/orders/drifting/2026-W10-thousands.csv"
    assert "against 627.21 in the baseline" in check(examples, thousands)["findings"][0]["message"]
    examples.edit("seeds/orders/orders_baseline.csv", "627.21", "0.7")
    assert check(examples, thousands)["findings"] == []
    serving = check(examples, sent("serving.csv", "".join([header, *rows[-200:]])))
    assert not_applied(serving)["train_has_rows"] == "it needs the feed's other files"


@pytest.mark.slow
def test_what_a_check_cannot_apply_is_said_and_never_passes(project, sent):
    feed_rules = [
        rule("arrives", "monthly", every="month", as_of="2026-02-15"),
        rule("exists_in", "known", column_name="id", to="source('erp', 'ids')", field="id"),
        warn("one_of", "blind", column_name="amount", values=[5], config={"where": "id < 0"}),
    ]
    project.feed("sales", COLUMNS, {"2026-01.csv": week(1)}, feed_rules, period="%Y-%m")
    project.write("models/erp.yml", {"sources": [{"name": "erp", "tables": [{"name": "ids"}]}]})
    rows = "select * from {{ ref('sales') }}"
    asking = "{% if execute %}{% do adapter.execute('select 1') %}{% endif %}"
    for name, (sql, config) in {
        "train": (rows + " where id < 0", {}),
        "asks": (asking + rows, {}),
        "hooked": (rows, {"materialized": "table", "post_hook": "delete from {{ this }} where id = 1"}),
    }.items():
        project.model(name, sql, [rule("rate_between", f"on_{name}", condition="id > 0", min=0.5)], config)
    found = check(project, sent("2026-02.csv", week(2)))
    assert not_applied(found) == {
        "monthly": "only a build can apply it",
        "known": "it needs the source erp.ids, and a check does not open the warehouse",
        "blind": "it found no values to judge",
        "on_train": "no row of these files reaches train",
        "on_asks": "asks asks the warehouse for values while dbt writes its SQL",
        "on_hooked": "hooked has a hook that may change its rows",
    }
    assert [each["status"] for each in found["rules"]].count("pass") == 2


@pytest.mark.slow
def test_a_rule_that_cannot_run_fails_the_check_and_the_clock_is_read_anew(project, sent):
    now = rule("in_range", "past", column_name="at", max="{{ run_started_at }}")
    cast = rule("holds", "numeric", expression="cast(code as integer) > 0")
    project.feed(
        "log",
        {"at": "timestamp", "code": "text"},
        {},
        [now, cast, {"not_null": {"name": "coded", "column_name": "code"}}],
    )
    found = check(project, sent("a.csv", "at,code\n2020-01-01 00:00:00,x\n2020-01-01 00:00:00,\n"), expect=1)
    assert [each["status"] for each in found["rules"] if each["name"] in ("numeric", "coded")] == ["stop", "error"]
    assert places(found) == [("coded", "stop", "a.csv", 3)]
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() + 1))
    time.sleep(1)
    assert check(project, sent("a.csv", f"at,code\n{moment},1\n"))["verdict"] == "pass"


@pytest.mark.slow
def test_dbts_own_tests_keep_their_thresholds(project, sent):
    configs = {
        "under": {"warn_if": "> 1", "error_if": "> 1"},
        "between": {"error_if": "> 1"},
        "unstored": {"store_failures": False},
        "blind": {"where": "id < 0"},
        "needs_one": {"where": "id = 1", "error_if": "< 1"},
    }
    tests = [{"not_null": {"name": name, "column_name": "amount", "config": each}} for name, each in configs.items()]
    project.feed("sales", COLUMNS, {}, tests)
    inlined = {"not_null": {"name": "inlined", "column_name": "amount"}}
    project.model("passing", "select * from {{ ref('sales') }}", [inlined], {"materialized": "ephemeral"})
    project.model("shown", "select * from {{ ref('passing') }}", publish="sales")
    found = check(project, sent("w1.csv", "id,amount\n1,5\n2,\n"), expect=1)
    assert {each["name"]: each["status"] for each in found["rules"] if each["name"] in [*configs, "inlined"]} == {
        "inlined": "stop",
        "under": "pass",
        "between": "warn",
        "unstored": "stop",
        "blind": "not_applied",
        "needs_one": "stop",
    }


@pytest.mark.slow
def test_a_short_snapshot_fails_and_an_old_one_still_shows_its_faults(project, sent):
    project.feed("sales", COLUMNS, {"s5.csv": week(1)}, RULES[:2], mode="snapshot")
    project.build()
    assert check(project, sent("s6.csv", week(1, amount=6)))["verdict"] == "pass"
    found = check(project, sent("s6.csv", week(1, count=20)), expect=1)
    assert "s6.csv is the new snapshot, and 20 of its rows pass, where 30 did" in found["findings"][0]["message"]
    assert places(check(project, sent("s4.csv", week(1) + "7,500\n"))) == [("small", "set_aside", "s4.csv", 32)]


@pytest.mark.long
def test_learnt_rules_use_the_history_and_heed_its_waivers(tmp_path, sent):
    project = started(tmp_path, "meters", {day: meters(day) for day in range(30)})
    learn(project, "meters")
    project.build()

    def day(number, factor=1):
        return name_of(number), as_csv(changed(meters(number), "level", lambda level: round(factor * level, 1)))

    assert check(project, sent(*day(30)))["verdict"] == "pass"
    assert check(project, sent(*day(30, 100)), expect=1)["verdict"] == "hold_batch"
    project.write(f"inbox/meters/{name_of(30)}", day(30, 100)[1])
    project.build(expect=1)
    assert check(project, sent(*day(31, 100)), expect=1)["verdict"] == "hold_batch"
    assert project.airlock("release", "meters", name_of(30), "--reason", "New unit").code == 0
    assert check(project, sent(*day(31, 100)))["verdict"] == "pass"
    assert check(project, sent(*day(30, 200)), expect=1)["verdict"] == "hold_batch"

    project.write(f"inbox/meters/{name_of(31)}", day(31, 100)[1])
    checked = check_of_inbox(project)
    project.build()
    assert compare(project, *checked)[1] == {}


@pytest.mark.slow
def test_what_a_file_does_to_other_rows_and_models_is_found(project, sent):
    known = rule(
        "exists_in", "known", column_name="amount", to="ref('raw_prices')", field="price", on_fail="hold_batch"
    )
    project.seed("raw_prices", {"price": "integer"}, {"prices.csv": "price\n5\n60\n70\n500\n"})
    project.feed(
        "sales", COLUMNS, {"w1.csv": week(1), "w2.csv": text(pairs(200, 8) + pairs(300, 2, 500))}, [RULES[0], known]
    )
    project.edit("models/sales.sql", "{{", "-- depends_on: {{ ref('raw_prices') }}\n{{")
    totals = "select amount, amount as _batch, count(*) as n from {{ ref('sales') }} group by amount"
    project.model("totals", totals, [rule("in_range", "few", column_name="n", max=50, on_fail="hold_batch")])
    project.model("counts", "{{ airlock.passed(ref('totals')) }}", publish="sales")
    keyed = [rule("in_range", "fair", column_name="amount", max=60, on_fail="set_aside")]
    project.model("keyed", "select id, amount from {{ ref('sales') }}", keyed, key=["id"])
    project.model(
        "narrow", "select cast(id as smallint) as id from ({{ airlock.passed(ref('keyed')) }})", publish="sales"
    )
    project.build(expect=1)
    assert project.airlock("release", "sales", "w2.csv", "--reason", "Known").code == 0
    project.build()

    def first_finding(name, content):
        return check(project, sent(name, content), expect=1)["findings"][0]["message"]

    assert check(project, sent("w3.csv", week(4, count=5)))["findings"] == []
    assert "totals: n must be at most 50" in first_finding("w3.csv", week(4))
    assert "narrow could not be built" in first_finding("w3.csv", "id,amount\n99999,5\n")
    other_prices = check(project, sent("prices.csv", "price\n6\n60\n70\n500\n"), expect=1)["findings"]
    unknown = [each for each in other_prices if "amount must exist in raw_prices" in each["message"]]
    assert [each["action"] for each in unknown] == ["hold_batch"]
    result = dbt_airlock.check(sent("w3.csv", text([*pairs(400, 19, 60), (7, 70)])), project_dir=project.path)
    assert result.failed.fetchall() == [(7, 70, "w3.csv", 21, "amount must be at most 60")]
    send(project, "w9.csv", week(9))
    project.write("inbox/raw_prices/prices.csv", "price\n5\n500\nmany\n")
    assert "raw_prices: price is not a number" in first_finding("w3.csv", week(4, count=5))
    assert "Not compared with w9.csv in the inbox" in project.airlock("check", sent("w3.csv", week(4))).out


@pytest.mark.slow
def test_rows_set_aside_in_models_that_mix_or_renumber_them(project, sent):
    def small(name):
        return [rule("in_range", name, column_name="amount", max=100, on_fail="set_aside")]

    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2)})
    summed = "select id, sum(amount) as amount, min(_row_id) as _row_id, min(_batch) as _batch"
    project.model("summed", summed + " from {{ ref('sales') }} group by id", small("small_sum"))
    project.model("shifted", "select id - 200 as id, amount from {{ ref('sales') }}", small("small_row"), key=["id"])
    for name in ("summed", "shifted"):
        project.model(f"good_{name}", f"{{{{ airlock.passed(ref('{name}')) }}}}", publish="sales")
    project.build()

    def messages(rows):
        return " ".join(each["message"] for each in check(project, sent("w3.csv", text(rows)), expect=1)["findings"])

    assert "summed: 10 of 80 rows were set aside" in messages(pairs(100, 10, 99) + pairs(300, 20))
    assert "shifted: 20 of 90 rows were set aside" in messages(pairs(300, 10) + pairs(310, 20, 500))
    result = dbt_airlock.check(sent("w3.csv", week(3).replace("305,5", "305,500")), project_dir=project.path)
    assert (len(result.passed), "cannot be traced" in result.failed.fetchall()[0][-1]) == (0, True)


@pytest.mark.slow
def test_a_waived_limit_holds_for_its_own_batch_alone(project, sent):
    def rows(first):
        return text(pairs(first, 8) + pairs(first + 8, 2, 500) + pairs(first + 100, 60))

    project.feed("sales", COLUMNS, {"w1.csv": rows(100)}, RULES[:1], batch="id // 100")
    project.build(expect=1)
    assert project.airlock("release", "sales", "1", "--reason", "Known").code == 0
    project.build()
    assert check(project, sent("w1.csv", rows(100)))["verdict"] == "set_aside"
    found = check(project, sent("w2.csv", rows(300)), expect=1)
    assert "in 3, 2 of 10 rows were set aside" in found["findings"][0]["message"]


def test_long_work_shows_on_a_terminal_and_not_in_a_log():
    work = f"""
import time, {terminal.__name__} as terminal
terminal.QUIET_SECONDS, terminal.TICK_SECONDS = 0, 0.01
with terminal.working("Loading sales") as step:
    step("file 2 of 9")
    time.sleep(0.5)"""
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    subprocess.run([sys.executable, "-c", work], stderr=writer, check=True)
    os.close(writer)
    shown = b""
    with suppress(OSError):
        while more := os.read(reader, 4096):
            shown += more
    assert b"Loading sales, file 2 of 9 [00:0" in shown
    assert process(sys.executable, "-c", work, cwd=ROOT).out == ""
