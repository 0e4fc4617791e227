"""Setting aside, holding, and the ways in which a project can get round its own rules."""

import pytest
from harness import rule

COLUMNS = {"id": "integer", "amount": "integer"}
GOOD = "id,amount\n" + "".join(f"{n},{n}\n" for n in range(1, 21))
SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
SMALL_TOO = rule("in_range", column_name="amount", max=100, on_fail="set_aside")
HOLDING = [rule("matches_header", "header", on_fail="hold_batch"), rule("parses", "parse", on_fail="hold_batch")]
HOLDING_UNNAMED = [rule("matches_header"), rule("parses", on_fail="hold_batch")]
PASSED = "{{ airlock.passed(ref('raw')) }}"


def problems(project, dataset):
    report = project.report(dataset)
    assert report["status"] == "stopped"
    findings = [found for entry in report["rules"] for found in entry["findings"] if found["action"] == "stop"]
    return " ".join(report["problems"] + [found["message"] for found in findings])


@pytest.fixture(scope="module")
def misused(module_project):
    project = module_project
    project.seed("raw", COLUMNS, {"a.csv": GOOD + "21,500\n"}, [SMALL])

    def dataset(name, sql, rules=(), config=None, **settings):
        project.model(name, sql, rules, config, publish=name, **settings)

    dataset("fine", "-- depends_on: {{ ref('raw') }}\n" + PASSED)
    dataset("direct", "select * from {{ ref('raw') }}")
    dataset("both", "{% set r = ref('raw') %}{{ airlock.passed(r) }} union all select * from {{ r }} where '--' > ''")
    dataset("by_hand", "select * from main.{{ ref('raw').identifier }}")
    project.model("inlined", "select * from {{ ref('raw') }}", config={"materialized": "ephemeral"})
    dataset("through_ephemeral", "select * from {{ ref('inlined') }}")
    project.model("inlined_well", PASSED, config={"materialized": "ephemeral"})
    dataset("fine_ephemeral", "select * from {{ ref('inlined_well') }}")
    dataset("on_itself", PASSED, [rule("in_range", column_name="id", min=2, on_fail="set_aside")])
    dataset("fine_growing", "select * from {{ ref('fine') }}", config={"materialized": "incremental"})
    dataset("listed_counts", PASSED, counts=["id > 1"])
    dataset("fine_joined", f"select * from ({PASSED}) as a join ({PASSED}) as b using (id, amount)")
    dataset("typo", PASSED, max_setaside=0.5)
    dataset("capped", PASSED, [rule("in_range", column_name="id", max=5, config={"limit": 1})])
    dataset("softened", PASSED, [rule("in_range", column_name="id", max=5, config={"severity": "warn"})])
    dataset("wrong_type", "select '7' as code", [rule("one_of", column_name="code", values=[7])])
    dataset("no_column", PASSED, [rule("required", columns=["nope"])])
    dataset("bad_count", PASSED, counts={"oops": "nope > 1"})
    dataset("foreign_error", PASSED, [{"accepted_values": {"column_name": "id", "arguments": {"values": [1]}}}])
    softly = {"severity": "warn", "store_failures": True}
    dataset("fine_foreign", "select null::int as id", [{"not_null": {"column_name": "id", "config": softly}}])
    dataset("strict", PASSED, max_set_aside=0.01)

    project.model("lookup", "select range as id from range(30)")
    found = rule("exists_in", "found", column_name="id", to="ref('lookup')", on_fail="set_aside")
    project.model("raced", PASSED, [found])
    dataset("racing", "{{ airlock.passed(ref('raced')) }}")
    dataset("fine_waiting", "-- depends_on: {{ ref('lookup') }}\n{{ airlock.passed(ref('raced')) }}")

    project.model("keyless", "select 1 as amount", [rule("in_range", column_name="amount", max=5, on_fail="set_aside")])
    dataset("no_key", "{{ airlock.passed(ref('keyless')) }}")
    for name, select in {"anonymous": "id", "strangers": "'x' as _row_id", "fine_singular": "_row_id"}.items():
        project.model(f"{name}_rows", PASSED)
        test = f"{{{{ airlock.rule('set_aside') }}}} select {select} from {{{{ ref('{name}_rows') }}}} where id = 3"
        project.write(f"tests/{name}_rule.sql", test)
        dataset(name, f"{{{{ airlock.passed(ref('{name}_rows')) }}}}")

    project.model("miskeyed", "select range as id, 9 * range as amount from range(13)", [SMALL_TOO], key="idd")
    dataset("wrong_key", "{{ airlock.passed(ref('miskeyed')) }}")
    project.model("numbered", "select range as id from range(30)", key="id")
    retyped = "{{ airlock.rule('set_aside') }} select 'row ' || id as id from {{ ref('numbered') }} where id = 3"
    project.write("tests/retyped.sql", retyped)
    dataset("retyped_key", "{{ airlock.passed(ref('numbered')) }}")
    holding = [rule("in_range", column_name="id", max=5, on_fail="hold_batch")]
    unreadable = "select range as id, range::text as _batch, (if(range = 0, 'x', '1'))::int as n from range(7)"
    project.model("unreadable_view", unreadable, holding, {"materialized": "view"})
    dataset("broken_view", "select id from ({{ airlock.passed(ref('unreadable_view')) }})")

    codes = "select 'c' || range as code from range(30)"
    project.model(
        "codes", codes, [rule("matches", column_name="code", pattern="c.?[^9]|c.9", on_fail="set_aside")], key="code"
    )
    project.model("facts", "select 'c9' as product")
    lookup = "left join ({{ airlock.passed(ref('codes')) }}) on product = code"
    dataset("fine_lookup", "select product as code from {{ ref('facts') }} " + lookup)
    outside = {"name": "c", "config": {"meta": {"external_location": "read_csv('c.csv')", "airlock": {"key": "id"}}}}
    project.write("c.csv", GOOD + "21,500\n")
    project.write(
        "models/sources.yml", {"sources": [{"name": "outside", "tables": [{**outside, "data_tests": [SMALL_TOO]}]}]}
    )
    dataset("fine_external", "{{ airlock.passed(source('outside', 'c')) }}")

    project.feed("undated", COLUMNS, {"a.csv": GOOD + "21,1,000\n"}, intake=HOLDING_UNNAMED, batch="id % 2")
    project.feed("unguarded", COLUMNS, {"a.csv": GOOD}, intake=["airlock.parses"])
    project.feed("misspelt", COLUMNS, {"a.csv": GOOD}, mising=["NA"])
    project.feed(
        "mostly_bad",
        COLUMNS,
        {"a.csv": GOOD + "x,1\n", "b.csv": "id,amount\n1,1\n"},
        intake=[rule("matches_header"), rule("parses", on_fail="hold_batch")],
    )
    project.build(expect=1)
    return project


@pytest.mark.parametrize(
    ("dataset", "words"),
    [
        ("direct", "direct reads raw directly, which bypasses small"),
        ("both", "both reads raw directly"),
        ("by_hand", "by_hand reads raw directly"),
        ("through_ephemeral", "through_ephemeral reads raw directly"),
        ("on_itself", "on_itself is published as it stands"),
        ("listed_counts", "`counts` maps each name to a value, not ['id > 1']"),
        ("undated", "rows whose batch cannot be told"),
        ("typo", "meta.airlock has no setting 'max_setaside' (did you mean max_set_aside?)"),
        ("capped", "A rule sets its own `limit`"),
        ("softened", "A rule sets its own `severity`"),
        ("wrong_type", "The column is text, but YAML read 7"),
        ("no_column", "There is no column nope"),
        ("bad_count", "bad_count could not be counted"),
        ("foreign_error", "foreign_error: accepted_values on id got 19 results"),
        ("strict", "1 of 21 rows were set aside, more than 1%"),
        ("racing", "would race the rule found: that rule also reads lookup"),
        ("no_key", "keyless has no _row_id"),
        ("wrong_key", "The key of miskeyed names idd, which is not one of its columns (did you mean id?)"),
        ("retyped_key", "its rows cannot be matched with those of numbered"),
        ("broken_view", "unreadable_view could not be counted"),
        ("anonymous", "it must return _row_id"),
        ("strangers", "1 of its rows are not in strangers_rows"),
        ("unguarded", "raw_unguarded lacks airlock.matches_header"),
        ("misspelt", "no setting 'mising' (did you mean missing?)"),
        ("mostly_bad", "21 of 22 rows were held, more than 50%"),
    ],
)
@pytest.mark.slow
def test_a_way_round_the_rules_stops_the_dataset_and_names_the_cause(misused, dataset, words):
    assert words in problems(misused, dataset)
    assert misused.latest(dataset) is None


@pytest.mark.parametrize(
    ("dataset", "rows"),
    [
        ("fine", 20),
        ("fine_ephemeral", 20),
        ("fine_waiting", 20),
        ("fine_singular", 19),
        ("fine_foreign", 1),
        ("fine_lookup", 1),
        ("fine_external", 20),
    ],
)
@pytest.mark.slow
def test_their_sound_neighbours_publish(misused, dataset, rows):
    assert len(misused.delivered(dataset)) == rows


@pytest.mark.slow
def test_a_join_of_two_tables_publishes_none_of_their_bookkeeping(misused):
    assert misused.delivered("fine_joined")[0] == (1, 1)


@pytest.mark.slow
def test_other_packages_tests_are_recorded(misused):
    results = "select dataset, status, failures from audit.results where rule_type in ('accepted_values', 'not_null')"
    assert sorted(misused.query(results)) == [("fine_foreign", "warn", 1), ("foreign_error", "fail", 19)]
    assert misused.query("select row_json from audit.quarantine where dataset = 'fine_foreign'") == [('{"id":null}',)]


@pytest.mark.slow
def test_passed_refuses_failures_from_before_the_table_was_built(project):
    project.seed("raw", COLUMNS, {"a.csv": GOOD}, [SMALL])
    project.model("kept", PASSED, publish="kept")
    project.build()
    assert project.dbt("run").code == project.dbt("seed").code == 0
    for command in (["run"], ["build", "--select", "kept"]):
        run = project.dbt(*command)
        assert run.code == 1
        assert "the rule small has not run since raw was built. Run `dbt test --select raw` first" in run.out


def test_a_misspelt_seed_in_airlock_files_does_not_publish_the_usual_files(project):
    project.feed("sales", COLUMNS, {"a.csv": GOOD})
    assert "'raw_sale', which is not a seed" in project.build(expect=1, airlock_files={"raw_sale": "x.csv"}).out


@pytest.mark.slow
def test_the_life_of_a_held_file(project):
    files = {"w1.csv": GOOD, "w2.csv": "id,amount\n21,1\n22,2\n"}
    project.feed("sales", COLUMNS, files, [SMALL, rule("required", "complete", columns=["amount"])], HOLDING)
    project.build()

    project.write("inbox/raw_sales/w2.csv", "id,amount\n21,one\n22,2\n")
    project.write("inbox/raw_sales/w3.csv", "id,amount\n31,1\n")
    assert "w2.csv was overwritten, and 0 of its rows pass" in project.build(expect=1).out
    assert project.report("sales")["held_batches"] == project.rules("sales")["parse"]["failed_batches"] == ["w2.csv"]
    assert project.query("select rule, line, is_cause, row_json from audit.quarantine_open order by line") == [
        ("parse", 2, True, '{"id":21,"amount":"one"}'),
        ("parse", 3, False, '{"id":22,"amount":2}'),
    ]
    assert project.airlock("dismiss", "sales", "w2.csv", "--reason", "The week was wrong").code == 0
    assert "Published before and held now: w2.csv." in project.build().out
    assert [row[0] for row in project.delivered("sales")] == [*range(1, 21), 31]

    project.write("inbox/raw_sales/w2.csv", files["w2.csv"])
    project.write("inbox/raw_sales/w4.csv", "id\n41\n")
    assert "Held: w4.csv." in project.build(expect=1).out
    assert project.report("sales")["status"] == "published"
    assert [row[0] for row in project.delivered("sales")] == [*range(1, 23), 31]
    assert project.query("select distinct batch from audit.quarantine_open") == [("w4.csv",)]


def test_one_run_reports_all_of_a_files_problems_each_once(project):
    columns = {"id": "integer", "amount": "integer", "paid": "integer", "email": "text"}
    rules = [
        rule("required", "complete", columns=list(columns)),
        rule("holds", "covered", expression="paid <= amount"),
        rule("in_range", "sound", column_name="id", min=2),
    ]
    intake = [rule("matches_header", "header"), rule("parses", "parse")]
    project.feed("sales", columns, {"a.csv": "id,amount,paid\n1,5,5\n2,five,1\n3,,1\n4,1\n"}, rules, intake)
    run = project.build(expect=1)
    assert "a.csv: column email is missing" in run.out
    assert project.query("select rule, line, column_name from audit.quarantine order by all") == [
        ("complete", 4, "amount"),
        ("covered", 4, "amount, paid"),
        ("header", 1, "email"),
        ("parse", 3, "amount"),
        ("parse", 5, None),
        ("sound", 2, "id"),
    ]


def test_an_unreadable_value_that_only_warns_is_missing_to_the_other_rules(project):
    intake = [rule("matches_header"), rule("parses", on_fail="warn")]
    project.feed(
        "sales", COLUMNS, {"a.csv": GOOD + "21,x\n"}, [rule("required", "complete", columns=["amount"])], intake
    )
    project.build(expect=1)
    assert project.returned("complete", "id") == [(21,)]


def test_a_bad_file_holds_every_batch_that_it_has_rows_in(project):
    files = {"a.csv": GOOD, "b.csv": "id\n1\n12\n"}
    project.feed("sales", COLUMNS, files, intake=HOLDING, batch="'part ' || id % 10")
    project.build(expect=1)
    assert project.report("sales")["held_batches"] == ["part 1", "part 2"]
    assert [row[0] for row in project.delivered("sales")] == [*range(3, 11), *range(13, 21)]


@pytest.mark.slow
def test_a_rule_that_dbt_drops_for_a_mistyped_ref_stops_the_dataset_but_a_disabled_one_does_not(project):
    switched_off = rule("in_range", column_name="id", max=0, config={"enabled": False})
    project.feed("fine", COLUMNS, {"a.csv": GOOD}, [switched_off])
    project.feed("typo", COLUMNS, {"a.csv": GOOD}, [rule("exists_in", "known", column_name="id", to="ref('nope')")])
    for attempt in range(3):
        project.write("models/other.sql", f"select {attempt} as n")
        project.build(expect=1)
        assert "refers to a model or seed that is missing" in problems(project, "typo")
        assert project.report("fine")["status"] == "published"


@pytest.mark.slow
def test_typos_in_yaml_do_not_shrink_the_rules_or_the_dataset(project):
    project.feed("sales", COLUMNS, {"a.csv": GOOD})
    project.model("extra", "select 1 as n", [rule("in_range", column_name="n", min=0)], publish="sales")
    project.model("off", "select 1 as n", [rule("in_range", column_name="n", min=0)], {"enabled": False})
    project.build()
    project.edit("models/extra.yml", "publish:", "publsh:")
    assert "extra: meta.airlock has no setting 'publsh'" in project.build(expect=1).out
    project.edit("models/extra.yml", "name: extra", "name: extar")
    for attempt in range(2):
        project.write("inbox/raw_sales/a.csv", GOOD + f"3{attempt},1\n")
        run = project.build(expect=1)
        assert "has rules on extar, but there is no model or seed of that name" in run.out
    assert "a.csv was replaced since the last delivery: it has 21 rows, and had 20." in run.out
