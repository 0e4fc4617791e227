"""A dismissal is a fact about a batch: its rows stay out, and take no part in any rule."""

import pytest
from dbt_airlock.operate.decisions import HEADERS
from feeds import COLUMNS, HOLDING, pairs, readers_have, send, text, week
from harness import Project, rule
from reader import read

RULES = [
    rule("in_range", "small", column_name="amount", max="{{ var('most', 100) | as_number }}", on_fail="hold_batch"),
    rule("unique_key", "once", columns=["id"]),
    rule("row_count", "few", max=90),
]
GOOD = pairs(100) + pairs(200)


@pytest.fixture(scope="module")
def dismissed(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    files = {"w1.csv": week(1), "w2.csv": week(2), "w3.csv": week(3, amount=500)}
    project.feed("sales", COLUMNS, files, RULES, HOLDING, key=["id"])
    project.build(expect=1)
    assert project.airlock("dismiss", "sales", "w3.csv", "--reason", "In cents").code == 0
    return project


@pytest.fixture
def sales(dismissed, tmp_path):
    return dismissed.copy(tmp_path / "sales")


def test_it_stays_out_whatever_the_rules_later_say_until_it_is_released(sales):
    assert "Dismissed: w3.csv." in sales.build(most=1000).out
    assert readers_have(sales) == GOOD
    step = sales.report("sales")["steps"][0]
    assert (step["rows"], step["kept"], step["held"], sales.rules("sales")["once"]["rows_examined"]) == (90, 60, 30, 60)
    assert sales.query(
        "select reason, count(*) from audit.quarantine where action = 'dismissed' group by 1 order by 1"
    ) == [
        ("it was dismissed: In cents", 1),
        ("its batch was dismissed", 30),
    ]
    assert sales.airlock("release", "sales", "w3.csv", "--reason", "Not in cents after all").code == 0
    sales.build()
    assert readers_have(sales) == GOOD + pairs(300, amount=500)


@pytest.mark.slow
def test_its_keys_may_come_again_under_a_new_name(sales, tmp_path):
    (tmp_path / "w3 corrected.csv").write_text(week(3))
    sales.build()
    assert sales.airlock("check", tmp_path / "w3 corrected.csv").code == 0
    assert "w3.csv: it was dismissed" in sales.airlock("check", "inbox/raw_sales/w3.csv").out
    send(sales, "w3 corrected.csv", week(3))
    assert "PUBLISHED. 5 rules passed." in sales.build().out
    assert readers_have(sales) == GOOD + pairs(300)


def test_with_a_new_seed_and_no_rule_left_to_hold_it_no_model_may_read_it(sales):
    for path in sales.path.glob("seeds/raw_sales.*"):
        path.unlink()
    sales.seed("orders", COLUMNS, key=["id"])
    sales.edit("seeds/orders.yml", "inbox/orders", "inbox/raw_sales")
    sales.write("models/sales.sql", "select * from {{ ref('orders') }}")
    assert "sales reads orders directly, which bypasses a dismissal" in sales.build(expect=1).out
    assert readers_have(sales) == GOOD


@pytest.mark.slow
def test_a_batch_that_is_no_file_stays_out_under_a_new_contract_until_its_rows_change(project):
    content = text(GOOD + pairs(300, amount=500))
    project.feed("sales", COLUMNS, {"all.csv": content}, RULES[:2], batch="id // 100")
    project.build(expect=1)
    assert project.airlock("dismiss", "sales", "3", "--reason", "In cents").code == 0
    project.edit("seeds/raw_sales.yml", "name: amount\n    data_type: integer", "name: amount\n    data_type: double")
    project.build(most=1000)
    assert readers_have(project) == GOOD
    assert "raw_sales 3: it was dismissed" in project.airlock("check", "inbox/raw_sales/all.csv").out
    send(project, "all.csv", content.replace("329,500", "329,5"))
    project.build(most=1000)
    assert readers_have(project) == [*GOOD, *pairs(300, 29, 500), (329, 5)]


@pytest.mark.parametrize("mode", ["append", "snapshot"])
@pytest.mark.parametrize("kept", [{}, {"w2_export.csv": week(2)}])
def test_a_new_name_does_not_let_a_dismissed_file_in(mode, kept):
    had, files = {"w1.csv": week(1)}, {"w1.csv": week(1), **kept, "w3.csv": week(2)}
    found = read(files, COLUMNS, delivered=had, dismissed={"w2_export.csv": week(2)}, mode=mode)
    assert ("w3.csv", "it has the content of w2_export.csv, which was dismissed") in [
        (each.file, each.message) for each in found.faults
    ]


def test_a_dismissed_file_overlaps_no_other():
    files = {"w1.csv": week(1), "w1_v2.csv": text([*pairs(100, 29), (129, 6)])}
    assert (read(files, COLUMNS).kinds, read(files, COLUMNS, dismissed={"w1.csv": week(1)}).kinds) == (["overlap"], [])


@pytest.mark.slow
def test_a_seed_of_decisions_that_was_first_loaded_empty_takes_the_next_one(project):
    project.feed("sales", COLUMNS, {"w1.csv": week(1), "w2.csv": "id,amount\n200,x\n"}, intake=HOLDING)
    project.write("seeds/airlock_dismissals.csv", ",".join(HEADERS["dismissals"]) + "\n")
    project.build(expect=1)
    assert project.airlock("dismiss", "sales", "w2.csv", "--reason", "Not ours").code == 0
    project.build()
    assert project.query("select batch from airlock_dismissals") == [("[w2.csv]",)]
