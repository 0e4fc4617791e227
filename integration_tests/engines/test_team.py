"""A team's daily work, on DuckDB and PostgreSQL. `.ci/engines` starts the server and runs this."""

import json
import shutil
import signal
import subprocess
from datetime import datetime
from decimal import Decimal

import duckdb
import pytest
from harness import airlock, rule
from team import IN_ORDER, Team
from test_package import SHIM
from warm import programs_for

FIRST = ["1|200", "2|200"]
PRODUCTION = ["analytics", "audit", "published", "marts", "history", "dbt_test__audit"]
SLIM = ["build", "--target", "ci", "--select", "state:modified+", "--defer", "--state", "state"]


@pytest.fixture(params=["duckdb", "postgres"])
def team(request, tmp_path):
    return Team(tmp_path, request.param).with_models()


def everything_in(team, schemas):
    tables = team.tables(*schemas)
    hashed = [
        f"select '{name}', md5(string_agg(cast(t as text), '' order by cast(t as text))) from {name} as t"
        for name in tables
    ]
    return sorted(team.execute(" union all ".join(hashed)))


def keep_state(team):
    (team.path / "state").mkdir()
    shutil.copy(team.path / "target/manifest.json", team.path / "state")


def test_from_dev_through_slim_ci_to_production(team):
    team.model("runs", "select 'mine' as whose", config={"materialized": "table"})
    team.run("build", "--target", "dev")
    assert team.revenue("dev_published") == FIRST
    assert team.execute("select * from dev.runs") == ["mine"]
    assert team.execute("select row_key from dev_audit.quarantine_open order by 1") == ["id=21", "id=41"]
    assert team.tables(*PRODUCTION) == []

    team.run("build", airlock_must_publish=True)
    assert team.revenue() == FIRST
    keep_state(team)
    before = everything_in(team, PRODUCTION)

    team.edit("models/stg_orders.sql", "}}", "}} -- reviewed")
    assert "shop: CHECKED." in team.run(*SLIM).out
    assert team.execute("select count(*), min(amount) from pr_7.stg_orders") == ["40|10"]
    assert team.revenue("pr_7") == FIRST
    ran = team.execute(
        "select rule, status from pr_7_audit.results where rule_type in ('exists_in', 'reconciles') order by 1"
    )
    assert ran == ["known|pass", "whole|pass"]

    team.edit("models/billable.sql", "amount <> 0", "id <> 7")
    assert "a row of stg_orders was dropped for no named reason" in team.run(*SLIM, "--full-refresh", expect=1).out
    assert "has not run yet" in team.run("run-operation", "airlock.publish", "--target", "ci", expect=1).out
    assert (everything_in(team, PRODUCTION), team.tables("pr_7_published")) == (before, [])


def test_slim_ci_reads_the_failures_of_a_deferred_model(team):
    few = rule("in_range", "few", column_name="id", max=19, on_fail="set_aside")
    team.model("listed", "select * from {{ ref('stg_customers') }}", [few], {"materialized": "table"}, key=["id"])
    whole = rule("reconciles", "all_listed", source="ref('listed')", key="id")
    team.model("kept", "{{ airlock.passed(ref('listed')) }}", [whole], {"materialized": "table"}, publish="list")
    team.model("report", "select count(*) as n from {{ airlock.published('kept') }}", config={"materialized": "table"})
    assert "kept has not been published yet" in team.run("build", expect=1).out
    keep_state(team)
    team.edit("models/kept.sql", "}}", "}} -- reviewed")
    team.edit("models/report.sql", "as n", "as n, 1 as one")
    team.run(*SLIM)
    assert (
        team.execute("select count(*), max(id) from pr_7.kept")
        == team.execute("select n, n from pr_7.report")
        == ["19|19"]
    )

    team.write(
        "macros/schemas.sql", "{% macro generate_schema_name(name, node) %}{{ name or target.schema }}{% endmacro %}"
    )
    assert "the audit schema of the target that it defers to" in team.run(*SLIM, expect=2).out
    team.edit("models/listed.yml", "max: 19", "max: 20")
    own = {"audit": "ci_audit", "published": "ci_published"}
    assert (
        "would replace the failures that the deferred target keeps"
        in team.run(*SLIM, expect=2, airlock_schemas=own).out
    )


def test_slim_ci_on_duckdb_with_production_attached_for_reading(tmp_path):
    team = Team(tmp_path).with_models()
    team.edit("models/erp.yml", "- name: erp", "- name: erp\n  database: warehouse")
    team.run("build")
    keep_state(team)
    attached = [{"path": "warehouse.duckdb", "read_only": True}]
    own_file = {
        "type": "duckdb",
        "path": "ci.duckdb",
        "attach": attached,
        "plugins": [{"module": "dbt_airlock.plugin"}],
    }
    team.write("profiles.yml", {"team": {"target": "ci", "outputs": {"ci": own_file}}})
    team.edit("models/stg_orders.sql", "}}", "}} -- reviewed")
    team.run(*SLIM)
    with duckdb.connect(tmp_path / "ci.duckdb") as connection:
        assert connection.execute("select count(*), min(amount) from orders").fetchall() == [(40, 10)]


def test_a_failed_run_is_retried_and_then_published(team):
    team.model(
        "stg_orders", "select * from ({{ airlock.passed(source('erp', 'orders')) }}) as kept cross join erp.late"
    )
    assert "stg_orders could not be built" in team.run("build", expect=1).out
    team.execute("create table erp.late as select 1 as one")
    assert "follow it with `dbt run-operation airlock.publish`" in team.run("retry").out
    assert team.tables("published") == []
    team.publish()
    assert team.revenue() == FIRST


def test_a_node_at_a_time_gives_what_a_build_gives(team):
    assert "the rule priced has not run yet" in team.step("run stg_orders", expect=1).out
    for step in IN_ORDER[:-2]:
        team.step(step)
    assert "customers has not run yet. The same goes for positive." in team.publish(expect=1).out
    for step in IN_ORDER[-2:]:
        team.step(step)
    assert "orders last ran with other code, settings or vars" in team.publish(expect=1, rate=2).out
    assert "shop: PUBLISHED" in team.publish().out
    assert team.revenue() == FIRST
    assert airlock("verify", team.delivery("shop")).code == 0
    by_node = team.manifest("shop")
    assert team.execute("select row_key from audit.quarantine_open order by 1") == ["id=21", "id=41"]

    team.step("run revenue")
    assert "positive has not run since revenue was built" in team.publish(expect=1).out
    team.step("run revenue", kill_at="group by customer_id", expect=-signal.SIGKILL)
    team.step("test revenue")
    assert "revenue is in doubt, since its last run was killed" in team.publish(expect=1).out
    team.run("build", "--select", "revenue", "--empty")
    assert "revenue last ran in a trial, or on part of the data" in team.publish(expect=1).out
    assert "shop: CHECKED" in team.run("build", "--select", "revenue", expect=1, airlock_must_publish=True).out

    team.execute("insert into erp.orders values (42, 1, -7)")
    assert "orders last ran before the source erp.orders changed" in team.publish(expect=1).out
    assert "the rule priced last ran before the source erp.orders" in team.step("run stg_orders", expect=1).out
    team.execute("delete from erp.orders where id = 42")
    team.run("build")
    parts = ("fingerprint", "rules", "tables")
    assert [team.manifest("shop")[part] for part in parts] == [by_node[part] for part in parts]


def test_rows_that_went_into_an_incremental_model_or_a_snapshot_and_are_now_kept_out(team):
    team.execute("insert into erp.orders values (50, 1, 900); insert into erp.customers values (22, 'x')")
    team.run("build")
    team.execute("insert into erp.orders values (51, 1, -1); update erp.customers set name = null where id = 20")
    team.run("build")
    assert team.revenue() == ["1|1100", "2|200"]

    team.edit("models/erp.yml", "max: 1000", "max: 500")
    team.edit("models/orders.yml", "name: whole", "name: whole\n      config: {enabled: false}")
    out = team.run("build", expect=1).out
    assert "orders keeps rows from earlier runs, and took in 1 row of orders that its rules now keep out" in out
    assert "run `dbt build --select orders --full-refresh`, and build again" in out
    team.run("build", "--select", "orders", "--full-refresh")
    team.run("build")
    assert team.revenue() == FIRST

    shaped = "- airlock.matches: {name: shaped, arguments: {column_name: name, pattern: 'c.*', on_fail: set_aside}}"
    team.execute("update erp.customers set name = 'c20' where id = 20")
    team.edit("models/erp.yml", "- airlock.required:", shaped + "\n    - airlock.required:")
    out = team.run("build", expect=1).out
    assert "If history.customers_history has them with those values, delete just these versions" in out
    assert "full-refresh" not in out
    team.run("release", "shop", "customers_history", "--reason", "It was true then", program="airlock")
    assert "Released by a waiver: customers_history" in team.run("build").out
    team.execute("delete from history.customers_history where id = 22")
    assert "waiver:" not in team.run("build").out
    assert team.execute("select count(*) from published.customers") == ["20"]


def test_an_incremental_total_cannot_hide_a_row_that_is_now_kept_out(team):
    total = "select count(*) as n from {{ ref('stg_orders') }}"
    team.model("totals", total, config={"materialized": "incremental"}, publish="totals", max_shrink=1)
    build = ("build", "--select", "+totals", "--indirect-selection", "cautious")
    team.run(*build)
    team.execute("insert into erp.orders values (50, 1, 900), (51, 1, -1)")
    team.run(*build)
    team.edit("models/erp.yml", "max: 1000", "max: 500")
    for _ in range(2):
        assert "may have taken in 1 row of orders" in team.run(*build, expect=1).out
    team.run("build", "--select", "totals", "--full-refresh")
    team.run(*build)
    assert team.execute("select n from published.totals") == ["40", "40"]


def test_no_row_gets_into_an_incremental_model_past_its_rules(team):
    team.run("build")
    team.execute("insert into erp.orders values (60, 1, -5)")
    assert "orders keeps its rows, and priced last ran before the source" in team.step("run orders", expect=2).out

    modest = "- airlock.in_range: {name: modest, arguments: {column_name: amount, max: 500, on_fail: set_aside}}"
    team.edit("models/erp.yml", "- airlock.in_range:", modest + "\n    - airlock.in_range:")
    team.run("test", "--select", "modest", "priced")
    assert "orders keeps its rows, and stg_orders " in team.step("run orders", expect=2).out

    passed = (team.path / "models/stg_orders.sql").read_text()
    team.write("models/stg_orders.sql", "select * from {{ source('erp', 'orders') }}")
    assert "stg_orders reads orders directly" in team.run("build", expect=1).out
    team.write("models/stg_orders.sql", passed)
    team.edit("models/orders.yml", "name: whole", "name: whole\n      config: {enabled: false}")
    assert "orders keeps rows from earlier runs, and may have taken in 2 rows" in team.run("build", expect=1).out
    assert team.revenue() == FIRST


def test_what_changes_behind_dbts_back_is_not_published(team):
    loading = "{{ config(pre_hook='insert into erp.customers values (30, null)') }}"
    team.edit("models/stg_customers.sql", "{{ airlock", loading + "{{ airlock")
    assert "the source erp.customers changed during this run" in team.run("build", expect=1).out
    assert "before the source erp.customers changed" in team.publish(expect=1).out
    team.edit("models/stg_customers.sql", loading, "")
    team.execute("delete from erp.customers where id = 30; drop table history.customers_history cascade")
    team.write("macros/unused.sql", "{% macro unused() %}{{ var('task') }}{% endmacro %}")
    team.run("build", task=1)
    team.publish(task=2)
    team.execute("update analytics.customers set name = null")
    assert "customers has changed since it ran" in team.publish(expect=1).out
    assert team.execute("select count(name) from published.customers") == ["20"]


def test_an_edit_to_a_seed_too_large_for_dbt_to_hash_is_stale(tmp_path):
    team = Team(tmp_path)
    notes = "note\n" + f"{'x' * 1000}\n" * 1100
    team.write("seeds/notes.csv", notes)
    team.model("noted", "select count(*) as notes from {{ ref('notes') }}", [rule("row_count", min=1)], publish="shop")
    team.run("build")
    team.publish()
    team.write("seeds/notes.csv", notes.replace("x", "y"))
    assert "notes last ran with other code" in team.publish(expect=1).out


def test_datasets_share_tables_and_names_and_still_stop_alone(team):
    table, some = {"materialized": "table"}, [rule("in_range", column_name="n", max=5)]
    team.model("shared", "select {{ var('n') }} as n", some, table, publish="a")
    team.run("build", "--select", "shared", n=1)
    team.model("shared", "select {{ var('n') }} as n", some, table, publish=["a", "b"])
    for name, n in (("a", "{{ var('n') }}"), ("b", "{{ 2 * var('n') }}")):
        team.model(f"of_{name}", f"select {n} as n", some, table | {"schema": name, "alias": "total"}, publish=name)
    team.model("reader", "select * from {{ airlock.published('total', dataset='b') }}")
    build = ("build", "--select", "shared", "of_a", "of_b")
    team.run(*build, n=2)
    names = ["a__total", "b__shared", "b__total", "shared"]
    assert team.tables("published") == [f"published.{name}" for name in names]
    team.run("build", "--select", "reader", n=2)
    team.run(*build, expect=1, n=3)
    assert [team.execute(f"select * from published.{name}") for name in names] == [["3"], ["2"], ["4"], ["3"]]
    assert (team.delivered("a", "total"), team.delivered("b", "total")) == ([(3,)], [(4,)])
    assert team.execute("select * from analytics.reader") == ["4"]


def test_a_published_table_has_its_models_indexes_comments_and_constraints(team):
    def described(kind, extra):
        team.write("models/items.sql", f"select 1 as id, cast(2 as {kind}) as n" + ", 3 as more" * extra)
        columns = [
            {"name": "id", "data_type": "int", "description": "It's the key", "constraints": [{"type": "primary_key"}]},
            {
                "name": "n",
                "data_type": kind,
                "constraints": [{"type": "not_null"}, {"type": "check", "expression": "n > 0"}],
            },
            *[{"name": "more", "data_type": "int"}] * extra,
        ]
        config = {
            "materialized": "table",
            "contract": {"enforced": True},
            "indexes": [{"columns": ["n"]}],
            "persist_docs": {"relation": True, "columns": True},
            "meta": {"airlock": {"publish": "items"}},
        }
        model = {"name": "items", "description": "All items", "config": config, "columns": columns}
        team.write("models/items.yml", {"models": [model | {"data_tests": [rule("row_count", min=1)]}]})
        team.run("build", "--select", "items")
        return team.latest("items")

    def fittings():
        return team.execute(
            {
                "duckdb": "select (select count(*) from duckdb_indexes() where schema_name = 'published'), "
                "(select comment from duckdb_tables() where schema_name = 'published'), "
                "(select max(comment) from duckdb_columns() where schema_name = 'published')",
                "postgres": "select (select count(*) from pg_indexes where schemaname = 'published' "
                "and indexdef like '%(n)'), "
                "obj_description('published.items'::regclass), col_description('published.items'::regclass, 1)",
            }[team.engine]
        )

    versions = []
    for kind, extra in (("int", 0), ("int", 0), ("bigint", 1)):
        versions.append(described(kind, extra))
        assert fittings() == ["1|All items|It's the key"]
        for bad in ("(1, 5)", "(2, null)", "(2, 0)"):
            with pytest.raises(Exception, match=r"(?i)constraint"):
                team.execute(f"insert into published.items (id, n) values {bad}")
    team.run("rollback", "items", versions[0], "--reason", "A test", program="airlock")
    assert (team.execute("select * from published.items"), fittings()) == (["1|2"], ["1|All items|It's the key"])


def test_on_postgres_a_role_that_owns_only_its_schemas_builds_beside_a_reader(tmp_path):
    team = Team(tmp_path, "postgres").with_models()
    builder, reader = f"{team.database}_builder", f"{team.database}_reader"
    team.execute(f"create role {builder} login; create role {reader} login")
    team.execute(f"grant usage on schema erp to {builder}; grant select on all tables in schema erp to {builder}")
    team.execute("; ".join(f"create schema {schema} authorization {builder}" for schema in PRODUCTION))
    team.user = builder
    team.write_profile()
    team.edit("models/revenue.yml", "schema: marts", f"schema: marts\n    grants: {{select: [{reader}]}}")
    team.run("build")
    assert team.execute("select sum(revenue) from published.revenue", user=reader) == ["400"]

    reading = ["psql", "-qtA", "--dbname", team.database]
    with subprocess.Popen(reading, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as open_reader:
        print(
            "begin; select count(*) from audit.quarantine_open, published.revenue;", file=open_reader.stdin, flush=True
        )
        assert open_reader.stdout.readline() == "4\n"
        team.execute(f"alter role {builder} set lock_timeout = '5s'; insert into erp.orders values (60, 1, 5)")
        team.run("build")
    assert team.revenue() == ["1|205", "2|200"]

    team.execute(
        f"grant select on published.customers to {reader}; grant update (name) on published.customers to {reader}"
    )
    team.execute("create view erp.buyers as select customer_id from published.revenue")
    team.edit("models/customers.sql", "id, name", "cast(id as bigint) as id, 1 as one, name")
    team.edit("models/revenue.sql", "sum(amount)", "cast(sum(amount) as numeric(9, 2))")
    team.run("build")
    assert team.execute("select * from published.customers where id = 1", user=reader) == ["1|1|c1"]
    assert team.execute(f"select has_column_privilege('{reader}', 'published.customers', 'name', 'update')") == ["t"]
    assert team.execute("select revenue from published.revenue, erp.buyers order by 1 limit 1") == ["200.00"]
    team.edit("models/revenue.sql", "select customer_id", "select cast(customer_id as text) as customer_id")
    assert "these views read them: erp.buyers" in team.run("build", expect=1).out

    team.execute("drop view erp.buyers")
    team.edit("models/revenue.yml", f"[{reader}]", "[]")
    team.run("build")
    assert team.execute(f"select has_table_privilege('{reader}', 'published.revenue', 'select')") == ["f"]


def test_on_postgres_a_loaded_seed_has_its_grants_and_keeps_views(tmp_path):
    team = Team(tmp_path, "postgres")
    reader = f"{team.database}_reader"
    team.execute(f"create role {reader} login")
    team.write("macros/airlock.sql", SHIM)

    def load(columns, expect=0):
        team.feed("sales", columns, {"a.csv": "id,n,note\n1,2,x\n"})
        team.edit("seeds/raw_sales.yml", "config:\n    meta", f"config:\n    grants: {{select: [{reader}]}}\n    meta")
        return team.run("build", expect=expect).out

    load({"id": "integer", "n": "integer"})
    team.execute("create view public.mine as select id from analytics.raw_sales")
    load({"id": "integer", "n": "double", "note": "text"})
    allowed = f"has_table_privilege('{reader}', 'analytics.raw_sales', 'select')"
    assert team.execute(f"select id, {allowed} from public.mine") == ["1|t"]
    assert team.delivered("sales") == [(1, 2.0, "x")]
    assert "these views read them: public.mine" in load({"id": "text", "n": "double", "note": "text"}, expect=1)
    assert team.execute("select * from public.mine") == ["1"]


def test_on_postgres_tasks_on_different_nodes_run_side_by_side(tmp_path):
    team = Team(tmp_path, "postgres").with_models()
    waiting = "select pg_advisory_xact_lock(7)"
    team.edit("models/stg_customers.sql", "{{ airlock", f"{{{{ config(pre_hook='{waiting}') }}}}{{{{ airlock")
    team.step("test source:erp")
    slow = [programs_for("postgres") / "dbt", "run", "--select", "stg_customers", "--target-path", "slow"]
    holding = ["psql", "-qtA", "--dbname", team.database]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        print("select pg_advisory_lock(7);", file=holder.stdin, flush=True)
        holder.stdout.readline()
        task = subprocess.Popen(slow, cwd=team.path, stdout=subprocess.PIPE, text=True)
        assert any("START sql table model" in line for line in task.stdout)
        team.step("run stg_orders")
        for blocked in ("run stg_customers", "test stg_customers"):
            assert "Another build is using" in team.step(blocked, expect=2).out
    assert "Completed successfully" in task.communicate()[0]
    for step in IN_ORDER[2:]:
        team.step(step)
    team.publish()
    assert team.revenue() == FIRST


def test_on_postgres_every_value_is_delivered_as_it_is(tmp_path):
    team = Team(tmp_path, "postgres")
    cells = {
        "''": "",
        "cast(null as text)": None,
        "E'a,\"b\"\\r\\n\\\\.'": 'a,"b"\r\n\\.',
        "1 / 3.0": Decimal("0.33333333333333333333"),
        "cast('NaN' as numeric)": "NaN",
        "cast(0.1 as float8) + 0.2": 0.1 + 0.2,
        "9223372036854775807": 2**63 - 1,
        "timestamp '2026-01-02 03:04:05.678'": datetime(2026, 1, 2, 3, 4, 5, 678000),
        "array[1, 2]": "{1,2}",
        "date '0044-03-15 BC'": "0044-03-15 BC",
        "true": True,
    }
    listed = ", ".join(f"{cell} as c{number}" for number, cell in enumerate(cells))
    team.model("cells", f"select {listed}", [rule("row_count", min=1)], {"materialized": "table"}, publish="cells")
    team.model("lone", "select cast(null as int) as n", config={"materialized": "table"}, publish="cells")
    team.run("build")
    assert (team.delivered("cells"), team.delivered("cells", "lone")) == ([tuple(cells.values())], [(None,)])
    first, rows = team.latest("cells"), team.execute("select * from published.cells")
    team.edit("models/cells.sql", "timestamp '", "timestamp (0) '")
    team.run("build")
    team.execute("create view public.mine as select c0, c2, c3, c4, c6, c8, c9, n from published.cells, published.lone")
    team.run("rollback", "cells", first, "--reason", "A test", program="airlock")
    assert team.execute("select * from published.cells") == rows


def test_on_postgres_prove_works_on_a_copy_of_the_sources(tmp_path):
    team = Team(tmp_path, "postgres").with_models()
    proved = team.run("prove", "shop", "--json", program="airlock", expect=None).out
    statuses = {entry["name"]: entry["status"] for entry in json.loads(proved[proved.index("{") :])["rules"]}
    assert [statuses[name] for name in ("named", "priced", "known", "whole", "positive")] == ["proven"] * 5
    assert team.tables(*PRODUCTION) == []
    team.execute("drop table erp.orders; create view erp.orders as select generate_series(1, 6000000) as id")
    assert "a copy of at most 5,000,000 rows of sources" in team.run("prove", program="airlock", expect=2).out


def test_on_postgres_what_was_added_to_a_published_table_by_hand_stays(tmp_path):
    team = Team(tmp_path, "postgres")

    def publish(columns, hook="", expect=0):
        config = {"materialized": "table", "post_hook": hook}
        team.model("items", f"select {columns}", [rule("row_count", min=1)], config, publish="items")
        return team.run("build", expect=expect).out

    def is_refused(values):
        try:
            return team.execute(f"begin; insert into published.items (id, x, y) values ({values}); rollback") != []
        except AssertionError:
            return True

    publish("1 as id, 1 as x, 1 as y")
    team.execute(
        "alter table published.items add primary key (id), alter x set not null, add check (x > 0); "
        "create unique index mine on published.items (x)"
    )
    wider = "1 as id, 0 as mid, 1 as x, 1 as y"
    publish(wider, "alter table {{ this }} add primary key (id), alter y set not null")
    trials = ["1, 2, 2", "2, null, 2", "2, 0, 2", "2, 1, 2", "2, 2, null", "2, 2, 2"]
    assert list(map(is_refused, trials)) == [True, True, True, True, True, False]
    publish(wider)
    assert list(map(is_refused, trials)) == [True, True, True, True, False, False]

    team.execute(
        "create table notes (id int references published.items on delete cascade); insert into notes values (1)"
    )
    assert "would delete or change rows of notes" in publish(wider, expect=1)
    assert team.execute("select * from notes") == ["1"]


def test_on_postgres_erasing_reaches_every_copy_and_no_table_of_another(tmp_path):
    team = Team(tmp_path, "postgres")
    team.edit("profiles.yml", "target: prod", "target: dev")
    team.write("macros/airlock.sql", SHIM)
    rows = "id,email\n" + "".join(f"{n},user{n}@example.com\n" for n in range(10))
    team.seed("raw", {"id": "integer", "email": "text"}, {"a.csv": rows}, [rule("row_count", "signups", min=1)])
    team.model(
        "padded", "select id, cast(email as char(30)) as email from {{ ref('raw') }}", config={"materialized": "table"}
    )
    team.model("kept", "select * from {{ ref('padded') }}", config={"materialized": "materialized_view"})
    team.model("people", "select * from {{ ref('kept') }}", config={"materialized": "table"}, publish="people")
    team.run("build")
    team.edit("seeds/raw.yml", "name: signups", "name: some_rows")
    team.model("signups", "select 'mine' as whose", config={"materialized": "table"})
    team.run("build", kill_at="from pg_constraint", expect=-signal.SIGKILL)
    team.edit("inbox/raw/a.csv", "7,user7@example.com\n", "")
    team.run(
        "erase", "people", "--where", "email = 'user7@example.com'", "--reason", "Ticket 1", "--yes", program="airlock"
    )

    dumped = subprocess.run(["pg_dump", team.database], capture_output=True, text=True, check=True).stdout
    quoted = team.execute("select * from dev.kept") + team.execute(
        "select histogram_bounds from pg_stats where attname = 'email'"
    )
    assert "user7@" not in dumped + "".join(quoted)
    assert (len(team.execute("select * from dev.kept")), len(team.delivered("people"))) == (9, 9)
    assert team.execute("select * from dev.signups") == ["mine"]
