"""Small tables with the rules that stand in for other packages' tests, in SQL that every engine takes."""

from harness import rule, warn

STAYS = """\
id,room,guest,arrives,leaves,price,share,ticket
1,a,x,2026-01-01,2026-01-05,10.10,0.1,1
2,a,y,2026-01-05,2026-01-09,20.20,0.2,2
3,a,x,2026-01-12,2026-02-20,30.30,0.3,9
4,b,y,2026-01-02,2026-03-01,5.00,0.4,4
5,b,,2026-01-06,2026-01-07,5.00,,
6,b,z,2026-01-08,2026-01-03,,,5
7,c,z,2026-01-13,,1.00,,5
8,c,x,2026-04-01,2026-04-02,,,10
9,d,x,,2026-01-01,,,11
"""
TYPES = {"id": "integer", "room": "text", "guest": "text", "arrives": "date", "leaves": "date"}
TYPES |= {"price": "decimal(8,2)", "share": "double", "ticket": "integer"}
BOOKED = "room,guest,total,stays\na,x,60.60,3\nb,y,10.01,3\ne,z,1.00,1\nc,z,,2\n"
BOOKED_TYPES = {"room": "text", "guest": "text", "total": "decimal(8,2)", "stays": "integer"}
RANGE = {"start": "arrives", "end": "leaves", "group_by": "room"}
TOTALS = {
    "expression": "sum(price)",
    "group_by": "room",
    "compare_to": "ref('booked')",
    "compare_expression": "sum(total)",
}
IN_JANUARY = {"where": "id < 8"}
WEEKEND = ["Saturday", "sunday"]

# Each rule, and the ids of the rows that it returns.
ON_ROWS = {
    "rising": (("in_order", {"column_name": "ticket"}), [4, 6, 7]),
    "rising_by_room": (("in_order", {"column_name": "ticket", "group_by": "room"}), []),
    "strictly": (("in_order", {"column_name": "ticket", "strictly": True, "order_by": "guest"}), [2, 4, 6, 7]),
    "falling": (("in_order", {"column_name": "price", "descending": True, "order_by": ["arrives"]}), [2, 3]),
    "overlaps": (("no_overlap", RANGE), [4, 5, 6, 7, 8]),
    "touches": (("no_overlap", RANGE | {"end_included": True}), [1, 2, 4, 5, 6, 7, 8]),
    "seamless": (("no_overlap", RANGE | {"gaps": "fail"}), [3, 4, 5, 6, 7, 8]),
    "pairs": (("exists_in", {"columns": ["room", "guest"], "to": "ref('booked')"}), [2, 6, 8, 9]),
    "chosen": (("exists_in", {"column_name": "room", "to": "ref('booked')", "to_where": "stays = 3"}), [7, 8, 9]),
}
# Each rule, and what it measures outside its limits, by group.
ON_GROUPS = {
    "whole_sum": (("aggregate", {"expression": "sum(price)", "min": 71.6, "max": 71.6}), {}),
    "noisy_sum": (("aggregate", {"expression": "sum(share) * 0.3", "min": 0.3, "max": 0.3}), {}),
    "guests": (("aggregate", {"expression": "count(distinct guest)", "min": 2, "group_by": "room"}), {"d": 1}),
    "totals": (("aggregate", TOTALS), {"b": -0.01, "c": None, "e": None}),
    "to_a_cent": (("aggregate", TOTALS | {"tolerance": 0.01, "compare_where": "stays > 1"}), {"c": None}),
    "in_percent": (("aggregate", TOTALS | {"tolerance_percent": 0.05}), {"b": -0.01, "c": None, "e": None}),
    "fewer": (("aggregate", {"expression": "count(*)", "compare_to": "ref('booked')", "max": -1}), {None: 5}),
    "counted": (("row_count", {"min": 2, "max": 2, "group_by": "room"}), {"a": 3, "b": 3, "d": 1}),
    "varied": (("not_stuck", {"column_name": "price", "group_by": "room"}), {"b": 1, "c": 1}),
    "recent": (
        ("fresh", {"column_name": "arrives", "as_of": "2026-01-13", "max_age": "2 days", "group_by": "room"}),
        {"b": 5 * 86400, "d": None},
    ),
    "tickets": (("no_gaps", {"column_name": "ticket", "every": 1}), {None: 4}),
    "months": (("no_gaps", {"column_name": "arrives", "every": "1 month"}), {None: 3}),
    "quarters": (("no_gaps", {"column_name": "arrives", "every": "1 quarter"}), {}),
    "weekdays": (
        ("no_gaps", {"column_name": "arrives", "every": "1 day", "except_for": WEEKEND, "config": IN_JANUARY}),
        {None: 2 * 86400},
    ),
    "holidays": (
        (
            "no_gaps",
            {
                "column_name": "arrives",
                "every": "1 day",
                "except_for": [*WEEKEND, "2026-01-07", "2026-01-09", "2026-01-10"],
                "config": IN_JANUARY,
            },
        ),
        {},
    ),
}
# Each rule, and the columns that it returns.
ON_COLUMNS = {
    "some": (("has_columns", {"columns": ["guest", "id"], "extra": "pass"}), []),
    "lacking": (("has_columns", {"columns": ["room", "nights"], "extra": "pass"}), ["nights"]),
    "placed": (
        ("has_columns", {"columns": ["id", "guest", "room"], "extra": "pass", "ordered": True}),
        ["guest", "room"],
    ),
}
EVERY = ON_ROWS | ON_GROUPS | ON_COLUMNS


def add_common_rules(project):
    """As the dataset `stays`."""
    project.seed("booked", BOOKED_TYPES, {"b.csv": BOOKED})
    rules = [warn(kind, name, **arguments) for name, ((kind, arguments), _) in EVERY.items()]
    # These pass. Holding a batch takes other SQL.
    rules += [
        rule("no_overlap", "held_ranges", start="id", end="id + 1", gaps="fail", on_fail="hold_batch"),
        rule("in_order", "held_order", column_name="room", order_by="id", on_fail="hold_batch"),
        rule("aggregate", "held_count", expression="count(*)", min=9, on_fail="hold_batch"),
    ]
    project.feed("stays", TYPES, {"s.csv": STAYS}, rules)
    project.write("models/stays.sql", "-- depends_on: {{ ref('booked') }}\n{{ airlock.passed(ref('raw_stays')) }}")
    project.edit("models/stays.yml", "  config:\n", "  config:\n    materialized: table\n")


def found_in(report, quarantine):
    """What each rule found, in the terms above. `quarantine` has the rule, line and column of each failure."""
    found = {name: sorted(line - 1 for rule, line, _ in quarantine if rule == name) for name in ON_ROWS}
    found |= {name: sorted(column for rule, _, column in quarantine if rule == name) for name in ON_COLUMNS}
    for entry in report["rules"]:
        if entry["name"] in ON_GROUPS:
            failed = [each for each in entry["measurements"] if each["outcome"] == "fail"]
            found[entry["name"]] = {
                each["label"]: None if each["measured"] is None else round(each["measured"], 9) for each in failed
            }
    return found


EXPECTED = {name: expected for name, (_, expected) in EVERY.items()}
