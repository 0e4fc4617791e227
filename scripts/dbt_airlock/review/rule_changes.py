"""Rules, contracts, waivers and baselines that differ between two revisions."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_airlock.project.build import Build, Node, Rule
from dbt_airlock.review.revisions import Revision
from dbt_airlock.review.strictness import CHANGED, LOOSENED, Change, compare, overall
from dbt_airlock.writing import tidy_sql

ORDER = [LOOSENED, "removed", CHANGED, "tightened", "added"]
FOR_PEOPLE_ONLY = ("source", "licence", "limitations", "counts", "faults", "model")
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
    arguments = {key: value for key, value in (rule.arguments or rule.written).items() if key != "model"}
    counting = {} if rule.type else dict(zip(("fail_calc", "warn_if", "error_if"), rule.counting, strict=True))
    return {**arguments, **counting, "on_fail": rule.action, "where": rule.where}


def _rule_differences(old: Build, new: Build) -> Iterator[Difference]:
    for was, now in _pairs(old, new):
        lines = [tidy_sql(rule.sql or "").splitlines() if rule else [] for rule in (was, now)]
        sql = "\n".join(list(difflib.unified_diff(lines[0], lines[1], lineterm="", n=10**6))[3:])
        if was and now:
            changes = list(compare(_arguments(was), _arguments(now), now.type))
            if now.generic != was.generic:
                changes.append(Change("test", was.generic, now.generic, CHANGED))
            if not now.type and sql and all(lines) and not (now.generic and changes):
                changes.append(Change("its SQL", None, None, CHANGED))
            if changes:
                yield Difference(overall(changes), "rule", now.name, new.nodes[now.subject].name, changes, sql)
        elif rule := was or now:
            table = (old if was else new).nodes[rule.subject].name
            yield Difference("removed" if was else "added", "rule", rule.name, table, sql=sql)


def _waiver_differences(old: Build, new: Build) -> Iterator[Difference]:
    before, after = ([waiver for rule in build.rules.values() for waiver in rule.waivers] for build in (old, new))
    for waivers, others, direction in ((after, before, LOOSENED), (before, after, "tightened")):
        for waiver in (waiver for waiver in waivers if waiver not in others):
            was, now = (None, waiver["reason"]) if direction == LOOSENED else (waiver["reason"], None)
            change = Change(f"waiver for {waiver['batch']}", was, now, direction)
            yield Difference(direction, "waiver", waiver["rule"], waiver["table_name"], [change])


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
        if changes := list(compare(_settings(was), _settings(now), None)):
            yield Difference(overall(changes), "settings", now.name, now.name, changes)


def _settings(node: Node) -> dict[str, Any]:
    settings = {key: value for key, value in node.settings.items() if key not in FOR_PEOPLE_ONLY}
    for column in node.load["columns"] if node.load else []:
        own = {"optional": False, "missing": [], "aliases": [], **column["settings"], "data_type": column["data_type"]}
        settings[f"column {column['name']}"] = own
    return settings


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
