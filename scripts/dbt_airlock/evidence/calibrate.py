"""Proposing limits for the gate's statistical rules, from the baseline's period alone."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock import sql
from dbt_airlock.baseline.freeze import Row, as_written
from dbt_airlock.baseline.own_values import Figures
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.evidence.dials import Turned
from dbt_airlock.evidence.limits import FOLDS, Choice, batches_to_measure, block_length, choose_limits, firing
from dbt_airlock.evidence.tables import baseline_figures, baseline_of, baselines_read, require_built_from, trusted_rows
from dbt_airlock.read.cells import NUMERIC, TEMPORAL
from dbt_airlock.run.build import run_exactly, selectors_of
from dbt_airlock.run.plan import Node, Rule
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.run.saved import BATCH, Saved, as_table
from dbt_airlock.terminal import progress

WITHOUT_BASELINE = "No rule reads a baseline, so every batch of the table was taken as good."
SEASONS = {"month": ("month({})", 365), "weekday": ("isodow({})", 7)}
WORTH_A_SEASON = 0.05
"""How much more of a one-deviation shift a season must catch to be proposed."""

Culprit = tuple[str, str | None]
"""A rule and a column."""


@dataclass(frozen=True)
class Period:
    """The batches that are taken as good, dealt into folds."""

    sandbox: Sandbox
    table: Node
    baseline: Node | None
    trusted: Saved
    folds: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Trial:
    season: str | None
    choice: Choice[str]
    power: float
    """The share of held-out batches caught when every judged number is shifted by its standard deviation."""
    unjudged: int
    blame: Counter[Culprit]


def calibrate(sandbox: Sandbox, budget: float) -> dict[str, Any]:
    plan = sandbox.plan
    gate = [rule for rule in plan.rules.values() if rule.action != "warn"]
    tuned = [rule for rule in gate if rule.declared.dial and _is_by_batch(sandbox, rule)]
    if not tuned:
        raise AirlockError(
            "the gate has no limit to calibrate. That takes a rule that works by batch, does more than warn, "
            "and has a limit to turn, such as mean_shift (docs/reference/evidence.md)."
        )
    table = plan.nodes[max(tuned, key=lambda rule: bool(baselines_read(plan, rule))).subject]
    require_built_from(plan, table)
    baseline = baseline_of(plan, table)
    tuned = [rule for rule in tuned if rule.subject == table.id and baselines_read(plan, rule) in ([], [baseline])]
    fixed = [rule for rule in gate if rule.subject == table.id and rule not in tuned and not rule.is_on_files]
    trusted = trusted_rows(sandbox, baseline) if baseline else sandbox.saved(table)
    batches = sandbox.batches_of(trusted)
    if len(batches) < FOLDS:
        raise FellShort(f"the period has {len(batches)} batches, and at least {FOLDS} are needed to hold some out")
    folds = _folds(batches)
    seasons, warnings = _seasons(sandbox, baseline, trusted) if baseline else ([None], [WITHOUT_BASELINE])
    if len(batches) < batches_to_measure(budget):
        warnings.append(f"{len(batches)} batches are too few to measure a rate of {100 * budget:g}% well.")

    frozen: dict[str | None, list[list[Row]]] = {None: [[]] * FOLDS}
    if baseline:
        progress(f"Freezing {FOLDS} baselines for each of {len(seasons)} seasons, each without a part of the period")
        frozen = _freeze_folds(sandbox, baseline, seasons, folds)
    period = Period(sandbox, table, baseline, trusted, folds)
    trials = []
    for season in seasons:
        progress(f"Judging the parts left out, by {season or 'no season'}")
        rules = _by_season(sandbox, baseline, [*tuned, *fixed], season)
        trials.append(_judge_folds(period, season, rules[: len(tuned)], rules[len(tuned) :], frozen[season], budget))
    best = max(trials, key=lambda t: (t.choice.is_within_budget, t.power - WORTH_A_SEASON * bool(t.season)))
    if best.unjudged:
        warnings.append(f"{best.unjudged} of {len(batches)} batches could not be judged in full.")
    limits = {rule.name: Turned(rule).setting(best.choice.limits[rule.name]) for rule in tuned}
    return {
        "budget": budget,
        "within_budget": best.choice.is_within_budget,
        "batches": len(batches),
        "period": [batches[0], batches[-1]],
        "false_alarms": best.choice.alarms,
        "rate": best.choice.alarms / len(batches),
        "baseline": baseline.name if baseline else None,
        "season": best.season,
        "limits": limits if best.choice.is_within_budget else {},
        "blame": [{"rule": rule, "column": column, "batches": n} for (rule, column), n in best.blame.most_common()],
        "tried": [{"season": t.season, "false_alarms": t.choice.alarms, "shift_caught": t.power} for t in trials],
        "warnings": warnings,
    }


def _folds(batches: Sequence[str]) -> list[list[str]]:
    """Runs of batches, dealt out in turn. Neighbours are alike, so they are left out together; and every season
    keeps most of its data, so a fold's baseline is nearly the one that the limits will be used with."""
    length = min(block_length(len(batches)), len(batches) // FOLDS)
    return [[batch for i, batch in enumerate(batches) if i // length % FOLDS == fold] for fold in range(FOLDS)]


def _is_by_batch(sandbox: Sandbox, rule: Rule) -> bool:
    return bool(rule.measuring and sandbox.value(f"select count(_batch) from {rule.measurements}"))


def _by_season(sandbox: Sandbox, baseline: Node | None, rules: Sequence[Rule], season: str | None) -> list[Rule]:
    """The rules as they would be if the baseline had this season."""
    if baseline is None or season == baseline.settings["baseline"].get("season"):
        return list(rules)
    seasonal = [rule for rule in rules if baseline.id in rule.parents]
    with sandbox.lent_to_dbt() as dbt:
        trying = dbt.with_variables(airlock_experiment={"seasons": {baseline.name: season}})
        compiled = run_exactly(trying, "test", selectors_of(seasonal)).rules
    return [compiled[rule.id] if rule in seasonal else rule for rule in rules]


def _seasons(sandbox: Sandbox, baseline: Node, trusted: Saved) -> tuple[list[str | None], list[str]]:
    """No season, the declared one, and those that the period covers at least twice."""
    seasons: list[str | None] = list(dict.fromkeys([None, baseline.settings["baseline"].get("season")]))
    roles = baseline_figures(sandbox, baseline, "role")
    times = [name for name in trusted.columns if roles.get(name) == "time" and trusted.kind(name) in TEMPORAL]
    if not times:
        return seasons, ["No column holds the batches' time, so it is unknown whether the history covers a season."]
    time = times[0] if re.fullmatch(r"[a-z_]\w*", times[0]) else sql.identifier(times[0])
    days = sandbox.value(f"select date_diff('day', min({time}), max({time})) + 1 from {trusted.table}")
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


def _freeze_folds(
    sandbox: Sandbox, baseline: Node, seasons: Sequence[str | None], folds: Sequence[Sequence[str]]
) -> dict[str | None, list[list[Row]]]:
    where, roles = baseline.settings["baseline"].get("where") or "true", baseline_figures(sandbox, baseline, "role")
    others = [f"({where}\n) and cast(_batch as varchar) not in ({sql.literals(fold)})" for fold in folds]
    questions = [
        ("_baseline_rows", [baseline.name, {"season": season, "roles": roles, "differences": [], "where": rows}])
        for season in seasons
        for rows in others
    ]
    with sandbox.lent_to_dbt() as dbt:
        answers = [as_written(rows) for rows in dbt.ask_all(questions, Figures)]
    return {season: answers[number * FOLDS : (number + 1) * FOLDS] for number, season in enumerate(seasons)}


def _fold_of(query: str, fold: Sequence[str]) -> str:
    return as_table(f"from ({query}) where {BATCH} in ({sql.literals(fold)})")


def _judge_folds(
    period: Period,
    season: str | None,
    tuned: Sequence[Rule],
    fixed: Sequence[Rule],
    frozen: Sequence[Sequence[Row]],
    budget: float,
) -> Trial:
    sandbox, baseline, dials = period.sandbox, period.baseline, {rule.name: Turned(rule) for rule in tuned}
    clean: dict[str, dict[str, float]] = {name: {} for name in dials}
    shifted: dict[str, dict[str, float]] = {name: {} for name in dials}
    worst_columns: dict[tuple[str, str], str | None] = {}
    unjudged: set[str] = set()
    as_it_is = f"from {period.trusted.table}"
    shift = _shift(sandbox, baseline, period.trusted, tuned) if baseline else as_it_is
    # A rule that remembers needs the batches in between.
    with sandbox.swapped({period.table.id: as_table(as_it_is)}):
        fired = _fired(sandbox, [rule for rule in fixed if rule.remembers])
    for fold, rows in zip(period.folds, frozen, strict=True):
        with sandbox.swapped({period.table.id: _fold_of(shift, fold)}):
            if baseline:
                sandbox.refill(baseline, rows)
            for name, dial in dials.items():
                shifted[name] |= {batch: score for batch, score, *_ in _scores(sandbox, dial) if score is not None}
            sandbox.replace(period.table.relation, _fold_of(as_it_is, fold))
            for name, dial in dials.items():
                for batch, score, column, is_unjudged in _scores(sandbox, dial):
                    clean[name] |= {} if score is None else {batch: score}
                    worst_columns[name, batch] = column
                    unjudged.update([batch] if is_unjudged else [])
            found = _fired(sandbox, [rule for rule in fixed if not rule.remembers])
            fired |= {(batch, culprit) for batch, culprit in found if batch in fold}

    for name, dial in dials.items():
        fired |= {(batch, (name, worst_columns[name, batch])) for batch, n in clean[name].items() if n > dial.ceiling}
    floors = {name: dial.floor for name, dial in dials.items()}
    choice = choose_limits(clean, floors, {batch for batch, _ in fired}, period.folds, budget)
    fired |= {(batch, (name, worst_columns[name, batch])) for name, batch in choice.over}
    power = len(firing(shifted, choice.limits)) / sum(map(len, period.folds))
    return Trial(season, choice, power, len(unjudged), Counter(culprit for _, culprit in sorted(fired, key=str)))


def _shift(sandbox: Sandbox, baseline: Node, trusted: Saved, rules: Sequence[Rule]) -> str:
    named = {str(name).lower() for rule in rules for name in rule.listed("column_name", "columns")}
    moved: Mapping[str, str] = {
        name: f"coalesce(try_cast({sql.identifier(name)} + {spread} as {trusted.types[name]}), {sql.identifier(name)})"
        for name, spread in baseline_figures(sandbox, baseline, "spread").items()
        if trusted.kind(name) in NUMERIC and (name.lower() in named or not named)
    }
    return trusted.changed(moved) if moved else f"from {trusted.table}"


def _scores(sandbox: Sandbox, dial: Turned) -> list[tuple[str, float | None, str | None, bool]]:
    """Each batch, its highest score, the column that has it, and whether anything was not judged."""
    score = f"case when outcome <> 'not_judged' then {dial.score} end"
    return sandbox.rows(
        f"select _batch, max({score}), arg_max(column_name, {score}), bool_or(outcome = 'not_judged') "
        f"from {dial.rule.measurements} where _batch is not null group by 1"
    )


def _fired(sandbox: Sandbox, rules: Sequence[Rule]) -> set[tuple[str, Culprit]]:
    """Rules on the whole table are left out: a part of the period is not the table that they were set for."""
    return {(batch, (rule.name, column)) for rule in rules for batch, column in sandbox.failed_batches(rule)}
