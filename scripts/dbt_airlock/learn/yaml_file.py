"""Putting the learnt rules into a table's YAML, and leaving every line of the user's as it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock.contracts.scaffold.contract_yaml import without_offers, written
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn.rules import COMMENT
from dbt_airlock.rule_names import is_learnt

Place = Sequence[tuple[str, str]]
"""The way to a table: each list's key, and the name of the entry in it."""
Entry = dict[str, Any]
TO_THE_BATCH = ("config", "meta", "airlock", "batch")


def with_rules(path: Path, text: str, place: Place, rules: Sequence[str], columns: Sequence[str] = ()) -> str:
    """`rules` are the lines of list items. They go after the table's own rules, in place of those learnt before, and
    of those that `init` offered in comments for the table and its `columns`."""
    table = place[-1][1]

    def is_own(test: Any) -> bool:
        body = next(iter(test.values()), None) if isinstance(test, dict) else None
        return isinstance(body, dict) and is_learnt(str(body.get("name")))

    def change(entry: Entry) -> Entry:
        key = "tests" if "tests" in entry else "data_tests"
        kept = [test for test in entry.get(key) or [] if not is_own(test)]
        return {**entry, key: kept + (yaml.safe_load("\n".join(rules)) or []) or None}

    def edit(plain: str) -> str:
        plain = without_offers(plain, table, columns)
        return _with_tests(plain, _entry(path, plain, place), rules)

    advice = f"{path}: write the data_tests of {table} as a plain list with no anchor or alias, and learn again."
    return _checked(text, place, edit, change, advice)


def with_batch(path: Path, text: str, place: Place, batch: str) -> str:
    def change(entry: Entry, keys: Sequence[str] = TO_THE_BATCH) -> Any:
        return (
            {**entry, keys[0]: change(entry.get(keys[0]) or {}, keys[1:])} if keys else yaml.safe_load(written(batch))
        )

    def edit(plain: str) -> str:
        node, keys = _entry(path, plain, place), list(TO_THE_BATCH)
        while isinstance(inner := _get(node, keys[0]), yaml.MappingNode) and keys[1:]:
            node, keys = inner, keys[1:]
        if inner:
            return plain[: inner.start_mark.index] + written(batch) + plain[inner.end_mark.index :]
        pair = ": {".join(keys) + f": {written(batch)}" + "}" * (len(keys) - 1)
        if node.flow_style:
            inside = node.start_mark.index + 1
            return f"{plain[:inside]}{pair}, {plain[inside:]}"
        lines = plain.split("\n")
        lines.insert(_last_line(plain, node.value[0][1]) + 1, " " * node.start_mark.column + pair)
        return "\n".join(lines)

    advice = f"{path}: give {place[-1][1]} the setting config.meta.airlock.batch yourself, and learn without --batch."
    return _checked(text, place, edit, change, advice)


def _checked(text: str, place: Place, edit: Callable[[str], str], change: Callable[[Entry], Entry], advice: str) -> str:
    """The edited text must mean just that change to the table. An anchor may share a part of it, or hide one."""

    def expected(entry: Entry, way: Place) -> Entry:
        if not way:
            return change(entry)
        (key, name), *rest = way
        return {**entry, key: [expected(each, rest) if each.get("name") == name else each for each in entry[key]]}

    plain = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    edited = edit(plain)
    with suppress(yaml.YAMLError):
        if yaml.safe_load(edited) == expected(yaml.safe_load(plain), place):
            return edited.replace("\n", "\r\n" if "\r\n" in text else "\n")
    raise AirlockError(advice)


def _with_tests(text: str, entry: yaml.MappingNode, rules: Sequence[str]) -> str:
    key, tests = next(((k, v) for k, v in entry.value if k.value in ("data_tests", "tests")), (None, None))
    lines, margin = text.split("\n"), " " * entry.start_mark.column

    if isinstance(tests, yaml.SequenceNode) and not tests.flow_style:
        after, margin = _last_line(text, tests) + 1, " " * tests.start_mark.column
        old = {number for item in tests.value if is_learnt(_name_of(item)) for number in _lines_of(text, item)}
        old |= {at for at in range(_line(text, entry.start_mark), after) if lines[at].lstrip().startswith(COMMENT)}
        before = [line for at, line in enumerate(lines[:after]) if at not in old]
    elif key is None or tests is None:
        after = _last_line(text, entry) + 1
        before, margin = [*lines[:after], f"{margin}data_tests:"], margin + "  "
    else:
        # A list on one line, or none, becomes a list of lines. A comment after it stays on the key's line.
        items = tests.value if isinstance(tests, yaml.SequenceNode) else []
        after, margin = _line(text, tests.end_mark) + 1, margin + "  "
        rest = text[tests.end_mark.index :].partition("\n")[0]
        before = f"{text[: key.end_mark.index]}:{rest}".split("\n")
        before += [f"{margin}- {text[item.start_mark.index : item.end_mark.index]}" for item in items]
    return "\n".join([*before, *(margin + line for line in rules), *lines[after:]])


def _entry(path: Path, text: str, place: Place) -> yaml.MappingNode:
    entry = yaml.compose(text)
    for key, name in place:
        entries = _get(entry, key)
        listed = entries.value if isinstance(entries, yaml.SequenceNode) else []
        entry = next((each for each in listed if (found := _get(each, "name")) and found.value == name), None)
    if not isinstance(entry, yaml.MappingNode) or entry.flow_style:
        raise AirlockError(f"{path}: write {place[-1][1]} with one setting to a line, so that rules can be added.")
    return entry


def _get(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _name_of(item: yaml.Node) -> str:
    name = _get(item.value[0][1], "name") if isinstance(item, yaml.MappingNode) and item.value else None
    return str(name.value) if name else ""


def _line(text: str, mark: yaml.error.Mark) -> int:
    return text.count("\n", 0, mark.index)


def _last_line(text: str, node: yaml.Node) -> int:
    """A block ends, for YAML, only where the next thing starts, and so takes in the comments after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        children = [part for child in node.value for part in (child if isinstance(child, tuple) else [child])]
        return max(_last_line(text, child) for child in children)
    return text[: node.end_mark.index].rstrip().count("\n")


def _lines_of(text: str, item: yaml.Node) -> Iterator[int]:
    """A comment that the user put among them stays."""
    lines = text.split("\n")
    numbers = range(_line(text, item.start_mark), _last_line(text, item) + 1)
    return (number for number in numbers if not lines[number].lstrip().startswith("#"))
