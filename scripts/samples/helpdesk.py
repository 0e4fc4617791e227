"""Half a year of a made-up help desk, with each kind of mess that the example cleans."""

from datetime import date, datetime, timedelta
from pathlib import Path
from random import Random

from samples.files import Row, write_csv

START = datetime(2026, 1, 1)
EXPORTED_AT = datetime(2026, 7, 1, 6)
RESPELLINGS = {"email": "Email", "chat": " chat", "phone": "PHONE", "web_form": "webform"}


def write(root: Path) -> None:
    random = Random(20260701)
    customers = [_customer(random, number) for number in range(1, 151)]
    tickets = _tickets(random, customers, START, days=181, first_number=5001)
    outcomes = [outcome for ticket in tickets for outcome in _outcomes(random, ticket)]
    july = _tickets(random, customers, EXPORTED_AT, days=5, first_number=7001)
    _spoil_tickets(random, tickets, customers)
    write_csv(root / "seeds/helpdesk/raw_customers.csv", customers[2:])
    write_csv(root / "seeds/helpdesk/raw_tickets.csv", tickets)
    write_csv(root / "seeds/helpdesk/raw_outcomes.csv", _spoiled_outcomes(random, outcomes))
    write_csv(root / "samples/helpdesk/tickets-2026-08-01.csv", [_in_new_schema(ticket) for ticket in july])


def _customer(random: Random, number: int) -> Row:
    return {
        "customer_id": f"C-{number:04}",
        "segment": random.choices(["home", "trade", "business", "Business"], [14, 4, 2, 1])[0],
        "region": random.choices(["north", "south", "east", "west", None], [5, 5, 5, 5, 1])[0],
        "joined_on": date(2025, 12, 1) - timedelta(days=random.randrange(2000)),
    }


def _tickets(random: Random, customers: list[Row], start: datetime, days: int, first_number: int) -> list[Row]:
    seconds = sorted(random.randrange(days * 86400) for _ in range(days * 7))
    return [
        {
            "ticket_id": f"T-{number}",
            "customer_id": random.choice(customers)["customer_id"] if random.random() > 0.02 else None,
            "created_at": start + timedelta(seconds=second),
            "channel": random.choices(list(RESPELLINGS), [8, 6, 3, 3])[0],
            "team": random.choice(["delivery", "returns", "payment", "warranty", "account"]),
            "priority": (priority := random.randint(1, 3)),
            "order_value": round(random.triangular(8, 600, 60), 2) if random.random() > 0.1 else None,
            "word_count": random.randint(12, 320),
            "first_reply_minutes": random.randint(2, 480),
            "priority_now": priority,
            "closed_at": None,
        }
        for number, second in enumerate(seconds, start=first_number)
    ]


def _outcomes(random: Random, ticket: Row) -> list[Row]:
    """The events of a ticket up to the export. They also change what the export says of the ticket."""
    events: list[tuple[datetime, str, str | None, int | None]] = []
    moment = ticket["created_at"]
    if random.random() < 0.4 - 0.07 * ticket["priority"]:
        moment += timedelta(minutes=random.randrange(20, 90 * 60))
        events.append((moment, "escalated", None, None))
        ticket["priority_now"] = 1
    moment += timedelta(minutes=random.randrange(60, 100 * 60))
    events.append((moment, "resolved", random.choice(["refund", "repair", "advice"]), random.randint(1, 5)))
    ticket["closed_at"] = moment if moment <= EXPORTED_AT else None
    names = ("recorded_at", "status", "resolution_code", "csat")
    return [
        {"ticket_id": ticket["ticket_id"], **dict(zip(names, event, strict=True))}
        for event in events
        if event[0] <= EXPORTED_AT
    ]


def _spoil_tickets(random: Random, tickets: list[Row], customers: list[Row]) -> None:
    for ticket in tickets:
        if ticket["channel"] == "web_form" and ticket["created_at"].month == 1 and ticket["order_value"]:
            ticket["order_value"] = round(100 * ticket["order_value"])
    for ticket in random.sample(tickets, 30):
        ticket["channel"] = RESPELLINGS[ticket["channel"]]
    for ticket in random.sample(tickets[300:], 20):
        ticket["channel"] = None
    for ticket in random.sample(tickets, 8):
        ticket["order_value"] = -1
    customers.append({"customer_id": "C-0151", "segment": "home", "region": "east", "joined_on": date(2026, 4, 20)})
    for index in (400, 520, 1100):
        tickets[index]["customer_id"] = "C-0151"
    tickets[250]["word_count"] = 31775
    tickets[90]["created_at"] = tickets[90]["created_at"].replace(year=2062)
    for index in sorted(random.sample(range(len(tickets)), 9), reverse=True):
        tickets.insert(index, tickets[index])


def _spoiled_outcomes(random: Random, outcomes: list[Row]) -> list[Row]:
    repeats = random.sample(outcomes, 18)
    orphans = [{**outcome, "ticket_id": f"T-{40 + n}"} for n, outcome in enumerate(random.sample(outcomes, 3))]
    in_order = sorted([*outcomes, *repeats, *orphans], key=lambda outcome: outcome["recorded_at"])
    return [{"outcome_id": f"O-{number:05}", **outcome} for number, outcome in enumerate(in_order, start=1)]


def _in_new_schema(ticket: Row) -> Row:
    renamed = {"contact_channel" if name == "channel" else name: value for name, value in ticket.items()}
    return {**renamed, "order_value": ticket["order_value"] and f"${ticket['order_value']:.2f}"}
