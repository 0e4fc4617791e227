"""A generic rule of the user's, in one file and on public macros alone: every command handles it."""

import re

import pytest
import yaml
from test_review import commit

RULES = """
{% test multiple_of(model, column_name, step=5, mostly=1, on_fail='stop') %}
    {% call airlock.row_rule(model, column_name, mostly, on_fail,
        must='be a multiple of ' ~ step, says='comes in steps of ' ~ step, kind='validity',
        takes={'step': {'min': 1}}, looser={'step': 'lower'}, damage={'how': 'value', 'value': step + 1}) %}
        {{ airlock.column(column_name) }} % {{ step }} <> 0
    {% endcall %}
{% endtest %}

{% test spread_at_most(model, column_name, widest=1000, on_fail='stop') %}
    {% set value = airlock.column(column_name) %}
    {% call airlock.measured_rule(column_name ~ ' spreads over at most ' ~ widest, on_fail, kind='accuracy',
        reads=[column_name], looser={'widest': 'higher'}, damage={'how': 'scale', 'size': 1000},
        dial={'argument': 'widest'}) %}
        select {{ airlock.measurement('spread', 'max(%s) - min(%s)' % (value, value), "'it spreads too far'",
            max=widest, batch='_batch', column=airlock.literal(column_name)) }}
        from {{ model }}
        group by _batch
    {% endcall %}
{% endtest %}

{% test undeclared(model, column_name) %}
    {% call airlock.row_rule(model, column_name, must='never exceed what is allowed') %}
        {{ airlock.column(column_name) }} > (select max(n) from {{ ref('allowed') }})
    {% endcall %}
{% endtest %}
"""
# Each batch has 0 and one other value, from 5 to 50.
ROWS = """
    select printf('b%02d', range // 2) as _batch, 5 * (1 + range // 2 % 10) * (range % 2) as n, 'x' as free
    from range(2, 122)"""


def write_rules(project, steps=None, spread=None):
    rules = [
        {"multiple_of": {"name": "steps", "arguments": {"column_name": "n", **(steps or {})}}},
        {"spread_at_most": {"name": "spread", "arguments": {"column_name": "n", **(spread or {})}}},
        {"undeclared": {"name": "plain", "arguments": {"column_name": "n"}}},
    ]
    project.model("rows", ROWS, rules, publish="d")


@pytest.fixture(scope="module")
def own(module_project):
    assert not re.search(r"airlock\._", RULES)
    module_project.write("macros/own_rules.sql", RULES)
    module_project.model("allowed", "select 500 as n")
    write_rules(module_project)
    commit(module_project)
    return module_project


def test_prove_damages_the_data_as_the_rule_declares(own):
    results = own.airlock("prove", "--json").json()
    assert {entry["name"]: (entry["status"], entry["tried"][-1]["damage"]) for entry in results["rules"]} == {
        "steps": ("proven", "n = 6 in one row"),
        "spread": ("proven", "n * 1000 in batch b60"),
        "plain": ("proven", "n = 999 in one row of rows"),
    }
    assert results["unguarded_columns"] == {"rows": ["free"]}


@pytest.mark.slow
def test_review_knows_its_defaults_and_which_way_is_looser(own, tmp_path):
    project = own.copy(tmp_path)
    write_rules(project, {"step": 1}, {"widest": 400})
    project.edit("macros/own_rules.sql", "> (select max", ">= (select max")
    differences = project.airlock("review", "--base", "HEAD", "--json").json()["differences"]
    assert [(each["name"], [tuple(change.values()) for change in each["changes"]]) for each in differences] == [
        ("steps", [("step", 5, 1, "loosened")]),
        ("plain", [("its SQL", None, None, "changed")]),
        ("spread", [("widest", 1000, 400, "tightened")]),
    ]


@pytest.mark.slow
def test_a_test_of_the_users_may_wrap_one_of_airlocks(project):
    wrapper = "{% test digit( model, column_name, also = [0, 1] ) %}"
    wrapper += "{{ airlock.test_in_range(model, column_name, 0, 9, on_fail='warn') }}{% endtest %}"
    project.write("macros/digit.sql", wrapper)
    project.model("t", "from range(11) as t(n)", [{"digit": {"name": "d", "column_name": "n"}}], publish="t")
    project.build()
    assert project.returned("d", "n") == [(10,)]


def test_calibrate_turns_its_dial(own):
    proposal = own.airlock("calibrate", "d", "--false-alarms", "5%", "--json").json()
    ((pasted,),) = [yaml.safe_load(block) for block in proposal["yaml"].split("\n\n")[1:]]
    assert pasted["spread_at_most"]["arguments"] == {"column_name": "n", "widest": 50}
    assert (proposal["batches"], proposal["false_alarms"], proposal["baseline"]) == (60, 0, None)


def test_the_page_and_the_card_use_its_own_words(own):
    own.build()
    assert own.airlock("report").code == 0
    page = (own.path / "reports/d.html").read_text()
    assert sorted(re.findall(r'class="claim">(.*?)<small>rows · (\w+)', page)) == [
        ("n comes in steps of 5", "validity"),
        ("n must never exceed what is allowed", "validity"),
        ("n spreads over at most 1000", "accuracy"),
    ]
    assert "- In `rows`, n comes in steps of 5." in (own.delivery("d") / "DATASET.md").read_text()
    assert own.query("select count(*), max(measured) from audit.measurements") == [(60, 50)]
