"""A made-up shop with late labels, and features of its orders: pairs of one that leaks and a sound one like it."""

from datetime import datetime, timedelta
from random import Random

from histories import as_csv

START = datetime(2026, 1, 1)
FEATURES = {"as_of": "placed_at", "key": ["order_id"], "labels": ["is_returned"]}
BY_CUSTOMER = "partition by customer order by placed_at"
EARLIER = "rows between unbounded preceding and 1 preceding"


def add_shop(project, count=1200, seed=7):
    """One order in a hundred has no weight, and as many are sent again later with another amount."""
    random, orders, verdicts, tiers = Random(seed), [], [], []
    for number, second in enumerate(sorted(random.sample(range(180 * 86400), count))):
        placed_at = START + timedelta(seconds=second)
        order = {"order_id": number, "customer": f"C{random.randrange(60)}", "placed_at": placed_at}
        order |= {"loaded_at": placed_at, "amount": round(random.uniform(5, 300), 2)}
        order |= {"weight": None if number % 100 == 50 else random.randint(1, 9000)}
        order |= {"shipped_at": placed_at + timedelta(minutes=random.randint(30, 600))}
        orders.append(order)
        if number % 100 == 20:
            orders.append({**order, "loaded_at": placed_at + timedelta(minutes=20), "amount": order["amount"] + 7})
        decided_at = placed_at + timedelta(hours=random.randint(24, 240))
        verdicts.append({"order_id": number, "decided_at": decided_at, "is_returned": int(random.random() < 0.15)})
    for customer in range(60):
        days = [-1, *sorted(random.sample(range(180), 2))]
        tiers += [
            {"customer": f"C{customer}", "since": START + timedelta(days=d), "tier": random.randint(1, 9)} for d in days
        ]
    types = {"order_id": "integer", "customer": "text", "placed_at": "timestamp", "loaded_at": "timestamp"}
    types |= {"amount": "double", "weight": "integer", "shipped_at": "timestamp"}
    later = {"shipped_at": "shipped_at"}
    project.seed("raw_orders", types, {"a.csv": as_csv(orders)}, known_at="loaded_at", known_later=later)
    types = {"order_id": "integer", "decided_at": "timestamp", "is_returned": "integer"}
    project.seed("raw_verdicts", types, {"a.csv": as_csv(verdicts)}, known_at="decided_at")
    types = {"customer": "text", "since": "timestamp", "tier": "integer"}
    project.seed("raw_tiers", types, {"a.csv": as_csv(tiers)}, known_at="since")


def _earlier_verdicts(known):
    return f"""(
        select avg(other.is_returned) from labelled as other
        where other.customer = own.customer and other.{known} < own.placed_at)"""


def _tier(condition):
    tiers = "{{ ref('raw_tiers') }} as tiers"
    return f"(select arg_max(tier, since) from {tiers} where tiers.customer = own.customer {condition})"


ORDERS, VERDICTS, TIERS, BOTH = ["raw_orders"], ["raw_verdicts"], ["raw_tiers"], ["raw_orders", "raw_verdicts"]
PAIRS = {
    "whole_count": ("count(*) over (partition by customer)", f"count(*) over ({BY_CUSTOMER})", ORDERS),
    "target_encoding": ("avg(is_returned) over (partition by customer)", _earlier_verdicts("decided_at"), BOTH),
    "own_label": (
        f"max(is_returned) over ({BY_CUSTOMER} rows current row)",
        f"max(case when decided_at <= placed_at then is_returned end) over ({BY_CUSTOMER})",
        VERDICTS,
    ),
    "late_label": (
        f"sum(is_returned) over ({BY_CUSTOMER} {EARLIER})",
        f"sum(is_returned) over ({BY_CUSTOMER} range between unbounded preceding and interval 10 days preceding)",
        VERDICTS,
    ),
    "centred_window": (
        "avg(amount) over (order by placed_at rows between 1 preceding and 1 following)",
        "avg(amount) over (order by placed_at rows 2 preceding)",
        ORDERS,
    ),
    "backward_fill": (
        "first_value(weight ignore nulls) over (order by placed_at rows between current row and unbounded following)",
        "last_value(weight ignore nulls) over (order by placed_at)",
        ORDERS,
    ),
    "scaled": (
        "(amount - avg(amount) over ()) / stddev(amount) over ()",
        "(amount - avg(amount) over (order by placed_at)) / stddev(amount) over (order by placed_at)",
        ORDERS,
    ),
    "imputed": (
        "coalesce(weight, avg(weight) over ())",
        "coalesce(weight, avg(weight) over (order by placed_at))",
        ORDERS,
    ),
    "rank": (
        "ntile(4) over (order by amount, order_id)",
        "(select count(*) from labelled as other where other.placed_at < own.placed_at and other.amount < own.amount)",
        ORDERS,
    ),
    "day_total": (
        "sum(amount) over (partition by placed_at::date)",
        "sum(amount) over (partition by placed_at::date order by placed_at)",
        ORDERS,
    ),
    "gap": (
        f"lead(placed_at) over ({BY_CUSTOMER}) - placed_at",
        f"placed_at - lag(placed_at) over ({BY_CUSTOMER})",
        ORDERS,
    ),
    "current_state": (_tier(""), _tier("and since <= own.placed_at"), TIERS),
    "filled_in_later": (
        "shipped_at - placed_at",
        "(select max(shipped_at) from labelled as other where other.shipped_at <= own.placed_at)",
        ORDERS,
    ),
    "rounded": (
        "round(avg(amount) over (partition by customer), 2)",
        f"round(avg(amount) over ({BY_CUSTOMER}), 2)",
        ORDERS,
    ),
    "duplicate": ("duplicate", "amount", ORDERS),
    "summary": ("summary", "(select sum(amount) from labelled as other where other.placed_at < own.placed_at)", ORDERS),
}
"""The SQL of the one that leaks and of the sound one, and the inputs whose future the first uses."""
FIRST_MODELS = {"duplicate": "orders", "summary": "customers"}


def add_features(project, leaking, sound, then=""):
    """The table `features`, with these of the PAIRS. A sound one's name ends in _ok."""
    cells = [f"{PAIRS[name][0]} as {name}" for name in leaking]
    cells += [f"{PAIRS[name][1]} as {name}_ok" for name in sound]
    project.model(
        "orders",
        """select *, arg_max(amount, loaded_at) over (partition by order_id) as duplicate
        from ({{ airlock.passed(ref('raw_orders')) }})
        qualify row_number() over (partition by order_id order by loaded_at) = 1""",
    )
    project.model("customers", "select customer, sum(amount) as summary from {{ ref('orders') }} group by 1")
    project.model(
        "features",
        f"""with labelled as (
            from {{{{ ref('orders') }}}} join {{{{ ref('customers') }}}} using (customer)
            left join {{{{ ref('raw_verdicts') }}}} using (order_id)
        )
        select order_id, placed_at, is_returned, {", ".join(cells)} from labelled as own {then}""",
        features=FEATURES,
        publish="shop",
        order_by=["order_id"],
    )
