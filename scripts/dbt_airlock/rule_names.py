"""Names for the rules that Airlock writes. dbt would name each after all of its arguments."""

import hashlib

from slugify import slugify

LEARNT = "learnt_"
"""How `learn` knows its own rules."""
LONGEST = 60
"""A rule's failures are stored under its name, and PostgreSQL takes 63 characters."""


def rule_name(table: str, *words: str, prefix: str = "") -> str:
    plain = "_".join([table.removeprefix("raw_"), *words])
    name = prefix + slugify(plain, separator="_")
    if name == prefix + plain and len(name) <= LONGEST:
        return name
    return f"{name[: LONGEST - 7]}_{hashlib.sha256(plain.encode()).hexdigest()[:6]}"


def learnt_name(table: str, *words: str) -> str:
    return rule_name(table, *words, prefix=LEARNT)


def is_learnt(name: str) -> bool:
    return name.startswith(LEARNT)
