"""`airlock learn` on a single file, and the rule `no_strays`."""

from datetime import date, timedelta
from random import Random

import pytest
from dbt_airlock.learn.patterns import ADDRESS, usual_pattern
from histories import learn, name_of, started

TOWNS = {"Bergen": "Vestland", "Voss": "Vestland", "Tromso": "Troms", "Harstad": "Troms", "Hamar": "Innlandet"}
BAD = {
    10: ("status", "actve", "status looks like a misspelling of a common value", "active"),
    20: ("status", "ACTIVE ", "status differs from a common value only in case or spaces", "active"),
    30: ("town", "Bregen", "town looks like a misspelling of a common value", "Bergen"),
    40: ("plan", "unknown", "plan looks like a placeholder", None),
    50: ("member_id", "M-12", "member_id has an odd shape", None),
    60: ("email", "nobody.example.invalid", "email has an odd shape", None),
    70: ("county", "Finnmark", "county is not the usual one for its town", "Vestland"),
    80: ("age", "440", "age is far from its other values", "44.0"),
    90: ("joined_on", "1900-01-01", "joined_on is far from its other values", None),
    100: ("gross", "70.00", "elsewhere gross is the sum of net, tax", "60.00"),
    110: ("age", "4O", "age is not a number", None),
    120: ("plan", "12345", "plan has an odd shape", None),
}


def members():
    random, rows = Random(1), []
    for number in range(2000):
        town, net, tax = random.choice(list(TOWNS)), random.randint(3000, 7000), random.randint(100, 900)
        town, (net, tax) = "Bergen" if number in (30, 70) else town, (5000, 1000) if number == 100 else (net, tax)
        rows.append(
            {
                "member_id": f"M-{10000 + number}",
                "email": f"member{number}@example.invalid",
                "status": random.choice(["active", "closed", "paused"]),
                "plan": random.choices(["basic", "family", "student"], [80, 19, 1])[0],
                "town": town,
                "county": TOWNS[town],
                "age": random.randint(18, 80),
                "joined_on": date(2020, 1, 1) + timedelta(random.randint(0, 2000)),
                "net": f"{net / 100:.2f}",
                "tax": f"{tax / 100:.2f}",
                "gross": f"{(net + tax) / 100:.2f}",
            }
        )
    return rows


def test_the_bad_cells_of_one_file_are_listed_and_the_build_warns_of_the_same(tmp_path):
    rows = members()
    for at, (column, value, _, _) in BAD.items():
        rows[at][column] = value
    project = started(tmp_path, "members", {0: rows})
    assert "actve" not in (project.path / "seeds/raw_members.yml").read_text()
    results = learn(project, "members")
    cells = {
        cell["line"] - 2: (cell["column"], cell["value"], cell["reason"], cell["likely"]) for cell in results["cells"]
    }
    assert (cells, len(results["cells"])) == (BAD, len(BAD))
    assert {each["on_fail"] for each in results["rules"]} == {"warn"}
    written = (project.path / "seeds/raw_members.yml").read_text()
    assert [word for word in ("actve", "Bergen", "Vestland", "example") if word in written] == []

    project.build(expect=1)
    warned = "select distinct line - 2 from audit.quarantine_open where is_cause order by 1"
    assert project.query(warned) == [(at,) for at in BAD]


@pytest.mark.slow
def test_a_clean_file_lists_nothing_and_its_rules_are_proven(tmp_path):
    project = started(tmp_path, "members", {0: members()})
    out = project.airlock("learn", "members").out
    assert ("No cell looks wrong." in out, "These rules only warn." in out) == (True, True)
    proof = project.airlock("prove", "members", "--json").json()
    assert {each["name"]: each["status"] for each in proof["rules"] if each["status"] != "proven"} == {}


@pytest.mark.long
def test_too_few_batches_never_replace_the_rules_of_a_longer_history(tmp_path):
    project = started(tmp_path, "members", {day: members()[100 * day : 100 * day + 100] for day in range(9)})
    learn(project, "members")
    for day in range(4):
        (project.path / "inbox/members" / name_of(day)).unlink()
    before = project.snapshot()
    run = project.airlock("learn", "members")
    assert (run.code, "has 5 batches. Learning what is usual" in run.err, project.snapshot() == before) == (
        1,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("cells", "pattern"),
    [
        ([f"AB-{1000 + n}" for n in range(99)] + ["AB-1"], "[A-Z]{2}[-][0-9]{4}"),
        ([f"(0{10 + n % 80}) 555" for n in range(99)] + ["none"], "[(][0-9]{3}[)][ ][0-9]{3}"),
        ([f"a{n}@b.invalid" for n in range(99)] + ["a.b"], ADDRESS),
        ([f"{'C' * (n % 10 == 0)}{100 + n}" for n in range(100)], "[0-9]{3,}|[A-Z][0-9]{3,}"),
        (["Bergen", "New York", "Voss"] * 40, None),
    ],
)
def test_the_usual_pattern_leaves_out_the_rare_shapes(cells, pattern):
    assert usual_pattern(cells) == pattern
