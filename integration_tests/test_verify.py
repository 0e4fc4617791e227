"""`airlock verify`, and what a manifest holds."""

import hashlib
import json
import shutil

import pandas
import pytest
from dbt_airlock import sql
from dbt_airlock.delivery.write import write_table
from harness import airlock, rule

FILE = "id,amount\n1,10\n2,20\n"


@pytest.fixture(scope="module")
def built(module_project):
    module_project.feed("sales", {"id": "integer", "amount": "integer"}, {"a.csv": FILE})
    module_project.write("seeds/lookup.csv", "id\n1\n2\n")
    known = rule("exists_in", "known", column_name="id", to="ref('lookup')")
    module_project.model("sales", "select * from {{ ref('raw_sales') }}", [known], publish="sales")
    module_project.build()
    return module_project


@pytest.fixture
def received(built, tmp_path):
    return shutil.copytree(built.delivery("sales"), tmp_path / "in [box]")


def test_the_manifest_has_the_checksum_of_every_input_and_output(built):
    manifest = built.manifest("sales")
    assert {(entry["file"], entry["rows"], entry["sha256"]) for entry in manifest["inputs"]} == {
        ("a.csv", 2, hashlib.sha256(FILE.encode()).hexdigest()),
        ("lookup.csv", 2, hashlib.sha256(b"id\n1\n2\n").hexdigest()),
    }
    for output in manifest["outputs"]:
        assert output["sha256"] == hashlib.sha256((built.delivery("sales") / output["file"]).read_bytes()).hexdigest()
    assert (built.delivery("sales") / "sales.csv").read_text() == FILE
    assert all(len(entry["sha256"]) == 64 for entry in manifest["steps"] + manifest["rules"])
    assert set(manifest["tools"]) == {"dbt-airlock", "dbt-core", "dbt-duckdb", "duckdb"}
    assert str(built.path) not in json.dumps(manifest)


def test_a_whole_delivery_passes_wherever_it_is(built, received):
    assert airlock("verify", received, "--json").json()["fingerprint"] == built.report("sales")["fingerprint"]
    assert airlock("verify", built.path / "deliveries/sales").code == 0


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ("[1.5, null, 2]", 'a b\n1.5\n""\n2.0\n'),
        ("['x', null, ' ']", '"a b"\n"x"\n""\n" "\n'),
        ("['x', 'y,z', 'w']", 'a b\nx\n"y,z"\nw\n'),
    ],
)
def test_a_table_of_one_column_has_no_blank_lines(tmp_path, values, written):
    write_table(sql.connect(), tmp_path, "one", f'select unnest({values}) as "a b"', "csv")
    assert ((tmp_path / "one.csv").read_text(), len(pandas.read_csv(tmp_path / "one.csv"))) == (written, 3)


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "code", "words"),
    [
        (lambda folder: rewrite(folder / "sales.csv", "20", "21"), 1, "sales.csv has changed"),
        (lambda folder: (folder / "sales.parquet").unlink(), 1, "sales.parquet is missing"),
        (lambda folder: (folder / "extra.csv").touch(), 1, "extra.csv is not part of the delivery"),
        (lambda folder: rewrite(folder / "MANIFEST.json", '"rows": 2', '"rows": 3'), 1, "MANIFEST.json was edited"),
        (lambda folder: rewrite(folder / "MANIFEST.json", "}", ""), 1, "MANIFEST.json is damaged"),
        (lambda folder: rewrite(folder / "MANIFEST.json", 'version": 1', 'version": 99'), 2, "Upgrade Airlock"),
        (lambda folder: (folder / "MANIFEST.json").unlink(), 2, "is not a delivery"),
    ],
)
def test_damage_is_named(received, damage, code, words):
    damage(received)
    run = airlock("verify", received)
    assert (run.code, words in run.out + run.err) == (code, True), run.out
