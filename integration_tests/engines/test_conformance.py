"""One suite for all four engines. `.ci/engines` installs them, starts PostgreSQL and runs it."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from decimal import Decimal
from pathlib import Path
from textwrap import indent

import pytest
from common_rules import EXPECTED, add_common_rules, found_in
from feeds import COLUMNS, HOLDING, pairs, text, webhook, week
from harness import REFERENCE, Project, process, read_csv, rule, warn
from histories import changed, learn, meters, name_of, send, started
from tables import FOUND, FOUND_ON_SPARK, HISTORY, LATER, SOURCE, creating, inserting
from test_helpdesk import FILES as HELPDESK_FILES
from test_weather import FILES as WEATHER_FILES
from warm import programs_for, warm

ENGINES = ["duckdb", "sqlite", "postgres", "spark"]
# A folder with the macros and the target of another adapter. docs/reference/engines.md describes it.
ADAPTERS = [Path(folder) for folder in [os.environ.get("AIRLOCK_ADAPTER")] if folder]
ENGINES += [folder.name for folder in ADAPTERS]
FILES = HELPDESK_FILES | WEATHER_FILES
ON_REFERENCE = {"airlock_files": FILES, "weather_gate": "strict"}
SPLITS = ["tickets_model", "train", "valid", "test"]
BASE = "ref('weather_baseline')"
AWKWARD = [
    "00420",
    "null",
    "None",
    "it's",
    'say "hi"',
    "back\\slash",
    "${env:HOME}",
    "%s 100%",
    " É日本 ",
    "two\nlines",
]
# Prints what readers and the audit hold, in the same process, since starting Spark again is slow.
DUMP = """
{% macro dump() %}
    {% if execute and not var('airlock_experiment', none) %}
        {% set found = {} %}
        {% for name in var('dump', []) %}
            {% set cursor = adapter.add_query('select * from ' ~ airlock._published(name))[1] %}
            {% do found.update({name: []}) %}
            {% for row in cursor.fetchall() %}{% do found[name].append(row | map('string') | list) %}{% endfor %}
        {% endfor %}
        {% do found.update({'quarantine': airlock._fetch(
            "select dataset, rule, action, coalesce(batch, ''), coalesce(file, ''), coalesce(line, 0),"
            ~ " coalesce(row_key, ''), coalesce(column_name, ''),"
            ~ " case when rule = 'odd_parse' then row_json else '' end from "
            ~ airlock.audit_table('quarantine_open'))}) %}
        {% do print('dump: ' ~ tojson(found)) %}
    {% endif %}
{% endmacro %}"""


class Engine(Project):
    def __init__(self, path, name):
        super().__init__(path)
        self.name, self.schema = name, f"t{uuid.uuid4().hex[:8]}"

    def command(self, *words):
        return warm(*words, "--target", self.name, cwd=self.path, engine=self.name, AIRLOCK_SCHEMA=self.schema)

    def run(self, *selection, expect=0, dump=(), **variables):
        variables = {"dump": dump, **variables}
        options = ("--no-use-colors", "--vars", json.dumps(variables, default=str))
        run = self.command("dbt", "build", "-s", *selection, *options)
        assert run.code == expect, run.out
        found = re.search(r"(?m)^dump: (.*)$", run.out)
        return run.out, found and json.loads(found[1])


def add_the_other_rules(project):
    """The rules that the examples do not use, and a file with awkward text."""
    january = "select * from {{ ref('weather_hours') }} where year = 2014 and month = 1 and day <> 9"
    project.model(
        "january",
        january,
        [
            warn("distribution", "drift", baseline=BASE, method="psi", columns=["temp", "cbwd"]),
            warn(
                "special_values",
                "holes",
                baseline=BASE,
                columns="pm25",
                values=[{"value": "missing", "threshold": 0.01}],
            ),
            warn("median_ratio", "ratio", baseline=BASE, columns="temp", by_batch=True),
            warn("same_schema", "schema", baseline=BASE),
            warn("distribution", "snow", baseline=BASE, columns="snow_hours", threshold=0.001),
            warn("unique_key", "partly_missing", columns=["day", "pm25"]),
            warn("holds", "over_all", expression="temp <= avg(temp) over () + 8"),
            warn("in_range", "no_values", column_name="pm25", min=0, config={"where": "pm25 is null"}),
            warn("no_gaps", "gaps", column_name="observed_at", every="1 hour", by_batch=True),
            warn("fresh", "stale", column_name="observed_at", as_of="2014-02-02", max_age="1 day"),
            warn("matches", "capitals", column_name="cbwd", pattern=r"[A-Z]\w", mostly=0.7),
            warn(
                "exists_in",
                "known_day",
                column_name="day",
                to="ref('odd')",
                field="n",
                config={"where": "day < 12"},
            ),
        ],
        publish="others",
    )
    rows = "".join(f'{n},"{text.replace(chr(34), chr(34) * 2)}"\n' for n, text in enumerate(AWKWARD))
    intake = [rule("matches_header", "odd_header"), rule("parses", "odd_parse", on_fail="set_aside")]
    known = rule("one_of", "odd_known", column_name="text", values=AWKWARD[:-1], on_fail="warn")
    project.seed(
        "raw_odd", {"n": "integer", "text": "text"}, {"it's.csv": f"n,text\n{rows}20,\n$1,x\n"}, [known], intake
    )
    project.model("odd", "{{ airlock.passed(ref('raw_odd')) }}", publish="others")
    hours = [warn("in_range", "opens_early", column_name="opens", max="12:00:00"), warn("has_columns", "hours_typed")]
    project.seed("raw_hours", {"opens": "time"}, {"a.jsonl": '{"opens": "9:30"}\n{"opens": "5:00 PM"}\n'}, hours)
    project.model("hours", "{{ airlock.passed(ref('raw_hours')) }}", publish="others")


def add_learnt_rules(project, folder):
    """Rules that were learnt on DuckDB, and later batches with a fault for each."""

    def batch(day):
        return meters(day)[: 2 if day % 7 == 6 else 6]

    started(folder, "meters", {day: batch(day) for day in range(28)}, into=project)
    project.edit("seeds/raw_meters.yml", "decimal(18,2)", "double")
    kinds = {each["rule"] for each in learn(project, "meters")["rules"]}
    assert kinds >= {"as_usual", "fixed_by", "never_falls"}
    project.edit("models/meters.yml", "materialized: view", "materialized: table")
    project.edit("models/meters.yml", "publish: meters", "publish: meters\n          held: warn")
    faults = {day: changed(batch(day), "level", lambda level: round(100 * level)) for day in (28, 29)}
    faults[31] = changed(batch(31), "station", str.upper, every=2)
    faults[33] = changed(batch(33), "total", lambda total: round(0.9 * total), every=6)
    faults[36] = changed(batch(36), "zone", lambda _: "H2", every=6)
    faults[38] = batch(38)[:2]
    send(project, "meters", {day: batch(day) for day in range(28, 42)} | faults)


def for_every_engine(project):
    for folder in ADAPTERS:
        shutil.copytree(folder / "macros", project.path / "example_macros", dirs_exist_ok=True)
        target = indent((folder / "target.yml").read_text(), " " * 6)
        project.edit("profiles.yml", "  outputs:\n", f"  outputs:\n    {folder.name}:\n{target}")
    project.write("example_macros/dump.sql", DUMP)
    # In the same hook, since one that fails skips the next.
    project.edit("dbt_project.yml", "end_of_run(results) }}", "end_of_run(results) }}{{ dump() }}")
    return project


@pytest.fixture
def empty(tmp_path):
    """Gives a project on an engine, with no seeds or models."""

    def on(name):
        Project.examples(tmp_path)
        for part in ("models", "seeds", "tests", "analyses"):
            shutil.rmtree(tmp_path / part)
        return for_every_engine(Engine(tmp_path, name))

    return on


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    if not REFERENCE.is_dir():
        pytest.skip(f"the reference data is not at {REFERENCE}")
    project = Project.examples(tmp_path_factory.mktemp("template"))
    add_the_other_rules(project)
    project.freeze("weather", airlock_files=FILES)
    add_common_rules(project)
    add_learnt_rules(project, tmp_path_factory.mktemp("history"))
    return for_every_engine(project)


@pytest.fixture(scope="module")
def results(template, tmp_path_factory):
    built = {}

    def of(name):
        if name not in built:
            engine = Engine(template.copy(tmp_path_factory.mktemp(name)).path, name)
            dump = [*SPLITS, "weather", "odd", "hours"]
            selection = ["tag:helpdesk", "tag:weather", "+odd", "+hours", "january", "+meters", "+stays"]
            _, dumped = engine.run(*selection, dump=dump, **ON_REFERENCE)
            built[name] = (
                engine,
                dumped,
                {dataset: engine.report(dataset) for dataset in ("helpdesk", "weather", "others", "meters", "stays")},
            )
        return built[name]

    return of


def values(rows):
    def value(text):
        return Decimal(text).normalize() if re.fullmatch(r"-?\d+(\.\d+)?", text) else "" if text == "None" else text

    return sorted(([value(text) for text in row] for row in rows), key=str)


def as_texts(rows):
    return [map(str, row) for row in rows]


def verdicts(report):
    rules = {
        r["name"]: (r["status"], r["failures"], sorted(r["failed_batches"]), r["rows_examined"])
        for r in report["rules"]
    }
    return report["status"], report["held_batches"], report["steps"], rules


@pytest.mark.parametrize("name", ENGINES)
def test_the_reference_help_desk_is_published_as_expected(results, name):
    _, dumped, _ = results(name)
    for table in SPLITS:
        assert values(dumped[table]) == values(read_csv(REFERENCE / f"helpdesk/expected/{table}.csv")[1:]), table
    set_aside = sorted(row[6] for row in dumped["quarantine"] if row[0] == "helpdesk")
    assert set_aside == [f"ticket_id=T-{number}" for number in (10361, 11185, 11224, 11375)]


@pytest.mark.parametrize("name", ENGINES)
def test_the_reference_weather_has_37_held_days(results, name):
    _, dumped, reports = results(name)
    assert (len(reports["weather"]["held_batches"]), len(dumped["weather"])) == (37, 693 * 24)


@pytest.mark.parametrize("name", ENGINES)
def test_text_loads_as_written_and_raw_text_reaches_quarantine(results, name):
    _, dumped, _ = results(name)
    assert [text for _, text in sorted(dumped["odd"], key=lambda row: int(row[0]))] == [*AWKWARD, "None"]
    assert ['"$1"' in row[-1] for row in dumped["quarantine"] if row[1] == "odd_parse"] == [True]


@pytest.mark.parametrize("name", ENGINES)
def test_times_of_day_are_loaded_and_judged(results, name):
    _, dumped, reports = results(name)
    assert sorted(dumped["hours"]) == [["09:30:00"], ["17:00:00"]]
    failures = {entry["name"]: entry["failures"] for entry in reports["others"]["rules"]}
    assert (failures["opens_early"], failures["hours_typed"]) == (1, 0)


@pytest.mark.parametrize("name", ENGINES)
def test_learnt_rules_hold_the_same_batches_for_the_same_reasons(results, name):
    def said(report):
        return sorted(finding["message"] for entry in report["rules"] for finding in entry["findings"])

    report = results(name)[2]["meters"]
    assert report["held_batches"] == [name_of(day) for day in (28, 29, 31, 33, 36, 38)]
    assert said(report) == said(results("duckdb")[2]["meters"])


@pytest.mark.long
@pytest.mark.parametrize("name", ENGINES[1:4])
def test_a_source_is_learnt_and_judged_by_its_own_engines_batches(empty, name):
    def load(*statements):
        engine.write(
            "example_macros/load.sql",
            f"{{% macro load() %}}{{% do airlock._transact({list(statements)}) %}}{{% endmacro %}}",
        )
        run = engine.command("dbt", "run-operation", "load")
        assert run.code == 0, run.out

    engine = empty(name)
    schema = "main" if name == "sqlite" else f"{engine.schema}_erp"
    table, by_day = f"{schema}.orders", {"sqlite": "date(created_at)", "spark": "to_date(created_at)"}
    engine.write("models/erp.yml", SOURCE.format(schema=schema))
    kept = "{{ airlock.passed(source('erp', 'orders')) }}"
    engine.model("kept", kept, config={"materialized": "table"}, publish="shop", held="warn")
    load(*[f"create schema {schema}"] * (name != "sqlite"), creating(table, name), inserting(table, HISTORY, name))
    run = engine.command("airlock", "learn", "--table", "erp.orders", "--batch", by_day.get(name, "created_at::date"))
    assert (run.code, "created_at (event_time)" in run.out) == (0, True), run.out
    load(inserting(table, LATER, name))
    _, dumped = engine.run("+kept", dump=["kept"])
    findings = [finding["message"] for entry in engine.report("shop")["rules"] for finding in entry["findings"]]
    assert sorted(re.split(r"\. | \(first", message)[0] for message in findings) == [
        *(f"orders {batch}: {reason}" for batch, reason in (FOUND_ON_SPARK if name == "spark" else FOUND)),
        "orders: town looks like a misspelling of a common value: 1 of 705 rows",
    ]
    assert len(dumped["kept"]) == len(HISTORY) + len(LATER) - 42


@pytest.mark.parametrize("name", ENGINES)
def test_aggregates_orders_ranges_and_groups(results, name):
    _, dumped, reports = results(name)
    quarantine = [(row[1], row[5], row[7]) for row in dumped["quarantine"] if row[0] == "stays"]
    assert found_in(reports["stays"], quarantine) == EXPECTED


@pytest.mark.parametrize("name", ENGINES[1:])
def test_verdicts_quarantine_and_figures_are_duckdbs(results, name):
    (_, expected, expected_reports), (_, dumped, reports) = results("duckdb"), results(name)
    for dataset, report in reports.items():
        assert verdicts(report) == verdicts(expected_reports[dataset]), dataset
    assert sorted(row[:-1] for row in dumped["quarantine"]) == sorted(row[:-1] for row in expected["quarantine"])
    assert values(dumped["weather"]) == values(expected["weather"])
    figures = [
        {
            (r["name"], m["batch"], m["column_name"]): m["measured"]
            for r in report["others"]["rules"]
            for m in r["measurements"]
        }
        for report in (reports, expected_reports)
    ]
    assert figures[0] == pytest.approx(figures[1])


@pytest.mark.parametrize("name", ENGINES)
def test_a_new_version_replaces_the_old_and_a_stopped_one_does_not(empty, name):
    engine = empty(name)
    engine.feed("small", {"n": "integer"}, {"a.csv": "n\n1\n"})
    engine.model("twice", "select 2 * n as n from {{ ref('small') }}", publish="small")
    again = {"dump": ["small", "twice"]}
    engine.run("+twice", **again)
    psql = ("psql", "--tuples-only", "--no-align", "--command")
    reader = f"{engine.schema}.reader"
    if name == "postgres":
        view = f"create view {reader} as select sum(n) from {engine.schema}_published.twice"
        assert process(*psql, view, cwd=engine.path).code == 0

    engine.write("inbox/raw_small/b.csv", "n\n2\n")
    engine.write("models/twice.sql", "select 2 * n as n, n as half from {{ ref('small') }}")
    engine.run("+twice", **again)
    if name == "postgres":
        assert process(*psql, f"select * from {reader}", cwd=engine.path).out.strip() == "6"

    engine.write("inbox/raw_small/c.csv", "n\nthree\n")
    out, dumped = engine.run("+twice", expect=1, **again)
    assert "c.csv: n: 1 of 1 value is not a number" in out
    assert (values(dumped["small"]), values(dumped["twice"])) == ([[1], [2]], [[2, 1], [4, 2]])

    (engine.path / "inbox/raw_small/c.csv").rename(engine.path / "c.csv")
    (engine.path / "inbox/raw_small/a.csv").unlink()
    assert "the last delivery took a.csv, now gone" in engine.run("+twice", expect=1, **again)[0]


@pytest.mark.parametrize("name", ENGINES)
def test_each_kind_of_feed_over_two_builds(empty, name):
    engine = empty(name)
    monthly = {"period": "%Y-%m", "key": ["id"]}
    once = rule("unique_key", "added_once", columns=["id"], on_fail="hold_batch")
    arrives = rule("arrives", "added_arrives", every="month", as_of="{{ var('today', '2026-01-01') }}")
    small = rule("in_range", "updated_small", column_name="amount", max=100, on_fail="set_aside")
    engine.feed("added", COLUMNS, {"2026-01.csv": week(1)}, [once, arrives], **monthly)
    engine.feed("whole", COLUMNS, {"2026-01.csv": week(1)}, intake=HOLDING, mode="snapshot", **monthly)
    engine.feed("updated", COLUMNS, {"2026-01.csv": week(1) + "1,500\n"}, [small], mode="upsert", **monthly)
    restated = rule("restated", "whole_settled", on_fail="warn")
    engine.model("whole", "{{ airlock.passed(ref('raw_whole')) }}", [restated], publish="whole")
    selection, names = ["+added", "+whole", "+updated"], ["added", "whole", "updated"]
    engine.run(*selection, today="2026-02-01")

    engine.write("inbox/raw_added/2026-03.csv", text([(100, 6)]))
    engine.write("inbox/raw_whole/2026-02.csv", text([(100, 6), *pairs(101, 29)]))
    engine.write("inbox/raw_whole/2026-03.csv", week(1, amount="x"))
    engine.write("inbox/raw_updated/2026-02.csv", text([(1, 7), (100, 7)]))
    _, dumped = engine.run(*selection, expect=1, dump=names, today="2026-04-01")
    assert {table: sorted(tuple(map(int, row)) for row in dumped[table]) for table in names} == {
        "added": pairs(100),
        "whole": [(100, 6), *pairs(101, 29)],
        "updated": [(1, 7), (100, 7), *pairs(101, 29)],
    }
    assert {(row[0], row[1], row[3]) for row in dumped["quarantine"] if row[0] in names} == {
        ("added", "added_once", "2026-03.csv"),
        ("added", "added_arrives", "missing-2026-02"),
        ("whole", "parse", "2026-03.csv"),
        ("whole", "whole_settled", ""),
    }
    status = engine.command("airlock", "status", "--json")
    assert [len(status.json()[table]["needs"]) for table in names] == [2, 1, 0]


@pytest.mark.parametrize("name", ENGINES)
def test_rows_are_judged_published_and_not_lost(empty, name):
    engine = empty(name)
    rules = [
        rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside"),
        rule("row_count", "few", max=32),
    ]
    files = {"1.csv": week(1) + "1,500\n", "2.csv": text([(100, 7), (101, 4), (102, 0)]), "3.csv": week(3, 2, "x")}
    log = {"newest_by": "amount", "deleted_when": "id = 100 and amount = 7"}
    engine.feed("sales", COLUMNS, files, rules, HOLDING, mode="upsert", key=["id"], **log)
    checksum = hashlib.sha256(files["3.csv"].encode()).hexdigest()
    dismissal = f"sales,[3.csv],raw_sales,{checksum},[Wrong]"
    engine.write("seeds/airlock_dismissals.csv", f"dataset,batch,table_name,content,reason\n{dismissal}\n")
    out, dumped = engine.run("+sales", dump=["sales"])
    assert ("Dismissed: 3.csv." in out, values(dumped["sales"])) == (True, values(as_texts(pairs(101, 29))))
    assert [row[1:6] for row in dumped["quarantine"]] == [["small", "set_aside", "1.csv", "1.csv", 32]]

    engine.write("inbox/raw_sales/1.csv", week(2))
    out, after = engine.run("+sales", expect=1, dump=["sales"])
    assert "1.csv was overwritten, and 90% of its rows are gone, going by id" in out
    assert values(after["sales"]) == values(dumped["sales"])


def test_on_postgres_a_failure_among_the_tables_leaves_all_as_they_were(empty):
    engine = empty("postgres")
    for table in ("first", "second"):
        engine.model(table, "select {{ var('n') }} as n", [rule("row_count", min=1)], publish="pair")
    engine.run("first", "second", n=1)
    psql, schema = ("psql", "--tuples-only", "--no-align", "--command"), f"{engine.schema}_published"
    assert process(*psql, f"alter table {schema}.second add check (n < 2)", cwd=engine.path).code == 0
    assert "the published tables could not be replaced" in engine.run("first", "second", expect=1, n=2)[0]
    assert process(*psql, f"select * from {schema}.first, {schema}.second", cwd=engine.path).out.strip() == "1|1"


def test_what_an_engine_cannot_do_is_refused_in_words(empty):
    engine = empty("sqlite")
    engine.feed("wide", {"n": "decimal(20,2)"}, {"a.csv": "n\n1\n"})
    assert "SQLite keeps 15 digits of a decimal" in engine.run("+wide", expect=1)[0]


def start(engine, *selection, **variables):
    command = [programs_for(engine.name) / "dbt", "build", "-t", engine.name, "-s", *selection]
    command += ["--vars", json.dumps(variables), "--target-path", "slow", "--no-use-colors"]
    environment = {**os.environ, "AIRLOCK_SCHEMA": engine.schema}
    return subprocess.Popen(command, cwd=engine.path, env=environment, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("name", ["sqlite", "postgres"])
def test_g9_a_second_build_is_kept_out_until_the_first_ends_or_dies(empty, name):
    engine = empty(name)
    engine.seed("raw_keys", {"id": "integer"}, {"a.csv": "id\n1\n2\n"}, [rule("unique_key", columns="id")])
    engine.model("keys", "select * from {{ ref('raw_keys') }}", publish="keys")
    engine.write("bad.csv", "id\n7\n7\n")
    trial = {"airlock_files": {"raw_keys": "bad.csv"}, "airlock_check_only": True}
    with start(engine, "+keys", dump=[]) as slow:
        assert any("PASS airlock_unique_key" in line for line in slow.stdout)
        slow.send_signal(signal.SIGSTOP)
        try:
            assert "Another build is using the schema" in engine.run("+keys", expect=2, **trial)[0]
        finally:
            slow.send_signal(signal.SIGCONT)
        assert "keys: PUBLISHED" in slow.communicate()[0]
    with start(engine, "+keys", dump=[]) as doomed:
        assert any("PASS airlock_unique_key" in line for line in doomed.stdout)
        doomed.kill()
    assert values(engine.run("+keys", dump=["keys"])[1]["keys"]) == [[1], [2]]


def test_g9_on_spark_the_ledger_tells_of_a_build_from_another_machine(empty):
    engine = empty("spark")
    intruder = (
        "{% if var('intrude', false) %}insert into {{ airlock.audit_table('starts') }} values ('other', "
        "current_timestamp(), null, 999999, 'other', 'model.airlock.lone', null, true, false){% endif %}"
    )
    engine.model("lone", "select 1 as n", [rule("row_count", min=1)], {"post_hook": intruder}, publish="lone")
    assert "another build has been at lone during this one" in engine.run("lone", expect=1, intrude=True)[0]


def test_g9_without_python_on_postgres_a_build_that_may_be_running_stops_this_one(empty):
    engine = empty("postgres")
    engine.write("macros/no_python.sql", "{% macro postgres__has_python() %}{{ return(false) }}{% endmacro %}")
    waiting = {"post_hook": "select pg_sleep({{ var('seconds', 0) }})"}
    engine.model("lone", "select 1 as n", [rule("row_count", min=1)], publish="lone")
    engine.model("after", "-- depends_on: {{ ref('lone') }}\nselect 1 as n", config=waiting)
    psql = ("psql", "--tuples-only", "--no-align", "--command")
    sleeping = "from pg_stat_activity where query like '%pg_sleep(600)%' and pid <> pg_backend_pid()"
    with start(engine, "+after", seconds=600, dump=[]) as slow:
        while slow.poll() is None and not process(*psql, f"select pid {sleeping}", cwd=engine.path).out.strip():
            time.sleep(0.2)
        try:
            assert "another build has been at lone" in engine.run("lone", expect=1)[0]
        finally:
            slow.kill()
            process(*psql, f"select pg_terminate_backend(pid, 5000) {sleeping}", cwd=engine.path)
    assert "lone: PUBLISHED" in engine.run("lone")[0]


@pytest.mark.parametrize("name", ENGINES[1:])
def test_what_is_not_airlocks_is_left_alone(empty, name):
    engine = empty(name)
    engine.model("theirs", "select 'mine' as whose", config={"schema": "published", "alias": "taken"})
    engine.model("steps", "select 'mine' as whose", config={"schema": "audit"})
    engine.model("earlier", "select 1 as n", [rule("row_count", min=1)], publish="earlier")
    engine.run("earlier")
    engine.run("theirs", "steps")
    for path in engine.path.glob("models/theirs.*"):
        path.unlink()
    engine.model("taken", "select 1 as n", [rule("row_count", min=1)], publish="taken")
    # A failure of dbt's own leaves the hook to succeed, so that the dump after it runs.
    engine.model("broken", "select no_such_column")
    out, dumped = engine.run("taken", "broken", expect=1, dump=["taken"])
    assert ".taken is a table that Airlock did not publish" in out
    assert ".steps is not Airlock's, so those records are in" in out
    assert dumped["taken"] == [["mine"]]


def test_on_sqlite_a_waiver_sees_every_digit_of_a_double(empty):
    engine = empty("sqlite")
    holding = rule("in_range", "tiny", column_name="x", max=0.1, on_fail="hold_batch")
    engine.feed("fine", {"x": "double"}, {"a.csv": "x\n0.3\n", "b.csv": "x\n0\n0\n"}, [holding])
    engine.run("+fine", expect=1)
    assert engine.command("airlock", "release", "fine", "a.csv", "--reason", "Real").code == 0
    assert "Released by a waiver: a.csv" in engine.run("+fine")[0]
    engine.write("inbox/raw_fine/a.csv", "x\n0.30000000000000004\n")
    assert "which is void: a.csv" in engine.run("+fine", expect=1)[0]


def test_on_sqlite_a_published_column_has_one_type(empty):
    engine = empty("sqlite")
    present = [rule("required", columns=["x"])]
    engine.model("mixed", "select 1 as x union all select 2.5", present, publish="mixed")
    assert engine.run("mixed", dump=["mixed"])[1]["mixed"] == [["1.0"], ["2.5"]]
    for other, mix in {"'a'": "integer and text", "0.5 union all select 9007199254740993": "long integer"}.items():
        engine.model("mixed", f"select 1 as x union all select {other}", present, publish="mixed", max_shrink=1)
        assert re.search(f'its column "x" mixes .*{mix}', engine.run("mixed", expect=1)[0])
    assert engine.delivered("mixed") == [(1.0,), (2.5,)]


@pytest.mark.parametrize("name", ENGINES[3:])
def test_status_looks_for_no_files_where_none_are_delivered(results, name):
    run = results(name)[0].command("airlock", "status", "helpdesk")
    assert (run.code, "Readers have version" in run.out) == (0, True), run.out


@pytest.mark.parametrize("name", ENGINES)
def test_a_node_at_a_time_into_an_incremental_model(empty, name):
    engine = empty(name)
    small = rule("in_range", "grown_small", column_name="amount", max=100, on_fail="set_aside")
    engine.seed("raw_grown", COLUMNS, {"a.csv": week(1) + "1,50\n2,500\n"}, [small])
    new = "{% if is_incremental() %} and id not in (select id from {{ this }}){% endif %}"
    engine.model(
        "grown", "{{ airlock.passed(ref('raw_grown')) }}" + new, config={"materialized": "incremental"}, publish="grown"
    )

    def in_steps():
        runs = [engine.command("dbt", *words.split(), "--vars", "{dump: []}") for words in steps]
        return [run.code for run in runs], runs[-1].out

    steps = [
        "seed -s raw_grown",
        "test -s raw_grown",
        "run -s grown",
        'run-operation airlock.publish --args {"dataset":"grown"}',
    ]
    codes, out = in_steps()
    assert (codes, "grown (31 rows)" in out) == ([0, 0, 0, 0], True), out
    engine.edit("seeds/raw_grown.yml", "max: 100", "max: 40")
    codes, out = in_steps()
    assert (codes, "took in 1 row of raw_grown" in out) == ([0, 0, 1, 1], True), out


@pytest.mark.parametrize("name", ENGINES[:3])
def test_the_reference_data_is_delivered_as_on_duckdb(results, name):
    engine, _, _ = results(name)
    for table in SPLITS:
        delivered = read_csv(engine.delivery("helpdesk") / f"{table}.csv")[1:]
        expected = read_csv(REFERENCE / f"helpdesk/expected/{table}.csv")[1:]
        assert [row[0] for row in delivered] == [
            row[0] for row in read_csv(results("duckdb")[0].delivery("helpdesk") / f"{table}.csv")[1:]
        ]
        assert values(delivered) == values(expected)
    assert [text for _, text in engine.delivered("others", "odd")] == [*AWKWARD, None]
    assert engine.command("airlock", "report").code == 0
    assert "weather_hours" in (engine.path / "reports/weather.html").read_text()


@pytest.mark.parametrize("name", ENGINES[1:3])
def test_versions_share_their_parts_and_the_table_stays_whole(empty, name):
    engine = empty(name)
    engine.feed("parted", COLUMNS, {"a.csv": week(1)}, dataset={"partition_by": "_batch"})
    engine.run("+parted")
    (first,) = engine.delivery("parted").glob("parted.parquet/*")
    engine.write("inbox/raw_parted/b.csv", week(2))
    published = engine.run("+parted", dump=["parted"])[1]["parted"]
    assert sorted(tuple(map(int, row)) for row in published) == pairs(100) + pairs(200)
    assert sorted(engine.delivered("parted")) == pairs(100) + pairs(200)
    assert [path.samefile(first) for path in sorted(engine.delivery("parted").glob("parted.parquet/*"))] == [
        True,
        False,
    ]


@pytest.mark.parametrize("name", ENGINES[:3])
def test_the_commands_on_deliveries(empty, name, monkeypatch):
    engine = empty(name)

    def airlock(*words, expect=0):
        run = engine.command("airlock", *words)
        assert run.code == expect, run.out
        return run.out

    holding = rule("in_range", "sent_small", column_name="amount", max=100, on_fail="hold_batch")
    engine.feed("sent", COLUMNS, {"a.csv": week(1)}, [holding], dataset={"deliver_kept_out": True}, key=["id"])
    engine.run("+sent")
    first = engine.latest("sent")
    engine.write("inbox/raw_sent/b.csv", text([(1, 500)]))
    engine.write("inbox/raw_sent/c.csv", text([(2, 600)]))
    engine.run("+sent", expect=1)
    assert [row[1] for row in read_csv(engine.delivery("sent") / "KEPT-OUT.csv")[1:]] == ["b.csv", "c.csv"]
    assert "b.csv" in airlock("status", "sent", expect=1)
    with webhook() as hook:
        monkeypatch.setenv("AIRLOCK_NOTIFY", hook.address)
        airlock("notify", "sent")
        assert ["b.csv" in message["message"] for message in hook.take()] == [True]
    airlock("rejects", "sent", "--out", "rejects.csv")
    assert [row[-2:] for row in read_csv(engine.path / "rejects.csv")[1:]] == [["1", "500"], ["2", "600"]]
    airlock("release", "sent", "b.csv", "--reason", "Real")
    airlock("dismiss", "sent", "c.csv", "--reason", "Wrong")
    engine.run("+sent")
    assert engine.delivered("sent") == [*pairs(100), (1, 500)]
    airlock("status", "sent")

    airlock("rollback", "sent", first, "--reason", "A test")
    assert (engine.latest("sent"), values(engine.run("+sent", dump=["sent"])[1]["sent"])) == (
        first,
        values(as_texts(pairs(100))),
    )
    airlock("rollback", "sent", "--end")
    engine.run("+sent")
    airlock("prune", "sent", "--keep", "1")
    assert [path.name for path in engine.path.glob("deliveries/sent/????????????/")] == [engine.latest("sent")]


@pytest.fixture(scope="module")
def frozen_on_duckdb(template, tmp_path_factory):
    project = template.copy(tmp_path_factory.mktemp("frozen"))
    project.freeze("weather", airlock_files=FILES, dump=[])
    return project


@pytest.mark.parametrize("name", ENGINES[1:])
def test_a_baseline_is_frozen_as_on_duckdb(results, frozen_on_duckdb, name):
    def figures(project):
        rows = read_csv(project.path / "seeds/weather/weather_baseline.csv")
        return {tuple(row[:4]): float(row[4]) if re.fullmatch(r"-?[\d.]+(e-?\d+)?", row[4]) else row[4] for row in rows}

    engine, _, _ = results(name)
    variables = json.dumps({**ON_REFERENCE, "dump": []}, default=str)
    engine.edit("models/weather/weather_hours.sql", "select", "select ")
    refused = engine.command("airlock", "freeze", "weather", "--vars", variables)
    assert (refused.code, "last ran with other code" in refused.out) == (1, True), refused.out
    engine.run("+weather_hours", "+raw_weather_second", "--indirect-selection", "cautious", **ON_REFERENCE)
    run = engine.command("airlock", "freeze", "weather", "--vars", variables)
    assert run.code == 0, run.out
    assert figures(engine) == pytest.approx(figures(frozen_on_duckdb))


@pytest.mark.parametrize("name", ["sqlite", "postgres"])
def test_erasing_leaves_no_trace_and_everyone_elses_rows(empty, tmp_path, name):
    engine = empty(name)
    others = "".join(f"{n},user{n}@example.com,1\n" for n in range(30))
    own = "77,gone@example.com,1\n78,gone@example.com,500\n"
    small = rule("in_range", "people_small", column_name="n", max=100, on_fail="set_aside")
    columns = {"id": "integer", "email": "text", "n": "integer"}
    engine.feed("people", columns, {"a.csv": f"id,email,n\n{others}{own}79,it's@example.com,500\n"}, [small])
    engine.run("+people")
    erase = ("airlock", "erase", "people", "--where", "email = 'gone@example.com'", "--reason", "Ticket 1", "--yes")
    assert "still in the inbox" in engine.command(*erase).out
    engine.edit("inbox/raw_people/a.csv", own, "")
    run = engine.command(*erase)
    assert run.code == 0, run.out

    stored = process("pg_dump", "--schema", f"{engine.schema}*", cwd=tmp_path).out if name == "postgres" else ""
    stored += "".join(path.read_text(errors="replace") for path in tmp_path.glob("*.db"))
    assert ("gone@" in stored, "s@example.com" in stored, "user29@" in stored) == (False, True, True)
    assert [row[0] for row in engine.delivered("people")] == list(range(30))
    _, dumped = engine.run("+people", dump=["people"])
    assert (len(dumped["people"]), [row[5] for row in dumped["quarantine"]]) == (30, [32])
