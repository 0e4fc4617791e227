"""Attempts to break each of the promises. test_production.py has those on what Airlock may change."""

import os
import shutil

import pytest
from harness import BIN, Project, airlock, process, rule

COLUMNS = {"id": "integer", "amount": "integer"}
GOOD = "id,amount\n" + "".join(f"{n},{n}\n" for n in range(1, 21))
RULES = [
    rule("unique_key", "unique_id", columns=["id"]),
    rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside"),
]
INBOX = "inbox/raw_sales/"


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"a.csv": GOOD + "21,500\n"}, RULES)
    total = "select sum(amount) as total from {{ ref('sales') }}"
    project.model("totals", total, [rule("in_range", "positive", column_name="total", min=1)], publish="sales")
    project.build()
    return project


@pytest.fixture
def sales(first_version, tmp_path):
    """Published once, with a new file waiting that would change the dataset."""
    project = first_version.copy(tmp_path)
    project.write(INBOX + "b.csv", "id,amount\n30,30\n")
    return project


def readers_view(project):
    tables = [project.query(f"select * from published.{table}") for table in ("sales", "totals")]
    folder = project.path / "deliveries/sales"
    return tables, {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def quarantine(project):
    return project.query("select * from audit.quarantine order by all")


class TestNothingUncheckedIsPublished:
    def test_a_whole_build_does_publish(self, sales):
        sales.build("--select", "+totals")
        assert sales.query("select * from published.totals") == [(240,)]

    @pytest.mark.parametrize(
        ("command", "code"),
        [
            ("run", 0),
            ("run --select totals", 0),
            ("seed", 0),
            ("test", 0),
            ("compile", 0),
            ("docs generate", 0),
            ("show --select sales", 0),
            ("build --empty", 0),
            ("build --sample 1day", 0),
            ("build --exclude unique_id", 0),
            ("build --exclude totals", 0),
            ("build --select totals", 0),
            ("build --exclude-resource-type test", 1),
            ("build --indirect-selection empty --select +totals", 1),
            ("build --vars {airlock_check_only:~true}", 0),
        ],
    )
    @pytest.mark.slow
    def test_no_other_command_publishes(self, first_version, sales, command, code):
        words = [word.replace("~", " ").replace("1day", "1 day") for word in command.split()]
        run = sales.dbt(*words)
        assert run.code == code, run.out
        assert readers_view(sales) == readers_view(first_version)
        statuses = sales.query("select status from audit.runs order by recorded_at")
        assert statuses[1:] == ([] if words[0] in ("compile", "docs", "show") else [("checked",)])

    @pytest.mark.slow
    def test_a_retry_does_not_publish_even_if_it_runs_every_node(self, project):
        project.feed("sales", COLUMNS, {})
        project.build("--write-json", expect=1)
        project.write(INBOX + "a.csv", GOOD)
        run = process(BIN / "dbt", "retry", cwd=project.path)
        assert run.code == 0, run.out
        assert project.query("select count(*) from sales") == [(20,)]
        assert (project.report("sales")["status"], project.latest("sales")) == ("checked", None)

    def test_a_dataset_with_no_rules_does_not_publish(self, project):
        project.model("lone", "select 1 as one", publish="lone")
        assert "it has no rules" in project.build(expect=1).out

    def test_a_development_target_leaves_production_alone(self, first_version, sales):
        development = (
            "    dev: {type: duckdb, path: warehouse.duckdb, schema: dev, plugins: [module: dbt_airlock.plugin]}\n"
        )
        sales.edit("profiles.yml", "  outputs:\n", "  outputs:\n" + development)
        sales.build("--target", "dev")
        assert readers_view(sales) == readers_view(first_version)
        assert quarantine(sales) == quarantine(first_version)
        assert sales.query("select * from dev_published.totals") == [(240,)]
        assert (sales.path / "targets/dev/deliveries/sales/LATEST").exists()


class TestAllOrNothing:
    def test_a_failure_on_the_last_table_keeps_the_first_back_too(self, first_version, sales):
        sales.write(INBOX + "c.csv", "id,amount\n31,-9000\n")
        sales.build(expect=1)
        assert sales.report("sales")["status"] == "stopped"
        assert readers_view(sales) == readers_view(first_version)

    def test_a_delivery_that_cannot_be_written_leaves_the_tables(self, first_version, sales):
        sales.write("deliveries/sales/.draft", "in the way")
        assert "the delivery could not be written" in sales.build(expect=1).out
        (sales.path / "deliveries/sales/.draft").unlink()
        assert readers_view(sales) == readers_view(first_version)

    def test_a_table_that_cannot_be_replaced_undoes_the_others(self, first_version, sales):
        sales.query("drop table published.totals; create view published.totals as select 210 as total")
        sales.build(expect=1)
        assert sales.report("sales")["problems"] == [
            "published.totals is a view that Airlock did not publish, so it is left alone. "
            "Rename or drop it, or give the model another alias."
        ]
        assert readers_view(sales)[0] == readers_view(first_version)[0]
        assert sales.latest("sales") == first_version.latest("sales")

    def test_datasets_fail_alone(self, sales):
        counted = [rule("row_count", min=1)]
        shared = "select * from ({{ airlock.passed(ref('raw_sales')) }})"
        sales.model("a_failing", shared, [rule("row_count", max=1)], publish="a_failing")
        sales.model("a_broken", "select no_such_column", counted, publish="a_broken")
        sales.model("a_unordered", shared, counted, publish="a_unordered", order_by=["nope"])
        late_error = "select cast('x' || id as integer) as id from {{ ref('sales') }}"
        sales.model("a_view", late_error, counted, {"materialized": "view"}, publish="a_view")
        sales.write("tests/joint.sql", "select 1 from {{ ref('a_unordered') }}, {{ ref('raw_sales') }}")
        sales.build(expect=1)
        statuses = {name: sales.report(name)["status"] for name in ("a_failing", "a_broken", "a_unordered", "a_view")}
        assert set(statuses.values()) == {"stopped"}
        assert sales.report("sales")["status"] == "published"

    def test_the_tables_follow_latest_after_a_crash_even_if_the_build_stops(self, first_version, sales):
        sales.build()
        current, rows = sales.latest("sales"), sales.delivered("sales")
        shutil.copy(first_version.path / "warehouse.duckdb", sales.path)
        sales.write(INBOX + "c.csv", "id,amount\n1,1\n")
        sales.build(expect=1)
        assert (sales.latest("sales"), sales.query("from published.sales")) == (current, rows)

    def test_a_table_that_left_the_dataset_leaves_the_published_schema(self, sales):
        sales.edit("models/totals.yml", "publish: sales", "key: [total]")
        sales.build()
        tables = "select table_name from information_schema.tables where table_schema = 'published'"
        assert sales.query(tables) == [("sales",)]


class TestEveryRowIsAccountedFor:
    def test_rows_read_are_kept_set_aside_held_or_dropped_for_a_reason(self, project):
        held = rule("required", "complete", columns=["amount"], on_fail="hold_batch")
        files = {"a.csv": "id,amount\n40,\n41,1\n42,700\n", "b.csv": GOOD + "21,500\n"}
        project.seed("raw", COLUMNS, files, [*RULES, held])
        account = rule("reconciles", "account", source="ref('raw')", dropped={"odd": "id % 2 = 1"})
        sql = "select * from ({{ airlock.passed(ref('raw')) }}) where id % 2 = 0"
        project.model("even", sql, [account], publish="even", held="warn")
        project.build()
        raw, even = project.manifest("even")["steps"]
        assert (raw["rows"], raw["held"], raw["set_aside"], even["dropped"], even["rows"]) == (
            24,
            3,
            1,
            {"odd": 10},
            10,
        )
        project.write("models/even.sql", sql + " and id <> 4")
        project.build(expect=1)
        assert project.returned("account", "id, amount") == [(4, 4)]

    def test_a_key_that_would_take_good_rows_along_is_refused(self, project):
        sql = "select * from (values (1, 5), (1, 500)) t(id, amount) union all select range, 1 from range(2, 40)"
        project.model("rows", sql, RULES[1:], key="id")
        project.model("kept", "{{ airlock.passed(ref('rows')) }}", publish="kept")
        assert "id is not unique in rows, so setting 1 row aside would take out 2" in project.build(expect=1).out

    @pytest.mark.slow
    def test_a_file_that_left_the_inbox_stops_the_dataset_until_that_is_confirmed(self, sales):
        (sales.path / INBOX / "a.csv").unlink()
        assert "the last delivery took a.csv, now gone" in sales.build(expect=1).out
        (sales.path / "warehouse.duckdb").unlink()
        assert "the last delivery took a.csv, now gone" in sales.build(expect=1).out
        sales.build(airlock_forget_files=["a.csv"])
        sales.build()
        assert sales.delivered("sales") == [(30, 30)]


class TestQuarantineOnlyGrows:
    @pytest.mark.slow
    def test_no_command_alters_what_it_holds(self, sales):
        before = quarantine(sales)
        assert len(before) == 1
        for command in (["build", "--full-refresh"], ["clean"], ["seed", "--full-refresh"], ["build", "--empty"]):
            assert sales.dbt(*command).code == 0
        assert before[0] in quarantine(sales)
        assert len(quarantine(sales)) == 2

    @pytest.mark.slow
    def test_dbt_test_appends_and_a_mended_row_leaves_only_the_open_view(self, sales):
        assert sales.dbt("test", "--select", "small").code == 0
        assert sales.query("select count(*), count(distinct run_id) from audit.quarantine") == [(2, 2)]
        assert sales.dbt("test", "--select", "unique_id").code == 0
        assert sales.query("select rule, file, line from audit.quarantine_open") == [("small", "a.csv", 22)]
        sales.write("trial.csv", GOOD)
        sales.build(airlock_files={"raw_sales": "trial.csv"}, airlock_check_only=True)
        assert sales.query("select count(*) from audit.quarantine_open") == [(1,)]
        sales.write(INBOX + "a.csv", GOOD)
        sales.build()
        assert sales.query("select count(*) from audit.quarantine_open") == [(0,)]
        assert len(quarantine(sales)) == 2

    def test_a_skipped_rule_does_not_bring_back_its_old_rows(self, project):
        project.seed("raw", COLUMNS, {"a.csv": GOOD}, RULES[:1])
        later = rule("in_range", "later", column_name="id", max=19, on_fail="warn")
        project.model("copied", "select * from {{ ref('raw') }}", [later], publish="copied")
        project.build()
        project.write("inbox/raw/b.csv", "id,amount\n1,1\n")
        project.build(expect=1)
        assert project.rules("copied")["later"]["status"] == "skipped"
        assert project.query("select count(*) from audit.quarantine where rule = 'later'") == [(1,)]


class TestSameInputSameBytes:
    def test_tied_rows_are_ordered_whatever_order_they_were_built_in(self, project):
        sql = "select range % 2 as tie, range as n from range(300000) order by hash(range + {{ var('salt') }})"
        project.model("ties", sql, [rule("row_count", min=1)], publish="ties", order_by=["tie"])
        project.build(salt=1)
        first = project.manifest("ties")
        project.edit("profiles.yml", "TimeZone: UTC", "threads: 1")
        project.build(salt=2)
        second = project.manifest("ties")
        assert first["outputs"][:3] == second["outputs"][:3]
        assert first["fingerprint"] == second["fingerprint"]
        assert first["steps"][0]["content_hash"] == second["steps"][0]["content_hash"]
        assert (first["vars"], second["vars"]) == ({"salt": 1}, {"salt": 2})
        assert first["version"] != second["version"]

    def test_a_version_is_never_written_again(self, first_version, tmp_path):
        project = first_version.copy(tmp_path)
        delivered = project.delivery("sales") / "sales.csv"
        os.utime(delivered, (1, 1))
        assert ", unchanged" in project.build().out
        assert delivered.stat().st_mtime == 1
        delivered.write_text("tampered")
        assert "was altered (sales.csv has changed" in project.build(expect=1).out
        assert airlock("verify", delivered.parent).code == 1


class TestARuleThatCouldNotLookHasNotPassed:
    def test_a_sql_error_stops_the_dataset_even_in_a_rule_that_only_warns(self, first_version, sales):
        sales.write("tests/typo.sql", "{{ airlock.rule('warn') }} select nope from {{ ref('totals') }}")
        assert "typo could not run" in sales.build(expect=1).out
        assert sales.rules("sales")["typo"]["status"] == "error"
        assert readers_view(sales) == readers_view(first_version)

    @pytest.mark.slow
    def test_an_empty_table_is_not_green_unless_allowed(self, project):
        rules = [rule("required", "present", columns=["id"]), {"not_null": {"name": "foreign", "column_name": "id"}}]
        project.model("nothing", "select 1 as id where false", rules, publish="nothing")
        assert "nothing has no rows" in project.build(expect=1).out
        assert {entry["status"] for entry in project.rules("nothing").values()} == {"not_judged"}
        assert project.dbt("test").code == 1
        project.edit("models/nothing.yml", "publish: nothing", "publish: nothing\n        allow_empty: true")
        project.build()
        assert project.delivered("nothing") == []


class TestOneDefinitionOfEachRule:
    def test_rules_gate_and_quarantine_work_with_no_python_of_ours(self, project):
        project.edit("profiles.yml", "      plugins:\n        - module: dbt_airlock.plugin\n", "")
        project.model("rows", "select range as id, 5 * range as amount from range(22)", RULES, key="id")
        project.model("kept", "{{ airlock.passed(ref('rows')) }}", publish="kept")
        project.build()
        assert project.query("select count(*), max(amount) from published.kept") == [(21, 100)]
        assert project.query("select row_key from audit.quarantine_open") == [("id=21",)]
        assert not (project.path / "deliveries").exists()

    def test_the_compiled_sql_alone_returns_what_was_quarantined(self, first_version):
        compiled = (first_version.path / "target/compiled/guarded/seeds/raw_sales.yml/small.sql").read_text()
        assert first_version.query(f"select id, amount from ({compiled})") == [(21, 500)]
