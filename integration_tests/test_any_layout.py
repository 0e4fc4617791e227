"""Seeded property: any table, in any supported layout, is delivered with the same values."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random

import layouts
import pytest
from agreement import assert_check_agrees
from harness import read_csv

SEEDS = range(10)
FILES_A_TABLE = 12
PIECES = ["a", "É", "日本", "007", "null", " ", ",", ";", "|", "\t", '"', "'", "#", "\\", "=1+1", "{{ x }}", "--", "😀"]
MAKERS = {
    "integer": lambda random: random.randint(-(10 ** random.randint(1, 14)), 10**14),
    "double": lambda random: float(f"{random.uniform(-1, 1):.12f}e{random.randint(-20, 14)}"),
    "decimal(12,2)": lambda random: Decimal(random.randint(-(10**9), 10**9)).scaleb(-2),
    "boolean": lambda random: random.random() < 0.5,
    "date": lambda random: date(1950, 1, 1) + timedelta(days=random.randrange(40000)),
    "timestamp": lambda random: datetime(1990, 1, 1) + timedelta(seconds=random.randrange(2 * 10**9)),
}


def make_table(random):
    pieces = PIECES + ["\n"] * random.randint(0, 1)
    makers = {**MAKERS, "text": lambda random: "".join(random.choices(pieces, k=random.randint(1, 5)))}
    kinds = random.choices([*makers, "text"], k=random.randint(2, 7))
    types = {"id": "integer", **{f"field_{number}": kind for number, kind in enumerate(kinds)}}
    rows = [
        (number, *(makers[kind](random) if random.random() > 0.15 else None for kind in kinds))
        for number in range(random.randint(1, 25))
    ]
    return types, rows


@pytest.fixture(scope="module")
def built(module_project):
    for seed in SEEDS:
        random = Random(seed)
        types, rows = make_table(random)
        saved = [layouts.save(types, rows, random) for _ in range(FILES_A_TABLE)]
        files = {f"{number:02}{ending}": content for number, (ending, content) in enumerate(saved)}
        module_project.feed(f"table_{seed}", types, files, keep_copies=True)
    module_project.build()
    return module_project


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_every_layout_gives_the_same_values(built, seed):
    types, rows = make_table(Random(seed))
    assert built.delivered(f"table_{seed}") == rows * FILES_A_TABLE
    texts = [index for index, kind in enumerate(types.values()) if kind == "text"]
    written = read_csv(built.delivery(f"table_{seed}") / f"table_{seed}.csv")[1:]
    assert [[row[i] for i in texts] for row in written] == [
        [row[i] or "" for i in texts] for row in rows
    ] * FILES_A_TABLE


@pytest.mark.long
def test_check_agrees_with_the_build(built):
    assert_check_agrees(built)
