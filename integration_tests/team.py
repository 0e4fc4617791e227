"""A team's dbt project with Airlock added: sources, staging views, an ephemeral, an incremental model and a snapshot,
dbt's own tests, and its schema macro for environments. It is built on DuckDB or PostgreSQL."""

import json
import shutil
import subprocess
import uuid

import duckdb
from harness import ROOT, Project, rule
from warm import warm

SCHEMA_MACRO = """
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ generate_schema_name_for_env(custom_schema_name, node) }}
{%- endmacro %}"""
SNAPSHOT = {"schema": "history", "unique_key": "id", "strategy": "check", "check_cols": "all"}
ORDERS = """
select id, customer_id, amount * {{ var('rate', 1) }} as amount from {{ ref('billable') }}
{% if is_incremental() %}where id not in (select id from {{ this }}){% endif %}"""
REVENUE = "select customer_id, sum(amount) as revenue from {{ ref('orders') }} group by customer_id"
IN_ORDER = [
    "test source:erp",
    "run stg_customers",
    "test stg_customers",
    "run stg_orders",
    "test stg_orders",
    "snapshot customers_history",
    "run orders",
    "test orders",
    "run revenue",
    "test revenue",
    "run customers",
]


class Team(Project):
    def __init__(self, path, engine="duckdb"):
        super().__init__(path)
        self.engine, self.database, self.user = engine, f"t{uuid.uuid4().hex[:8]}", "airlock"
        if engine == "postgres":
            subprocess.run(["createdb", self.database], check=True)
        self.write("dbt_project.yml", {"name": "team", "profile": "team"})
        self.write("macros/schemas.sql", SCHEMA_MACRO)
        self.write("packages.yml", {"packages": [{"local": "dbt_packages/airlock"}]})
        shutil.copytree(ROOT / "macros", self.path / "dbt_packages/airlock/macros")
        shutil.copy(ROOT / "dbt_project.yml", self.path / "dbt_packages/airlock")
        self.write_profile()

    def write_profile(self):
        duck = {"type": "duckdb", "path": "warehouse.duckdb", "plugins": [{"module": "dbt_airlock.plugin"}]}
        postgres = {"type": "postgres", "host": "127.0.0.1", "port": "{{ env_var('PGPORT') | int }}", "password": ""}
        shared = duck if self.engine == "duckdb" else {**postgres, "dbname": self.database, "user": self.user}
        schemas = {"prod": "analytics", "dev": "dev", "ci": "pr_7"}
        outputs = {name: {**shared, "schema": schema, "threads": 2} for name, schema in schemas.items()}
        if self.engine == "duckdb":
            outputs["prod"]["plugins"] = [{"module": "dbt_airlock.plugin", "config": {"output": "."}}]
        self.write("profiles.yml", {"team": {"target": "prod", "outputs": outputs}})

    def with_models(self):
        self.execute(
            "create schema erp; create table erp.customers (id int, name text); "
            "create table erp.orders (id int, customer_id int, amount int); "
            "insert into erp.customers select n, 'c' || n from generate_series(1, 20) as g (n); "
            "insert into erp.orders select n, 1 + n % 2, 10 from generate_series(1, 40) as g (n); "
            "insert into erp.orders values (41, 1, -5); insert into erp.customers values (21, null)"
        )
        keyed = {"config": {"meta": {"airlock": {"key": ["id"]}}}}
        named = rule("required", "named", columns=["name"], on_fail="set_aside")
        priced = rule("in_range", "priced", column_name="amount", min=0, max=1000, on_fail="set_aside")
        tables = [{"name": "customers", "data_tests": [named]}, {"name": "orders", "data_tests": [priced]}]
        self.write("models/erp.yml", {"sources": [{"name": "erp", "tables": [each | keyed for each in tables]}]})

        table, unique = {"materialized": "table"}, {"unique": {"column_name": "id"}}
        known = rule("exists_in", "known", column_name="customer_id", to="ref('stg_customers')", field="id")
        whole = rule("reconciles", "whole", source="ref('stg_orders')", key="id", dropped={"free": "amount = 0"})
        to_customers = {"to": "ref('stg_customers')", "field": "id"}
        related = {"relationships": {"column_name": "customer_id", "arguments": to_customers}}
        self.model("stg_customers", "{{ airlock.passed(source('erp', 'customers')) }}", [unique], table)
        self.model("stg_orders", "{{ airlock.passed(source('erp', 'orders')) }}", [unique])
        billable = "select * from {{ ref('stg_orders') }} where amount <> 0"
        self.model("billable", billable, config={"materialized": "ephemeral"})
        self.model("orders", ORDERS, [known, whole, related], {"materialized": "incremental"}, publish="shop")
        positive = rule("in_range", "positive", column_name="revenue", min=1)
        self.model("revenue", REVENUE, [positive], table | {"schema": "marts"}, publish="shop")
        history = {"name": "customers_history", "relation": "ref('stg_customers')", "config": SNAPSHOT}
        self.write("snapshots/history.yml", {"snapshots": [history]})
        current = "select id, name from {{ ref('customers_history') }} where dbt_valid_to is null"
        self.model("customers", current, config=table, publish="shop")
        return self

    def execute(self, sql, user="airlock"):
        """Rows, as text."""
        if self.engine == "duckdb":
            with duckdb.connect(self.path / "warehouse.duckdb") as connection:
                rows = connection.execute(sql).fetchall()
            return ["|".join("" if value is None else str(value) for value in row) for row in rows]
        command = ["psql", "-qtA", "--dbname", self.database, "--username", user, "--command", sql]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def tables(self, *schemas):
        names = self.execute("select table_schema || '.' || table_name from information_schema.tables")
        return sorted(name for name in names if name.partition(".")[0] in schemas)

    def run(self, *words, expect=0, program="dbt", kill_at=None, **variables):
        options = ["--vars", json.dumps(variables)] if variables else []
        options += ["--no-use-colors", "--log-level-file", "none"] if program == "dbt" else []
        run = warm(program, *words, *options, cwd=self.path, engine=self.engine, kill_at=kill_at)
        assert expect is None or run.code == expect, run.out
        return run

    def step(self, text, **options):
        """One of IN_ORDER, as an orchestrator runs it."""
        command, node = text.split()
        # A test on two tables can run only once both are built.
        along = "eager" if node == "orders" else "cautious"
        return self.run(command, "--select", node, "--indirect-selection", along, **options)

    def publish(self, dataset="shop", **options):
        return self.run("run-operation", "airlock.publish", "--args", json.dumps({"dataset": dataset}), **options)

    def revenue(self, schema="published"):
        return self.execute(f"select customer_id, revenue from {schema}.revenue order by 1")
