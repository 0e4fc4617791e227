"""The help-desk contract's row and rate rules, in plain values, for every contestant."""

from datetime import datetime

TYPES = {
    **{"ticket_id": "text", "customer_id": "text", "created_at": "timestamp", "channel": "text", "team": "text"},
    **{"priority": "integer", "segment": "text", "region": "text", "order_value": "double", "word_count": "integer"},
    **dict.fromkeys(("customer_tenure_days", "prior_tickets_90d", "created_hour", "escalated_72h"), "integer"),
}
REQUIRED = [name for name in TYPES if name not in ("customer_id", "order_value", "customer_tenure_days")]
VALUES: dict[str, list[object]] = {
    "channel": ["email", "chat", "phone", "web_form", "unknown"],
    "team": ["delivery", "returns", "payment", "warranty", "account"],
    "segment": ["home", "trade", "business", "guest", "unknown"],
    "region": ["north", "south", "east", "west", "unknown"],
    "escalated_72h": [0, 1],
}
RANGES: dict[str, tuple[object, object]] = {
    "priority": (1, 3),
    "order_value": (0, 2000),
    "word_count": (0, 10000),
    "customer_tenure_days": (0, None),
    "prior_tickets_90d": (0, None),
    "created_hour": (0, 23),
    "created_at": (datetime(2026, 1, 1), datetime(2026, 6, 28, 6)),
}
RATE = (0.05, 0.3)
