"""`airlock learn`, and what its rules then hold."""

import re
from pathlib import Path
from random import Random

import pytest
import yaml
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn.patterns import pattern_of
from dbt_airlock.learn.yaml_file import with_rules
from dbt_airlock.personal import may_be_written
from harness import ROOT, Project, airlock, rule
from histories import AGENTS, as_csv, changed, held, learn, meters, name_of, orders, reasons, send, started
from test_review import commit, review

DAYS = 49
CONTRACT = "seeds/raw_orders.yml"
OWN_RULE = """\
      # Ours, and to stay.
      #  - airlock.required: {name: for_later, arguments: {columns: [coupon]}}
      - airlock.in_range: {arguments: {column_name: shelf, min: 0, max: 9}}  # shelves
"""


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    project = started(tmp_path_factory.mktemp("learnt"), "orders", {day: orders(day) for day in range(DAYS)})
    project.edit(CONTRACT, "      - airlock.parses", OWN_RULE + "      - airlock.parses")
    before = (project.path / CONTRACT).read_text()
    return project, before, learn(project, "orders")


@pytest.fixture
def shop(learnt, tmp_path):
    return learnt[0].copy(tmp_path)


def times(factor):
    return lambda value: round(value * factor, 1)


@pytest.mark.slow
def test_it_finds_the_roles_and_the_rules_that_the_history_bears_out(learnt):
    _, _, results = learnt
    roles = {"order_id": "id", "placed_on": "event_time", "month": "calendar", "agent": "category", "net": "measure"}
    assert roles.items() <= results["roles"].items()
    rules = {each["name"].removeprefix("learnt_orders_"): each["columns"] for each in results["rules"]}
    assert rules.pop("as_usual") == list(orders(0)[0])
    assert rules == {
        "required": [name for name in orders(0)[0] if name != "coupon"],
        "in_range": ["month", "net", "tax", "gross", "weight"],
        "list_status": ["status"],
        "list_sku": ["sku"],
        "order_placed_on_paid_on": ["placed_on", "paid_on"],
        "pattern_order_id": ["order_id"],
        "pattern_email": ["email"],
        "key_order_id": ["order_id"],
        "fixed_shelf": ["shelf"],
        "sum_gross_net": ["gross", "net", "tax"],
    }
    assert (results["false_alarms"], results["held_out"], results["odd_batches"]) == (0, 41, {})
    assert (results["is_promised"], results["batches_needed"]) == (False, 180)
    assert results["faults"]["weight"]["times 10"]["caught"] == results["faults"]["weight"]["times 10"]["tried"] > 0


@pytest.mark.slow
def test_it_keeps_the_users_lines_and_writes_no_personal_values(learnt):
    project, before, _ = learnt
    after = (project.path / CONTRACT).read_text()
    learnt_rules = after[after.index("      # Learnt:") : after.index("    columns:\n      - name")]
    offers = ("# - airlock.", "# data_tests:", "#   - airlock.")
    kept = [line for line in before.splitlines()[2:] if not line.strip().startswith(offers)]
    assert all(offer in before for offer in offers)
    assert after.replace(learnt_rules, "").splitlines() == ["# The contract for the files in inbox/orders/.", *kept]
    assert len(re.findall(r"(?m)# Learnt: .*\n +- airlock", after)) == after.count("name: learnt_")
    written = "".join(path.read_text() for folder in ("seeds", "models") for path in (project.path / folder).iterdir())
    assert [
        word for word in (*" ".join(AGENTS).split(), "someone", "example") if re.search(rf"\b{word}", written)
    ] == []


@pytest.mark.slow
def test_each_fault_is_held_with_its_reason_and_no_good_batch_is(shop):
    faults = {
        50: changed(orders(50), "weight", times(100)),
        52: orders(52)[:20],
        54: orders(54) + [{**row, "order_id": row["order_id"].replace("-1", "-2")} for row in orders(54) * 2][:20],
        57: changed(orders(57), "agent", lambda _: "Di Eastlake", every=100),
        59: changed(orders(59), "gross", lambda gross: round(gross + 1, 2), every=100),
        63: changed(orders(63), "shelf", lambda shelf: shelf % 4 + 1, every=100),
        65: changed(orders(65), "order_id", lambda _: orders(3)[0]["order_id"], every=100),
        67: [{**row, "weight": round(row["tax"], 1), "tax": row["weight"]} for row in orders(67)],
    }
    send(shop, "orders", {day: orders(day) for day in range(DAYS, 70)} | faults)
    out = shop.build(expect=1).out
    assert held(shop, "orders") == list(faults)
    assert re.search(
        r"2026-02-24.csv: weight is about 100 times its usual size \(usually 2\d to 9\d, now 4,\d\d\d\)\. Its unit", out
    )
    assert re.fullmatch(
        r"the batch has 20 rows \(usually 4\d to 8\d\)\. It may have been cut off or .*", *reasons(shop, 52)
    )
    assert re.match(r"the batch has \d\d rows \(usually 1\d to 2\d\)", reasons(shop, 54)[-1])
    assert reasons(shop, 57)[0].startswith("agent is new in 1.7% of its values (usually none).")
    assert [reasons(shop, day) for day in (59, 63, 65)] == [
        ["gross is the sum of net, tax"],
        ["shelf must be the usual one for its sku"],
        ["order_id must be unique"],
    ]
    assert reasons(shop, 67)[-1].endswith("It may have changed places with tax")
    assert len(shop.delivered("orders")) == sum(len(orders(day)) for day in range(70) if day not in faults)


@pytest.mark.slow
def test_a_lasting_change_is_held_until_one_release_accepts_it(shop):
    def renamed(day):
        return changed(changed(orders(day), "weight", times(1000)), "agent", lambda name: name.replace("Bo ", "Bob "))

    send(shop, "orders", {day: renamed(day) for day in range(49, 79)} | {79: orders(79)})
    shop.build(expect=1)
    assert held(shop, "orders") == list(range(49, 79))
    assert {reason.split()[0] for reason in reasons(shop, 78)} == {"agent", "weight"}

    assert shop.airlock("release", "orders", name_of(49), "--reason", "Grams now").code == 0
    shop.build(expect=1)
    assert held(shop, "orders") == [79]


@pytest.mark.long
def test_a_released_exception_does_not_become_the_usual_and_a_new_file_changes_no_verdict(shop):
    heavy = {day: changed(orders(day), "weight", times(10)) for day in (50, 51, 54)}
    send(shop, "orders", {day: orders(day) for day in range(49, 56)} | heavy)
    shop.build(expect=1)
    assert held(shop, "orders") == [50, 51, 54]
    assert shop.airlock("release", "orders", name_of(50), "--reason", "Pallets").code == 0
    shop.build(expect=1)
    assert held(shop, "orders") == [54]

    last = "select batch, column_name, measure, measured, min_allowed, max_allowed, outcome from audit.measurements"
    last += f" where batch <= '{name_of(55)}' qualify recorded_at = max(recorded_at) over () order by all"
    before = shop.query(last)
    send(shop, "orders", {day: changed(orders(day), "weight", times(1.8)) for day in range(56, 66)})
    shop.build(expect=1)
    assert shop.query(last) == before != []


@pytest.mark.long
def test_slow_drift_is_held_in_the_end(shop):
    send(shop, "orders", {day: changed(orders(day), "weight", times(1.03 ** (day - 48))) for day in range(49, 89)})
    shop.build(expect=1)
    first = held(shop, "orders")[0]
    assert (held(shop, "orders"), 2 < 1.03 ** (first - 48) < 3) == (list(range(first, 89)), True)


@pytest.mark.slow
def test_bad_batches_in_the_history_are_named_let_through_and_not_learnt(tmp_path):
    def spoilt(first):
        return {
            first: changed(orders(first), "weight", times(100)),
            first + 7: changed(orders(first + 7), "email", lambda _: ""),
            first + 14: orders(first + 14)[:12],
        }

    project = started(tmp_path, "orders", {day: orders(day) for day in range(DAYS)} | spoilt(22))
    run = project.airlock("learn", "orders")
    assert re.findall(r"(?m)^  (2026\S+): (\w+)", run.out) == [
        (name_of(22), "weight"),
        (name_of(29), "email"),
        (name_of(36), "the"),
    ]
    assert "cannot promise 2%. That needs about 180 batches" in run.out
    project.build()
    send(project, "orders", {day: orders(day) for day in range(DAYS, 66)} | spoilt(50))
    project.build(expect=1)
    assert project.rules("orders")["learnt_orders_as_usual"]["failed_batches"] == [name_of(day) for day in (50, 57, 64)]

    # What was let through is that figure, and not whatever comes under its name.
    send(project, "orders", {22: changed(orders(22), "weight", times(10)), 57: orders(57)})
    project.build(expect=1)
    assert held(project, "orders") == [22, 50, 64]


@pytest.mark.long
def test_learning_again_changes_only_its_own_and_review_shows_what_loosened(shop):
    shop.edit(CONTRACT, "      - airlock.required:\n", "      # We rely on this.\n      - airlock.required:\n")
    shop.edit(CONTRACT, "name: learnt_orders_list_status", "name: our_statuses")
    learn(shop, "orders")
    commit(shop)
    assert learn(shop, "orders")["files"] == []

    uneven = {day: changed(orders(day), "weight", times(1 + day % 3 * 2)) for day in range(49, 64)}
    send(shop, "orders", uneven)
    left_out = [name_of(day) for day in uneven if day % 3]
    assert learn(shop, "orders")["left_out"] == left_out
    assert learn(shop, "orders", "--with-held")["left_out"] == []
    shop.build()
    text = (shop.path / CONTRACT).read_text()
    assert [text.count(words) for words in (OWN_RULE, "# We rely on this.", "our_statuses", "column_name: status")] == [
        1
    ] * 4
    found = {
        each["kind"]: each for each in review(shop, "--json").json()["differences"] if each["direction"] == "loosened"
    }
    assert "magnitude of weight: above" in [change["setting"] for change in found["learnt bands"]["changes"]]


@pytest.mark.long
def test_what_is_held_or_dismissed_teaches_nothing(tmp_path):
    def opened(day, zone):
        return [*meters(day), {"station": "pier", "zone": zone, "total": 3000 + day, "level": 47.0}]

    project = started(tmp_path, "meters", {day: meters(day) for day in range(15)})
    learn(project, "meters")
    project.edit("seeds/raw_meters.yml", "              station: category\n", "")
    send(project, "meters", {15: opened(15, "N1"), 16: opened(16, "S1"), 17: opened(17, "S1"), 18: meters(18)})
    assert learn(project, "meters")["let_in"] == []
    project.build(expect=1)
    assert held(project, "meters") == [16, 17]

    wrong = [*changed(meters(19), "level", times(100)), {**meters(19)[0], "station": "quay", "zone": "H2"}]
    later = [*meters(20), {**meters(20)[0], "station": "quay", "total": 900}]
    project.edit("seeds/raw_meters.yml", "              station: category\n", "")
    send(project, "meters", {16: meters(16), 17: meters(17), 19: wrong, 20: later})
    project.build(expect=1)
    assert held(project, "meters") == [19, 20]
    assert project.airlock("dismiss", "meters", name_of(19), "--reason", "Wrong").code == 0
    project.build()
    assert learn(project, "meters", "--with-held")["left_out"] == [name_of(19)]

    project.edit("seeds/raw_meters.yml", "              zone: category", "              gone: category")
    assert learn(project, "meters")["left_out"] == [name_of(19)]
    assert "gone: category" not in (project.path / "seeds/raw_meters.yml").read_text()


@pytest.mark.long
def test_a_value_that_was_rare_may_not_surge_and_an_early_file_is_not_taken_as_judged(project):
    def cities(day, default=0):
        random = Random(day)
        names = ["absent"] * default + [f"town {random.randint(1, 60)}" for _ in range(200 - default)]
        return as_csv([{"n": 200 * day + at + 10_000, "city": name} for at, name in enumerate(names)])

    project.feed("t", {"n": "integer", "city": "text"}, {name_of(day): cities(day) for day in range(12)})
    learn(project, "t")
    for day, default in {12: 1, 13: 50, 14: 50, 15: 0, -9: 0}.items():
        project.write(f"inbox/raw_t/{name_of(day)}", cities(day, default))
    assert "a batch has come among the first 4, too early" in project.build(expect=1).out
    assert held(project, "t") == [13, 14]


@pytest.mark.long
def test_values_that_came_in_a_held_batch_are_still_new(project):
    def cities(day, rows=200, renamed=0):
        random = Random(day)
        names = [f"town {random.randint(1, 30)}" for _ in range(rows - renamed)] + ["town 99"] * renamed
        names[:2] = f"town {1000 + day}", f"town {2000 + day}"
        return as_csv([{"n": 200 * day + at + 10_000, "city": name} for at, name in enumerate(names)])

    project.feed("t", {"n": "integer", "city": "text"}, {name_of(day): cities(day) for day in range(12)})
    learn(project, "t")
    later = {12: cities(12, rows=20, renamed=1), 13: cities(13, renamed=20), 14: cities(14, renamed=20), 15: cities(15)}
    for day, text in later.items():
        project.write(f"inbox/raw_t/{name_of(day)}", text)
    project.build(expect=1)
    assert held(project, "t") == [12, 13, 14]
    assert [reason.split(" (")[0] for reason in reasons(project, 14)] == ["city is new in 11% of its values"]


@pytest.mark.long
def test_a_doubled_file_is_held_where_repeats_and_uneven_sizes_are_usual(project):
    def visits(day):
        random = Random(day)
        kinds = random.choice([20, 60, 900])
        return [{"n": random.randint(1000, 1000 + kinds)} for _ in range(random.randint(20, 120))]

    project.feed("t", {"n": "integer"}, {name_of(day): as_csv(visits(day)) for day in range(60)})
    learn(project, "t")
    for day, rows in {60: visits(60), 61: visits(61)[:40] * 2, 62: visits(62)}.items():
        project.write(f"inbox/raw_t/{name_of(day)}", as_csv(rows))
    project.build(expect=1)
    assert held(project, "t") == [61]
    assert [reason.split(" (")[0] for reason in reasons(project, 61)] == ["100% of the rows come in pairs"]


@pytest.mark.long
def test_a_total_that_was_revised_in_the_history_keeps_its_new_level(tmp_path):
    def revised(day):
        factor = 1 if day < 20 else 0.05 if day < 32 else 0.035
        return changed(meters(day), "total", lambda total: round(total * factor), every=6)

    project = started(tmp_path, "meters", {day: revised(day) for day in range(30)})
    assert list(learn(project, "meters")["odd_batches"]) == [name_of(20)]
    send(project, "meters", {day: revised(day) for day in range(30, 38)})
    project.build(expect=1)
    assert held(project, "meters") == list(range(32, 38))


@pytest.mark.long
def test_a_trend_is_followed_and_prove_and_backtest_cover_the_rules(tmp_path):
    project = started(tmp_path, "meters", {day: meters(day) for day in range(30)})
    rules = {each["name"].removeprefix("learnt_meters_"): each["columns"] for each in learn(project, "meters")["rules"]}
    assert {"never_falls": ["total"], "key_station": ["station"], "fixed_zone": ["zone"]}.items() <= rules.items()
    lower = changed(meters(70), "total", lambda total: round(total * 0.9), every=6)
    send(project, "meters", {day: meters(day) for day in range(30, 80)} | {70: lower})
    project.build(expect=1)
    assert held(project, "meters") == [70]

    send(project, "meters", {70: meters(70)})
    proof = project.airlock("prove", "meters", "--json").json()
    assert {each["name"]: each["status"] for each in proof["rules"] if each["status"] != "proven"} == {}
    faults = {kind: {"kind": kind, "column": "station"} for kind in ("case", "typo", "pad")}
    faults["grams"] = {"kind": "scale", "column": "total", "by": 1000}
    project.edit("seeds/raw_meters.yml", "          files:", f"          faults: {faults}\n          files:")
    fired = project.airlock("backtest", "meters", "--json", "--from", name_of(60)).json()["fired"]
    assert {name: (each["gate"], each["learnt_meters_as_usual"]) for name, each in fired.items()} == {
        "none": (0, 0),
        **dict.fromkeys(faults, (20, 20)),
    }


@pytest.mark.slow
def test_a_yearly_cycle_is_found_from_a_time_column(project):
    def month(number, rows=None):
        day = f"{2020 + number // 12}-{number % 12 + 1:02}-15"
        count = rows or (200 if number % 12 == 11 else 50 + number % 3)
        return as_csv([{"id": 1000 * number + at, "sold_on": day} for at in range(count)])

    project.feed("sales", {"id": "integer", "sold_on": "date"}, {f"no{at}.csv": month(at) for at in range(36)})
    assert learn(project, "sales")["cycles"].keys() == {"yearly"}
    for at in range(36, 60):
        project.write(f"inbox/raw_sales/no{at}.csv", month(at, {41: 200, 59: 50}.get(at)))
    project.build(expect=1)
    assert project.report("sales")["held_batches"] == ["no41.csv", "no59.csv"]


@pytest.mark.slow
def logins(day):
    """Twelve users, of whom one has a plan that no other has."""
    return [
        {
            "user_id": user,
            "device": ["Alice iPhone", "Bob iPad"][user % 2],
            "plan": "Gold" if user == 3 else "Basic",
            "status": ["open", "shut"][(user + day) % 2],
            "code": f"{Random(100 * day + user).randint(1000, 9999)}",
        }
        for user in range(12)
    ]


@pytest.mark.long
def test_what_few_users_share_is_not_written_and_a_mended_type_is_learnt_again(tmp_path):
    project, contract = started(tmp_path, "logins", {day: logins(day) for day in range(12)}), "seeds/raw_logins.yml"
    drafted = (project.path / contract).read_text()
    first = learn(project, "logins")
    for text in (drafted, (project.path / contract).read_text()):
        assert re.findall(r"values: (\[.*?\])", text) == ["[open, shut]"]
    assert ["user_id", "code"] in [each["columns"] for each in first["rules"] if each["rule"] == "in_range"]

    send(project, "logins", {12: changed(logins(12), "code", lambda _: "0", every=100), 13: logins(13)})
    project.build(expect=1)
    assert held(project, "logins") == [12]
    project.edit(contract, "code\n        data_type: integer", "code\n        data_type: text")
    again = learn(project, "logins")
    assert (again["batches"], again["held_by_learnt"]) == (13, [name_of(12)])
    assert [each["columns"] for each in again["rules"] if each["rule"] == "in_range"] == [["user_id"]]
    project.build(expect=1)
    assert held(project, "logins") == [12]


def test_init_offers_to_learn_even_from_one_file(tmp_path):
    files = sorted((ROOT / "samples/orders/history").glob("*.csv"))[:1]
    assert "&& airlock learn orders && dbt build" in airlock("init", tmp_path, "--name", "orders", "--from", *files).out


@pytest.mark.parametrize(
    ("names", "sql", "code", "words"),
    [
        ("abcdefgh", None, 2, "the files' order cannot be told"),
        (range(8), "select * from {{ ref('raw_t') }}", 2, "models/t.sql reads raw_t directly"),
    ],
)
@pytest.mark.slow
def test_what_cannot_be_learnt_is_refused_and_nothing_is_written(project, names, sql, code, words):
    project.feed("t", {"n": "integer"}, {f"{name}.csv": f"n\n{at}\n" for at, name in enumerate(names)})
    if sql:
        project.write("models/t.sql", sql)
    before = project.snapshot()
    run = project.airlock("learn", "t")
    assert (run.code, words in run.err, project.snapshot() == before) == (code, True, True), run.err


@pytest.mark.slow
def test_a_batch_that_breaks_the_contract_is_named_as_such(project):
    files = {name_of(day): f"n\n{day + 10}\n{'x' if day == 4 else day + 20}\n" for day in range(10)}
    project.feed("t", {"n": "integer"}, files)
    out = project.airlock("learn", "t").out
    assert (f"your own rules hold or stop them: {name_of(4)}." in out, "--with-held" in out) == (True, False)


@pytest.mark.long
def test_awkward_names_stay_text(project):
    names = ["order", "it's", "{{ x }}", "null", "Total Sum"]
    files = {
        f"o'{{{{ {day} }}}}.csv": as_csv(
            [
                dict(
                    zip(
                        names,
                        (at + day, 2 * at + 1, at + 5, "a", 3 * at + day + 1 + (day == 9 and at < 2)),
                        strict=True,
                    )
                )
                for at in range(30)
            ]
        )
        for day in range(12)
    }
    project.feed("t", dict.fromkeys(names, "integer") | {"null": "text"}, files)
    project.edit("seeds/raw_t.yml", "name: '{{ x }}'", "name: \"{{ '{{ x }}' }}\"")
    assert list(learn(project, "t")["odd_batches"]) == ["o'{{ 9 }}.csv"]
    project.build()
    assert {each["status"] for each in project.report("t")["rules"]} == {"pass"}


NEW = ["# Learnt: so it was.", "- airlock.required: {name: learnt_new}"]
TESTS_AS_WRITTEN = {
    "none": "",
    "empty": "    data_tests:  # to come\n",
    "on one line": "    data_tests: [a, {b: {arguments: {c: 1}}}]  # ours\n",
    "old key, no indent": "    tests:\n    - a\n    # after\n",
    "text in a block": "    data_tests:\n      - a:\n          description: |\n            # no comment\n\n",
    "learnt before": "    tests:\n      # Learnt: once.\n      - x:\n          # ours\n          name: learnt_old\n",
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("tests", TESTS_AS_WRITTEN.values(), ids=TESTS_AS_WRITTEN)
def test_rules_go_into_yaml_however_it_is_written(tests, ending):
    text = f"seeds:\n  - name: other\n  - name: t  # the one\n{tests}    columns:\n      - name: n\n  - name: last"
    after = with_rules(Path("s.yml"), text.replace("\n", ending), [("seeds", "t")], NEW)
    assert with_rules(Path("s.yml"), after, [("seeds", "t")], NEW) == after
    assert after.count("\n") == after.count(ending)
    assert [c for c in re.findall("# .*", text) if c not in after] == re.findall("# Learnt: once.", text)

    expected = yaml.safe_load(text)
    entry = expected["seeds"][1]
    key = "tests" if "tests" in entry else "data_tests"
    kept = [test for test in entry.get(key) or [] if "learnt_old" not in str(test)]
    entry[key] = [*kept, {"airlock.required": {"name": "learnt_new"}}]
    assert yaml.safe_load(after) == expected


@pytest.mark.parametrize(
    ("other", "own"),
    [
        ("data_tests: &shared\n      - a", "data_tests: *shared"),
        ("data_tests:\n      - &one a", "data_tests:\n      - *one"),
        ("config: &shared\n      data_tests: [a]", "<<: *shared"),
    ],
)
def test_yaml_that_shares_its_rules_is_refused(other, own):
    text = f"seeds:\n  - name: other\n    {other}\n  - name: t\n    {own}\n"
    with pytest.raises(AirlockError, match="as a plain list"):
        with_rules(Path("s.yml"), text, [("seeds", "t")], NEW)


@pytest.mark.parametrize(
    ("column", "values", "is_written"),
    [
        ("order_status", ["Open", "On hold"], True),
        ("cbwd", ["NE", "SW"], True),
        ("agent", ["AB", "CD"], False),
        ("handler", ["jsmith", "akhan"], False),
        ("x", ["Ann", "Bob"], False),
        ("source", ["ann@example.invalid"], False),
        ("referral_channel", ["Dr Ada Brandt"], False),
        ("customer_type", ["Ann"], False),
        ("device", ["alice-laptop"], False),
        ("platform", ["Alice iPhone"], False),
        ("site", ["12 High Street"], False),
    ],
)
def test_only_values_that_look_like_codes_are_written(column, values, is_written):
    assert may_be_written(column, values) == is_written


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        ([f"AB-{1000 + n}" for n in range(20)], "[A-Z]{2}[-][0-9]{4}"),
        ([f"{9000 + 10 * n}" for n in range(20)], "[0-9]{4,}"),
        ([f"{'C' * (n % 2)}{100 + n}" for n in range(20)], "[0-9]{3}|[A-Z][0-9]{3}"),
        ([f"N{n}{end}" for n in range(10) for end in ("", "A", "-B", "A1")], "[0-9A-Z-]+"),
        ([*(f"a_{'b' * n}" for n in range(1, 20)), "c_d_e"], "[_a-z]+"),
        ([f"two words{n}" for n in range(20)], None),
    ],
)
def test_a_pattern_fits_its_values_and_quotes_none(values, pattern):
    assert pattern_of(values) == pattern


def test_the_rules_on_earlier_batches(project):
    rows = {
        "w8.csv": "a,X,10\nb,Q,10\n",
        "w9.csv": "a,Y,11\nb,Q,12\n",
        "w10.csv": "a,Y,1200\nb,Q,9\nc,R,5\nc,S,5\n",
        "w11.csv": "a,Y,1300\nb,Z,13\n",
        "w12.csv": "a,Y,14\nb,,12\n",
        "w13.csv": "a,X,15\nb,Q,11\n",
    }
    rules = [
        rule("fixed_by", "first", column_name="code", by="who", on_fail="warn"),
        rule("fixed_by", "taught", column_name="code", by="who", taught_until="w10.csv", on_fail="warn"),
        rule("never_falls", "rising", columns="total", per="who", on_fail="warn"),
        rule("never_falls", "nearly", columns="total", per="who", tolerance=0.09, on_fail="warn"),
        rule("unique_key", "later", columns=["who", "total"], blame="later", on_fail="warn"),
    ]
    columns = {"who": "text", "code": "text", "total": "integer"}
    project.feed("t", columns, {name: "who,code,total\n" + text for name, text in rows.items()}, rules)
    project.build()

    def returned(name):
        return sorted(f"{batch[1:-4]}{who}" for batch, who in project.returned(name, "_batch, who"))

    assert returned("first") == ["10a", "10c", "10c", "11a", "11b", "12a", "9a"]
    assert returned("taught") == ["10c", "10c", "11b", "13a", "8a"]
    assert project.returned("rising", "_batch, _airlock_value") == [
        ("w10.csv", "total fell to 9 from at least 10"),
        ("w13.csv", "total fell to 11 from at least 12"),
    ]
    assert returned("nearly") == ["10b"]
    assert returned("later") == ["10c", "10c", "12b"]


@pytest.mark.slow
def test_a_total_that_has_fallen_sets_no_new_level(project):
    totals = {
        "lasting": [100, 110, 120, 50, 60, 70, 80, 130],
        "recurring": [1000, 1100, 11, 1200, 1300, 13, 14, 1500],
        "two_leaps": [10, 11, 1200, 1300, 14, 1500, 1600, 17],
        "young": [10, 40, 41, 42, 43, 44, 11, 50],
        "relapsing": [100, 110, 50, 120, 55, 60, 130, 140],
        "creeping": [100, 100, 96, 92, 88, 88, 100, 100],
    }
    files = {f"{at}.csv": as_csv([{"who": who, "total": own[at]} for who, own in totals.items()]) for at in range(8)}
    rules = [
        rule("never_falls", "held", columns="total", per="who", tolerance=0.1, on_fail="hold_batch"),
        rule("never_falls", "revised", columns="total", per="who", tolerance=0.1, revised_in="3.csv", on_fail="warn"),
    ]
    project.feed("t", {"who": "text", "total": "integer"}, files, rules)

    def falls(name):
        rows = project.returned(name, "who, _batch")
        return {who: [int(batch[0]) for other, batch in rows if other == who] for who, _ in rows}

    project.build(expect=1)
    assert falls("held") == {"lasting": [3, 4, 5, 6], "recurring": [2, 5, 6], "relapsing": [2, 4, 5], "young": [6]}
    assert falls("revised") == {"recurring": [2, 5, 6], "relapsing": [2, 4, 5], "young": [6]}
    assert project.airlock("release", "t", "3.csv", "--reason", "A new meter").code == 0
    project.build(expect=1)
    assert project.report("t")["held_batches"] == ["2.csv", "4.csv", "5.csv", "6.csv"]


@pytest.mark.long
def test_learnt_rules_travel_in_a_contract(shop, tmp_path_factory):
    assert shop.airlock("contract", "raw_orders", "--with-baselines", "--json").json()["untranslated"] == []
    copy, contract = Project(tmp_path_factory.mktemp("copy")), shop.path / "contracts/raw_orders.odcs.yaml"
    assert airlock("init", copy.path, "--name", "orders", "--contract", contract, "--trust").code == 0
    send(copy, "orders", {day: orders(day) for day in range(53)} | {51: changed(orders(51), "weight", times(100))})
    copy.build(expect=1)
    assert held(copy, "orders") == [51]
