"""What a project says of its times: `features`, `known_at` and `known_later`."""

from collections.abc import Iterable
from dataclasses import dataclass

from dbt_airlock.errors import AirlockError
from dbt_airlock.run.plan import Node

FORM = "{as_of: COLUMN, key: [COLUMN, ...], labels: [COLUMN, ...]}"


@dataclass(frozen=True)
class Features:
    as_of: str
    key: list[str]
    labels: list[str]


@dataclass(frozen=True)
class Times:
    row: str
    """SQL for when a row became known."""
    cells: dict[str, str]
    """The same for each column that became known later."""


def named(node: Node, columns: Iterable[str], name: object) -> str:
    """As the table spells it."""
    for column in columns:
        if column.lower() == str(name).lower():
            return column
    raise AirlockError(f"{node.name} has no column {name}, which its settings name.")


def features_of(node: Node, columns: Iterable[str]) -> Features:
    stated = node.settings["features"]
    stated = {"key": node.settings.get("key"), "labels": [], **stated} if isinstance(stated, dict) else {}
    if stated.keys() != {"as_of", "key", "labels"} or not stated["key"]:
        raise AirlockError(f"{node.name}: write `features` as {FORM}.")
    key, labels = (each if isinstance(each, list) else [each] for each in (stated["key"], stated["labels"]))
    return Features(
        as_of=named(node, columns, stated["as_of"]),
        key=[named(node, columns, name) for name in key],
        labels=[str(name).lower() for name in labels],
    )


def times_of(node: Node, columns: Iterable[str]) -> Times | None:
    known_at, later = node.settings.get("known_at"), node.settings.get("known_later") or {}
    if not isinstance(later, dict) or (later and not known_at):
        raise AirlockError(f"{node.name}: write `known_later` as {{COLUMN: SQL}}, beside a `known_at`.")
    if not known_at:
        return None
    return Times(str(known_at), {named(node, columns, name): str(time) for name, time in later.items()})
