"""A dataset or a feed, as the package describes it for a contract."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dbt_airlock.contracts.scaffold.contract_yaml import CALL, as_meant
from dbt_airlock.messages import Message

JINJA = re.compile(r"\{[{%#]")
REFERENCE = re.compile(r"""\s*ref\(\s*['"](\w+)['"]\s*\)\s*""")


class Column(Message):
    name: str
    type: str
    description: str
    settings: dict[str, Any]


class Table(Message):
    name: str
    description: str
    is_feed: bool
    settings: dict[str, Any]
    columns: list[Column]


class WrittenRule(Message):
    name: str
    table: str
    test: str | None
    """The generic test's name, or None for a singular one."""
    namespace: str | None
    arguments: dict[str, Any]
    """As written, so with any ref() or var() still in them."""
    where: str | None
    action: str
    claim: Annotated[str, BeforeValidator(lambda claim: claim or "")]
    kind: str
    mostly: float
    is_enabled: bool
    has_thresholds: bool

    @property
    def sentence(self) -> str:
        words = (self.claim or f"the test {self.name} passes") + (f", where {self.where}" if self.where else "")
        return words + (f", in at least {100 * self.mostly:g}% of each batch" if self.mostly < 1 else "")

    @property
    def references(self) -> dict[str, str]:
        """The table that each argument is a ref() to, where it is one."""
        found = {key: REFERENCE.fullmatch(str(value)) for key, value in self.arguments.items()}
        return {key: match[1] for key, match in found.items() if match}

    @property
    def plain_arguments(self) -> dict[str, Any] | None:
        """The others. None if they take anything from the project, such as a var."""
        others = {key: value for key, value in self.arguments.items() if key not in self.references}
        texts = _texts_in({key: value for key, value in others.items() if key != "column_name"})
        if any(CALL.match(text) or JINJA.search(as_meant(text, escapes_as="")) for text in texts):
            return None
        return {key: _meant(value) for key, value in others.items()}


class Baseline(Message):
    """A frozen baseline, or the bands that `learn` wrote."""

    of: str
    path: Path
    settings: dict[str, Any]


class Subject(Message):
    name: str
    tables: list[Table]
    rules: list[WrittenRule]
    baselines: dict[str, Baseline]

    def rules_on(self, table: Table) -> list[WrittenRule]:
        return [rule for rule in self.rules if rule.table == table.name and rule.is_enabled]


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _meant(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _meant(item) for key, item in value.items()}
    return list(map(_meant, value)) if isinstance(value, list) else as_meant(value) if isinstance(value, str) else value
