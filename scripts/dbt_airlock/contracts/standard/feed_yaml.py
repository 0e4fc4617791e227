"""A feed that was read from a contract, as the YAML that a user goes on to edit."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dbt_airlock.contracts.scaffold.contract_yaml import Reference, argument_lines, as_key, written
from dbt_airlock.contracts.standard.reading import FeedColumn, FeedRule, ImportedFeed
from dbt_airlock.templating import one_line


def seed_yaml(name: str, feed: ImportedFeed, source: str) -> str:
    lines = [
        f"# The contract for the files in inbox/{name}/, from {one_line(source)}.",
        *(f"# Not taken from it: {one_line(part)}." for part in feed.untranslated),
        "seeds:",
        f"  - name: raw_{name}",
        *([f"    description: {written(feed.description)}"] if feed.description else []),
        *(f"    {line}" for line in _settings({"files": f"inbox/{name}/*", **feed.settings})),
        "    data_tests:",
        *(f"      {line}" for rule in feed.rules for line in _rule(rule)),
        "    columns:",
        *(f"      {line}" for column in feed.columns for line in _column(column)),
    ]
    return "\n".join(lines) + "\n"


def baseline_files(name: str, feed: ImportedFeed) -> dict[Path, str]:
    files = {}
    for baseline in feed.baselines.values():
        is_learnt = baseline.frozen is None
        frozen = {**(baseline.frozen or {}), "of": f"raw_{name}"}
        settings = _settings({"learnt_from": f"raw_{name}"} if is_learnt else {"baseline": frozen})
        lines = ["seeds:", f"  - name: {written(baseline.name)}", *(f"    {line}" for line in settings)]
        files[Path(f"seeds/{baseline.name}.yml")] = "\n".join(lines) + "\n"
        files[Path(f"seeds/{baseline.name}.csv")] = baseline.csv
    return files


def _settings(settings: Mapping[str, Any]) -> Iterator[str]:
    yield from ("config:", "  meta:", "    airlock:")
    yield from (f"      {as_key(key)}: {written(value)}" for key, value in settings.items())


def _rule(rule: FeedRule) -> Iterator[str]:
    arguments = rule.arguments | {key: Reference(baseline.name) for key, baseline in rule.baselines.items()}
    yield f"- airlock.{rule.rule}{':' if rule.name or arguments or rule.where else ''}"
    yield from [f"    name: {written(rule.name)}"] if rule.name else []
    yield from ["    arguments:"] if arguments else []
    yield from (f"      {line}" for key, value in arguments.items() for line in argument_lines(key, value))
    yield from ("    config:", f"      where: {written(rule.where)}") if rule.where else ()


def _column(column: FeedColumn) -> Iterator[str]:
    yield f"- name: {written(column.name)}"
    yield from [f"  description: {written(column.description)}"] if column.description else []
    yield f"  data_type: {column.type}"
    yield from (f"  {line}" for line in _settings(column.settings))
