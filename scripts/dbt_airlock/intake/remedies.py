"""What to do about a file's odd cells, given its contract and the feed's other files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dbt_airlock.errors import Offer
from dbt_airlock.intake import advice
from dbt_airlock.intake.advice import Advice
from dbt_airlock.intake.causes import CAUSES
from dbt_airlock.intake.contract import Column
from dbt_airlock.intake.header_doubts import COMMENT_MARK
from dbt_airlock.intake.offers import either
from dbt_airlock.intake.store import Seed, Stored

DECIDES_MEANING = ("decimal_mark", "thousands_mark", "date_formats")


class OddCells(NamedTuple):
    file: str
    column_name: str | None
    cause: str
    line: int
    examples: Sequence[str]


class Read(NamedTuple):
    """What did parse, in one column of one file."""

    values: int
    has_days_past_12: bool | None


@dataclass(frozen=True)
class Remedies:
    seed: Seed
    files: Mapping[str, Stored]
    wanting_marks: Mapping[str, int]
    """For each column, how many files have numbers with undeclared marks in it."""
    read: Mapping[str, Mapping[str, Read]]

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.seed.contract.columns}

    def of(self, odd: OddCells) -> tuple[str, list[Offer]]:
        cause, file = CAUSES[odd.cause], self.files[odd.file]
        if mend := dict(file.mends).get(odd.line):
            is_row = cause.kind == "total_row"
            return "If it is data, give `parses` `on_total_row: pass`." if is_row else "", [mend]
        if odd.cause == "misfit":
            return cause.remedy, self._for_ragged_rows(odd.examples[0], file)
        if odd.column_name is None:
            return cause.remedy, []

        contract, agreed = self.seed.contract, self._columns[odd.column_name]
        column = replace(agreed, spelling=contract.per_file.applied(odd.file, agreed.spelling))
        condition, choices = self._advice(odd, column)
        if not choices:
            return cause.remedy, []
        settings = [setting for choice in choices for setting in choice.items()]
        if any(key in contract.per_file.of(odd.file) or self._changes_others(column, key, to) for key, to in settings):
            return "", [("If this file is written that way", choice) for choice in choices]
        place = "for the column" if "data_type" in choices[0] else "in the column's meta.airlock"
        return f"{condition}, set {either(choices)} {place} in {self.seed.contract_path}.", []

    def _for_ragged_rows(self, text: str, file: Stored) -> list[Offer]:
        layout = self.seed.contract.per_file.applied(file.name, self.seed.contract.layout)
        mark = COMMENT_MARK.match(text)
        if mark and not layout.comment:
            return [(f"If lines that start with {mark[0]} are comments", {"comment": mark[0]})]
        if not layout.escape and any(f"\\{delimiter}" in text for delimiter in layout.mark or ",;\t|"):
            return [("If a backslash escapes the delimiter there", {"escape": "\\"})]
        if file.width == 1 and not layout.delimiter and "," in text:
            return [("If the commas are part of the values", {"delimiter": "\t"})]
        return []

    def _advice(self, odd: OddCells, column: Column) -> Advice:
        """What the values that did parse allow."""
        advise, values = CAUSES[odd.cause].advise, [value.strip() for value in odd.examples]
        found = advise(values, column) if advise else Advice("", [])
        here = self.read[column.name][odd.file]
        for choice in found.choices:
            if here.has_days_past_12 and _drops_a_format(column, choice.get("date_formats")):
                return advice.for_both_orders(values, column.spelling)
            # A number with no unit beside one with a unit, such as 0.15 beside 12%, may be of another size.
            unit = choice.get("strip_suffix", "")
            is_any_bare = here.values or (unit == "%" and any(read.values for read in self.read[column.name].values()))
            if advice.UNIT.fullmatch(unit) and is_any_bare:
                return Advice("", [])
        return found

    def _changes_others(self, column: Column, key: str, value: object) -> bool:
        """Whether the feed's other files could be read another way under this setting."""
        if len(self.files) < 2 or key not in DECIDES_MEANING:
            return False
        if key == "date_formats":
            return _drops_a_format(column, value)
        is_new_point = value == column.spelling.point if key == "thousands_mark" else value != column.spelling.point
        is_unlike_others = self.wanting_marks.get(column.name, 0) < len(self.files)
        return getattr(column.spelling, key) not in (None, value) or (is_new_point and is_unlike_others)


def _drops_a_format(column: Column, formats: object) -> bool:
    return isinstance(formats, list) and not set(column.spelling.date_formats) <= set(formats)
