"""Made-up feeds with a history, one file a day."""

import csv
import io
from datetime import date, timedelta
from random import Random

from harness import Project, airlock

START = date(2026, 1, 5)
AGENTS = ["Ada Brandt", "Bo Castell", "Cy Dunmore"]
STATIONS = {"north": "N1", "south": "S1", "east": "N1", "west": "S1", "hill": "H2", "dale": "H2"}


def name_of(day):
    return f"{START + timedelta(days=day)}.csv"


def orders(day):
    """Weekends are a third of the size."""
    random, today = Random(day), START + timedelta(days=day)
    rows = []
    for number in range(random.randint(58, 62) // (3 if today.weekday() > 4 else 1)):
        sku, net, placed = random.randint(10, 29), random.randint(3000, 7000), today - timedelta(random.randint(0, 3))
        tax = random.randint(100, 900)
        rows.append(
            {
                "order_id": f"A-{100000 + 100 * day + number}",
                "placed_on": placed,
                "paid_on": placed + timedelta(random.randint(0, 2)),
                "month": today.month,
                "status": random.choice(["open", "paid", "sent"]),
                "agent": random.choice(AGENTS),
                "email": f"someone{random.randint(1, 10**6)}@example.invalid",
                "sku": f"P{sku}",
                "shelf": sku % 4 + 1,
                "net": net / 100,
                "tax": tax / 100,
                "gross": (net + tax) / 100,
                "weight": round(random.uniform(40, 55), 1),
                "coupon": random.choice(["", "", "", "SPRING"]),
            }
        )
    return rows


def meters(day):
    """Six stations, whose totals grow by 3% a day."""
    random = Random(day)
    return [
        {
            "station": station,
            "zone": zone,
            "total": round(1000 * number * 1.03**day),
            "level": round(random.uniform(40, 55), 1),
        }
        for number, (station, zone) in enumerate(STATIONS.items(), start=1)
    ]


def changed(rows, column, change, every=1):
    return [{**row, column: change(row[column])} if at % every == 0 else row for at, row in enumerate(rows)]


def as_csv(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def send(project, feed, batches):
    for day, rows in batches.items():
        project.write(f"inbox/{feed}/{name_of(day)}", as_csv(rows))


def started(folder, feed, batches, into=None):
    """What `airlock init` makes of these batches."""
    sent, project = Project(folder / "sent"), into or Project(folder / "project")
    send(sent, feed, batches)
    run = airlock("init", project.path, "--name", feed, "--from", *sorted(sent.path.glob(f"inbox/{feed}/*")))
    assert run.code == 0, run.err
    return project


def learn(project, feed, *options):
    run = project.airlock("learn", feed, "--json", *options)
    assert run.code == 0, run.err
    return run.json()


def held(project, feed):
    """The days that the last build held."""
    names = project.report(feed)["held_batches"]
    return [(date.fromisoformat(name.removesuffix(".csv")) - START).days for name in names]


def reasons(project, day):
    query = f"select distinct reason from audit.quarantine_open where is_cause and batch = '{name_of(day)}' order by 1"
    return [reason for (reason,) in project.query(query)]
