"""Feeds with rhythms for which no public table was at hand."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from random import Random

Row = dict[str, object]
SHOPS = {"N1": (30, 20), "N2": (25, 35), "S1": (15, 12), "S2": (12, 60), "W1": (10, 25), "E1": (8, 18)}
"""The weight of each, and its typical amount."""
DAY, HOUR = timedelta(days=1), timedelta(hours=1)


def _sales(step: timedelta, batches: int, size: Callable[[datetime], float], seed: int) -> Iterator[Row]:
    random, weights = Random(seed), [weight for weight, _ in SHOPS.values()]
    for start in (datetime(2024, 1, 3) + at * step for at in range(batches)):
        expected = size(start) * random.lognormvariate(0, 0.08)
        for _ in range(max(1, round(random.gauss(expected, math.sqrt(expected))))):
            (shop,) = random.choices(list(SHOPS), weights)
            yield {
                "batch": f"{start:%Y-%m-%d}" if step == DAY else f"{start:%Y-%m-%dT%H}",
                "sale_id": f"S{random.getrandbits(48):015}",
                "sold_at": (start + random.random() * step).replace(microsecond=0),
                "shop": shop,
                "method": random.choices(["card", "cash", "voucher"], [70, 24, 6])[0],
                "items": 1 + int(random.expovariate(0.5)),
                "amount": round(SHOPS[shop][1] * random.lognormvariate(0, 0.7), 2),
                "coupon": f"C{random.randint(1, 9)}" if random.random() < 0.2 else "",
            }


def _at_month_end(day: datetime) -> float:
    return 600 if (day + DAY).day == 1 else 120


def _on_last_working_day(day: datetime) -> float:
    if day.weekday() > 4:
        return 60
    following = day + DAY * (3 if day.weekday() == 4 else 1)
    return 700 if following.month != day.month else 200


def _on_pay_days(day: datetime) -> float:
    return {1: 500, 2: 260, 15: 400}.get(day.day, 150)


def _by_day(hour: datetime) -> float:
    return (150 if 8 <= hour.hour < 20 else 8) * (0.6 if hour.weekday() > 4 else 1)


def _in_two_peaks(hour: datetime) -> float:
    return 5 + sum(120 * math.exp(-(((hour.hour - peak) / 2.5) ** 2)) for peak in (12, 19))


FEEDS = {
    "seen": {
        "month_ends": partial(_sales, DAY, 250, _at_month_end, 1),
        "office_hours": partial(_sales, HOUR, 400, _by_day, 2),
    },
    "unseen": {
        "last_working_days": partial(_sales, DAY, 330, _on_last_working_day, 3),
        "pay_days": partial(_sales, DAY, 280, _on_pay_days, 4),
        "meal_times": partial(_sales, HOUR, 360, _in_two_peaks, 5),
    },
}
