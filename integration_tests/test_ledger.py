"""What the ledger records, what can be asked of it, and what the hooks cost."""

import re

import pytest
from dbt_airlock.bridge import jobs
from dbt_common.clients.jinja import CallableMacroGenerator
from harness import ROOT, Project, rule

COLUMNS = {"id": "integer", "amount": "integer"}
GOOD = "id,amount\n" + "".join(f"{n},{n}\n" for n in range(1, 21))
SMALL = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
WHAT_IS_NEW, WHO_HAS_NOT_LOOKED = re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs/reference/ledger.md").read_text())[
    :2
]


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    intake = [rule("matches_header", "header"), rule("parses", "parse")]
    project.feed("sales", COLUMNS, {"a.csv": GOOD + "21,500\n"}, [SMALL], intake)
    project.model("totals", "select sum(amount) as total from {{ ref('sales') }}", [rule("row_count", "some", min=1)])
    project.edit("models/totals.yml", "airlock: {}", "airlock: {publish: sales}")
    project.build()
    return project


@pytest.fixture
def sales(first_version, tmp_path):
    return first_version.copy(tmp_path)


def test_a_run_is_recorded_as_rows(first_version):
    rows = first_version.query
    assert rows("select name, is_published, keeps_rows_out from audit.nodes order by name") == [
        ("header", False, False),
        ("parse", False, False),
        ("raw_sales", False, False),
        ("sales", True, False),
        ("small", False, True),
        ("some", False, False),
        ("totals", True, False),
    ]
    assert rows("select node_id, parent_id from audit.edges where node_id like 'model%' order by all") == [
        ("model.guarded.sales", "seed.guarded.raw_sales"),
        ("model.guarded.totals", "model.guarded.sales"),
    ]
    turns = "select starts.tick, ends.tick, status, count(*) from audit.starts join audit.ends using (run_id, node_id)"
    assert rows(turns + " group by all order by all") == [(1, 2, "pass", 3), (1, 2, "success", 3), (1, 2, "warn", 1)]
    assert rows("select table_name, row_count, set_aside from audit.steps") == [
        ("raw_sales", 21, 1),
        ("sales", 20, 0),
        ("totals", 1, 0),
    ]
    assert rows("select file, row_count from audit.files") == rows("select file, row_count from audit.inputs")
    assert rows("select table_name, state, version, column_names from audit.publications") == [
        ("sales", "published", first_version.latest("sales"), '["id", "amount"]'),
        ("totals", "published", first_version.latest("sales"), '["total"]'),
    ]


def test_the_manuals_query_for_what_is_new_since_the_last_run(sales):
    sales.write("inbox/raw_sales/b.csv", "id,amount\nx,1\n")
    sales.build(expect=1)
    assert sales.query(WHAT_IS_NEW.replace("'orders'", "'sales'")) == [("raw_sales", "b.csv")]
    assert sales.query("select reason, subject from audit.problems") == [
        ("failed_rules", sales.rules("sales")["parse"]["id"])
    ]


def test_the_manuals_query_for_rules_that_have_not_looked_since_their_table_was_built(sales):
    assert sales.query(WHO_HAS_NOT_LOOKED) == []
    assert sales.dbt("run", "--select", "totals").code == 0
    assert sales.query(WHO_HAS_NOT_LOOKED) == [("some",)]
    assert sales.dbt("test", "--select", "totals").code == 0
    assert sales.query(WHO_HAS_NOT_LOOKED) == []


def test_a_sentence_follows_an_argument_that_changes_without_a_new_parse(project):
    today = "{{ run_started_at.strftime('%Y-%m-%d %H:%M:%S') }}"
    stale = rule("fresh", "recent", column_name="t", as_of=today, max_age="9999 weeks")
    project.model("t", "select timestamp '2020-01-01' as t", [stale], publish="d")
    for _ in range(2):
        project.build()
        report = project.report("d")
        assert report["rules"][0]["claim"].endswith(report["recorded_at"][:19].replace("T", " "))


def test_a_rule_that_measures_may_read_an_ephemeral_model(project):
    project.write(
        "macros/own.sql",
        """{% test as_many_as(model, other) %}{% call airlock.measured_rule('as many', 'stop') %}
        select {{ airlock.measurement('more', 'count(*) - (select count(*) from %s)' % other, "'no'", max=0) }}
        from {{ model }}{% endcall %}{% endtest %}""",
    )
    project.model("inlined", "from range(5)", config={"materialized": "ephemeral"})
    project.model("t", "from range(3)", [{"as_many_as": {"arguments": {"other": "ref('inlined')"}}}], publish="d")
    project.build()
    assert project.query("select measured from audit.measurements") == [(-2,)]


def test_the_jobs_for_python_from_file_to_delivery(sales, monkeypatch):
    asked, answer = [], jobs.answer
    monkeypatch.setattr(jobs, "answer", lambda where, request: asked.append(request["job"]) or answer(where, request))
    sales.write("inbox/raw_sales/b.csv", "id,amount\n30,30\n")
    sales.build()
    assert asked == [
        "begin",
        "keep_ledger",
        "load",
        "keep_ledger",
        "look",
        "first_row",
        "first_row",
        "erased_files",
        "deliver",
        "finish",
    ]
    assert sales.delivered("sales")[-1] == (30, 30)


def test_g19_an_unrelated_run_calls_as_few_macros_in_a_large_project_as_in_a_small_one(project, monkeypatch):
    def counting(generator, *given, **named):
        called.append(generator.macro.package_name)
        return call_macro(generator, *given, **named)

    called, call_macro, counts = [], CallableMacroGenerator.call_macro, []
    project.write("models/lone.sql", "select 1 as n")
    project.model("m0", "select 1 as n", [rule("row_count", min=1)])
    for size in (3, 60):
        for n in range(1, size):
            project.model(f"m{n}", f"from {{{{ ref('m{n - 1}') }}}}", publish="d")
        assert project.dbt("parse").code == 0
        with monkeypatch.context() as patch:
            patch.setattr(CallableMacroGenerator, "call_macro", counting)
            assert project.dbt("run", "--select", "lone").code == 0
        counts.append(called.count("airlock"))
        called.clear()
    assert counts[0] == counts[1] < 30
    assert project.query("select table_name from information_schema.tables") == [("lone",)]
