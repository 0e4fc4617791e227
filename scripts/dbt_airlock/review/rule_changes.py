"""Rules, contracts, waivers and baselines that differ between two revisions."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_airlock.messages import as_plain
from dbt_airlock.review.band_changes import band_changes
from dbt_airlock.review.revisions import Revision
from dbt_airlock.review.strictness import CHANGED, LOOSENED, OF_EVERY_RULE, Change, compare, overall
from dbt_airlock.run.build import Build
from dbt_airlock.run.plan import Node, Rule
from dbt_airlock.settings import schema
from dbt_airlock.settings.types import settings_of
from dbt_airlock.templating import tidy_sql

ORDER = [LOOSENED, "removed", CHANGED, "tightened", "added"]
SETTINGS = settings_of(*schema.ON_SEEDS, *schema.ON_COLUMNS)
LOOSER_SETTINGS = {name: as_plain(setting.means.looser) for name, setting in SETTINGS.items()} | {"labels": "longer"}
SHOWN_FIGURES = ("rows", "role", "type", "minimum", "maximum", "median", "batch_spread", "usual_difference", "season")


@dataclass(frozen=True)
class Difference:
    direction: str
    kind: str
    name: str
    table: str
    changes: list[Change] = field(default_factory=list)
    sql: str = ""
    """The compiled SQL, as a diff with all of its context."""


def differences(base: Revision, head: Revision) -> list[Difference]:
    found = [
        *_rule_differences(base.build, head.build),
        *_waiver_differences(base.build, head.build),
        *_setting_differences(base, head),
    ]
    return sorted(found, key=lambda difference: ORDER.index(difference.direction))


def _pairs(old: Build, new: Build) -> Iterator[tuple[Rule | None, Rule | None]]:
    """An unnamed rule's name follows from its arguments, so rules are matched by what they judge as well."""
    identities: list[Callable[[Rule], Any]] = [
        lambda rule: rule.id,
        lambda rule: (rule.subject, rule.name),
        lambda rule: (rule.subject, rule.generic or rule.definition, _arguments(rule)),
        lambda rule: (
            rule.subject,
            rule.generic or rule.name,
            str(rule.written.get("column_name")),
            str(rule.written.get("columns")),
        ),
        lambda rule: (rule.subject, rule.generic or rule.name, str(rule.written.get("column_name"))),
    ]
    before, after = list(old.rules.values()), list(new.rules.values())
    for identity in identities:
        for was in list(before):
            if now := next((rule for rule in after if identity(rule) == identity(was)), None):
                before.remove(was)
                after.remove(now)
                yield was, now
    yield from ((was, None) for was in before)
    yield from ((None, now) for now in after)


def _arguments(rule: Rule) -> dict[str, Any]:
    counting = {} if rule.type else dict(zip(("fail_calc", "warn_if", "error_if"), rule.counting, strict=True))
    return {**rule.effective_arguments, **counting, "on_fail": rule.action, "where": rule.where}


def _rule_differences(old: Build, new: Build) -> Iterator[Difference]:
    for was, now in _pairs(old, new):
        lines = [tidy_sql(rule.sql or "").splitlines() if rule else [] for rule in (was, now)]
        sql = "\n".join(list(difflib.unified_diff(lines[0], lines[1], lineterm="", n=10**6))[3:])
        if was and now:
            changes = list(compare(_arguments(was), _arguments(now), OF_EVERY_RULE | now.declared.looser))
            if now.generic != was.generic:
                changes.append(Change("test", was.generic, now.generic, CHANGED))
            # One of the package's rules changes its SQL with the table's columns, which is no change of the rule.
            is_rewritten = now.source != was.source if now.type else sql and not (now.generic and changes)
            if is_rewritten and all(lines):
                changes.append(Change("its SQL", None, None, CHANGED))
            if changes:
                yield Difference(overall(changes), "rule", now.name, new.nodes[now.subject].name, changes, sql)
        elif rule := was or now:
            table = (old if was else new).nodes[rule.subject].name
            yield Difference("removed" if was else "added", "rule", rule.name, table, sql=sql)


def _waiver_differences(old: Build, new: Build) -> Iterator[Difference]:
    before, after = _decisions(old), _decisions(new)
    for decisions, others, direction in ((after, before, LOOSENED), (before, after, "tightened")):
        for kind, decision in (each for each in decisions if each not in others):
            was, now = (None, decision["reason"]) if direction == LOOSENED else (decision["reason"], None)
            change = Change(f"{kind} for {decision['batch']}", was, now, direction)
            table = decision["table_name"]
            yield Difference(direction, kind, decision.get("rule", table), table, [change])


def _decisions(build: Build) -> list[tuple[str, dict[str, Any]]]:
    datasets = build.datasets.values()
    waivers = [("waiver", dict(waiver)) for members in datasets for waiver in members.waivers]
    return waivers + [("dismissal", dismissal) for members in datasets for dismissal in members.dismissals]


def _setting_differences(base: Revision, head: Revision) -> Iterator[Difference]:
    for key, now in head.build.nodes.items():
        if not (was := base.build.nodes.get(key)):
            continue
        if (
            "baseline" in now.settings
            and was.exists
            and now.exists
            and (moved := _moved(_figures(base, was), _figures(head, now)))
        ):
            # Whether it lets more through depends on the data, so a reviewer must look.
            yield Difference(LOOSENED, "moved baseline", now.name, now.name, moved)
        if (
            "learnt_from" in now.settings
            and was.exists
            and now.exists
            and (moved := band_changes(base, was, head, now))
        ):
            yield Difference(overall(moved), "learnt bands", now.name, now.name, moved)
        if changes := list(compare(_settings(was), _settings(now), LOOSER_SETTINGS)):
            yield Difference(overall(changes), "settings", now.name, now.name, changes)


def _settings(node: Node) -> dict[str, Any]:
    written = {key: value for key, value in node.settings.items() if not _is_for_people(key)}
    settings = _defaults(schema.Dataset, schema.Layout, schema.Spelling) | written
    for column in node.load.columns if node.load else []:
        own = _defaults(*schema.ON_COLUMNS) | column.settings
        settings[f"column {column.name}"] = {**own, "data_type": column.data_type}
    return settings


def _is_for_people(key: str) -> bool:
    return key in SETTINGS and SETTINGS[key].means.is_for_people


def _defaults(*groups: type) -> dict[str, Any]:
    defaults: dict[str, Any] = as_plain({name: setting.default for name, setting in settings_of(*groups).items()})
    return defaults


def _figures(revision: Revision, baseline: Node) -> dict[tuple[str, ...], str]:
    with revision.scratch.connect() as connection:
        rows = connection.execute(
            f"select column_name, statistic, label, season, value from {baseline.relation}"
        ).fetchall()
    return {tuple(part or "" for part in row[:4]): row[4] for row in rows}


def _moved(before: dict[tuple[str, ...], str], after: dict[tuple[str, ...], str]) -> list[Change]:
    moved = [key for key in sorted({*before, *after}) if before.get(key) != after.get(key)]
    shown = [
        key
        for key in moved
        if not key[3] and (key[1] in SHOWN_FIGURES or (key[1] == "category" and (key in before) != (key in after)))
    ]
    return [Change(" ".join(filter(None, key)), before.get(key), after.get(key), CHANGED) for key in shown or moved]
