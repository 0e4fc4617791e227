"""What to do about a file's odd cells, given its contract and the feed's other files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dbt_airlock import sql
from dbt_airlock.errors import Offer
from dbt_airlock.read import advice
from dbt_airlock.read.causes import CAUSES
from dbt_airlock.read.contract import Column
from dbt_airlock.read.header_doubts import COMMENT_MARK
from dbt_airlock.read.offers import either
from dbt_airlock.read.proposals import Choices, are_rivals
from dbt_airlock.read.store import Seed, Stored
from dbt_airlock.read.table import Table
from dbt_airlock.settings.schema import Spelling

CONDITIONS = {
    "missing": "If that means missing",
    "negative": "If that is a minus",
    "strip_prefix": "If the unit changes nothing",
    "strip_suffix": "If the unit changes nothing",
    "data_type": "To keep them as they are",
}
OTHER_FILES = ""


class Remedy(NamedTuple):
    words: str
    offers: Sequence[Offer] = ()


@dataclass(frozen=True)
class Remedies:
    seed: Seed
    files: Mapping[str, Stored]
    table: Callable[[str], Table]

    def of_row(self, file: str, cause: str, line: int, text: str) -> Remedy:
        """Or of a cell that no setting of its column mends."""
        if mend := dict(self.files[file].mends).get(line):
            is_row = CAUSES[cause].kind == "total_row"
            return Remedy("If it is data, give `parses` `on_total_row: pass`." if is_row else "", [mend])
        return Remedy(CAUSES[cause].remedy, self._for_ragged_rows(text, self.files[file]) if cause == "misfit" else [])

    def of_column(
        self, agreed: Column, odd: Mapping[str, advice.Odd], ordered: Sequence[str], has_values: bool
    ) -> Iterator[tuple[str, Remedy]]:
        """For each file in `odd` that has one, the remedy that makes the whole column parse.

        `ordered` are dates of the feed that show their order of day and month. `has_values` tells that any did parse.
        """
        per_file = self.seed.contract.per_file
        alike: dict[Column, dict[str, advice.Odd]] = {}
        for file, own in odd.items():
            column = replace(agreed, spelling=per_file.applied(file, agreed.spelling))
            if advice.next_steps(own, column):
                alike.setdefault(column, {})[file] = own
        for column, mendable in alike.items():
            for file, choices, is_its_own in self._tried(column, mendable, ordered):
                # Where other rows have 0.15, 12% is not 12.
                if choices := [choice for choice in choices if not (has_values and choice.get("strip_suffix") == "%")]:
                    is_overridden = any(key in choice for choice in choices for key in per_file.of(file))
                    yield file, _worded(choices, self.seed.contract_path, is_its_own or is_overridden)

    def _tried(
        self, column: Column, odd: Mapping[str, advice.Odd], ordered: Sequence[str]
    ) -> list[tuple[str, Choices, bool]]:
        """Each file's choices, and whether they must be for it alone. One remedy for all is sought first."""
        with sql.connect() as connection:
            cells = advice.Cells(connection)
            cells.add_values(OTHER_FILES, ordered)
            for file, own in odd.items():
                if list(own) == ["missing_word"]:
                    # These words bear on no other value, so the file need not be read again.
                    cells.add_values(file, own["missing_word"])
                else:
                    cells.add_column(file, self.table(file), (self.files[file].positions or {})[column.name])
            in_any = {cause: values for own in odd.values() for cause, values in own.items()}
            shared = cells.remedies(column, {*odd, OTHER_FILES}, in_any)
            are_alike = len(self.files) == 1 or all("marks" in odd.get(file, ()) for file in self.files)
            if shared and (are_alike or not _changes_meaning(shared, column.spelling)):
                return [(file, shared, False) for file in odd]
            each = {file: cells.remedies(column, [file], own) for file, own in odd.items()}
        return [
            (file, own, _changes_meaning(own, column.spelling) or any("date_formats" in choice for choice in own))
            for file, own in each.items()
        ]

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


def _worded(choices: Choices, path: str, is_for_one_file: bool) -> Remedy:
    keys = {key for choice in choices for key in choice}
    if not is_for_one_file:
        place = f"for the column in {path}" if "data_type" in keys else f"in the column's meta.airlock in {path}"
        rest = ", all but data_type in its meta.airlock" if keys > {"data_type"} else ""
        return Remedy(f"{_condition(choices)}, set {either(choices)} {place}{rest}.")
    words, offers = "", []
    for choice in choices:
        own = {key: value for key, value in choice.items() if key != "data_type"}
        retyping = f"set `data_type: {choice.get('data_type')}` for the column in {path}"
        if not own:
            words = f"{CONDITIONS['data_type']}, {retyping}."
        else:
            offers.append(
                ("If this file is written that way" + ("" if own == choice else f", {retyping}. With that"), own)
            )
    return Remedy(words, offers)


def _condition(choices: Choices) -> str:
    if len(choices) > 1:
        return "To say which is meant"
    (choice,) = choices
    if advice.has_both_orders(choice):
        return "Ask the sender for one order of day and month. If both are meant"
    if any("%Y" in pattern.upper() and "%d" not in pattern for pattern in choice.get("date_formats", ())[-1:]):
        return "To read a month as its first day"
    return CONDITIONS.get(" ".join(choice), "If that is how they are written")


def _changes_meaning(choices: Choices, spelling: Spelling) -> bool:
    """Whether values that parse now could be read another way, or not at all, under any of these."""
    for choice in choices:
        new = advice.applied(choice, Column("", spelling=spelling)).spelling
        if new.point != spelling.point or spelling.thousands_mark not in (None, new.thousands_mark):
            return True
        if any(are_rivals(old, pattern) for old in spelling.date_formats for pattern in choice.get("date_formats", ())):
            return True
    return False
