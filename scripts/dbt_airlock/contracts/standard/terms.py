"""What both Airlock's rules and the standard's own fields can say, and the way from each to the other."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dbt_airlock.contracts.standard import patterns
from dbt_airlock.sql import identifier, literal

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class Term:
    name: str
    columns: tuple[str, ...]
    value: Any = None


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | dict) else [value]


def _columns(arguments: Arguments) -> tuple[str, ...]:
    return tuple(str(name).strip('"') for key in ("column_name", "columns") for name in _listed(arguments.get(key)))


def key_of(settings: Mapping[str, Any]) -> list[str]:
    return [str(name).lower() for name in _listed(settings.get("key"))]


def _required(arguments: Arguments) -> Iterator[Term]:
    yield from (Term("required", (name,)) for name in _columns(arguments))


def _unique(arguments: Arguments) -> Iterator[Term]:
    if "_batch" not in _columns(arguments):
        yield Term("unique", _columns(arguments))


def _bounds(arguments: Arguments) -> Iterator[Term]:
    by_column = arguments["columns"] if isinstance(arguments.get("columns"), dict) else {}
    for name in _columns(arguments):
        bounds = {**arguments, **(by_column.get(name) or {})}
        for key, term in (("min", "minimum"), ("max", "maximum")):
            if bounds.get(key) is not None:
                yield Term(term, (name,), bounds[key])


def _values(arguments: Arguments) -> Iterator[Term]:
    # Unquoted values of dbt's own test are SQL.
    if arguments.get("quote", True):
        yield Term("values", _columns(arguments), _listed(arguments.get("values")))


def _pattern(arguments: Arguments) -> Iterator[Term]:
    if pattern := patterns.to_standard(str(arguments.get("pattern"))):
        yield Term("pattern", _columns(arguments), pattern)


def _rows(arguments: Arguments) -> Iterator[Term]:
    if not (arguments.get("by_batch") or arguments.get("group_by") or arguments.get("on_fail") == "hold_batch"):
        for key, term in (("min", "fewest_rows"), ("max", "most_rows")):
            if arguments.get(key) is not None:
                yield Term(term, (), arguments[key])


OF_AIRLOCK: dict[str, Callable[[Arguments], Iterator[Term]]] = {
    "required": _required,
    "unique_key": _unique,
    "in_range": _bounds,
    "one_of": _values,
    "matches": _pattern,
    "row_count": _rows,
}
OF_DBT = {"not_null": _required, "unique": _unique, "accepted_values": _values}


def terms_of(test: str, arguments: Arguments, is_airlocks: bool = True) -> list[Term]:
    """What a rule promises of every row. One that only warns, or lets some rows through, promises nothing."""
    translate = (OF_AIRLOCK if is_airlocks else OF_DBT).get(test)
    is_firm = arguments.get("on_fail") != "warn" and arguments.get("mostly", 1) == 1
    return list(translate(arguments)) if translate and is_firm else []


AS_ARGUMENT = {
    "minimum": ("in_range", "min"),
    "maximum": ("in_range", "max"),
    "values": ("one_of", "values"),
    "pattern": ("matches", "pattern"),
    "fewest_rows": ("row_count", "min"),
    "most_rows": ("row_count", "max"),
}
AS_EXPRESSION = {
    "exclusiveMinimum": "{} > {}",
    "exclusiveMaximum": "{} < {}",
    "minLength": "length({}) >= {}",
    "maxLength": "length({}) <= {}",
}


def rule_for(term: Term) -> tuple[str, dict[str, Any]]:
    """Of a term that has been fitted to its column."""
    if term.name in AS_EXPRESSION:
        limit = literal(term.value) if isinstance(term.value, str) else term.value
        expression = AS_EXPRESSION[term.name].format(identifier(term.columns[0]), limit)
        return "holds", {"expression": expression, "unknown": "pass"}
    if term.name in AS_ARGUMENT:
        rule, argument = AS_ARGUMENT[term.name]
        column = {"column_name": term.columns[0]} if term.columns else {}
        return rule, {**column, argument: term.value}
    return "required" if term.name == "required" else "unique_key", {"columns": list(term.columns)}
