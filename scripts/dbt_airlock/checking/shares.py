"""Which rows of a table, and which failures, belong to the given files."""

from collections.abc import Sequence
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.checking.bench import Bench
from dbt_airlock.checking.feeds import Feed
from dbt_airlock.checking.plan import Node
from dbt_airlock.intake.store import LINE_DIGITS

FILE_OF_ROW = f"left(cast(_row_id as varchar), -{LINE_DIGITS + 1})"
LINE_OF_ROW = f"try_cast(right(cast(_row_id as varchar), {LINE_DIGITS}) as bigint)"
BATCH_OF_ROW = "coalesce(cast(_batch as varchar), '(no batch)')"


@dataclass(frozen=True)
class Share:
    """The given files' part of one table."""

    has_rows: bool
    files: Sequence[str] = ()
    batches: Sequence[str] | None = None
    """None if the table has nothing but these files' rows."""

    @property
    def has_batch(self) -> str:
        """SQL for whether `batch`, which is null for the whole table, has rows of these files."""
        return "true" if self.batches is None else f"(batch is null or {_among('batch', self.batches)})"

    @property
    def has_failure(self) -> str:
        """SQL on a failure. One that stops the dataset counts wherever it is, and a hold in all of its batch."""
        if self.batches is None:
            return "true"
        is_in_batch = f"(file is null or action = 'hold_batch') and {self.has_batch}"
        return f"coalesce(action = 'stop' or {_among('file', self.files)} or ({is_in_batch}), false)"


def share_of(bench: Bench, node: Node, feeds: Sequence[Feed]) -> Share:
    """`feeds` are those that the table is made from."""
    files = sorted({name for feed in feeds for name in feed.own})
    if not files:
        return Share(False, [], [])
    if node.materialized == "ephemeral":
        return Share(True, files, _own_batches(bench, feeds))
    if not any(feed.others for feed in feeds):
        return Share(bool(bench.rows(f"select 1 from {node.relation} limit 1")))
    if node.load:
        has_rows = any(file.rows for file in feeds[0].lineup.files if file.name in files)
        return Share(has_rows, files, _own_batches(bench, feeds))
    if node.has_row_id:
        batch = BATCH_OF_ROW if node.has_batch else "''"
        found = bench.rows(f"select distinct {batch} from {node.relation} where {_among(FILE_OF_ROW, files)}")
        return Share(bool(found), files, [name for (name,) in found])
    batches = _own_batches(bench, feeds)
    is_own = _among(BATCH_OF_ROW, batches) if node.has_batch else "true"
    return Share(bool(bench.rows(f"select 1 from {node.relation} where {is_own} limit 1")), files, batches)


def _own_batches(bench: Bench, feeds: Sequence[Feed]) -> list[str]:
    """A file's name is among them, since a file with no rows is held under it."""
    batches = [name for feed in feeds for name in feed.own]
    for feed in feeds:
        if feed.own and feed.contract.batch:
            batches += [name for (name,) in bench.rows(f"select distinct {BATCH_OF_ROW} from ({feed.own_rows})")]
    return batches


def _among(expression: str, names: Sequence[str]) -> str:
    return f"{expression} in ({sql.literals(names)})" if names else "false"
