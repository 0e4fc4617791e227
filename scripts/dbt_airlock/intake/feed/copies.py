"""Files that hold the same rows as another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.intake.feed.order import start_of, stem_of
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.store import Store, Stored


@dataclass(frozen=True)
class Copy:
    name: str
    original: str
    is_named_so: bool
    """If not, its name promises other rows."""

    @property
    def finding(self) -> Finding:
        message = f"it is a copy of {self.original}, so its rows count once"
        if self.is_named_so:
            return Finding(self.name, "copy", message)
        remedy = "Ask the sender for the right file. If equal files can be right, set `keep_copies: true`."
        return Finding(self.name, "repeat", message, remedy)


def are_namesakes(name: str, other: str, period: str | None) -> bool:
    """Whether two names claim the same delivery, as `w1.csv` does with `w1 (1).csv` and `w1.xlsx`."""
    start, other_start = start_of(name, period), start_of(other, period)
    if start and other_start:
        return start == other_start
    shorter, longer = sorted((stem_of(name), stem_of(other)), key=len)
    return bool(re.search(rf"(?<![^\W_]){re.escape(shorter)}(?![^\W_])", longer))


def copies_among(store: Store, files: Sequence[Stored]) -> Iterator[Copy]:
    """`files` are in order. The original is the one that readers have, or else the first with the plainest name."""
    delivered = store.seed.past.checksums
    for group in _with_equal_rows(files):
        originals: list[Stored] = []
        for file in sorted(group, key=lambda file: ((file.name, file.sha256) not in delivered, len(file.name))):
            if copy := _as_copy(store, file, originals):
                yield copy
            else:
                originals.append(file)


def _as_copy(store: Store, file: Stored, originals: Sequence[Stored]) -> Copy | None:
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


def _is_the_same(store: Store, file: Stored, other: Stored) -> bool:
    """Rows are left out on this answer, so no hash is trusted with it."""
    if file.sha256 == other.sha256:
        return True
    own, theirs = (f"select {store.values} from ({store.all_rows([each])})" for each in (file, other))
    return not sql.first_row(store.connection, f"select count(*) from ({own} except all {theirs})")[0]


def same_as_last(files: Sequence[Stored]) -> Iterator[Finding]:
    if len(files) > 1 and files[-1].rows and files[-1].values_hash == files[-2].values_hash:
        yield Finding(files[-1].name, "same_as_last", f"it has the same rows as {files[-2].name}, the snapshot before")
