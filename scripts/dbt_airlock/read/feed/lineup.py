"""Which of a seed's files count, in which order, and what is odd about them as a series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from dbt_airlock import sql
from dbt_airlock.read.feed import order, overwritten
from dbt_airlock.read.feed.copies import Copy, copies_among, dismissed_before, same_as_last, sent_again
from dbt_airlock.read.feed.empty_columns import empty_columns
from dbt_airlock.read.feed.overlaps import overlaps
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.store import Loss, Place, SeedTables, Stored
from dbt_airlock.words import counted


@dataclass(frozen=True)
class Lineup:
    store: SeedTables
    every_file: Sequence[Stored]
    files: Sequence[Stored]
    """In order, without the copies that are left out."""
    copies: Sequence[Copy]
    keeps_copies: bool

    @classmethod
    def of(cls, store: SeedTables, files: Sequence[Stored]) -> "Lineup":
        feed, by_name = store.seed.contract.feed, {file.name: file for file in files}
        ordered = [by_name[name] for name in order.in_order(list(by_name), feed.period)]
        copies = [] if feed.keep_copies else list(copies_among(store, ordered))
        # Whoever holds batches for a repeated key has asked to decide on each repeat.
        keeps_copies = "hold_batch" in store.seed.past.key_actions and feed.mode == "append" and not feed.batch
        left_out = set() if keeps_copies else {copy.name for copy in copies}
        return cls(store, ordered, [file for file in ordered if file.name not in left_out], copies, keeps_copies)

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    def places(self) -> dict[str, Place]:
        period, delivered = self.store.seed.contract.feed.period, self.store.seed.past.checksums
        originals, copies = {copy.original for copy in self.copies}, {copy.name for copy in self.copies}
        places, losses = {}, overwritten.losses(self.store, self.files)
        for number, file in enumerate(self.files, start=1):
            start = order.start_of(file.name, period)
            is_senior = file.name in originals or ((file.name, file.sha256) in delivered and file.name not in copies)
            key, loss = order.order_key(file.name, period), losses.get(file.name, Loss())
            places[file.name] = Place(number, key, str(start) if start else None, is_senior, loss)
        return places

    def findings(self, of_cells: Sequence[Remark]) -> Iterator[Remark]:
        seed = self.store.seed
        files = [file for file in self.files if (file.name, file.sha256) not in seed.past.dismissed]
        feed, names = seed.contract.feed, [file.name for file in files]
        yield from (copy.finding for copy in self.copies if not self.keeps_copies)
        yield from dismissed_before(files, {file.name for file in self.every_file}, seed.past)
        yield from empty_columns(self.store, files, {(found.file, found.column_name) for found in of_cells})
        if feed.mode == "append":
            yield from [] if seed.past.key_actions or feed.keep_copies else overlaps(self.store, files)
            return
        yield from order.doubts(names, feed.period)
        yield from order.far_ahead(names, feed.period, datetime.now())
        yield from order.moved({file.name: file.sha256 for file in files}, seed.past, feed.period)
        yield from [] if feed.keep_copies else sent_again(files, seed.past)
        yield from same_as_last(files) if feed.mode == "snapshot" else self._undated(files)

    def _undated(self, files: Sequence[Stored]) -> Iterator[Remark]:
        """A value that does not parse is a fault of its own."""
        if not (column := self.store.seed.contract.feed.newest_by):
            return
        undated = f"from ({self.store.all_rows(files)}) where {sql.identifier(column)} is null and _airlock_odd is null"
        query = f"select _airlock_file, count(*), min(_airlock_line) {undated} group by 1 order by 1"
        for name, rows, line in self.store.connection.execute(query).fetchall():
            message = f"{column} is missing in {counted(rows, 'row')} (first: line {line}), so their order is unknown"
            yield Remark(name, "undated", message, "Ask the sender to fill it in.", column, line)
