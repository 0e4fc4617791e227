"""What may be written of the data into files that go into git."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from dbt_airlock import personal
from harness import airlock


def test_a_draft_of_a_staff_list_has_no_rows_own_value(tmp_path):
    people = [
        {
            "ssn": 123456789 + 7654321 * n,
            "tax_no": 223456789 + 7654321 * n,
            "born": date(1961, 3, 17) + timedelta(137 * n),
            "salary": 41257 + 1013 * n,
            "bonus": f"${1234 + n}.56",
            "desk": "ask Zelda" if n == 9 else 7001 + 3 * n,
            "section": f"{n // 2 + 13}.1{'0' * (n % 2)}",
            "grade": "X9" if n == 3 else "A1",
            "department": ["Sales", "Shop"][n % 2],
        }
        for n in range(60)
    ]
    lines = [",".join(people[0]), *(",".join(map(str, person.values())) for person in people)]
    (tmp_path / "staff.csv").write_text("\n".join(lines) + "\n")
    run = airlock("init", tmp_path / "project", "--name", "staff", "--from", tmp_path / "staff.csv")
    assert ("'ask Zelda' on line 11" in run.out, "'$1234.56'" in run.out) == (True, True)

    drafted = (tmp_path / "project/seeds/raw_staff.yml").read_text()
    assert {str(value) for person in people for value in person.values() if str(value) in drafted} == {"Sales", "Shop"}
    assert re.findall(r"staff_(\w+)_range, arguments: \{min: (.*), max: (.*)\}\}", drafted) == [
        ("tax_no", "220000000", "680000000"),
        ("born", '"1961-01-01"', '"1984-01-01"'),
        ("salary", "41000", "102000"),
        ("desk", "7000", "7180"),
    ]
    assert "# 1 of 60 values are not integer. They fail the build." in drafted


@pytest.mark.parametrize(
    ("ends", "limits"),
    [
        ("-0.537 1234567", "-0.54 1300000"),
        ("992 1045", "992 1045"),
        ("123456701 123456740", "123400000 123500000"),
        ("0 0", "0 0"),
    ],
)
def test_limits_are_rounded_outward(ends, limits):
    assert personal.number_limits(*map(Decimal, ends.split())) == tuple(map(Decimal, limits.split()))


@pytest.mark.parametrize(
    ("own", "following", "between"),
    [("54321", "60000", "55000"), ("54321", "54322", "54321.1"), ("-7.123", "-7.123", "-7.1"), ("24", "25", "24")],
)
def test_an_edge_moves_to_a_round_number_before_the_next_value(own, following, between):
    assert personal.number_between(Decimal(own), Decimal(following)) == Decimal(between)


def test_the_end_of_time_can_be_rounded():
    low, high = personal.time_limits(datetime(2026, 5, 17), datetime(9999, 12, 31))
    assert (str(low), str(high)) == ("2026-01-01 00:00:00", "9999-12-31 23:59:59")
