"""What a build prints: where the verdict stands, how long it is, and that its advice can be followed."""

import os
import pty
import re
import shlex
import subprocess

import pytest
from harness import BIN, rule, warn

FRAME = "=" * 80
HOLDING = [rule("matches_header", on_fail="hold_batch"), rule("parses", on_fail="hold_batch")]


def verdicts(out):
    return [text.strip("\n").splitlines() for text in out.split(FRAME)[1:]]


@pytest.mark.slow
def test_one_cause_in_75_files_is_one_finding(project):
    files = {f"w{n:02}.csv": f"id,count,price\n{n},{n}00,${n}\n" + f"{n},1,$2\n" * (n % 2) for n in range(1, 76)}
    mean = rule("aggregate", "mean", expression="avg(count)", max=9, by_batch=True, on_fail="warn")
    columns = {"id": "integer", "count": "integer", "price": "integer", "shop": "text"}
    project.feed("sales", columns, files, [mean])
    ((_, *lines),) = verdicts(project.build(expect=1).out)
    findings = [line for line in lines if re.match("  [A-Z]{4} ", line)]
    assert findings == [
        "  FAIL  w01.csv: column shop is missing. The same goes for 74 more files, up to w75.csv",
        "  FAIL  w01.csv: price: 2 of 2 values are not a number (first: line 2, '$1'). "
        "The same goes for 74 more files, up to w75.csv",
        "  WARN  raw_sales w01.csv: avg(count) is 50.5; it must be at most 9. "
        "The same goes for 74 more batches, up to w75.csv",
    ]
    checked = project.airlock("check", *(project.path / "inbox/raw_sales").iterdir()).out.splitlines()
    assert [line for line in checked if re.match("  [A-Z]{4} ", line)] == findings


def test_faults_that_differ_in_more_than_their_figures_stay_apart(project):
    files = {"a.csv": "n,q1\nx,1\n", "b.csv": "n,q2\n1.5,1\n", "c.csv": "n,q1\ny,1\n"}
    project.feed("sales", {"n": "integer"}, files)
    project.build(expect=1)
    findings = [found["message"] for entry in project.report("sales")["rules"] for found in entry["findings"]]
    assert findings == [
        "a.csv: column q1 is new and is not loaded. The same goes for c.csv",
        "b.csv: column q2 is new and is not loaded",
        "a.csv: n: 1 of 1 value is not a number (first: line 2, 'x'). The same goes for c.csv",
        "b.csv: n: 1 of 1 value is not whole: a fraction in an integer column (first: line 2, '1.5')",
    ]


def test_a_verdict_fits_a_screen_and_the_gravest_is_the_last_thing_printed(project):
    names = [f"column_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    limits = {name: {"max": 0} for name in names}
    rows = " union all ".join("select " + ", ".join(f"{int(name == bad)} as {name}" for name in names) for bad in names)
    project.model("awry", rows, [warn("in_range", "low", columns=limits), rule("row_count", min=99)], publish="awry")
    project.model("sound", "select 1 as n", [rule("row_count", min=1)], publish="sound")
    out = project.build(expect=1).out
    sound, awry = verdicts(out)
    assert out.index("Done. PASS=") < out.index(FRAME)
    assert sound[0] == "sound: PUBLISHED. 1 rule passed."
    assert awry[0] == "awry: STOPPED. 1 rule failed, 1 warned."
    assert awry[2].endswith("The rule is row_count, in models/awry.yml.")
    assert awry[-3:] == [
        "        Not shown: 18 WARN. See `airlock report awry`.",
        "  The rows are in audit.quarantine_open.",
        "  Nothing was delivered. Readers have no version yet.",
    ]
    assert sum(-(-len(line) // 120) for line in [FRAME, *awry]) in (23, 24)
    assert FRAME not in project.build("--no-print", expect=1).out


@pytest.mark.parametrize("command", ["release", "dismiss"])
@pytest.mark.slow
def test_the_offered_command_works_as_printed_and_quarantine_is_named_only_while_it_has_the_rows(project, command):
    files = {"a.csv": "n\n1\n2\n", "b's $HOME.csv": "n\n99\n", "0 empty.csv": ""}
    project.feed(
        "sales", {"n": "integer"}, files, [rule("in_range", column_name="n", max=9, on_fail="hold_batch")], HOLDING
    )
    if command == "dismiss":
        (project.path / "inbox/raw_sales/0 empty.csv").unlink()
    (lines,) = verdicts(project.build(expect=1).out)
    held = "2 batches" if command == "release" else "1 batch"
    assert lines[0].startswith(f"sales: PUBLISHED, with {held} HELD.")
    assert "  The rows are in audit.quarantine_open." in lines
    (offer,) = [line.partition(": airlock ")[2] for line in lines if f": airlock {command}" in line]
    assert shlex.split(offer) == [command, "sales", "b's $HOME.csv", "--reason", "..."]
    assert project.airlock(*shlex.split(offer)).code == 0

    (lines,) = verdicts(project.build(expect=int(command == "release")).out)
    assert not [line for line in lines if "quarantine" in line or "airlock release" in line]
    assert project.query("select count(*) from audit.quarantine_open where batch like 'b%'") == [(0,)]


@pytest.mark.slow
def test_a_trial_names_its_own_rows_and_offers_no_decision(project):
    small = rule("in_range", column_name="n", max=9, on_fail="hold_batch")
    project.feed("sales", {"n": "integer"}, {"a.csv": "n\n1\n2\n", "b.csv": "n\n99\n"}, [small])
    project.build(expect=1)
    (lines,) = verdicts(project.build(expect=1, airlock_check_only=True).out)
    assert lines[0] == "sales: CHECKED, with 1 batch HELD. 1 rule held a batch, 2 passed."
    assert not [line for line in lines if "--reason" in line]
    table, condition = re.fullmatch(r"  The rows are in (\S+), (where .*)\.", lines[-2]).groups()
    assert project.query(f"select batch, value from {table} {condition}") == [("b.csv", "99")]
    alone = project.build(airlock_check_only=True, airlock_files={"raw_sales": "inbox/raw_sales/a.csv"})
    assert "  Judged in place of the usual files, and not beside them: a.csv." in alone.out


@pytest.mark.slow
def test_the_headline_has_colour_at_a_terminal_and_none_in_a_log(project):
    project.model("sound", "select 1 as n", [rule("row_count", min=1)], publish="sound")
    command, (screen, terminal) = [BIN / "dbt", "build", "--quiet"], pty.openpty()
    subprocess.run(command, cwd=project.path, stdout=terminal, check=True)
    assert b"\x1b[32m\x1b[1msound: PUBLISHED. 1 rule passed.\x1b[0m" in os.read(screen, 10_000)
    logged = subprocess.run(command, cwd=project.path, capture_output=True, check=True).stdout
    assert b"\nsound: PUBLISHED. 1 rule passed.\n" in logged


@pytest.mark.slow
def test_a_repeated_key_names_the_file_that_brought_it(project):
    files = {"a.csv": "id\n1\n2\n", "c.csv": "id\n3\n4\n"}
    project.feed("sales", {"id": "integer"}, files, [rule("unique_key", column_name="id")])
    project.build()
    newcomer = project.write("b.csv", "id\n1\n4\n5\n6\n7\n")
    assert "(first: a.csv line 2, '1'; also in b.csv)" in project.airlock("check", newcomer).out
    newcomer.rename(project.path / "inbox/raw_sales/b.csv")
    assert "4 of 9 rows (first: a.csv line 2, '1'; also in b.csv)" in project.build(expect=1).out
    note = project.airlock("report", "--format", "markdown", "--out", "-").out
    assert "That is the first of 4 such rows in 3 files. b.csv has 2 of them." in note


@pytest.mark.slow
def test_the_counts_and_the_offers_follow_a_batch_that_breaks_two_rules(project):
    rules = [
        rule("in_range", "usual", column_name="n", max=500, on_fail="hold_batch"),
        rule("in_range", "small", column_name="n", max=99, on_fail="set_aside"),
    ]
    files = {"a.csv": "n\n" + "1\n" * 50 + "100\n", "b.csv": "n\n600\n700\n"}
    project.feed("sales", {"n": "integer"}, files, rules)
    assert "  Set aside: 1 row, without those of batches that are kept out whole." in project.build(expect=1).out
    note = project.airlock("report", "--format", "markdown", "--out", "-").out
    assert "Of these rows, 2 are kept out with a whole batch" in note

    release = ("release", "sales", "b.csv", "--reason", "Right")
    assert "The other rules still judge it." in project.airlock(*release).out
    (lines,) = verdicts(project.build(expect=1).out)
    assert lines[0] == "sales: STOPPED. 1 rule set rows aside, 1 met only waived or dismissed faults, 2 passed."
    assert '  To accept the loss of rows: airlock release sales b.csv --reason "..."' in lines
    assert "The rows that were lost stay out." in project.airlock(*release).out
    project.build()
    assert len(project.delivered("sales")) == 50


@pytest.mark.slow
def test_a_row_set_aside_before_its_batch_is_held_counts_as_set_aside(project):
    small = rule("in_range", column_name="n", max=99, on_fail="set_aside")
    project.model("sent", "select range + 1 as n, 'w' || range // 20 as _batch from range(100)", [small], key=["n"])
    holding = rule("in_range", column_name="n", max=90, on_fail="hold_batch")
    project.model("later", "{{ airlock.passed(ref('sent')) }}", [holding], key=["n"])
    project.model("d", "{{ airlock.passed(ref('later')) }}", publish="d")
    out = project.build(expect=1).out
    assert ("  Held: w4." in out, "kept out whole" in out) == (True, False)
    note = project.airlock("report", "--format", "markdown", "--out", "-").out
    assert ("keeps single rows out: 1 row." in note, "Of these rows" in note) == (True, False)
