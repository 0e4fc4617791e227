"""Files that hold the same rows as another."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.read.feed.order import start_of, stem_of
from dbt_airlock.read.feed.past import Past
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.seals import row_values
from dbt_airlock.read.store import SeedTables, Stored

FEWEST_ROWS_SENT_AGAIN = 20
"""A smaller table may well return to an earlier state."""


@dataclass(frozen=True)
class Copy:
    name: str
    original: str | None
    """None if that has changed since."""
    is_named_so: bool
    """If not, its name promises other rows."""

    @property
    def finding(self) -> Remark:
        if self.original is None:
            message = "it is a copy of what another file held before that was changed, so it stays out"
            return Remark(self.name, "repeat", message, "Remove it. If its rows should count, give it a new name.")
        message = f"it is a copy of {self.original}, so its rows count once"
        if self.is_named_so:
            return Remark(self.name, "copy", message)
        remedy = "Ask the sender for the right file. If equal files can be right, set `keep_copies: true`."
        return Remark(self.name, "repeat", message, remedy)


def are_namesakes(name: str, other: str, period: str | None) -> bool:
    """Whether two names claim the same delivery, as `w1.csv` does with `w1 (1).csv` and `w1.xlsx`."""
    start, other_start = start_of(name, period), start_of(other, period)
    if start and other_start:
        return start == other_start
    shorter, longer = sorted((stem_of(name), stem_of(other)), key=len)
    return bool(re.search(rf"(?<![^\W_]){re.escape(shorter)}(?![^\W_])", longer))


def copies_among(store: SeedTables, files: Sequence[Stored]) -> Iterator[Copy]:
    """`files` are in order. The original is the one that readers have, or else the first with the plainest name."""
    delivered, outdated = store.seed.past.checksums, _outdated_copies(files, store.seed.past)
    yield from (Copy(name, None, is_named_so=False) for name in outdated)
    for group in _with_equal_rows([file for file in files if file.name not in outdated]):
        originals: list[Stored] = []
        for file in sorted(group, key=lambda file: ((file.name, file.sha256) not in delivered, len(file.name))):
            if copy := _as_copy(store, file, originals):
                yield copy
            else:
                originals.append(file)


def _outdated_copies(files: Sequence[Stored], past: Past) -> list[str]:
    """A copy takes its original's place if that is removed, but not if it is corrected."""
    names = {file.name for file in files}
    sizes_gone = {each.profile.rows for each in past.delivered if each.profile and each.file not in names}
    others = {file.values_hash for file in files if (file.name, file.sha256) not in past.copies}
    return [file.name for file in files if file.values_hash not in others and file.rows not in sizes_gone]


def _as_copy(store: SeedTables, file: Stored, originals: Sequence[Stored]) -> Copy | None:
    feed = store.seed.contract.feed
    for original in originals:
        if are_namesakes(file.name, original.name, feed.period) and _is_the_same(store, file, original):
            return Copy(file.name, original.name, is_named_so=True)
    # A later snapshot or update may well say the same again.
    for original in originals if feed.mode == "append" else []:
        if original.sha256 == file.sha256:
            return Copy(file.name, original.name, is_named_so=False)
    return None


def _with_equal_rows(files: Sequence[Stored]) -> list[list[Stored]]:
    groups = defaultdict(list)
    for file in files:
        if file.rows:
            groups[file.rows, file.values_hash].append(file)
    return [group for group in groups.values() if len(group) > 1]


def _is_the_same(store: SeedTables, file: Stored, other: Stored) -> bool:
    """Rows are left out on this answer, so no hash is trusted with it."""
    if file.sha256 == other.sha256:
        return True
    own, theirs = (f"select {row_values(store)} from ({store.all_rows([each])})" for each in (file, other))
    return not sql.first_row(store.connection, f"select count(*) from ({own} except all {theirs})")[0]


def same_as_last(files: Sequence[Stored]) -> Iterator[Remark]:
    if len(files) > 1 and files[-1].rows and files[-1].values_hash == files[-2].values_hash:
        yield Remark(files[-1].name, "same_as_last", f"it has the same rows as {files[-2].name}, the snapshot before")


def sent_again(files: Sequence[Stored], past: Past) -> Iterator[Remark]:
    """A new snapshot or update that is an old one byte for byte, and so would undo those in between."""
    first_with: dict[str, Stored] = {}
    for before, file in zip([*files[:1], *files], files, strict=False):
        first = first_with.setdefault(file.sha256, file)
        is_new = (file.name, file.sha256) not in past.checksums
        if is_new and first is not file and before.sha256 != file.sha256 and file.rows >= FEWEST_ROWS_SENT_AGAIN:
            message = f"it is a copy of the older {first.name}, and would undo what {before.name} changed"
            remedy = "Ask the sender for the right file. If that can be right, give matches_header `on_overlap: pass`."
            yield Remark(file.name, "overlap", message, remedy)


def dismissed_before(files: Sequence[Stored], names: Collection[str], past: Past) -> Iterator[Remark]:
    """A new name must not let in what was dismissed. `names` are of all files in the inbox.

    Before the first delivery, a dismissed file that is still there may well be the copy.
    """
    twins = {sha256: name for name, sha256 in sorted(past.dismissed) if past.delivered or name not in names}
    for file in files:
        if file.rows and file.sha256 in twins and (file.name, file.sha256) not in past.checksums:
            message = f"it has the content of {twins[file.sha256]}, which was dismissed"
            yield Remark(file.name, "overlap", message, "Remove it. If its rows should count, delete that dismissal.")
