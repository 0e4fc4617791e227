"""A column that a new file leaves wholly empty, where the files before it make chance no explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import lgamma, log

from dbt_airlock.intake.feed.past import Past, Profile
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.store import Stored

BY_CHANCE = 1e-4
REMEDY = "Ask the sender. If it can be empty, give matches_header `on_empty_column: warn` for one build."


@dataclass
class Evidence:
    rows: int = 0
    most_missing: dict[str, float] = field(default_factory=dict)
    """Each column's highest share in any one file, since values may come in runs."""

    def add(self, profile: Profile, leaving_out: Sequence[str] = ()) -> None:
        self.rows += profile.rows
        for name, missing in profile.missing.items():
            if name not in leaving_out:
                self.most_missing[name] = max(self.most_missing.get(name, 0), missing / profile.rows)

    def filled_share(self, name: str) -> float:
        return 1 - self.most_missing.get(name, 0)

    def rules_out_chance(self, name: str, rows: int) -> bool:
        """Fisher's exact test, that all values fall in the earlier rows and none in these."""
        values = self.filled_share(name) * self.rows
        return _log_choose(self.rows, values) - _log_choose(self.rows + rows, values) < log(BY_CHANCE)


def empty_columns(files: Sequence[Stored], past: Past, unread: set[tuple[str, str | None]]) -> Iterator[Finding]:
    """`files` are in order. `unread` are the files and columns with values that did not parse.

    The history that was given to `airlock learn` is left to the rules that were learnt from it.
    """
    evidence, delivered = Evidence(), past.checksums
    present = {(file.name, file.sha256): file for file in files}
    for before in past.delivered:
        same = present.get((before.file, before.sha256))
        evidence.add(same.profile if same else before.profile or Profile())
    taught = max((place for place, file in enumerate(files) if file.name in past.taught_until), default=-1)
    for place, file in enumerate(files):
        if not file.rows or (file.name, file.sha256) in delivered:
            continue
        empty = [name for name, missing in file.missing.items() if missing == file.rows]
        unlikely = [name for name in empty if evidence.rules_out_chance(name, file.rows)]
        for name in unlikely:
            if place > taught and name in (file.positions or {}) and (file.name, name) not in unread:
                share = f"at least {int(100 * evidence.filled_share(name))}%"
                message = f"column {name} is empty in all {file.rows} rows, and the files before fill {share} of it"
                yield Finding(file.name, "empty_column", message, REMEDY, name)
        evidence.add(file.profile, leaving_out=unlikely)


def _log_choose(total: float, chosen: float) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
