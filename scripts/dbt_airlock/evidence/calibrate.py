"""Proposing limits for the gate's statistical rules, from the baseline's period alone."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dbt_airlock import sql
from dbt_airlock.baseline.freeze import as_written
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.evidence.lab import BATCH, Lab, Progress, Saved
from dbt_airlock.evidence.limits import Choice, block_length, choose_limits, firing
from dbt_airlock.evidence.replay import Replay, batches_of, trusted_rows
from dbt_airlock.intake.cells import NUMERIC, TEMPORAL
from dbt_airlock.project.build import Node, Rule

FOLDS = 6
SEASON = re.compile(r"(?s)/\* season \{ \*/.*?/\* \} season \*/")
SEASONS = {"month": ("month({})", 365), "weekday": ("isodow({})", 7)}
WORTH_A_SEASON = 0.05
"""How much more of a one-deviation shift a season must catch to be proposed."""


@dataclass(frozen=True)
class Dial:
    argument: str
    score: str
    """SQL on a measurement: the least limit under which it passes."""
    floor: float
    setting: Callable[[float], float] = float


DIALS = {
    "mean_shift": Dial("max_z", "abs(measured)", 0),
    "within_baseline": Dial("margin", "measured", 0),
    "distribution": Dial("threshold", "measured", 0),
    "median_ratio": Dial("factor", "case when measured > 0 then 1.001 * greatest(measured, 1 / measured) end", 1.01),
    # Fewer values are more unusual. A limit is never proposed above the rule's own, or below 2.
    "not_stuck": Dial("min_distinct", "-measured", -math.inf, lambda limit: max(2, math.floor(-limit))),
}


@dataclass(frozen=True)
class Trial:
    season: str | None
    choice: Choice
    power: float
    """The share of held-out batches caught when every judged number is shifted by its standard deviation."""
    unjudged: int


def calibrate(lab: Lab, budget: float, progress: Progress) -> dict[str, Any]:
    gate = [rule for rule in lab.build.rules.values() if rule.action != "warn"]
    tuned = [rule for rule in gate if rule.type in DIALS and rule.sql and _is_by_batch(lab, rule)]
    if not any("baseline" in rule.arguments for rule in tuned):
        raise AirlockError(
            f"the gate has no limit to calibrate. That takes a rule ({', '.join(DIALS)}) "
            "that works by batch, reads a baseline and does more than warn."
        )
    table = lab.build.nodes[next(rule for rule in tuned if "baseline" in rule.arguments).subject]
    Replay(lab, table).check()
    baseline, trusted_query = trusted_rows(lab, table) or (table, "")
    tuned = [
        rule
        for rule in tuned
        if rule.subject == table.id and rule.arguments.get("baseline", baseline.name) == baseline.name
    ]
    fixed = [
        rule
        for rule in gate
        if rule.subject == table.id and rule not in tuned and rule.type not in ("matches_header", "parses")
    ]
    trusted = lab.save(trusted_query)
    batches = batches_of(lab, trusted)
    if len(batches) < FOLDS:
        raise FellShort(f"the baseline has {len(batches)} batches, and at least {FOLDS} are needed to hold some out")
    folds = _folds(batches)
    seasons, warnings = _seasons(lab, baseline, trusted)
    if budget * len(batches) < 3:
        warnings.append(f"{len(batches)} batches are too few to measure a rate of {100 * budget:g}% well.")

    progress(f"Freezing {FOLDS} baselines for each of {len(seasons)} seasons, each without a part of the period")
    frozen = _freeze_folds(lab, baseline, seasons, folds)
    trials = []
    for season in seasons:
        progress(f"Judging the parts left out, by {season or 'no season'}")
        trials.append(_trial(lab, table, baseline, trusted, tuned, fixed, folds, frozen[season], season, budget))
    best = max(trials, key=lambda t: (t.choice.is_within_budget, t.power - WORTH_A_SEASON * bool(t.season)))
    if best.unjudged:
        warnings.append(f"{best.unjudged} of {len(batches)} held-out batches could not be judged in full.")
    return {
        "budget": budget,
        "within_budget": best.choice.is_within_budget,
        "batches": len(batches),
        "period": [batches[0], batches[-1]],
        "false_alarms": best.choice.alarms,
        "rate": best.choice.alarms / len(batches),
        "baseline": baseline.name,
        "season": best.season,
        "limits": {rule.name: _setting(rule, best.choice.limits[rule.name]) for rule in tuned},
        "tried": [{"season": t.season, "false_alarms": t.choice.alarms, "shift_caught": t.power} for t in trials],
        "warnings": warnings,
    }


def _folds(batches: Sequence[str]) -> list[list[str]]:
    """Runs of batches, dealt out in turn. Neighbours are alike, so they are left out together; and every season
    keeps most of its data, so a fold's baseline is nearly the one that the limits will be used with."""
    length = min(block_length(len(batches)), len(batches) // FOLDS)
    return [[batch for i, batch in enumerate(batches) if i // length % FOLDS == fold] for fold in range(FOLDS)]


def _is_by_batch(lab: Lab, rule: Rule) -> bool:
    return rule.status != "error" and bool(lab.value(f"select count(_batch) from ({lab.measurements(rule)})"))


def _setting(rule: Rule, limit: float) -> dict[str, float]:
    dial = DIALS[rule.type or ""]
    return {dial.argument: dial.setting(limit)}


def _floor(rule: Rule) -> float:
    return -rule.arguments.get("min_distinct", 2) if rule.type == "not_stuck" else DIALS[rule.type or ""].floor


def _seasons(lab: Lab, baseline: Node, trusted: Saved) -> tuple[list[str | None], list[str]]:
    """No season, the declared one, and those that the period covers at least twice."""
    seasons: list[str | None] = list(dict.fromkeys([None, baseline.settings["baseline"].get("season")]))
    roles = _roles(lab, baseline)
    times = [name for name in trusted.columns if roles.get(name) == "time" and trusted.kind(name) in TEMPORAL]
    if not times:
        return seasons, ["No column holds the batches' time, so it is unknown whether the history covers a season."]
    time = times[0] if re.fullmatch(r"[a-z_]\w*", times[0]) else sql.identifier(times[0])
    days = lab.value(f"select date_diff('day', min({time}), max({time})) + 1 from {trusted.table}")
    warnings = []
    for name, (expression, cycle) in SEASONS.items():
        if days >= 1.9 * cycle:
            seasons.append(expression.format(time))
        else:
            warnings.append(
                f"The history of {days} days is too short to cover each {name} twice. If the data moves with the "
                f"{name}, expect more false alarms than measured."
            )
    return list(dict.fromkeys(seasons)), warnings


def _roles(lab: Lab, baseline: Node) -> dict[str, str]:
    return dict(lab.rows(f"select column_name, value from {baseline.relation} where statistic = 'role'"))


def _freeze_folds(
    lab: Lab, baseline: Node, seasons: Sequence[str | None], folds: Sequence[Sequence[str]]
) -> dict[str | None, list[Any]]:
    where, roles = baseline.settings["baseline"].get("where") or "true", _roles(lab, baseline)
    questions = [
        (
            "_baseline_rows",
            [
                baseline.name,
                {
                    "season": season,
                    "roles": roles,
                    "differences": [],
                    "where": f"({where}\n) and not {_in_fold('cast(_batch as varchar)', fold)}",
                },
            ],
        )
        for season in seasons
        for fold in folds
    ]
    lab.connection.close()
    answers = [as_written(rows) for rows in lab.scratch.dbt.ask_all(questions)]
    lab.connection = lab.scratch.connect()
    return {season: answers[number * FOLDS : (number + 1) * FOLDS] for number, season in enumerate(seasons)}


def _in_fold(batch: str, fold: Sequence[str]) -> str:
    return f"{batch} in ({sql.literals(fold)})"


def _trial(
    lab: Lab,
    table: Node,
    baseline: Node,
    trusted: Saved,
    tuned: Sequence[Rule],
    fixed: Sequence[Rule],
    folds: Sequence[Sequence[str]],
    frozen: Sequence[Sequence[Sequence[str]]],
    season: str | None,
    budget: float,
) -> Trial:
    key = f"coalesce('[' || cast(({season}\n) as varchar) || ']', '[]')" if season else "''"
    tuned, fixed = (
        [replace(rule, sql=SEASON.sub(lambda _: key, rule.sql or "")) for rule in rules] for rules in (tuned, fixed)
    )
    clean: dict[str, dict[str, float]] = {rule.name: {} for rule in tuned}
    shifted: dict[str, dict[str, float]] = {rule.name: {} for rule in tuned}
    always: set[str] = set()
    unjudged: set[str] = set()
    shift = _shift(lab, baseline, trusted, tuned)
    for fold, rows in zip(folds, frozen, strict=True):
        with lab.experiment():
            lab.connection.execute(f"delete from {baseline.relation}")
            sql.insert_rows(lab.connection, baseline.relation, [[cell or None for cell in row] for row in rows])
            for scores, query in ((shifted, shift), (clean, f"from {trusted.table}")):
                lab.put(table, f"select * from ({query}) where {_in_fold(BATCH, fold)}")
                for rule in tuned:
                    scores[rule.name] |= _scores(lab, rule, unjudged if scores is clean else set())
            always |= _batches_fired(lab, fixed, fold)
    for rule in tuned:
        if rule.type == "not_stuck":
            always |= {batch for batch, score in clean[rule.name].items() if score > -2}
    choice = choose_limits(clean, {rule.name: _floor(rule) for rule in tuned}, always, folds, budget)
    return Trial(season, choice, len(firing(shifted, choice.limits)) / sum(map(len, folds)), len(unjudged))


def _shift(lab: Lab, baseline: Node, trusted: Saved, rules: Sequence[Rule]) -> str:
    named = {str(name).lower() for rule in rules for name in rule.listed("column_name", "columns")}
    spreads = lab.rows(
        f"select column_name, value from {baseline.relation} where statistic = 'spread' and season is null"
    )
    moved: Mapping[str, str] = {
        name: f"coalesce(try_cast({sql.identifier(name)} + {spread} as {trusted.types[name]}), {sql.identifier(name)})"
        for name, spread in spreads
        if trusted.kind(name) in NUMERIC and (name.lower() in named or not named)
    }
    return trusted.changed(moved) if moved else f"from {trusted.table}"


def _scores(lab: Lab, rule: Rule, unjudged: set[str]) -> dict[str, float]:
    """Columns with a threshold of their own keep it: they fire, or not, whatever the limit."""
    own = sql.literals(["", *(str(name).lower() for name in rule.listed("by_column"))])
    score = f"coalesce({DIALS[rule.type or ''].score}, case when outcome = 'fail' then 'inf'::double end)"
    score = f"case when lower(column_name) in ({own}) then if(outcome = 'fail', 'inf'::double, null) else {score} end"
    rows = lab.rows(
        f"select _batch, max({score}) filter (outcome <> 'not_judged'), bool_or(outcome = 'not_judged') "
        f"from ({lab.measurements(rule)}) where _batch is not null group by 1"
    )
    unjudged.update(batch for batch, _, is_unjudged in rows if is_unjudged)
    return {batch: score for batch, score, _ in rows if score is not None}


def _batches_fired(lab: Lab, rules: Sequence[Rule], fold: Sequence[str]) -> set[str]:
    """Rules on the whole table are left out: a part of the period is not the table that they were set for."""
    fired = set()
    for rule in rules:
        if "_batch" in lab.types_of(lab.failures(rule)):
            fired |= {
                batch for (batch,) in lab.rows(f"select distinct cast(_batch as varchar) from ({lab.failures(rule)})")
            }
    return fired & set(fold)
