"""One table of a document of the standard, as a feed's columns, settings and rules."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dbt_airlock.contracts.scaffold.draft import plain_names
from dbt_airlock.contracts.scaffold.project import package_files
from dbt_airlock.contracts.standard import portable
from dbt_airlock.contracts.standard.checks import terms_for
from dbt_airlock.contracts.standard.columns import spelling_of, terms_in, type_of
from dbt_airlock.contracts.standard.document import (
    Check,
    Customised,
    Document,
    Object,
    OwnBaseline,
    OwnRule,
    Property,
    mistake_in,
)
from dbt_airlock.contracts.standard.fitting import fitted
from dbt_airlock.contracts.standard.terms import Term, key_of, rule_for, terms_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import Column, WrittenColumn, read_contract
from dbt_airlock.rule_names import rule_name
from dbt_airlock.settings.reading import read_group
from dbt_airlock.settings.schema import Dataset, Spelling

ON_FILES = ("matches_header", "parses")
MILD = ("warning", "warn", "info")


@dataclass(frozen=True)
class FeedColumn:
    name: str
    type: str
    description: str | None
    settings: dict[str, Any]
    as_stated: Column
    """By the standard's fields alone, which also say how its limits and values are written."""


@dataclass(frozen=True)
class FeedRule:
    rule: str
    arguments: dict[str, Any]
    name: str | None = None
    where: str | None = None
    baselines: dict[str, OwnBaseline] = field(default_factory=dict)


@dataclass
class ImportedFeed:
    name: str
    description: str | None
    settings: dict[str, Any] = field(default_factory=dict)
    dataset_settings: dict[str, Any] = field(default_factory=dict)
    columns: list[FeedColumn] = field(default_factory=list)
    rules: list[FeedRule] = field(default_factory=list)
    to_trust: list[str] = field(default_factory=list)
    """The author's SQL, and baselines, which may have some."""
    untranslated: list[str] = field(default_factory=list)

    @property
    def baselines(self) -> dict[str, OwnBaseline]:
        return {baseline.name: baseline for rule in self.rules for baseline in rule.baselines.values()}


def feed_of(document: Document, table_name: str | None, name: str) -> ImportedFeed:
    """Each part of the table is either in the feed, in a form that a build can run, or among `untranslated`."""
    table = _chosen(document.objects, table_name)
    feed = ImportedFeed(name, table.description)
    feed.untranslated += [f"the table {other.name}" for other in document.objects if other is not table]
    feed.untranslated += [f"its status, {document.status}"] if document.status not in ("", "active") else []
    feed.dataset_settings = _settings(feed, document, portable.OF_A_DATASET, "the contract")
    feed.settings = _settings(feed, table, portable.OF_A_FEED, table.name)
    feed.to_trust += [str(feed.settings["batch"])] if feed.settings.get("batch") else []

    own_checks = [check for check in table.quality if (check.type, check.engine) == ("custom", portable.OWN)]
    given = [column.name for column in table.properties]
    headers = [column.physical_name or column.name for column in table.properties]
    if any(len(set(map(str.lower, listed))) < len(listed) for listed in (given, headers)):
        raise AirlockError(f"{table.name} has two columns of one name.")
    # Airlock's own checks name the columns as they stand.
    names = dict(zip(given, given if own_checks else plain_names(given), strict=True))
    for check in own_checks:
        _add_own_rule(feed, check, names)

    stated = [(term, False) for column in table.properties for term in _add_column(feed, column, names[column.name])]
    key_parts = sorted(
        (each for each in table.properties if each.primary_key), key=lambda each: each.primary_key_position
    )
    key = [names[column.name] for column in key_parts]
    # A key that Airlock wrote has brought its own rules.
    if key and key_of({"key": key}) != key_of(feed.settings):
        feed.settings.setdefault("key", key)
        stated += [(term, False) for term in (*(Term("required", (part,)) for part in key), Term("unique", tuple(key)))]
    checks: list[tuple[Check, str | None]] = [(check, None) for check in table.quality if check not in own_checks]
    checks += [(check, names[column.name]) for column in table.properties for check in column.quality]
    for check, column_name in checks:
        terms = terms_for(check, column_name, names)
        stated += [(term, (check.severity or "").lower() in MILD) for term in terms]
        if not terms:
            metric = check.metric or check.rule
            what = " ".join(filter(None, (check.name, metric, check.description and f"({check.description})")))
            feed.untranslated.append(f"the {check.type} check {what}".strip() + f" on {column_name or table.name}")
    _add_rules(feed, stated)
    _refuse_wrong_settings(feed)
    return feed


def _refuse_wrong_settings(feed: ImportedFeed) -> None:
    """Without one of them, the files could be read as something else."""
    columns = [WrittenColumn(name=each.name, data_type=each.type, settings=each.settings) for each in feed.columns]
    try:
        read_contract(feed.settings, columns)
        read_group(Dataset, feed.dataset_settings)
    except AirlockError as error:
        raise AirlockError(f"the contract's settings for Airlock are wrong: {error}") from None


def _chosen(tables: Sequence[Object], name: str | None) -> Object:
    files = [table for table in tables if table.physical_type == "file"]
    chosen = [table for table in tables if table.name == name] if name else files or tables
    if len(chosen) != 1:
        raise AirlockError(f"say which table to take, with --table: {', '.join(table.name for table in tables)}.")
    if not chosen[0].properties:
        raise AirlockError(f"the contract gives {chosen[0].name} no columns.")
    return chosen[0]


def _settings(feed: ImportedFeed, part: Customised, known: Collection[str], where: str) -> dict[str, Any]:
    """Lists all else that the part has and Airlock does not read."""
    own = part.own_settings()
    others = [*(part.model_extra or {}), *(key for key in own if key not in known)]
    others += [each.property for each in part.custom_properties if each.property not in (portable.OWN, "untranslated")]
    feed.untranslated += [f"{', '.join(others)} of {where}"] if others else []
    for each in part.custom_properties:
        if each.property == "untranslated" and isinstance(each.value, list):
            feed.untranslated += [f"what its writer could not say: {line}".rstrip(".") for line in each.value]
    return {key: value for key, value in own.items() if key in known}


def _add_own_rule(feed: ImportedFeed, check: Check, columns: Collection[str]) -> None:
    try:
        own = OwnRule.model_validate(check.implementation)
    except ValidationError as error:
        raise AirlockError(f"the check {check.name or ''} is not as Airlock writes one: {mistake_in(error)}") from None
    if own.rule not in _rules_of_the_package():
        feed.untranslated.append(f"the rule {own.rule}, which this release of Airlock does not have")
        return
    feed.to_trust += [*portable.sql_in(own.arguments, columns), *filter(None, [own.where])]
    feed.to_trust += [f"the baseline {baseline.name}" for baseline in own.baselines.values()]
    # dbt makes up a name with the table's in it, and will do so again.
    is_chosen = re.fullmatch(r"(?!airlock_)\w+", check.name or "", re.ASCII)
    feed.rules.append(FeedRule(own.rule, own.arguments, check.name if is_chosen else None, own.where, own.baselines))


@cache
def _rules_of_the_package() -> set[str]:
    macros = [path for path in package_files().values() if isinstance(path, Path) and path.suffix == ".sql"]
    return {name for path in macros for name in re.findall(r"\{%-? test (\w+)\(", path.read_text(encoding="utf-8"))}


def _add_column(feed: ImportedFeed, column: Property, name: str) -> list[Term]:
    (data_type, is_whole), options = type_of(column), dict(column.logical_type_options)
    spelling = spelling_of(options, data_type)
    settings = {"header": column.physical_name or column.name, **spelling}
    settings |= _settings(feed, column, portable.OF_A_COLUMN, column.name)
    as_stated = Column(name, data_type, spelling=read_group(Spelling, spelling))
    feed.columns.append(FeedColumn(name, data_type, column.description, settings, as_stated))
    terms = list(terms_in(column, name, options))
    if not is_whole:
        stated = " ".join(filter(None, (column.logical_type, column.physical_type)))
        feed.untranslated.append(f"the type of {column.name} ({stated}), which is read as {data_type}")
    feed.untranslated += [f"{', '.join(options)} of {column.name}"] if options else []
    return terms


def _add_rules(feed: ImportedFeed, stated: Sequence[tuple[Term, bool]]) -> None:
    """For each term that no rule has yet. The second of each pair says whether it only warns."""
    known = [_folded(term) for own in feed.rules if not own.where for term in terms_of(own.rule, own.arguments)]
    columns = {column.name: column.as_stated for column in feed.columns}
    required: list[str] = []
    for term, only_warns in sorted(stated, key=lambda pair: pair[1]):
        if _folded(term) in known:
            continue
        known.append(_folded(term))
        usable = fitted(term, columns[term.columns[0]]) if term.columns else term
        if usable is None:
            shown = term.value if isinstance(term.value, str) else json.dumps(term.value, ensure_ascii=False)
            feed.untranslated.append(f"the {term.name} {shown} of {term.columns[0]}")
        elif term.name == "required" and not only_warns:
            required += term.columns
        else:
            _add_rule(feed, usable, {"on_fail": "warn"} if only_warns else {})
    if required:
        _add_rule(feed, Term("required", tuple(required)), {})
    feed.rules[:0] = [FeedRule(rule, {}) for rule in ON_FILES if all(own.rule != rule for own in feed.rules)]


def _add_rule(feed: ImportedFeed, term: Term, action: Mapping[str, str]) -> None:
    """With a name, since dbt would give the same one to `n >= 3` and `n <= 3`."""
    rule, arguments = rule_for(term)
    words = [*(term.columns if len(term.columns) == 1 else ()), *plain_names([term.name])]
    taken = {(each.name or "").lower() for each in feed.rules}
    name, copy = rule_name(f"raw_{feed.name}", *words), 1
    while name in taken:
        copy += 1
        name = rule_name(f"raw_{feed.name}", *words, str(copy))
    feed.rules.append(FeedRule(rule, {**arguments, **action}, name))


def _folded(term: Term) -> Term:
    return Term(term.name, tuple(name.lower() for name in term.columns), term.value)
