"""A made-up shop: three good weeks of orders, seven more that drift in one way each, and snapshots of its stock.

Apart from those, it has a history of forty weeks to learn from, and the next week, both in cents and corrected.
"""

from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from random import Random

from samples.files import Row, write_csv

ORDERS_A_WEEK = 60
DRIFTS: dict[str, Callable[[Row], Row]] = {
    "unchanged": lambda order: order,
    "column-added": lambda order: {**order, "gift_wrap": "yes" if order["quantity"] == 1 else "no"},
    "optional-dropped": lambda order: {name: value for name, value in order.items() if name != "coupon"},
    "renamed": lambda order: {name.replace("customer", "client"): value for name, value in order.items()},
    "decimal-points": lambda order: {**order, "quantity": f"{order['quantity']}.0"},
    "number-to-text": lambda order: {**order, "quantity": f"{order['quantity']} pcs"},
    "thousands": lambda order: {**order, "amount": f"{float(order['amount']) / 1000:.2f}"},
}


def write(root: Path) -> None:
    random = Random(20260105)
    for week in range(1, 4):
        write_csv(root / f"samples/orders/weekly/2026-W{week:02}.csv", _orders(random, week))
    for week, (name, drift) in enumerate(DRIFTS.items(), start=4):
        orders = [drift(order) for order in _orders(random, week)]
        write_csv(root / f"samples/orders/drifting/2026-W{week:02}-{name}.csv", orders)
    for week in range(1, 4):
        write_csv(root / f"samples/orders/stock/stock-{date.fromisocalendar(2026, week, 7)}.csv", _stock(random, week))
    for week in range(-26, 14):
        name = f"{_monday(week):%G-W%V}.csv"
        write_csv(root / "samples/orders/history" / name, _orders(random, week, first_id=100_000))
    corrected = _orders(random, 14, first_id=100_000)
    write_csv(root / "samples/orders/corrected/2026-W14.csv", corrected)
    in_cents = [{**order, "amount": str(order["amount"]).replace(".", "")} for order in corrected]
    write_csv(root / "samples/orders/2026-W14.csv", in_cents)


def _monday(week: int) -> date:
    return date.fromisocalendar(2026, 1, 1) + timedelta(weeks=week - 1)


def _stock(random: Random, week: int) -> list[Row]:
    """Each week one product goes, and two are new."""
    return [{"sku": f"P{number:03}", "on_hand": random.randint(0, 80)} for number in range(week, 30 + 2 * week)]


def _orders(random: Random, week: int, first_id: int = 0) -> list[Row]:
    monday = _monday(week)
    return [
        {
            "order_id": f"{first_id + week * 1000 + number:07}",
            "customer_id": f"K{random.randint(1, 16):03}",
            "ordered_on": monday + timedelta(days=number * 7 // ORDERS_A_WEEK),
            "country": random.choice(["DE", "FR", "NL", "NO"]),
            "quantity": random.randint(1, 9),
            "amount": f"{random.triangular(40, 1800, 300):.2f}",
            "coupon": random.choice([None, None, None, "SPRING", "WELCOME"]),
        }
        for number in range(ORDERS_A_WEEK)
    ]
