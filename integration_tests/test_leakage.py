"""`airlock leakage`, and what a review and a dataset's card say of it."""

import re
import shutil

import duckdb
import pytest
from harness import needs_reference, rule
from leaks import FIRST_MODELS, PAIRS, add_features, add_shop
from test_helpdesk import FILES, ONLY
from test_review import commit, review

EVENTS = """
    select range as id, range % 7 as who, timestamp '2026-01-01' + to_hours(range) as seen_at,
        (hash(range) % 100)::int as n, (hash(range, 1) % 4 = 0)::int as y
    from range(200)"""
OF_EVENTS = {"as_of": "seen_at", "key": ["id"]}
FEW = ("--cuts", "8")


def leakage(project, dataset, *options, expect, **variables):
    run = project.airlock("leakage", dataset, "--json", *options, **variables)
    assert run.code == expect, run.out + run.err
    return run.json()


def named(results):
    return {leak["column"]: (leak["model"], leak["inputs"]) for leak in results["leaks"]}


def doubted(results, kind="not_shown_safe"):
    return [(doubt["input"] or doubt["model"] or doubt["table"], doubt["columns"]) for doubt in results[kind]]


def small(project, cells, rest="", features=OF_EVENTS, **settings):
    """Features of 200 hourly events."""
    project.model("events", EVENTS, [rule("required", columns="id")], **{"known_at": "seen_at", **settings})
    query = f"select id, seen_at, {cells} from {{{{ ref('events') }}}} as events {rest}"
    project.model("features", query, features=features, publish="t", order_by=["id"])


@pytest.mark.slow
@pytest.mark.parametrize("then", ["", "qualify is_returned is not null"], ids=["all rows", "rows with a label"])
def test_sixteen_kinds_of_leak_are_named_and_their_sound_twins_are_not(project, then):
    add_shop(project)
    add_features(project, PAIRS, PAIRS, then)
    results = leakage(project, "shop", expect=1)
    assert named(results) == {name: (FIRST_MODELS.get(name, "features"), PAIRS[name][2]) for name in PAIRS}
    assert (results["unstable"], results["untested"], results["not_shown_safe"]) == ([], [], [])


@pytest.mark.long
def test_rounded_noise_is_no_leak_and_a_leak_of_one_last_place_is(project):
    add_shop(project, seed=1)
    add_features(project, [], PAIRS)
    assert doubted(leakage(project, "shop", expect=0)) == [("features", ["rounded_ok"])]
    price = "round(100 + 0.01 * coalesce(lead(id % 2) over (order by id), id % 2), 2)::double as next_price"
    small(project, price)
    assert list(named(leakage(project, "t", expect=1))) == ["next_price"]


def test_a_leak_comes_with_a_row_and_both_values_and_nothing_changes(project):
    small(project, "count(*) over () as total, count(*) over (order by seen_at) as so_far")
    before = project.snapshot()
    run = project.airlock("leakage", "t", "--cuts", "4")
    assert (run.code, project.snapshot()) == (1, before)
    assert run.out.splitlines()[:3] == [
        "t: 1 LEAK. 2 features, 4 cuts.",
        "  LEAK  total, from the model features, uses the future of events.",
        "        Built from what was known at 2026-01-05 04:00:00, it differs in 101 of 101 rows. "
        "For id 100 (as of 2026-01-05 04:00:00) that gives 101, and the full build gives 200.",
    ]
    assert "cannot prove that there is none" in run.out


@pytest.mark.slow
def test_what_differs_between_two_runs_is_no_leak(project):
    project.model("noisy", "select id, random() as luck from {{ ref('events') }}")
    tie = "first(n) over (partition by id // 2 order by 1 rows between unbounded preceding and unbounded following)"
    small(project, f"luck, {tie} as either, n", "join {{ ref('noisy') }} using (id)")
    results = leakage(project, "t", *FEW, expect=1)
    assert (results["leaks"], doubted(results, "unstable")) == ([], [("noisy", ["luck"]), ("features", ["either"])])


@pytest.mark.slow
@pytest.mark.parametrize("join", ["left", "inner"])
def test_the_features_that_depend_on_an_undated_table_are_named(project, join):
    project.model("people", "select range as who, range * 10 as age, 'EU' as zone from range(7)", key=["who", "age"])
    cells = "n, zone, age + 1 as older, (select avg(age) from {{ ref('people') }}) as usual_age"
    small(project, cells, f"{join} join {{{{ ref('people') }}}} using (who)")
    results = leakage(project, "t", *FEW, expect=0)
    assert doubted(results) == [("people", ["zone", "older", "usual_age"])]
    assert ("which rows features has" in results["not_shown_safe"][0]["summary"]) == (join == "inner")


@pytest.mark.slow
def test_a_label_in_the_rows_of_the_features_needs_its_own_time(project):
    rate, features = "y, avg(y) over (partition by who order by seen_at) as rate", OF_EVENTS | {"labels": ["y"]}
    small(project, rate, features=features)
    (doubt,) = leakage(project, "t", *FEW, expect=0)["not_shown_safe"]
    assert doubt["summary"].startswith("No cut changed y")
    small(project, rate, "where y is not null", features=features, known_later={"y": "seen_at + interval 2 hours"})
    assert named(leakage(project, "t", *FEW, expect=1)) == {"rate": ("features", ["events"])}


@pytest.mark.slow
def test_later_tables_are_tested_if_they_add_anything(project):
    small(project, "n")
    later = {"publish": "t", "order_by": ["n"]}
    project.model("train", "from {{ ref('features') }} where id < 100", **later)
    project.model("scaled", "select id, n / max(n) over () as n from {{ ref('features') }}", **later)
    project.model("totals", "select n, count(*) as events from {{ ref('features') }} group by 1", **later)
    results = leakage(project, "t", *FEW, expect=1)
    assert (named(results), list(results["tested"])) == ({"n": ("scaled", ["events"])}, ["features", "scaled"])
    assert doubted(results) == [("totals", ["n", "events"])]


@pytest.mark.slow
def test_a_file_as_a_source_a_view_and_an_incremental_model_are_cut(project):
    duckdb.execute(f"copy ({EVENTS}) to '{project.path / 'events.parquet'}'")
    meta = {"external_location": "events.parquet", "airlock": {"known_at": "seen_at"}}
    project.write(
        "models/s.yml", {"sources": [{"name": "s", "tables": [{"name": "events", "config": {"meta": meta}}]}]}
    )
    project.model(
        "viewed", "select *, max(n) over () as top from {{ source('s', 'events') }}", config={"materialized": "view"}
    )
    project.model("inlined", "from {{ ref('viewed') }}", config={"materialized": "ephemeral"})
    newer = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    query = f"select id, seen_at, n, top from {{{{ ref('inlined') }}}} {newer}"
    project.model(
        "features", query, config={"materialized": "incremental"}, features=OF_EVENTS, publish="t", order_by=["id"]
    )
    assert project.dbt("run").code == 0
    assert named(leakage(project, "t", *FEW, expect=1)) == {"top": ("viewed", ["events"])}


@pytest.mark.long
@pytest.mark.parametrize("mode", ["snapshot", "upsert"])
def test_a_feed_is_cut_back_to_the_rows_that_counted_then(project, mode):
    def people(day, age):
        return "who,taken,born,age\n" + "".join(f"{who},2026-01-0{day},{1990 + who},{age}\n" for who in range(7))

    types = {"who": "integer", "taken": "date", "born": "integer", "age": "integer"}
    files = {"1.csv": people(1, 30), "2.csv": people(5, 31)}
    project.seed("people", types, files, mode=mode, key=["who"], known_at="taken")
    small(project, "born, age", "left join ({{ airlock.passed(ref('people')) }}) as people using (who)")
    results = leakage(project, "t", *FEW, expect=1)
    assert named(results) == {"age": ("features", ["people"])}
    assert results["known_at"]["people"] == "taken (a date counts from the start of its day)"


@pytest.mark.slow
def test_a_rule_on_whole_batches_does_not_hold_one_that_was_cut(project):
    enough = [rule("row_count", "enough", min=24, on_fail="hold_batch")]
    project.model("events", EVENTS, enough, known_at="seen_at", batch="seen_at::date")
    query = "select id, seen_at, lead(n) over (order by id) as next from ({{ airlock.passed(ref('events')) }})"
    project.model("features", query, features=OF_EVENTS, publish="t", order_by=["id"])
    (leak,) = leakage(project, "t", *FEW, expect=1)["leaks"]
    assert (leak["column"], leak["rows"], leak["with_false_future"]) == ("next", 1, False)


@pytest.mark.slow
def test_the_clock_a_pivot_lists_of_fractions_and_a_label_that_needs_a_full_window(project):
    project.model("wide", "pivot (select id, who, n from {{ ref('events') }}) on who using sum(n)")
    ahead = "(order by id rows between 1 following and 24 following)"
    cells = f"""
        current_date - seen_at::date as age, "0" as own, lead(n) over (order by id) as next, sum(n) over {ahead} as y,
        [sum(n / 7) over (order by id), 0.5] as sums,
        {{'of': avg(n / 7) over ()}} as means"""
    rest = f"left join {{{{ ref('wide') }}}} using (id) qualify count(*) over {ahead} = 24"
    small(project, cells, rest, OF_EVENTS | {"labels": ["y"]})
    results = leakage(project, "t", *FEW, expect=1)
    assert {column: inputs for column, (_, inputs) in named(results).items()} == {
        "age": ["the clock"],
        "next": ["events"],
        "means": ["events"],
    }
    assert results["unstable"] + results["untested"] == []


@pytest.mark.long
def test_what_would_make_every_column_differ_is_told_once(project):
    small(project, "n, row_number() over (order by who, id) as nth", features=OF_EVENTS | {"key": ["nth"]})
    results = leakage(project, "t", *FEW, expect=1)
    assert (results["leaks"], "rows with the same key have another seen_at" in str(results["untested"])) == ([], True)
    project.model("loaded", "select *, seen_at + interval 5 minutes as at from {{ ref('events') }}", known_at='"at"')
    small(project, "count(*) over () as total, n", known_at=None)
    project.edit("models/features.sql", "ref('events')", "ref('loaded')")
    results = leakage(project, "t", *FEW, expect=1)
    assert (list(named(results)), "known only after their own seen_at" in str(results["untested"])) == (["total"], True)
    assert [doubt["summary"] for doubt in results["not_shown_safe"]] == [
        "The SQL of loaded was not tested, since it reads nothing with a known_at: events."
    ]


@pytest.mark.slow
def test_rows_that_no_cut_can_build_are_not_cleared(project):
    small(project, "n", "where (select count(*) from {{ ref('events') }}) = 200 or error('too few')")
    assert doubted(leakage(project, "t", *FEW, expect=1), "untested") == [("features", ["seen_at", "n"])]
    project.build()
    assert "The test could not be completed" in (project.delivery("t") / "DATASET.md").read_text()


@pytest.mark.parametrize(
    ("features", "settings", "words"),
    [
        pytest.param(*case, marks=pytest.mark.long if nth > 1 else pytest.mark.slow)
        for nth, case in enumerate(
            [
                (OF_EVENTS, {"known_at": None}, "nothing can be cut. Say when the rows of events became known"),
                (OF_EVENTS, {"known_at": "seen_at::text"}, "must be a date or a timestamp, as seen_at is"),
                (OF_EVENTS, {"known_at": "made_at"}, "events: made_at is not a time"),
                (OF_EVENTS, {"known_at": "date '2020-01-01'"}, "no cut would take anything out"),
                (OF_EVENTS, {"known_later": {"z": "seen_at"}}, "events has no column z"),
                (OF_EVENTS | {"label": "y"}, {}, "write `features` as {as_of: COLUMN"),
                (OF_EVENTS | {"labels": ["z"]}, {}, "features has no column z"),
                (OF_EVENTS | {"key": "who"}, {}, "the key of `features` (who) is repeated in 193 rows"),
                (OF_EVENTS | {"as_of": "gap"}, {}, "gap is missing in 1 row"),
            ]
        )
    ],
)
def test_a_mistaken_declaration_is_refused(project, features, settings, words):
    small(project, "who, lag(seen_at) over (order by id) as gap", features=features, **settings)
    run = project.airlock("leakage", "t")
    assert (run.code, words in run.err) == (2, True), run.err


@pytest.mark.slow
def test_the_card_says_whether_this_sql_was_tested(project):
    def card():
        project.build()
        return re.search(r"(?s)## Leakage\n\n(.*?)\n\n(.*?)\n", (project.delivery("t") / "DATASET.md").read_text())

    small(project, "count(*) over () as total")
    assert "was not tested" in card()[1]
    leakage(project, "t", *FEW, expect=1)
    assert card().groups() == (
        "This version's SQL was tested with `airlock leakage`, at 8 moments. It found features that use the future.",
        "- total, from the model features, uses the future of events.",
    )
    tested = project.latest("t")
    shutil.rmtree(project.path / "target")
    assert ("It found features" in card()[1], project.latest("t")) == (True, tested)
    small(project, "count(*) over (order by id) as total")
    assert "was not tested" in card()[1]


@pytest.mark.slow
def test_a_review_reports_only_the_new_leaks(project):
    small(project, "count(*) over () as total")
    commit(project)
    assert "Leakage" not in review(project).out
    small(project, "count(*) over () as total, max(n) over () as top")
    text = review(project).out
    assert "**This change lets 1 feature of `t` use the future.**" in text
    assert re.findall(r"New leak\*\*: (\w+)", text) == ["top"]
    assert "- These leaked before, and still do: `total`." in text


@needs_reference
@pytest.mark.long
def test_the_help_desk_passes_and_its_undated_join_is_named(examples):
    results = leakage(examples, "helpdesk", expect=0, airlock_files=FILES)
    assert doubted(results) == [("raw_customers", ["segment", "region", "customer_tenure_days"])]


@needs_reference
@pytest.mark.long
def test_leaks_that_the_help_desks_rules_let_through(examples):
    label = "case when escalated_at <= created_at + interval 72 hours then 1 else 0 end"
    planted = {
        "all_tickets": "count(*) over (partition by tickets.customer_id)",
        "team_rate": f"avg({label}) over (partition by team)",
        "own_rate": f"avg({label}) over (partition by customer_id order by created_at rows 2 preceding)",
    }
    cells = "".join(f"{sql} as {name},\n" for name, sql in planted.items())
    examples.edit("models/helpdesk/features/ticket_features.sql", "    tickets._row_id", f"{cells}    tickets._row_id")
    examples.edit("models/helpdesk/features/tickets_model.sql", "    _row_id", f"{', '.join(planted)}, _row_id")
    examples.edit(
        "models/helpdesk/features/tickets_model.yml", "      - airlock.has_columns: {name: agreed_columns}\n", ""
    )
    examples.build(*ONLY, airlock_files=FILES)
    assert named(leakage(examples, "helpdesk", expect=1, airlock_files=FILES)) == {
        "all_tickets": ("ticket_features", ["raw_tickets"]),
        "team_rate": ("ticket_features", ["raw_tickets", "raw_outcomes"]),
        "own_rate": ("ticket_features", ["raw_outcomes"]),
    }


def test_one_column_that_gives_the_label_away_fails_the_build(project):
    columns = {
        "flag": "y = 1",
        "filled": "case when y = 1 then timestamp '2026-01-01' + to_hours(n) end",
        "code": "'r' || (5 * y + n % 5)",
        "high": "y * 100 + n + id / 1e6",
        "nearly": "case when id % 100 = 0 then 1 - y else y end",
        "useful": "y * 50 + n",
        "unique_text": "md5(id::text)",
        "constant": "1",
        "customer_code": "md5((id // 8)::text)",
        "of_customer": "hash(id // 8) % 2 = 0",
        "allowed": "y",
        "other_label": "y",
    }
    query = f"select id, y, n, {', '.join(f'{sql} as {name}' for name, sql in columns.items())} from ({EVENTS})"
    rules = [
        rule("no_giveaway", "class", column_name="y", exclude=["allowed"]),
        rule("no_giveaway", "amount", column_name="n", columns=["id", "high", "code", "useful"], on_fail="warn"),
        rule("no_giveaway", "steady", column_name="of_customer", columns=["customer_code"]),
        rule("no_giveaway", "few", {"where": "id < 8"}, column_name="y"),
    ]
    features = {"as_of": "id", "key": ["id"], "labels": ["y", "other_label"]}
    project.model("t", query.replace("range(200)", "range(1000)"), rules, features=features, publish="t")
    out = project.build(expect=1).out
    assert project.returned("class", "_airlock_column") == [("code",), ("filled",), ("flag",), ("high",), ("nearly",)]
    assert project.returned("amount", "_airlock_column") == [("high",)]
    assert [project.rules("t")[name]["status"] for name in ("steady", "few")] == ["pass", "not_judged"]
    assert "alone predicts y almost perfectly" in out
