"""What to do about a file's odd cells, given its contract and the feed's other files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dbt_airlock.errors import Offer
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


@dataclass(frozen=True)
class Remedies:
    seed: Seed
    files: Mapping[str, Stored]
    wanting_marks: Mapping[str, Sequence[str]]
    """For each column, the files in which it has numbers with undeclared marks."""

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.seed.contract.columns}

    def of(self, odd: OddCells) -> tuple[str, list[Offer]]:
        contract, cause = self.seed.contract, CAUSES[odd.cause]
        layout = contract.per_file.applied(odd.file, contract.layout)
        if odd.line in (footer := self.files[odd.file].footer):
            if odd.column_name:
                return "", []
            rows = "the last row is" if len(footer) == 1 else f"the last {len(footer)} rows are"
            remedy = "If it is data, give `parses` `on_total_row: pass`." if cause.kind == "total_row" else ""
            return remedy, [(f"If {rows} not data", {"footer_lines": layout.footer_lines + len(footer)})]
        if odd.cause == "misfit":
            mark = COMMENT_MARK.match(odd.examples[0])
            if mark and not layout.comment:
                return cause.remedy, [(f"If lines that start with {mark[0]} are comments", {"comment": mark[0]})]
            if not layout.escape and any(f"\\{mark}" in odd.examples[0] for mark in layout.mark or ",;\t|"):
                return cause.remedy, [("If a backslash escapes the delimiter there", {"escape": "\\"})]
        if odd.column_name is None or cause.advise is None:
            return cause.remedy, []
        return self._for_a_column(odd, self._columns[odd.column_name])

    def _for_a_column(self, odd: OddCells, agreed: Column) -> tuple[str, list[Offer]]:
        cause, per_file = CAUSES[odd.cause], self.seed.contract.per_file
        column = Column(agreed.name, agreed.type, spelling=per_file.applied(odd.file, agreed.spelling))
        condition, choices = (
            cause.advise([value.strip() for value in odd.examples], column) if cause.advise else ("", [])
        )
        if not choices:
            return cause.remedy, []
        if any(
            key in per_file.of(odd.file) or self._changes_others(column, key, choice[key])
            for choice in choices
            for key in choice
        ):
            return "", [("If this file is written that way", choice) for choice in choices]
        place = "for the column" if "data_type" in choices[0] else "in the column's meta.airlock"
        return f"{condition}, set {either(choices)} {place} in {self.seed.contract_path}.", []

    def _changes_others(self, column: Column, key: str, value: object) -> bool:
        """Whether the feed's other files could be read another way under this setting."""
        if len(self.files) < 2 or key not in DECIDES_MEANING:
            return False
        if key == "date_formats":
            return isinstance(value, list) and not set(column.spelling.date_formats) <= set(value)
        is_new_point = value == column.spelling.point if key == "thousands_mark" else value != column.spelling.point
        is_unlike_others = len(self.wanting_marks.get(column.name, ())) < len(self.files)
        return getattr(column.spelling, key) not in (None, value) or (is_new_point and is_unlike_others)
