"""Learnt rules on feeds with rhythms, and what they say of where and when a fault lies."""

import re
from datetime import date, datetime, timedelta
from random import Random

import pytest
from histories import START, as_csv, changed, held, learn, name_of, reasons, send, started

pytestmark = pytest.mark.slow
DAYS = 100
SIZES = {"DE": 30, "FR": 25, "NL": 20, "SE": 15, "NO": 12}
CLINICS = ["St Olav", "Harbour Road", "Eastgate"]


def sales(day):
    """The last day of a month has four times the rows."""
    random, today = Random(day), START + timedelta(days=day)
    times = 4 if (today + timedelta(days=1)).day == 1 else 1
    countries = [name for name, size in SIZES.items() for _ in range(times * random.randint(size - 2, size + 2))]
    random.shuffle(countries)
    return [
        {
            "sold_at": datetime(today.year, today.month, today.day, random.randint(8, 19), random.randint(0, 59)),
            "country": country,
            "clinic": random.choice(CLINICS),
            "amount": round(random.uniform(40, 60), 2),
            "remark": random.choice(["gift", "rush", "fragile", ""]),
        }
        for country in countries
    ]


def where(rows, column, value, name, change):
    return [{**row, name: change(row[name])} if row[column] == value else row for row in rows]


def count(day, column, value):
    return sum(row[column] == value for row in sales(day))


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    project = started(tmp_path_factory.mktemp("sales"), "sales", {day: sales(day) for day in range(DAYS)})
    return project, learn(project, "sales")


@pytest.fixture
def shop(learnt, tmp_path):
    return learnt[0].copy(tmp_path)


def test_month_ends_and_segments_are_learnt_and_no_name_is_written(learnt):
    project, results = learnt
    assert (results["cycles"].keys(), results["odd_batches"], results["false_alarms"]) == ({"monthly"}, {}, 0)
    assert results["segments"] == {"country": 5, "clinic": 3, "remark": 3}
    seed = (project.path / "seeds/raw_sales_usual.csv").read_text()
    assert set(re.findall(r"magnitude where \[clinic\] is #\w+,band,(.*?),", seed)) == {""}
    assert ("[country],segment,[NO]" in seed, [name for name in CLINICS if name in seed]) == (True, [])


def test_each_fault_is_held_and_placed_and_the_month_end_is_not(shop):
    def cents(amount):
        return round(100 * amount, 2)

    month_end = (date(2026, 4, 30) - START).days
    faults = {
        101: where(sales(101), "country", "NO", "amount", cents),
        103: [row for row in sales(103) if row["country"] != "NO"],
        105: where(sales(105), "country", "SE", "remark", lambda _: ""),
        107: sales(107)[:60] + changed(sales(107)[60:], "amount", cents),
        109: changed(sales(109), "sold_at", lambda time: time - timedelta(days=3652)),
        111: changed(sales(110), "sold_at", lambda time: time + timedelta(days=1)),
        113: where(sales(113), "clinic", "Eastgate", "amount", cents),
        117: changed(sales(117), "amount", cents),
        119: sales(119) + sales(120) + sales(121),
    }
    send(shop, "sales", {day: sales(day) for day in range(DAYS, 120)} | faults)
    shop.build(expect=1)
    assert (held(shop, "sales"), month_end in range(DAYS, 120)) == (list(faults), True)
    rest = "the other rows are as usual"
    said = {day: [re.split(r"\. | \(usually", reason)[0] for reason in reasons(shop, day)] for day in faults}
    assert said == {
        101: [
            f"amount is about 100 times its usual size where country is NO ({count(101, 'country', 'NO')} rows); {rest}"
        ],
        103: ["the batch has no rows where country is NO"],
        105: [f"remark is missing in 100% of rows where country is SE ({count(105, 'country', 'SE')} rows); {rest}"],
        107: [f"amount is about 100 times its usual size from line 62 on ({len(sales(107)) - 60} rows); {rest}"],
        109: ["sold_at is about 3,652 days earlier than is usual for such a batch"],
        111: ["its figures are those of the batch before it"],
        113: [
            "amount is about 100 times its usual size "
            f"where clinic is Eastgate ({count(113, 'clinic', 'Eastgate')} rows); {rest}"
        ],
        117: ["amount is about 100 times its usual size"],
        119: [
            "sold_at is about 24 hours later than is usual for such a batch",
            f"the batch has {len(faults[119])} rows",
        ],
    }
    assert shop.airlock("report", "sales").code == 0
    assert "typical size of its values where country is NO" in (shop.path / "reports/sales.html").read_text()


@pytest.mark.long
def test_the_verdict_gives_the_one_command_that_accepts_a_lasting_change(shop):
    def in_ore(day):
        return where(sales(day), "country", "NO", "amount", lambda amount: round(100 * amount, 2))

    send(shop, "sales", {100: sales(100), 101: in_ore(101)})
    assert "lasting" not in shop.build(expect=1).out
    send(shop, "sales", {day: in_ore(day) for day in (102, 103)})
    command = re.search(
        r"The 2 batches after it agree with it, .* lasting change.*: airlock (.*)", shop.build(expect=1).out
    )
    assert command[1].split() == ["release", "sales", name_of(101), "--reason", '"..."']
    assert shop.airlock(*command[1].split()).code == 0
    shop.build()

    send(shop, "sales", {day: changed(in_ore(day), "country", lambda _: "DK", every=50) for day in (104, 105)})
    command = re.search(r"break the same rule, .* lasting change.*: airlock (.*)", shop.build(expect=1).out)
    assert shop.airlock(*command[1].split()).code == 0
    shop.build()
    assert held(shop, "sales") == []


@pytest.mark.long
def test_nothing_is_claimed_of_rows_or_batches_that_were_not_compared(shop):
    def elsewhere(day):
        return changed(sales(day), "country", lambda _: "DK", every=50)

    in_ore = where(elsewhere(100), "country", "NO", "amount", lambda amount: round(100 * amount, 2))
    send(shop, "sales", {100: in_ore, 101: elsewhere(101), 102: elsewhere(102)})
    assert "--with-held" not in shop.build(expect=1).out
    assert held(shop, "sales") == [100, 101, 102]
    (reason,) = [reason for reason in reasons(shop, 100) if "where country is NO" in reason]
    assert "other rows" not in reason

    shop.build(airlock_check_only=True, airlock_files={"raw_sales": f"inbox/sales/{name_of(99)}"})
    alone = shop.query("select string_agg(_airlock_reason) from dbt_test__audit.learnt_sales_as_usual")[0][0]
    assert "telling the usual size of amount in each segment takes an earlier batch" in alone


@pytest.mark.long
def test_a_trend_survives_a_mended_first_file_and_the_loss_of_the_oldest(tmp_path):
    def grown(day, by=1.0):
        return changed(sales(day), "amount", lambda amount: round(by * amount * 1.15**day, 2))

    project = started(tmp_path, "sales", {day: grown(day) for day in range(20)})
    learn(project, "sales")
    send(project, "sales", {0: grown(0, by=1.05)})
    project.build(airlock_check_only=True)
    for day in range(3):
        (project.path / "inbox/sales" / name_of(day)).unlink()
    project.build(airlock_check_only=True)
    send(project, "sales", {3: grown(3, by=1000)})
    project.build(expect=1, airlock_check_only=True)
    assert 3 in held(project, "sales")


def test_hours_are_learnt_and_the_rate_counts_the_odd_batches(project):
    def hour(number, rows=None):
        random = Random(number)
        size = rows or random.randint(*((140, 160) if 8 <= number % 24 < 20 else (6, 10)))
        return as_csv([{"n": random.randint(10**5, 10**6)} for _ in range(size)])

    def name(number):
        return f"{datetime(2026, 1, 5) + timedelta(hours=number):%Y-%m-%dT%H}.csv"

    history = {name(number): hour(number, {60: 9}.get(number)) for number in range(120)}
    project.feed("t", {"n": "integer"}, history, period="%Y-%m-%dT%H")
    results = learn(project, "t")
    assert (list(results["odd_batches"]), "daily" in results["cycles"]) == ([name(60)], True)
    assert (results["false_alarms"], results["odd_among_them"], results["held_out"]) == (1, 1, 100)
    for number in range(120, 168):
        project.write(f"inbox/raw_t/{name(number)}", hour(number, {130: 75, 146: 150}.get(number)))
    project.build(expect=1)
    assert project.report("t")["held_batches"] == [name(130), name(146)]


def test_a_rule_that_may_be_chance_warns_and_one_stray_holds_no_batch_of_a_feed_with_strays(tmp_path):
    def visits(week):
        random = Random(week)
        wards = [random.randint(1, 12) for _ in range(25)]
        rows = [{"ward": f"W{ward}", "floor": ward % 3, "status": random.choice(["open", "shut"])} for ward in wards]
        return [{**row, "fee": random.randint(50, 90), "town": random.choice(["Bergen", "Tromso"])} for row in rows]

    strays = {week: changed(visits(week), "town", lambda _: "Bergne", every=25) for week in (4, 17)}
    project = started(tmp_path, "visits", {week: visits(week) for week in range(30)} | strays)
    results = learn(project, "visits")
    assert [(cell["file"], cell["line"], cell["likely"]) for cell in results["cells"]] == [
        (name_of(week), 2, "Bergen") for week in strays
    ]
    later = {
        30: changed(visits(30), "floor", lambda floor: (floor + 1) % 3, every=25),
        31: changed(visits(31), "status", lambda _: "opne", every=25),
        32: changed(visits(32), "status", lambda _: "opne", every=13),
    }
    send(project, "visits", later)
    out = project.build(expect=1).out
    assert held(project, "visits") == [32]
    assert re.search(rf"WARN .* floor is not the usual one for its ward: 1 of .*{name_of(30)} line 2", out)
