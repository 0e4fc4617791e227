"""Sources and models that `meta.airlock.batch` cuts into batches."""

from pathlib import Path

import pytest
import yaml
from dbt_airlock.learn.yaml_file import with_batch
from harness import rule
from tables import FOUND, HISTORY, LATER, SOURCE, creating, day_of, inserting, orders

BY_DAY = "cast(created_at as date)"
KEPT = "{{ airlock.passed(source('erp', 'orders')) }}"


@pytest.fixture
def erp(project):
    project.query(f"create schema erp; {creating('erp.orders')}; {inserting('erp.orders', HISTORY)}")
    project.write("models/erp.yml", SOURCE.format(schema="erp"))
    return project


def learn(project, *options):
    run = project.airlock("learn", "--json", *options)
    assert run.code == 0, run.err
    return run.json()


def found(project, action):
    query = (
        "select batch, split_part(reason, '. ', 1) from audit.quarantine_open where is_cause and rule like '%as_usual'"
    )
    return project.query(f"{query} and action = '{action}' order by 1")


@pytest.mark.slow
def test_one_command_learns_a_source_and_its_newest_batch_is_not_short(erp):
    erp.model("orders", KEPT, config={"materialized": "table"}, publish="shop", order_by=["id"])
    results = learn(erp, "--table", "erp.orders", "--batch", BY_DAY)
    assert (results["period"], results["only_warns_because"]) == ([day_of(0), day_of(19)], None)
    assert [(cell["row"], cell["value"], cell["likely"]) for cell in results["cells"]] == [
        ("id=3000", "Bregen", "Bergen")
    ]
    erp.query(inserting("erp.orders", LATER))
    erp.build(expect=1)
    assert found(erp, "hold_batch") == FOUND
    assert sorted({id // 1000 for id, _, _, _ in erp.delivered("shop", "orders")}) == [*range(21), 23, 24]

    assert erp.airlock("release", "shop", day_of(22), "--reason", "A holiday").code == 0
    assert erp.airlock("dismiss", "shop", day_of(21), "--reason", "In cents").code == 0
    erp.build()
    assert len(erp.delivered("shop", "orders")) == len(HISTORY) + len(LATER) - 30


@pytest.mark.slow
def test_where_no_batch_could_be_held_the_rules_warn(erp):
    erp.write("models/staged.sql", "select * from {{ source('erp', 'orders') }}")
    whole = erp.airlock("learn", "--table", "staged").out
    assert ("id=3000: town looks like a misspelling" in whole, f'--batch "{BY_DAY}"' in whole) == (True, True)
    out = erp.airlock("learn", "--table", "orders", "--batch", BY_DAY).out
    assert "These rules only warn, since models/staged.sql reads orders directly" in out
    erp.query(inserting("erp.orders", LATER))
    erp.build()
    assert found(erp, "warn") == FOUND

    # The first row of a day, and one whose date is wrong.
    erp.query(inserting("erp.orders", [*list(orders(24))[3:], *orders(25, rows=1), *orders(60, rows=1)]))
    erp.build()
    assert found(erp, "warn") == FOUND

    # A load that has dwindled to a row a day is not still filling.
    erp.query(inserting("erp.orders", [*orders(26, rows=1), *orders(27, rows=1)]))
    erp.build()
    short = [batch for batch, why in found(erp, "warn") if why.startswith("the batch has 1 row ")]
    assert short == [day_of(25)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("batch", "words"),
    [
        ("cast(made_at as date)", "made_at"),
        pytest.param("nullif(id // 1000, 3)", "the batch of 30 rows of orders is null", marks=pytest.mark.long),
        pytest.param("strftime(created_at, '%d.%m.%Y')", "cannot be told from names such as", marks=pytest.mark.long),
    ],
)
def test_a_wrong_batch_is_refused_and_nothing_is_written(erp, batch, words):
    before = erp.snapshot()
    run = erp.airlock("learn", "--table", "erp.orders", "--batch", batch)
    assert (run.code, words in run.err, "Traceback" in run.err) == (2, True, False), run.err
    assert {path: text for path, text in erp.snapshot().items() if path.suffix != ".duckdb"}.items() <= before.items()


@pytest.mark.long
def test_columns_may_have_the_names_of_airlocks_own_and_any_size(project):
    texts = [
        "reason",
        "likely",
        "share",
        "kind",
        "value",
        "context",
        "batch",
        "place",
        "segment",
        "label",
        "name",
        "row",
    ]
    numbers = ["word", "n", "number", "leader", "score", "minute", "start", "line"]
    cells = [f"'kind' || hash(range, {at}) % 3 as \"{name}\"" for at, name in enumerate(texts)]
    cells += [f'hash(range, {at}, 0) % 50 as "{name}"' for at, name in enumerate(numbers)]
    huge = "(1e27::hugeint + range * 1e20::hugeint) * if(range = 7, 1000, 1) as huge"
    huge += ", if(range = 9, 'nan'::double, range) as odd"
    project.model("t", f"select range // 100 as day, {', '.join(cells)}, {huge} from range(1300)")
    assert [cell["column"] for cell in learn(project, "--table", "t")["cells"]] == ["huge", "odd"]
    assert len(learn(project, "--table", "t", "--batch", "day")["segments"]) == 10


def test_every_rule_by_batch_takes_the_setting_and_loads_go_in_the_order_of_their_numbers(project):
    loads = (
        "(1, '999.75', 5), (2, '999.75', 6), (3, '1000.5', 7), (4, '1001.25', 3), (5, '1001.25', 900), (6, '1002', 8)"
    )
    rules = [
        rule("row_count", "enough", min=2, on_fail="hold_batch"),
        rule("in_range", "modest", {"where": "_batch <> '1002'"}, column_name="total", max=100, on_fail="hold_batch"),
    ]
    project.model("loaded", f"from (values {loads}) as loaded (id, load_id, total)", rules, batch="load_id")
    project.model("t", "{{ airlock.passed(ref('loaded')) }}", publish="t", order_by=["id"], max_held=1)
    project.model(
        "twice", "select 1 as _batch, 2 as n", [rule("required", "present", columns="n")], batch="n", publish="u"
    )
    project.build(expect=1)
    assert project.report("t")["held_batches"] == ["1000.5", "1001.25"]
    assert project.delivered("t") == [(1, "999.75", 5), (2, "999.75", 6), (6, "1002", 8)]
    assert "twice has a column _batch already" in project.rules("u")["present"]["message"]


def test_weeks_are_not_taken_for_months(project):
    weeks = "from (values ('2026-11', 1), ('2026-12', 2), ('2026-13', 3), ('2027-01', 4), ('2027-02', 0)) t(week, n)"
    project.model("t", weeks, [rule("never_falls", "rising", columns="n", on_fail="warn")], batch="week")
    project.build()
    assert project.returned("rising", "_batch") == [("2027-02",)]


@pytest.mark.parametrize(
    "written",
    [
        "",
        "    config:\n      materialized: table  # ours\n",
        "    config: {materialized: table}\n",
        "    config:\n      meta:\n        owner: |\n          two\n          lines\n        airlock: {key: [id]}\n",
        "    config:\n      meta:\n        airlock:\n          batch: old\n          key: [id]\n",
    ],
)
def test_the_batch_goes_into_yaml_however_it_is_written(written):
    text = f"models:\n  - name: t\n{written}    columns:\n      - name: n\n  - name: other\n"
    expected = yaml.safe_load(text)
    settings = expected["models"][0].setdefault("config", {}).setdefault("meta", {}).setdefault("airlock", {})
    settings["batch"] = "date_trunc('day', at)"
    assert yaml.safe_load(with_batch(Path("m.yml"), text, [("models", "t")], settings["batch"])) == expected
