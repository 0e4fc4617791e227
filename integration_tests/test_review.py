"""`airlock review`."""

import pytest
from harness import needs_reference, process, rule
from test_helpdesk import FILES

IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")


def commit(project):
    for command in (["init"], ["add", "--all"], [*IDENTITY, "commit", "-m", "Start"]):
        assert process("git", *command, cwd=project.path).code == 0


def review(project, *options, **variables):
    before = project.snapshot()
    run = project.airlock("review", "--base", "HEAD", *options, **variables)
    assert run.code == 0, run.err
    assert project.snapshot() == before
    return run


@needs_reference
@pytest.mark.long
def test_raising_the_word_limit(examples):
    for other in ("orders", "weather"):
        for path in [*examples.path.glob(f"seeds/{other}/*"), *examples.path.glob(f"models/{other}/*")]:
            path.unlink()
    commit(examples)
    examples.edit("dbt_project.yml", "set_aside_over_words: 10000", "set_aside_over_words: 50000")
    text = review(examples, airlock_files=FILES).out
    assert "- **Loosened**: rule `word_count_above_limit` on `tickets_corrected`\n  - max: `10000` → `50000`" in text
    assert "**Newly let through: 1 row**" in text
    assert "| `ticket_id=T-10361` | tickets.csv line 367 |" in text
    assert "A rule now stops the dataset, so nothing would be published:\n\n- word_count_in_range:" in text
    assert '+    where "word_count" > 50000' in text

    examples.edit("dbt_project.yml", "max_words: 10000", "max_words: 50000")
    text = review(examples, airlock_files=FILES).out
    assert "stops the dataset" not in text.partition("## Compiled SQL")[0]
    assert "- `train` gains 1 row.\n- `train`: `prior_tickets_90d` changes in 3 other rows." in text
    assert "- `valid`: `prior_tickets_90d` changes in 2 rows." in text
    assert "`test`" not in text


@pytest.mark.slow
def test_every_kind_of_change_on_files_that_git_does_not_have(project):
    def feed(*rules, **columns):
        files = {
            "a.csv": "id,n\n" + "".join(f"{n},{n}\n" for n in range(40)),
            "b.csv": "id,n\n50,-1\n",
            "c.csv": "id,n\n60,1\n",
        }
        holding = rule("in_range", "positive", column_name="n", min=0, on_fail="hold_batch")
        drift = rule("median_ratio", baseline="ref('base')", on_fail="warn")
        types = {"id": "integer", "n": "integer", **columns}
        project.feed("sales", types, files, [holding, drift, *rules], dataset={"max_set_aside": 1, "held": "warn"})

    project.write(".gitignore", "inbox\n")
    project.baseline("base", "raw_sales", where="id < 30")
    feed(rule("unique_key", columns="id"), rule("in_range", column_name="id", max=70, on_fail="set_aside"))
    project.freeze("sales")
    commit(project)
    assert "No rule, contract, waiver or baseline changed." in review(project).out

    feed(
        rule("required", columns="id"),
        rule("in_range", column_name="id", max=55, on_fail="set_aside"),
        n=("integer", {"optional": True}),
    )
    project.baseline("base", "raw_sales", where="id < 35")
    project.freeze("sales")
    project.build()
    assert project.airlock("release", "sales", "b.csv", "--reason", "A refund").code == 0
    found = review(project, "--json").json()
    assert [(d["direction"], d["kind"], [c["setting"] for c in d["changes"]][:1]) for d in found["differences"]] == [
        ("loosened", "waiver", ["waiver for b.csv"]),
        ("loosened", "moved baseline", ["rows"]),
        ("loosened", "settings", ["column n.optional"]),
        ("removed", "rule", []),
        ("changed", "settings", ["baseline.where"]),
        ("tightened", "rule", ["max"]),
        ("added", "rule", []),
    ]
    (effect,) = found["effects"]
    assert [[row["place"] for row in effect[side]["first"]] for side in ("let_through", "kept_out")] == [
        ["b.csv line 2"],
        ["c.csv line 2"],
    ]
    assert [(table["table"], table["gained"], table["lost"]) for table in effect["tables"]] == [("sales", 1, 1)]
    assert "git knows no revision 'nope'" in project.airlock("review", "--base", "nope").err


BASE = "ref('base')"
ONE_TO_NINE = {"column_name": "a", "min": 1, "max": 9}
# A rule, the arguments that both sides share, and those of the strict side and of the loose one.
WAYS = [
    ("in_range", ONE_TO_NINE, {}, {"min": -1}),
    ("in_range", {"column_name": "a", "min": 0}, {"max": 5}, {}),
    ("in_range", {"column_name": "day"}, {"max": "2026-01-01"}, {"max": "2026-02-01"}),
    ("in_range", {}, {"columns": {"a": {"max": 9}}}, {"columns": {"a": {"max": 10}}}),
    ("in_range", ONE_TO_NINE, {}, {"mostly": 0.9}),
    ("in_range", ONE_TO_NINE, {}, {"config": {"where": "a > 1"}}),
    ("in_range", ONE_TO_NINE, {}, {"on_fail": "warn"}),
    ("one_of", {"column_name": "a"}, {"values": [1]}, {"values": [1, 2]}),
    ("required", {}, {"columns": ["a", "b"]}, {"columns": ["a"]}),
    ("unique_key", {}, {"columns": ["a"]}, {"columns": ["a", "b"]}),
    ("holds", {"expression": "a > 0"}, {}, {"unknown": "pass"}),
    ("fresh", {"column_name": "day", "as_of": "2025-01-01"}, {"max_age": "90 minutes"}, {"max_age": "2 hours"}),
    ("distribution", {"baseline": BASE}, {}, {"threshold": 0.15}),
    ("distribution", {"baseline": BASE, "method": "psi"}, {"threshold": 0.15}, {}),
    ("distribution", {"baseline": BASE}, {}, {"exclude": ["a"]}),
    ("matches_header", {}, {}, {"on_missing": "warn"}),
    ("reconciles", {"source": "ref('raw')"}, {}, {"dropped": {"odd": "true"}}),
]


@pytest.mark.slow
def test_which_way_a_change_goes(project):
    def write_rules(loosened, tightened):
        rules = [
            rule(kind, f"{name}_{number}", **shared | sides[side])
            for number, (kind, shared, *sides) in enumerate(WAYS)
            for name, side in (("loosened", loosened), ("tightened", tightened))
        ]
        on_seed = [each for each in rules if "airlock.reconciles" not in each]
        files = {"a.csv": "a,b,day\n1,1,2025-01-01\n"}
        project.seed("raw", {"a": "integer", "b": "integer", "day": "date"}, files, on_seed)
        project.model("copy", "from {{ ref('raw') }}", [each for each in rules if each not in on_seed], publish="d")

    project.baseline("base", "raw")
    write_rules(loosened=0, tightened=1)
    project.freeze("d")
    commit(project)
    write_rules(loosened=1, tightened=0)
    found = {each["name"]: each for each in review(project, "--json").json()["differences"]}
    assert {name: each["direction"] for name, each in found.items()} == {
        f"{name}_{number}": name for number in range(len(WAYS)) for name in ("loosened", "tightened")
    }
    assert found["loosened_13"]["changes"] == [
        {"setting": "threshold", "old": 0.15, "new": 0.2, "direction": "loosened"}
    ]


@pytest.mark.slow
def test_limits_in_place_of_equality_and_fewer_groups_are_looser(project):
    def rules(limits, groups, columns):
        return [
            rule("aggregate", "same", expression="count(*)", compare_to="ref('other')", **limits),
            rule("row_count", "enough", min=1, **groups),
            rule("has_columns", "shaped", columns=columns, extra="pass"),
        ]

    project.model("other", "select 1 as a")
    project.model("t", "select 1 as a, 2 as b", rules({}, {"group_by": "a"}, ["a", "b"]), publish="t")
    commit(project)
    project.model("t", "select 1 as a, 2 as b", rules({"max": 1000}, {}, ["a"]), publish="t")
    found = review(project, "--json").json()["differences"]
    assert {each["name"]: each["direction"] for each in found} == dict.fromkeys(
        ("same", "enough", "shaped"), "loosened"
    )
