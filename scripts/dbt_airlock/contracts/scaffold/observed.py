"""What a draft may show of a column's values, by the policy of `personal`."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from dbt_airlock import personal, sql
from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.read.survey import Source, Survey
from dbt_airlock.read.survey_queries import EXAMPLES


def limits_of(name: str, found: Survey) -> list[str]:
    """The least and the greatest value, rounded outward and written as YAML; or nothing."""
    if not (found.low and found.high and personal.is_shared(found.present)) or personal.NAMES_SOMEONE.fullmatch(name):
        return []
    if found.kind in NUMERIC:
        return [f"{end.normalize():f}" for end in personal.number_limits(Decimal(found.low), Decimal(found.high))]
    if found.kind in ("date", "timestamp"):
        ends = personal.time_limits(datetime.fromisoformat(found.low), datetime.fromisoformat(found.high))
        return [f'"{end.date()}"' for end in ends]
    return []


def may_be_listed(name: str, found: Survey, sources: Sequence[Source], keys: Sequence[int]) -> bool:
    """Whether a column has a short list of values that may be written. `keys` are the numbers of columns."""
    is_short = found.kind == "text" and 0 < found.distinct <= min(EXAMPLES, found.present / personal.FEWEST_SHARING)
    if not is_short or not personal.may_be_written(name, found.examples):
        return False
    numbers = dict.fromkeys([found.position, *keys])
    selects = []
    for source in sources:
        cells = {number: f"c{position}" for position, number in source.numbering.items()}
        columns = ", ".join(f"{cells.get(number, 'null')} as n{number}" for number in numbers)
        selects.append(f"select {columns} from ({source.table.query}) where misfit is null")
    rows = f"({' union all '.join(selects)})"
    with sql.connect() as connection:
        return personal.are_shared(connection, rows, f"n{found.position}", found.examples, [f"n{key}" for key in keys])
