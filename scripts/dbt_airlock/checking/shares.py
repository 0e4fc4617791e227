"""Which rows of a table, and which failures, belong to the given files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from dbt_airlock import sql
from dbt_airlock.checking.feeds import LoadedFeed
from dbt_airlock.read.store import LINE_DIGITS
from dbt_airlock.run.plan import Node
from dbt_airlock.run.runner import Runner
from dbt_airlock.run.saved import BATCH_OF_ROW

FILE_OF_ROW = f"left(cast(_row_id as varchar), -{LINE_DIGITS + 1})"
LINE_OF_ROW = f"try_cast(right(cast(_row_id as varchar), {LINE_DIGITS}) as bigint)"


@dataclass(frozen=True)
class Share:
    """The given files' part of one table."""

    has_rows: bool
    files: Collection[str] = ()
    batches: Collection[str] | None = None
    """None if they cannot be told from the others, or there are no others."""
    earlier_keys: str | None = None
    """Where rows have no id, a query for the keys that only other files have."""

    @property
    def has_batch(self) -> str:
        """SQL for whether `batch`, which is null for the whole table, has rows of these files."""
        return "true" if self.batches is None else f"(batch is null or {_among('batch', self.batches)})"

    def has_failure(self, out_before: Collection[str]) -> str:
        """SQL on a failure. A stop counts wherever it is, and so does a hold of a batch that was not out before."""
        is_earlier = f"coalesce(row_key in ({self.earlier_keys}), false)" if self.earlier_keys else "false"
        is_placed = "true" if self.batches is None else f"coalesce({_among('file', self.files)}, {self.has_batch})"
        was_out = f"{_among('batch', out_before)} and not {_among('batch', self.batches or self.files)}"
        return f"""
            case action
                when 'stop' then true
                when 'hold_batch' then ({was_out}) is not true
                else {is_placed} and not {is_earlier}
            end"""


def share_of(runner: Runner, node: Node, feeds: Sequence[LoadedFeed]) -> Share:
    """`feeds` are those that the table is made from."""
    files = {name for feed in feeds for name in feed.own}
    share = Share(True, files)
    if not files or node.is_ephemeral:
        return share
    if not any(feed.others for feed in feeds):
        return Share(has_rows(runner, node, "true"), files)
    if node.load:
        is_filled = any(file.rows for file in feeds[0].lineup.files if file.name in files)
        return replace(share, has_rows=is_filled, batches=own_batches(runner, feeds))
    if "_row_id" in node.columns:
        batch = BATCH_OF_ROW if "_batch" in node.columns else "''"
        found = runner.values(f"select distinct {batch} from {node.relation} where {_among(FILE_OF_ROW, files)}")
        return replace(share, has_rows=bool(found), batches=found)
    batches = own_batches(runner, feeds)
    if "_batch" in node.columns and has_rows(runner, node, _among(BATCH_OF_ROW, batches)):
        return replace(share, batches=batches)
    return replace(share, has_rows=has_rows(runner, node, "true"), earlier_keys=_earlier_keys(runner, node, feeds))


def has_rows(runner: Runner, node: Node, condition: str) -> bool:
    return bool(runner.rows(f"select 1 from {node.relation} where {condition}\n limit 1"))


def own_batches(runner: Runner, feeds: Sequence[LoadedFeed]) -> list[str]:
    """A file's name is among them, since a file with no rows is held under it."""
    batches = [name for feed in feeds for name in feed.own]
    for feed in feeds:
        if feed.own and feed.contract.batch:
            batches += runner.values(f"select distinct {BATCH_OF_ROW} from ({feed.own_rows})")
    return batches


def _earlier_keys(runner: Runner, node: Node, feeds: Sequence[LoadedFeed]) -> str | None:
    feed, *more = (each for each in feeds if each.own)
    if more or not keeps_key(runner, node, feed):
        return None
    return f"select {node.key_text} from ({feed.all_rows}) except select {node.key_text} from ({feed.own_rows})"


def keeps_key(runner: Runner, node: Node, feed: LoadedFeed) -> bool:
    """Whether a model's key leads back to the feed's rows. A column of the same name may have other values."""
    strangers = f"select {node.key_text} from {node.relation} except select {node.key_text} from ({feed.all_rows})"
    return feed.has_columns(node.key) and not runner.rows(f"from ({strangers}) limit 1")


def _among(expression: str, names: Collection[str]) -> str:
    """Null where the expression is."""
    return f"{expression} in ({sql.literals(sorted(names))})" if names else "false"
