"""Putting the learnt rules into a table's YAML, and leaving every line of the user's as it is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock.contracts.scaffold.contract_yaml import without_offers
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn.rules import COMMENT
from dbt_airlock.rule_names import is_learnt


def with_rules(
    path: Path, text: str, section: str, table: str, rules: Sequence[str], columns: Sequence[str] = ()
) -> str:
    """`rules` are the lines of list items. They go after the table's own rules, in place of those learnt before, and
    of those that `init` offered in comments for the table and its `columns`."""
    ending = "\r\n" if "\r\n" in text else "\n"
    plain = without_offers(text.replace("\r\n", "\n").removesuffix("\n") + "\n", table, columns)
    edited = _edited(path, plain, section, table, rules).replace("\n", ending)
    try:
        is_sound = yaml.safe_load(edited) == _expected(text, section, table, rules)
    except yaml.YAMLError:
        is_sound = False
    if not is_sound:
        raise AirlockError(
            f"{path}: write the data_tests of {table} as a plain list with no anchor or alias, and learn again."
        )
    return edited


def _expected(text: str, section: str, table: str, rules: Sequence[str]) -> Any:
    """An anchor may share a list with another table, or hide it from the text that is edited."""

    def is_own(test: Any) -> bool:
        body = next(iter(test.values()), None) if isinstance(test, dict) else None
        return isinstance(body, dict) and is_learnt(str(body.get("name")))

    def with_new(entry: dict[str, Any]) -> dict[str, Any]:
        key = "tests" if "tests" in entry else "data_tests"
        kept = [test for test in entry.get(key) or [] if not is_own(test)]
        return {**entry, key: kept + (yaml.safe_load("\n".join(rules)) or []) or None}

    document = yaml.safe_load(text.removesuffix("\n") + "\n")
    return {**document, section: [with_new(each) if each.get("name") == table else each for each in document[section]]}


def _edited(path: Path, text: str, section: str, table: str, rules: Sequence[str]) -> str:
    entry = _entry(path, text, section, table)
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


def _entry(path: Path, text: str, section: str, table: str) -> yaml.MappingNode:
    entries = _get(yaml.compose(text), section)
    for entry in entries.value if isinstance(entries, yaml.SequenceNode) else []:
        name = _get(entry, "name")
        if isinstance(entry, yaml.MappingNode) and not entry.flow_style and name and name.value == table:
            return entry
    raise AirlockError(f"{path}: write {table} with one setting to a line, so that rules can be added.")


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
