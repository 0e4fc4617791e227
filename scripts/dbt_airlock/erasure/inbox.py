"""Whether the rows are still in the files, from which the next build would bring them back."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.erasure import traces
from dbt_airlock.erasure.subject import Subject
from dbt_airlock.errors import NoFiles
from dbt_airlock.intake.load import load
from dbt_airlock.intake.request import SeedRequest
from dbt_airlock.intake.store import Seed, Store


@dataclass(frozen=True)
class InboxFile:
    seed: str
    name: str
    sha256: str
    lines: list[int]
    """Of the subject."""
    has_unread_trace: bool
    """A value of the subject is in it, though not among what was read."""


def files_of(request: SeedRequest, project: Path, subject: Subject, is_apart: bool) -> Iterator[InboxFile]:
    try:
        inbox = request.inbox(project)
    except NoFiles:
        return
    contract = request.contract()
    contract = replace(contract, feed=replace(contract.feed, keep_copies=True))
    seed = replace(request.seed(contract, inbox), database="inbox", schema="main")
    paths = {export.name: export.path for export in inbox.exports}
    needed = {column.name for column in contract.columns if subject.mentions(column.name)}
    with tempfile.TemporaryDirectory(prefix="airlock-") as folder, sql.connect(Path(folder, "inbox.duckdb")) as own:
        load(own, seed, inbox.exports)
        lines = {} if is_apart else _lines(seed, replace(subject, connection=own))
        read = Store(own, seed).recall()
        for name, sha256 in own.execute(f"select file, sha256 from {seed.table('__files')} order by 1").fetchall():
            is_unread = name not in read or not needed <= set(read[name].positions or {})
            has_trace = is_unread and not is_apart and name in paths and traces.holds(paths[name], subject.named)
            yield InboxFile(request.name, name, sha256, lines.get(name, []), has_trace)


def _lines(seed: Seed, subject: Subject) -> dict[str, list[int]]:
    table = seed.table()
    is_subject = subject.condition if subject.fits(table) else subject.has_one_of(table, subject.named)
    found = subject.connection.execute(f"""
        with row_ids as (
            select _row_id as row_id from {table} where {is_subject}
            union
            select row_id from {seed.table("__cells")} where {traces.is_in("value", subject.telling)}
        )
        select row_id[:-12], list(cast(row_id[-10:] as bigint) order by row_id) from row_ids group by 1""")
    return dict(found.fetchall())
