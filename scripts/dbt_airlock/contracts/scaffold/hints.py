"""Other readings of a drafted column. One that is certain is taken, and the rest are for the user to confirm."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dbt_airlock import sql
from dbt_airlock.read import advice, numbers, proposals
from dbt_airlock.read.causes import CLOCK_ALONE
from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.read.contract import Column
from dbt_airlock.read.looks import MISSING_WORD
from dbt_airlock.read.offers import either
from dbt_airlock.read.proposals import Choices
from dbt_airlock.read.survey import Source, Survey
from dbt_airlock.settings.schema import Spelling

NAMES_A_TIME = re.compile(r"(?i)time|date|epoch|stamp|(^|[_ ])(at|on|ts|day|when|created|updated)$")
STRAYS_QUOTED = 3


@dataclass(frozen=True)
class Hint:
    note: str
    choices: Choices = field(default_factory=list)
    quoting: str = ""
    """The part of the note that quotes values. It is for the screen, and not for a file that goes into git."""
    taken: dict[str, Any] = field(default_factory=dict)
    """The type and settings that the draft states."""

    @property
    def without_values(self) -> str:
        return self.note.replace(self.quoting, "", 1)


def hint_for(found: Survey, spelling: Spelling, sources: Sequence[Source]) -> Hint | None:
    def remedies(type_name: str, known: advice.Odd) -> Choices:
        return _remedies(Column("", type_name, spelling=spelling), found.position, sources, known)

    if found.strays:
        errors = {"error_cell": [stray.value for stray in found.strays]} if found.kind == "text" else {}
        return _for_strays(found, remedies(found.type, errors))
    if found.mixes_orders:
        return Hint("some dates have the day first and others the month. Ask the sender for one order.")
    if found.lookalikes and found.kind == "text":
        first, second = found.lookalikes
        quoting = f": {first!r} and {second!r} would become one number"
        note = f"kept as text, since one number is written in two ways{quoting}. If they are one, change its data_type."
        return Hint(note, quoting=quoting)
    if not (type_name := _type_to_try(found, spelling)):
        return None
    choices = [{"data_type": type_name} | choice for choice in remedies(type_name, {})]
    # Codes that only look like numbers need no more than that to be read as numbers.
    choices = [choice for choice in choices if set(choice) != {"data_type", "missing"}]
    kept, quoting = ("text", f", such as {found.examples[0][:40]!r}") if found.kind == "text" else ("numbers", "")
    if _is_certain(choices) and all(source.spelling == spelling for source in sources):
        note = f"drafted with {either(choices)}, the only way to read all its values{quoting}."
        return Hint(note, quoting=quoting, taken=choices[0])
    return Hint(f"kept as {kept}{quoting}. {_to_read(choices)}", choices, quoting) if choices else None


def _is_certain(choices: Choices) -> bool:
    """A whole date or a currency's symbol shows what a value is, whereas `rs123` and `1,10` may be a code or a list."""
    if len(choices) != 1:
        return False
    (choice,) = choices
    if formats := choice.get("date_formats"):
        return all("%d" in pattern and "%Y" in pattern and pattern not in proposals.COMPACT for pattern in formats)
    # In accounts, a dash may stand for zero, and CR for either sign.
    if choice.keys() & {"missing", "negative", "positive"}:
        return False
    affixes = choice.get("strip_prefix", "") + choice.get("strip_suffix", "")
    return any(unicodedata.category(letter) == "Sc" for letter in affixes)


def _type_to_try(found: Survey, spelling: Spelling) -> str | None:
    """By its first values, so that most columns need not be read again."""
    values = [value.strip() for value in found.examples if not re.fullmatch(MISSING_WORD, value.strip())]
    column = Column("", spelling=spelling)
    if found.kind in NUMERIC and values and NAMES_A_TIME.search(found.name):
        return "timestamp" if any(re.fullmatch(form, values[0]) for form in proposals.COUNTS.values()) else None
    if found.kind != "text" or not values:
        return None
    unread = [value for value in values if not re.fullmatch(numbers.NUMBER, value)]
    is_clock = re.fullmatch(CLOCK_ALONE.replace(r"\pZ", r"\s"), values[0])
    if is_clock or any(proposals.for_dates([value], column) for value in unread):
        return "date"
    is_marked = all(re.fullmatch(r"[+-]?[\d.,'\s_]+", value) for value in values)
    if proposals.for_marks(values, column) if is_marked else proposals.for_affixes(values, column):
        return "decimal(18,2)"
    return None


def _remedies(column: Column, number: int, sources: Sequence[Source], known: advice.Odd) -> Choices:
    """Files with spellings of their own are left out, since the column's settings may not reach them."""
    with sql.connect() as connection:
        cells = advice.Cells(connection)
        for source in sources:
            for position in source.numbering if source.spelling == column.spelling else []:
                if source.numbering[position] == number:
                    cells.add_column(source.name, source.table, position)
        return cells.remedies(column, [source.name for source in sources], known)


def _to_read(choices: Choices) -> str:
    (type_name, *others) = dict.fromkeys(choice["data_type"] for choice in choices)
    if others:
        return f"To read it as what it stands for, set {either(choices)}."
    rest = either([{key: value for key, value in choice.items() if key != "data_type"} for choice in choices])
    return f"To read it as {type_name}, set `data_type: {type_name}`{f' and {rest}' if rest else ''}."


def _for_strays(found: Survey, choices: Choices) -> Hint:
    examples = [f"{stray.value[:40]!r} on line {stray.line} of {stray.file}" for stray in found.strays[:STRAYS_QUOTED]]
    are_not = "are a spreadsheet's errors or have lost digits" if found.kind == "text" else f"are not {found.kind}"
    quoting = f" ({', '.join(examples)})"
    note = f"{found.stray_count} of {found.present} values {are_not}{quoting}. They fail the build."
    return Hint(
        f"{note} If that is how they are written, set {either(choices)}." if choices else note, choices, quoting
    )
