"""With `partition_by`, a build writes only the parts that changed, and gives the bytes that one build of all would."""

import json
import os
import random

import dbt_airlock
import pandas
import polars
import pytest
from feeds import COLUMNS, pairs, remove, send, text, week
from harness import Project, rule

HAS_ROWS = rule("row_count", min=1)
IN_PARTS = {"partition_by": "_batch"}


def delivered(project):
    return sorted(dbt_airlock.latest(deliveries=project.path / "deliveries").table().fetchall())


def readers_have(project):
    rows = delivered(project)
    assert sorted(project.query("from published.sales")) == rows
    return rows


def files(project):
    folder = project.delivery("sales")
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.glob("sales.*/*"))}


def manifest(project):
    return json.loads((project.delivery("sales") / "MANIFEST.json").read_bytes())


def table_id(project):
    """A comment on a column of the model would be copied, but a default is not: it shows that the table has stayed."""
    return project.query("select column_default from duckdb_columns() where schema_name = 'published'")[0]


@pytest.fixture(scope="module")
def two_weeks(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": week(2)}, dataset=IN_PARTS)
    project.build()
    return project


@pytest.fixture
def sales(two_weeks, tmp_path):
    return two_weeks.copy(tmp_path / "sales")


def test_a_new_file_adds_one_part_and_a_corrected_one_replaces_its_own(sales):
    sales.query("alter table published.sales alter id set default 7")
    before = files(sales)
    # Its first row equals one of another part.
    third = [(100, 5), *pairs(300)]
    send(sales, "w3.csv", text(third))
    sales.build()
    assert [name for name, path in files(sales).items() if name not in before or not path.samefile(before[name])] == [
        f"sales.{kind}/{manifest(sales)['tables'][0]['parts'][2]['name']}.{kind}" for kind in ("csv", "parquet")
    ]
    assert readers_have(sales) == sorted(pairs(100) + pairs(200) + third)
    corrected = [(100, 5), (300, 6), *pairs(301, 29)]
    send(sales, "w3.csv", text(corrected))
    sales.build()
    assert readers_have(sales) == sorted(pairs(100) + pairs(200) + corrected)
    assert table_id(sales) == ("7",)
    folder = sales.delivery("sales") / "sales.parquet"
    assert (len(pandas.read_parquet(folder)), polars.read_parquet(folder).columns) == (91, ["id", "amount"])


def test_what_someone_has_altered_is_not_used_again(sales):
    sales.query("update published.sales set amount = 9 where id = 100")
    damaged = next(iter(files(sales).values()))
    damaged.write_text("id,amount\n")
    os.utime(damaged, (0, 0))
    (damaged.parent / "stray.csv").write_text("id,amount\n")
    said = sales.airlock("verify", sales.delivery("sales")).out
    assert (f"sales.csv/{damaged.name} has changed" in said, "sales.csv/stray.csv is not part" in said) == (True, True)
    send(sales, "w3.csv", week(3))
    sales.build()
    assert readers_have(sales) == pairs(100) + pairs(200) + pairs(300)


@pytest.mark.slow
def test_the_commands_work_on_parts(sales):
    first = sales.delivery("sales")
    send(sales, "w3.csv", week(3))
    sales.build()
    compared = sales.airlock("diff", first, sales.delivery("sales"), "--rows", "--key", "id")
    assert "30 rows added, 0 removed, 0 changed and 60 the same" in compared.out
    assert sales.airlock("rollback", "sales", first.name, "--reason", "Wrong").code == 0
    assert readers_have(sales) == pairs(100) + pairs(200)
    assert sales.airlock("rollback", "sales", "--end").code == 0
    (sales.path / "warehouse.duckdb").unlink()
    sales.build()
    assert sales.airlock("prune", "sales", "--keep", "1").code == 0
    assert (first.exists(), readers_have(sales)) == (False, pairs(100) + pairs(200) + pairs(300))

    list(files(sales).values())[2].write_text("Damaged")
    remove(sales, "w2.csv")
    send(sales, "w1.csv", text(pairs(101, 29)))
    erased = sales.airlock("erase", "sales", "--where", "id = 100 or id // 100 = 2", "--reason", "Asked", "--yes")
    assert erased.code == 0, erased.out + erased.err
    assert [part["rows"] for part in manifest(sales)["tables"][0]["parts"]] == [29, 30]
    assert readers_have(sales) == pairs(101, 29) + pairs(300)
    sales.build(airlock_forget_files=["w2.csv"])
    assert readers_have(sales) == pairs(101, 29) + pairs(300)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "column", "most_rows"), [(0, "_batch", 300_000), (1, "amount", 40), (2, "amount", 40)]
)
def test_files_published_one_by_one_give_the_bytes_of_all_at_once(tmp_path, seed, column, most_rows):
    chance, contents = random.Random(seed), {}
    for number in range(3):
        amounts = chance.sample(["", 1, 2, 3, 4], 2)
        ids = range(chance.randint(most_rows // 2, most_rows))
        contents[f"w{number}.csv"] = text([(10**6 * number + key, chance.choice(amounts)) for key in ids])
    singly, at_once = Project.blank(tmp_path / "singly"), Project.blank(tmp_path / "at_once")
    singly.feed("sales", COLUMNS, {}, dataset={"partition_by": column})
    for name in chance.sample(list(contents), 3):
        send(singly, name, contents[name])
        singly.build()
    at_once.feed("sales", COLUMNS, contents, dataset={"partition_by": column})
    at_once.build()
    assert singly.delivery("sales").name == at_once.delivery("sales").name
    for name, path in files(at_once).items():
        assert files(singly)[name].read_bytes() == path.read_bytes()
    assert len(readers_have(singly)) == sum(content.count("\n") - 1 for content in contents.values())


@pytest.mark.slow
def test_a_change_that_duckdb_hashes_alike_is_delivered(project):
    def publish(values):
        select = f"select 'a/b' as part, {values} union all by name select null as part"
        project.model(
            "sales",
            select,
            [HAS_ROWS],
            publish="sales",
            partition_by="part",
            max_shrink=1,
        )
        project.build()
        return [path.read_text() for name, path in files(project).items() if name.startswith("sales.csv/part-a-b-")]

    assert publish("0.0::double as x, null::int[] as y") == ["part,x,y\na/b,0.0,\n"]
    assert publish("'-0.0'::double as x, null::int[] as y") == ["part,x,y\na/b,-0.0,\n"]
    assert publish("'-0.0'::double as x, []::int[] as y") == ["part,x,y\na/b,-0.0,[]\n"]
    zoned = ("[]::timestamptz[]", "[null]::timestamptz[]"), ("'10:00:00+01'::timetz", "'09:00:00+00'::timetz")
    for first, second in (("0::hugeint", "-1::hugeint"), ("'a' collate nocase", "'A' collate nocase"), *zoned):
        assert publish(f"1::double as x, [1] as y, {first} as w") != publish(f"1::double as x, [1] as y, {second} as w")
    for column, cause in (("x", "a column of the type DOUBLE"), ("z", "z, which is not one of its columns")):
        project.write(
            "models/sales.yml",
            (project.path / "models/sales.yml")
            .read_text()
            .replace("by: part", "by: x")
            .replace("by: x", f"by: {column}"),
        )
        assert f"partition_by names {cause}" in project.build(expect=1).out


@pytest.mark.slow
def test_the_table_agrees_with_the_files_though_a_view_gives_other_rows_each_time(project):
    select = "select range % 20 as part, random() < 0.5 as side from range(20)"
    project.model(
        "sales", select, [HAS_ROWS], {"materialized": "view"}, publish="sales", partition_by="part", max_shrink=1
    )
    for _ in range(3):
        project.build()
        assert len(readers_have(project)) == 20


@pytest.mark.slow
def test_a_new_collation_sorts_a_part_again(project):
    for collation, written in (("", "B a c"), ("collate nocase", "a B c")):
        select = f"select 1 as part, x {collation} as x from (values ('a'), ('B'), ('c')) as letters (x)"
        project.model("sales", select, [HAS_ROWS], publish="sales", partition_by="part", order_by=["x"])
        project.build()
        assert next(iter(files(project).values())).read_text().replace("1,", "").split()[1:] == written.split()
    assert project.query("select x from published.sales where x = 'b'") == [("B",)]
