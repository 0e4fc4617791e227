"""Writing what was learnt, and running the real rules on the history, so that the next build holds none of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.contracts.scaffold.contract_yaml import Reference
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn.files import Files
from dbt_airlock.learn.fitting import Fitted
from dbt_airlock.learn.history import BANDS, STRAYS, History, own_rules_on
from dbt_airlock.learn.rules import Learnt, row_rules, warning_rules
from dbt_airlock.learn.seed import Accepted, seed_rows
from dbt_airlock.learn.segments import is_private
from dbt_airlock.learn.series import settling
from dbt_airlock.rule_names import is_learnt, learnt_name
from dbt_airlock.run.build import run_exactly
from dbt_airlock.run.plan import Rule

MOST_ROUNDS = 4


@dataclass(frozen=True)
class Installed:
    learnt: Sequence[Learnt]
    on_batches: Sequence[str]
    """The names of those that are firm enough to hold a batch."""
    odd: dict[str, str]
    """The batches of the history that are let through though a rule would hold them, each with a reason."""
    of_strays: Rule | None
    """The rule that lists stray cells, as it ran."""


def install(history: History, fitted: Fitted, files: Files, evidence: str) -> Installed:
    """The sandbox's plan then has the new rules in place of the old."""
    # One that the user has renamed is theirs, and only its seed is written again.
    adopted = [rule.name for rule in own_rules_on(history.sandbox, history.node) if rule.generic == BANDS]
    usual = [] if adopted or history.is_short else [_as_usual(history, fitted, files, evidence)]
    if not history.is_short:
        files.write_seed(list(seed_rows(fitted.bands, fitted.segments, [])))
        files.make_readers_wait()

    exceptions: dict[str, set[str]] = defaultdict(set)
    warning = warning_rules(history, fitted.warnings)
    for _ in range(MOST_ROUNDS):
        by_row = row_rules(history, fitted.kept, exceptions)
        learnt = [*usual, *by_row, *warning]
        files.write_rules(learnt)
        compiled = _compile(history, files.seed_name, [*adopted, *(rule.name for rule in learnt)])
        held = {rule.name: _held(history, compiled[rule.name]) for rule in by_row}
        if not any(held.values()):
            odd = {batch: f"it breaks {rule.name}" for rule in by_row for batch in rule.exceptions}
            for name in (adopted or [rule.name for rule in usual])[:1]:
                odd |= _accept_history(history, fitted, files, compiled[name])
            of_strays = next((compiled[rule.name] for rule in warning if rule.rule == STRAYS), None)
            in_order = {batch: odd[batch] for batch in history.batches if batch in odd}
            return Installed(learnt, [rule.name for rule in (*usual, *by_row)], in_order, of_strays)
        for name, batches in held.items():
            exceptions[name] |= batches
    raise AirlockError(f"the rule {max(held, key=lambda name: len(held[name]))} goes on holding the history.")


def _as_usual(history: History, fitted: Fitted, files: Files, evidence: str) -> Learnt:
    segments = list(dict.fromkeys(segment.column for segment in fitted.segments))
    given = {"usual": Reference(files.seed_name), "columns": fitted.roles, "segments": segments, "time": fitted.time}
    arguments = {key: value for key, value in given.items() if value} | {"taught_until": history.batches[-1]}
    name = learnt_name(history.stem, BANDS)
    return Learnt(name, BANDS, list(fitted.roles), arguments, evidence, history.on_fail)


def _compile(history: History, seed_name: str, names: Sequence[str]) -> dict[str, Rule]:
    sandbox = history.sandbox
    with sandbox.lent_to_dbt() as dbt:
        described = run_exactly(dbt, "build", names if history.is_short else [seed_name, *names])
    new = {rule.id: rule for rule in described.rules.values() if rule.name in names}
    for rule in new.values():
        if not rule.has_looked:
            raise AirlockError(f"the rule {rule.name} could not run. {rule.message or ''}")
    others = {key: rule for key, rule in sandbox.plan.rules.items() if not is_learnt(rule.name)}
    seeds = {key: node for key, node in described.nodes.items() if node.name == seed_name}
    sandbox.plan = sandbox.plan.changed(nodes=sandbox.plan.nodes | seeds, rules=others | new)
    return {rule.name: rule for rule in new.values()}


def _held(history: History, rule: Rule) -> set[str]:
    held = f"select distinct _batch::text from {rule.relation} where _airlock_action = '{history.on_fail}'"
    return set(history.sandbox.values(held)) & set(history.batches)


def _accept_history(history: History, fitted: Fitted, files: Files, rule: Rule) -> dict[str, str]:
    """Accept whatever the history has, and then keep those acceptances that were needed."""
    sandbox, seed = history.sandbox, history.sandbox.plan.named(files.seed_name)
    batches = sql.literals(history.batches)
    with sandbox.swapped({}):
        sandbox.connection.execute(f"""
            insert into {seed.relation} (column_name, statistic, label)
            select column_name, statistic, '[' || unnest([{batches}]) || ']'
            from {seed.relation} where label = 'band'""")
        needed = sandbox.rows(f"""
            select coalesce(column_name, ''), name, _batch, figure, reason from {rule.measurements}
            where _batch in ({batches}) and is_outside = 1 order by 1, 2, 3""")
    accepted: list[Accepted] = [
        (column, name, batch, None if is_private(name) else figure) for column, name, batch, figure, _ in needed
    ]
    settled = settling(len(history.batches))
    accepted.append(("", "settled", history.every[settled - 1], settled))
    rows = list(seed_rows(fitted.bands, fitted.segments, accepted))
    files.write_seed(rows)
    sandbox.refill(seed, rows)
    # The first batch is compared with the end of the history, so a trend is enough to make it stand out.
    gravest_last = sorted(needed, key=lambda row: " where " in row[1])[::-1]
    return {batch: reason for _, _, batch, _, reason in gravest_last if batch != history.batches[0]}
