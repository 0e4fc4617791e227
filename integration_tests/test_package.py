"""Airlock as a package in someone else's dbt project, with none of our Python."""

import pytest
from harness import ROOT, Project, rule

PROFILE = {"shop": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "warehouse.duckdb"}}}}
SHIM = "{% materialization seed, default %}{{ return(airlock.materialization_seed_default()) }}{% endmaterialization %}"


@pytest.fixture
def shop(tmp_path):
    project = Project(tmp_path)
    project.write(
        "dbt_project.yml", {"name": "shop", "profile": "shop", "flags": {"send_anonymous_usage_stats": False}}
    )
    project.write("profiles.yml", PROFILE)
    project.write("packages.yml", {"packages": [{"local": str(ROOT)}]})
    assert project.dbt("deps").code == 0
    return project


def test_it_guards_the_projects_own_sources_and_models(shop):
    shop.query("create schema erp; create table erp.items as select range as id, range as price from range(20)")
    items = {
        "name": "items",
        "config": {"meta": {"airlock": {"key": "id"}}},
        "data_tests": [rule("in_range", "priced", column_name="price", min=0, on_fail="set_aside")],
    }
    shop.write("models/sources.yml", {"sources": [{"name": "erp", "tables": [items]}]})
    shop.model(
        "train", "{{ airlock.passed(source('erp', 'items')) }}", [rule("unique_key", columns="id")], publish="ml"
    )
    shop.write("seeds/plain.csv", "n\n007\n")
    assert "[WARNING]" not in shop.build("--warn-error").out
    assert shop.query("select count(*) from main_published.train") == [(20,)]
    assert shop.query("select * from plain") == [(7,)]
    listed = shop.dbt("ls", "--quiet").out.split()
    assert [name for name in listed if name.startswith("airlock")] == []

    shop.query("update erp.items set price = -1 where id = 3")
    shop.build()
    assert shop.query("select count(*), min(price) from main_published.train") == [(19, 0)]
    assert shop.query("select table_name, row_key from main_audit.quarantine_open") == [("items", "id=3")]


@pytest.mark.slow
def test_loading_files_says_what_the_project_lacks(shop):
    shop.feed("sales", {"id": "text"}, {"a.csv": "id\n007\n"})
    assert "Put this in macros/airlock.sql: " + SHIM in shop.build(expect=1).out
    shop.write("macros/airlock.sql", SHIM)
    assert "plugins: [{module: dbt_airlock.plugin}]" in shop.build(expect=1).out
    shop.edit("profiles.yml", "type: duckdb", "type: duckdb\n      plugins: [{module: dbt_airlock.plugin}]")
    shop.build("--warn-error")
    assert shop.delivered("sales") == [("007",)]


def test_an_unused_package_stays_out_of_the_way(shop):
    shop.model("mine", "select 1 as id", [{"not_null": {"column_name": "id"}}])
    shop.build("--warn-error")
    assert shop.query("select table_name from information_schema.tables") == [("mine",)]


def test_rows_that_reach_a_source_after_dbts_own_test_are_not_published(shop):
    shop.query("create schema erp; create table erp.items as select 1 as id")
    items = {"name": "items", "data_tests": [{"not_null": {"column_name": "id"}}]}
    shop.write("models/sources.yml", {"sources": [{"name": "erp", "tables": [items]}]})
    loading = {"materialized": "table", "pre_hook": "insert into erp.items values (null)"}
    shop.model("train", "select * from {{ source('erp', 'items') }}", config=loading, publish="ml")
    assert "the source erp.items changed during this run" in shop.build(expect=1).out
    assert shop.query("select * from information_schema.tables where table_schema = 'main_published'") == []


def test_a_project_without_airlock_gets_dbt_as_it_is(project):
    project.write(
        "macros/probe.sql", "{% macro probe() %}{{ print('has it: ' ~ ('airlock' in modules)) }}{% endmacro %}"
    )
    assert "has it: True" in project.dbt("run-operation", "probe").out
    for name in ("packages.yml", "macros/airlock.sql", "dbt_packages/airlock/dbt_project.yml"):
        (project.path / name).unlink()
    (project.path / "dbt_packages/airlock").rmdir()
    assert "has it: False" in project.dbt("run-operation", "probe").out
