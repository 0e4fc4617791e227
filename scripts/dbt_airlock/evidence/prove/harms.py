"""The ways to damage data that a rule's declaration may name under `damage`."""

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.prove import history_rules, measured_rules, row_rules
from dbt_airlock.evidence.prove.damage import Demand, Demands, Target
from dbt_airlock.evidence.prove.general import general_demands
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.plan import Rule

ON_FILES = ("file_without_column", "bad_row_in_file", "missing_file")
ON_COLUMNS = ("add_columns", "lose_columns")


def _value(target: Target, harm: Harm) -> list[Demand]:
    return (measured_rules.value if target.rule.is_measured else row_rules.value)(target, harm)


ON_ROWS: dict[str, Demands] = {
    "any": general_demands,
    "value": _value,
    "missing": row_rules.missing,
    "repeat": row_rules.repeat,
    "past_bounds": row_rules.past_bounds,
    "unknown_value": row_rules.unknown_value,
    "unknown_category": row_rules.unknown_category,
    "past_baseline": row_rules.past_baseline,
    "reversed": row_rules.reversed_values,
    "lose_row": row_rules.lose_row,
    "lose_or_repeat_in": row_rules.lose_or_repeat_in,
    "copy_between": row_rules.copy_between,
    "row_count": measured_rules.row_count,
    "aggregate": measured_rules.aggregate,
    "rate": measured_rules.rate,
    "stuck": measured_rules.stuck,
    "gap": measured_rules.gap,
    "too_old": measured_rules.too_old,
    "shift": measured_rules.shift,
    "shift_every_batch": measured_rules.shift_every_batch,
    "scale": measured_rules.scale,
    "share": measured_rules.share,
    "giveaway": measured_rules.giveaway,
    "unusual": history_rules.unusual,
    "fall": history_rules.fall,
    "other_value": history_rules.other_value,
}


def harms_of(rule: Rule) -> list[Harm]:
    choices = (*ON_ROWS, *ON_FILES, *ON_COLUMNS)
    for harm in rule.declared.damage:
        if harm.how not in choices:
            raise AirlockError(f"{rule.name} declares the damage {harm.how!r}. The choices are {', '.join(choices)}.")
    return rule.declared.damage or [Harm(how="any")]
