"""What a rule declares of itself, beside its SQL. docs/reference/own-rules.md describes each part."""

import re
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, ValidationError

from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message

Looser = Literal["higher", "lower", "later", "longer", "shorter", "coarser"] | list[str] | list[bool] | None
"""Which way an argument lets more through. A list is its choices from the strictest on; None, that nobody can tell."""

SIGNATURE = re.compile(r"(?s)\{%-?\s*(?:test|macro)\s+(\w+\s*\(.*?\))\s*-?%\}")


class Bounds(Message):
    min: Any = None
    max: Any = None


class Harm(Bounds):
    """One way to damage data, which the rule must notice."""

    model_config = ConfigDict(extra="forbid")

    how: str
    columns: list[str] = []
    value: Any = None
    values: list[str] = []
    size: Any = None
    bounds: dict[str, Bounds] = {}
    condition: str | None = None
    tables: list[str] = []


class Dial(Message):
    """The argument that `calibrate` may turn."""

    model_config = ConfigDict(extra="forbid")

    argument: str
    score: str = "measured"
    """SQL on a measurement: the argument's value at which it just passes."""
    tightest: Any = None
    loosest: float | None = None
    whole: bool = False
    fixed_columns: list[str] = []
    """Columns with a limit of their own, which they keep."""


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


class Declaration(Message):
    mostly: float = 1
    spare: int = 0
    """How many rows of a batch may fail."""
    by_kind: dict[str, str] = {}
    looser: dict[str, Looser] = {}
    implied: dict[str, Any] = {}
    damage: Annotated[list[Harm], BeforeValidator(_listed)] = []
    dial: Dial | None = None


def declaration_of(rule_id: str, settings: dict[str, Any]) -> Declaration:
    try:
        return Declaration.model_validate(settings)
    except ValidationError as error:
        mistake = error.errors()[0]
        place = " ".join(map(str, mistake["loc"]))
        raise AirlockError(f"{rule_id} declared {place} is not as Airlock expects: {mistake['msg']}") from None


@cache
def defaults_in(source: str) -> dict[str, Any]:
    """The defaults in the signature of a test's macro, which is the one place that states them."""
    # Slow to import, and `airlock check` does without it.
    import jinja2

    signature = SIGNATURE.search(source)
    if not signature:
        return {}
    parsed = jinja2.Environment().parse(f"{{% macro {signature[1]} %}}{{% endmacro %}}")
    (macro,) = parsed.find_all(jinja2.nodes.Macro)
    defaults = {}
    for argument, default in zip(reversed(macro.args), reversed(macro.defaults), strict=False):
        try:
            defaults[argument.name] = default.as_const()
        except jinja2.nodes.Impossible:  # such as a var()
            continue
    return defaults
