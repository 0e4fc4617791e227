"""A table that a loader fills day by day, as SQL that all four engines take."""

from datetime import date, timedelta
from random import Random

from histories import START

TOWNS = {"Bergen": "N1", "Tromso": "N2", "Hamar": "N1"}
SOURCE = "sources:\n  - name: erp\n    schema: {schema}\n    tables:\n      - name: orders  # loaded each hour\n"


def day_of(day):
    return str(START + timedelta(days=day))


def orders(day, rows=30, town_in_cents=None):
    random = Random(day)
    for number in range(rows):
        town = list(TOWNS)[number % 3]
        amount = random.randint(400, 600) * (100 if town == town_in_cents else 1)
        created = f"{date.fromisoformat(day_of(day))} {8 + number % 12:02}:{random.randint(0, 59):02}:00"
        yield 1000 * day + number, created, "Bregen" if (day, number) == (3, 0) else town, amount


def creating(table, engine="duckdb"):
    text = "string" if engine == "spark" else "text"
    return f"create table {table} (id bigint, created_at timestamp, town {text}, amount bigint)"


def inserting(table, rows, engine="duckdb"):
    kind = "" if engine == "sqlite" else "timestamp "
    values = ", ".join(f"({id}, {kind}'{created}', '{town}', {amount})" for id, created, town, amount in rows)
    return f"insert into {table} values {values}"


HISTORY = [row for day in range(20) for row in orders(day)] + list(orders(20, rows=4))
LATER = [
    *list(orders(20))[4:],
    *orders(21, town_in_cents="Hamar"),
    *orders(22, rows=12),
    *orders(23),
    *orders(24, rows=3),
]
FOUND = [
    (day_of(21), "amount is about 100 times its usual size where town is Hamar (10 rows); the other rows are as usual"),
    (day_of(22), "the batch has 12 rows (usually 22 to 42)"),
]
FOUND_ON_SPARK = [(day_of(21), "amount is about 4.6 times its usual size (usually 248 to 992, now 2,257)"), FOUND[1]]
