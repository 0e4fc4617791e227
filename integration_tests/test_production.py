"""Airlock changes only what it made, and a trial, a typo or another target never changes what readers have."""

import json
import shutil

import pytest
from harness import BIN, Project, process, rule

pytestmark = pytest.mark.slow

COLUMNS = {"id": "integer", "amount": "integer"}
GOOD = "id,amount\n" + "".join(f"{n},{n}\n" for n in range(1, 21))
BAD = "id,amount\nx,1\n"
INBOX = "inbox/raw_sales/"
SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
COUNTED = [rule("row_count", min=1)]
PASSED = "{{ airlock.passed(ref('raw_sales')) }}"


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"a.csv": GOOD + "21,500\n"}, [SMALL])
    project.build()
    return project


@pytest.fixture
def sales(first_version, tmp_path):
    return first_version.copy(tmp_path / "sales")


def readers_have(project):
    return project.query("from published.sales"), project.latest("sales")


def add_target(project, name, **settings):
    target = {"type": "duckdb", "path": f"{name}.duckdb", "plugins": [{"module": "dbt_airlock.plugin"}], **settings}
    project.edit("profiles.yml", "  outputs:\n", f"  outputs:\n    {name}: {json.dumps(target)}\n")


class TestTrials:
    @pytest.mark.parametrize(
        ("variables", "words"),
        [
            ("airlock_check_only:true", "There is no var 'airlock_check_only:true'. Put a space after the colon."),
            ("airlock_checkonly: true", "There is no var 'airlock_checkonly' (did you mean airlock_check_only?)"),
            ("airlock_check_only: ", "The var airlock_check_only is true or false, not None"),
        ],
    )
    def test_g1_a_mistyped_var_is_refused_before_anything_is_built(self, first_version, sales, variables, words):
        sales.write("try.csv", "id,amount\n7,7\n")
        assert words in sales.build("--vars", f"{{airlock_files: {{raw_sales: try.csv}}, {variables}}}", expect=2).out
        assert sales.query("select count(*) from raw_sales") == [(21,)]
        assert readers_have(sales) == readers_have(first_version)

    def test_g1_so_is_one_in_the_project_file(self, sales):
        sales.edit("dbt_project.yml", "flags:", "vars:\n  airlock:\n    airlock_check: true\nflags:")
        assert "There is no var 'airlock_check'" in sales.build(expect=2).out

    @pytest.mark.parametrize("tried", ["try.csv", "downloads/a.csv"])
    def test_g1_other_files_replace_the_delivered_ones_only_if_that_is_confirmed(self, first_version, sales, tried):
        sales.write(tried, "id,amount\n7,7\n")
        other = {"airlock_files": {"raw_sales": tried}}
        assert "airlock_files would replace the delivered a.csv" in sales.build(expect=1, **other).out
        assert readers_have(sales) == readers_have(first_version)
        sales.build(**other, airlock_forget_files=["a.csv"])
        assert sales.delivered("sales") == [(7, 7)]

    @pytest.mark.parametrize("scope", ["guarded", "airlock"])
    def test_g1_a_var_that_only_part_of_the_run_would_see_is_refused(self, sales, scope):
        sales.edit("dbt_project.yml", "flags:", f"vars:\n  {scope}:\n    airlock_check_only: true\nflags:")
        assert "airlock_check_only must stand at the top of the vars" in sales.build(expect=2).out

    def test_neither_a_trial_nor_a_rejected_file_can_leave_rows_in_an_incremental_model(self, project):
        project.seed("raw", COLUMNS, {"a.csv": GOOD})
        project.model("staged", "from {{ ref('raw') }}")
        incremental = {"materialized": "incremental", "unique_key": "id"}
        project.model("growing", "from {{ ref('staged') }}", config=incremental, publish="growing")
        tried = project.write("inbox/raw/try.csv", "id,amount\n77,7\n")
        assert "To try the files, add `--exclude growing+`" in project.build(expect=2, airlock_check_only=True).out
        project.build("--exclude", "growing+", airlock_check_only=True)
        refusal = "growing keeps its rows, and raw holds a trial or files that have not passed its rules"
        assert refusal in project.dbt("run").out

        tried.write_text("id,amount\nx,7\n")
        project.build(expect=1)
        assert refusal in project.dbt("run").out
        tried.unlink()
        project.build()
        assert project.dbt("run").code == 0
        assert project.query("select count(*) from growing") == [(len(project.delivered("growing")),)] == [(20,)]

    def test_a_trial_does_not_write_an_external_models_file(self, sales):
        sales.model("out", PASSED, config={"materialized": "external", "location": "out.csv"}, publish="sales")
        assert "out would keep the rows of this trial" in sales.build(expect=2, airlock_check_only=True).out
        assert not (sales.path / "out.csv").exists()

    def test_testing_what_a_trial_left_is_part_of_the_trial(self, sales):
        sales.write("try.csv", GOOD + "22,700\n23,700\n")
        sales.build(airlock_files={"raw_sales": "try.csv"}, airlock_check_only=True)
        assert sales.dbt("test").code == 0
        assert sales.query("select file, line from audit.quarantine_open") == [("a.csv", 22)]

    def test_a_new_name_for_the_dataset_or_the_seed_does_not_let_a_file_go_unseen(self, first_version, sales):
        (sales.path / INBOX / "a.csv").unlink()
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        sales.edit("models/sales.yml", "publish: sales", "publish: slaes")
        assert "raw_sales: the last delivery took a.csv, now gone" in sales.build(expect=1).out

        for path in sales.path.glob("seeds/raw_sales.*"):
            path.unlink()
        sales.seed("renamed", COLUMNS, {"b.csv": "id,amount\n30,30\n"})
        sales.model("sales", "from {{ ref('renamed') }}", publish="sales")
        assert "raw_sales: the last delivery took a.csv, now gone" in sales.build(expect=1).out
        assert readers_have(sales) == readers_have(first_version)
        shutil.copy(first_version.path / INBOX / "a.csv", sales.path / "inbox/renamed")
        sales.build()


class TestOtherTargets:
    def test_g2_a_folder_of_deliveries_belongs_to_one_target(self, project):
        project.feed("sales", COLUMNS, {"a.csv": GOOD})
        add_target(project, "dev")
        project.build("--target", "dev")
        assert project.latest("sales") is None
        project.write(INBOX + "b.csv", "id,amount\n30,30\n")
        project.build()
        version = project.latest("sales")
        project.write(INBOX + "c.csv", BAD)
        project.build("--target", "dev", expect=1)
        assert (project.latest("sales"), project.report("sales")["status"]) == (version, "published")
        assert len(Project(project.path / "targets/dev").delivered("sales")) == 20

    def test_the_folder_stays_its_owners_when_another_target_becomes_the_default(self, first_version, sales):
        add_target(sales, "dev")
        sales.edit("profiles.yml", "target: duckdb", "target: dev")
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        sales.build()
        assert readers_have(sales) == readers_have(first_version)
        sales.build("--target", "duckdb")
        assert len(sales.delivered("sales")) == 21

    def test_another_warehouse_under_the_same_name_is_told_whose_the_folder_is(self, first_version, sales):
        sales.edit("profiles.yml", "warehouse.duckdb", "other.duckdb")
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        assert "belongs to the target duckdb (warehouse.duckdb, schema main)" in sales.build(expect=1).out
        assert (readers_have(sales), sales.report("sales")) == (
            readers_have(first_version),
            first_version.report("sales"),
        )
        (sales.path / "deliveries/.owners/sales.json").unlink()
        sales.build()
        assert len(sales.delivered("sales")) == 21

    def test_a_schema_macro_that_ignores_the_target_does_not_let_dev_publish(self, first_version, sales):
        sales.edit(
            "macros/airlock.sql", "airlock.plain_schema_name(custom_schema_name)", "custom_schema_name or target.schema"
        )
        add_target(sales, "dev", path="warehouse.duckdb", schema="dev")
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        assert "sales was published from the schema main" in sales.build("--target", "dev", expect=1).out
        assert readers_have(sales) == readers_have(first_version)

    def test_g6_a_build_from_another_folder_is_the_same_as_from_the_project(self, sales, tmp_path):
        sales.write("extra.csv", "n\n5\n")
        sales.model("extra", "from read_csv('extra.csv')", publish="sales")
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        run = process(BIN / "dbt", "build", "--project-dir", "sales", "--profiles-dir", "sales", cwd=tmp_path)
        assert run.code == 0, run.out
        assert [path.name for path in tmp_path.iterdir()] == ["sales"]
        assert (
            sales.query("from published.sales")
            == sales.delivered("sales")
            == [*((n, n) for n in range(1, 21)), (30, 30)]
        )
        assert sales.delivered("sales", "extra") == [(5,)]


class TestRestoredAndLostThings:
    def test_g3_an_older_warehouse_neither_shrinks_the_delivery_nor_moves_it_back(self, first_version, sales):
        newest = sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        sales.build()
        version = sales.latest("sales")
        shutil.copy(first_version.path / "warehouse.duckdb", sales.path)
        newest.unlink()
        out = sales.build(expect=1).out
        assert "the last delivery took b.csv, now gone" in out
        assert f"Readers still have version {version}." in out
        assert sales.latest("sales") == version

    def test_g3_readers_are_not_said_to_have_a_delivery_that_is_gone(self, first_version, sales):
        shutil.rmtree(sales.delivery("sales"))
        bad = sales.write(INBOX + "b.csv", BAD)
        out = sales.build(expect=1).out
        assert "still have" not in out
        assert f"Readers have no files: the delivery of version {first_version.latest('sales')} is gone." in out
        bad.unlink()
        sales.build()
        assert sales.delivered("sales") == first_version.delivered("sales")

    def test_a_trial_does_not_move_a_link_that_lags(self, first_version, sales):
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        sales.build()
        link = sales.path / "deliveries/sales/current"
        link.rename(link.with_name(".current.draft"))
        link.symlink_to(first_version.latest("sales"))
        sales.build(airlock_check_only=True)
        assert link.resolve().name == first_version.latest("sales")
        sales.write(INBOX + "c.csv", "id,amount\n31,x\n")
        sales.build(expect=1)
        assert link.resolve() == sales.delivery("sales").resolve()

    def test_g18_a_corrupt_database_is_called_so(self, first_version, tmp_path):
        project = first_version.copy(tmp_path / "my-airlock")
        project.write("warehouse.duckdb", b"no database at all\n" * 1000)
        out = project.build(expect=2).out
        assert "warehouse.duckdb is corrupt" in out
        assert "in use" not in out


class TestWhatIsNotAirlocks:
    def test_g4_a_table_that_airlock_did_not_publish_is_left_alone(self, sales):
        sales.query("create table published.orders as select 'mine' as owner")
        sales.model("orders", "select 1 as n", COUNTED, publish="orders")
        sales.build(expect=1)
        assert sales.report("orders")["problems"] == [
            "published.orders is a table that Airlock did not publish, so it is left alone. "
            "Rename or drop it, or give the model another alias."
        ]
        assert (sales.query("from published.orders"), sales.latest("orders")) == ([("mine",)], None)
        assert sales.report("sales")["status"] == "published"

    def test_g4_so_is_one_that_took_the_place_of_a_table_that_leaves(self, sales):
        sales.model("extra", "select 1 as n", publish="sales")
        sales.build()
        sales.query("create or replace table published.extra as select 'mine' as owner")
        sales.model("extra", "select 1 as n")
        sales.build()
        assert sales.query("from published.extra") == [("mine",)]

    def test_g4_tables_named_like_the_loaders_are_left_alone(self, sales):
        sales.model("raw_sales__rows_by_day", "select 1 as n")
        sales.build("--select", "raw_sales__rows_by_day")
        sales.query("create table raw_sales__rows_0123456789abcdef as select 2 as n")
        sales.build("--select", "+sales")
        assert sales.query("from raw_sales__rows_by_day union all from raw_sales__rows_0123456789abcdef") == [
            (1,),
            (2,),
        ]

        sales.query("create table raw_more__files as select 'mine' as owner")
        sales.feed("more", COLUMNS, {"a.csv": GOOD})
        assert "Loading raw_more needs the name main.raw_more__files" in sales.build(expect=1).out
        assert sales.query("from raw_more__files") == [("mine",)]

    def test_a_model_is_not_built_over_a_published_table(self, first_version, sales):
        sales.model("mine", "select 1 as n", config={"schema": "published", "alias": "sales"})
        assert "mine would be built over published.sales" in sales.dbt("run", "--select", "mine").out
        assert readers_have(sales) == readers_have(first_version)

    def test_freeze_does_not_overwrite_a_seed_that_is_no_baseline(self, sales):
        prices = sales.write("seeds/prices.csv", "item,price\n1,2\n")
        sales.baseline("prices", "sales")
        sales.model("sales", PASSED, [rule("same_schema", baseline="ref('prices')")], publish="sales")
        assert "prices.csv is no baseline" in sales.airlock("freeze", "sales").err
        assert prices.read_text() == "item,price\n1,2\n"

    def test_a_scratch_build_does_not_write_a_models_real_file(self, sales):
        sales.model("out", PASSED, config={"materialized": "external", "location": "out.csv"}, publish="sales")
        assert "out would overwrite out.csv" in sales.airlock("prove").err
        assert not (sales.path / "out.csv").exists()

    def test_g5_the_ledger_steps_aside_for_a_model_of_the_users_and_loses_nothing(self, sales):
        before = sales.query("from audit.results order by all")
        sales.model("results", "select 'mine' as owner", config={"schema": "audit"})
        sales.build("--select", "results")
        assert sales.query("from audit.airlock_results order by all") == before
        sales.write(INBOX + "b.csv", "id,amount\n30,30\n")
        out = sales.build().out
        assert "The name audit.results is not Airlock's, so those records are in audit.airlock_results." in out
        assert (sales.query("from audit.results"), len(sales.delivered("sales"))) == ([("mine",)], 21)
        assert sales.query("select rule, line from audit.quarantine_open") == [("small", 22)]
        assert sales.airlock("report").code == 0

    def test_g5_and_for_tables_that_were_there_first(self, project):
        project.query(
            "create schema audit; create table audit.runs as select 1; create view audit.quarantine_open as select 2"
        )
        project.feed("sales", COLUMNS, {"a.csv": GOOD + "21,500\n"}, [SMALL])
        assert "The rows are in audit.airlock_quarantine_open." in project.build().out
        assert project.query("from audit.runs, audit.quarantine_open") == [(1, 2)]
        assert project.query("select status from audit.airlock_runs") == [("published",)]

    def test_g5_a_view_in_the_place_of_a_published_table_stops_that_dataset_alone(self, sales):
        sales.query("drop table published.sales; create view published.sales as select 'mine' as owner")
        sales.model("zebras", "select 1 as n", COUNTED, publish="zebras")
        assert "published.sales is a view that Airlock did not publish" in sales.build(expect=1).out
        assert [sales.report(name)["status"] for name in ("sales", "zebras")] == ["stopped", "published"]
        assert sales.query("from published.sales") == [("mine",)]

    @pytest.mark.parametrize("with_plugin", [True, False])
    def test_g10_a_swap_that_fails_is_undone_with_dbts_transactions_off(self, project, with_plugin):
        project.edit("profiles.yml", "threads: 2", "threads: 1\n      disable_transactions: true")
        if not with_plugin:
            project.edit("profiles.yml", "      plugins:\n        - module: dbt_airlock.plugin\n", "")
        for name in ("first", "second"):
            project.model(name, "select {{ var('n') }} as n", COUNTED, publish="pair")
        project.build(n=1)
        project.query(
            "create or replace table published.second (n integer primary key); insert into published.second values (1);"
            "create table published.child (n integer references published.second (n))"
        )
        project.build(n=2, expect=1 if with_plugin else 2)
        assert project.query("from published.first, published.second") == [(1, 1)]
        assert project.query("select count(*) from audit.runs where status = 'published'") == [(1,)]


class TestOnlyCheckedRowsAreDelivered:
    def test_g7_a_second_read_is_found_however_it_is_spelled(self, sales):
        unqualified = "{{ ref('raw_sales').include(database=false) }}"
        sales.query("create view disguised as from raw_sales")
        leaks = {
            "unqualified": (f"{PASSED} union from {unqualified}", "reads raw_sales directly"),
            "bare": (f"select sum(amount) as n from RAW_SALES, ({PASSED}) as p(a, b)", "reads raw_sales directly"),
            "listed": (
                f"with p as ({PASSED}) select sum(r.amount) from p as q, raw_sales r",
                "reads raw_sales directly",
            ),
            "by_id": (f"{PASSED} union from disguised", "has rows that were kept out of raw_sales"),
            "by_values": (
                f"select id, amount from ({PASSED} union from disguised)",
                "has rows that were kept out of raw_sales",
            ),
            "further_down": (
                "from {{ ref('sales') }} union from disguised",
                "has rows that were kept out of raw_sales",
            ),
        }
        for name, (sql, _) in leaks.items():
            sales.model(name, sql, publish=name)
        # Line 22 of another feed's a.csv is not the line that was set aside.
        sales.seed("raw_twin", COLUMNS, {"a.csv": GOOD + "21,21\n"})
        twin = "with raw_sales as (%s) select twin.*, 'main.raw_sales' as checked_with "
        twin += "from {{ ref('raw_twin') }} as twin left join raw_sales using (id)"
        sales.model("twin", twin % PASSED, publish="twin")
        sales.build(expect=1)
        for name, (_, words) in leaks.items():
            assert sales.latest(name) is None, name
            assert [problem.partition(", which")[0] for problem in sales.report(name)["problems"]] == [
                f"{name} {words}"
            ]
        assert len(sales.delivered("twin")) == 21

    @pytest.mark.parametrize("large", [False, True])
    def test_g8_rows_that_were_altered_in_the_warehouse_are_read_again(self, project, monkeypatch, large):
        if large:
            monkeypatch.setattr("dbt_airlock.read.store.LARGE_FILE_BYTES", 60)
        project.feed("sales", COLUMNS, {"a.csv": GOOD})
        project.build()
        version = project.latest("sales")
        for change in ("update {} set amount = 99 where id = 3", "delete from {} where id = 3"):
            stored = "select table_name from duckdb_tables() where table_name like 'raw_sales__rows%'"
            for (table,) in project.query(stored):
                project.query(change.format(table))
            project.build()
            assert (project.delivered("sales")[2], project.latest("sales")) == ((3, 3), version)

    def test_g11_a_waiver_is_void_when_the_last_digit_of_a_long_number_changes(self, project):
        holding = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")
        files = {"a.csv": "id,amount\n1,1234567890123456.78\n", "b.csv": GOOD}
        project.feed("sales", {"id": "integer", "amount": "decimal(18,2)"}, files, [holding])
        project.build(expect=1)
        assert "1234567890123456.78" in project.query("select row_json from audit.quarantine_open")[0][0]
        assert project.airlock("release", "sales", "a.csv", "--reason", "A real order").code == 0
        project.build()
        assert len(project.delivered("sales")) == 21
        project.edit(INBOX + "a.csv", ".78", ".81")
        assert "Changed since their waiver, which is void: a.csv." in project.build(expect=1).out
        assert project.report("sales")["held_batches"] == ["a.csv"]


class TestCommandsDoNotReadTheLog:
    @pytest.mark.parametrize(
        "environment",
        [{"DBT_LOG_FORMAT": "json"}, {"DBT_LOG_LEVEL": "none"}, {"DBT_ENV_SECRET_X": "airlock"}],
        ids=lambda environment: next(iter(environment)),
    )
    def test_g17_report_works_whatever_dbt_does_to_its_log(self, sales, environment):
        run = process(BIN / "airlock", "report", "--format", "markdown", "--out", "-", cwd=sales.path, **environment)
        assert (run.code, "keeps single rows out: 1 row." in run.out) == (0, True), run.out

    def test_g17_it_describes_the_warehouse_that_dbt_would_use_and_logs_no_rows(self, sales, monkeypatch):
        elsewhere = sales.write("profiles/profiles.yml", (sales.path / "profiles.yml").read_text())
        sales.edit("profiles.yml", "warehouse.duckdb", "unused.duckdb")
        monkeypatch.setenv("DBT_ENGINE_PROFILES_DIR", str(elsewhere.parent))
        assert sales.airlock("report", "--json").json()["rows"]["sales"]["set aside"] == 1
        assert [path for path in sales.path.glob("logs/*") if "a.csv" in path.read_text()] == []
