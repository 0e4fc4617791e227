"""The names by which `learn` knows its own rules."""

import hashlib

from slugify import slugify

PREFIX = "learnt_"
LONGEST = 60
"""A rule's failures are stored under its name, and PostgreSQL takes 63 characters."""


def rule_name(table: str, *words: str) -> str:
    plain = "_".join([table.removeprefix("raw_"), *words])
    name = PREFIX + slugify(plain, separator="_")
    if name == PREFIX + plain and len(name) <= LONGEST:
        return name
    return f"{name[: LONGEST - 7]}_{hashlib.sha256(plain.encode()).hexdigest()[:6]}"


def is_learnt(name: str) -> bool:
    return name.startswith(PREFIX)
