"""Whether the rows are still in the files, from which the next build would bring them back."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.erasure.subject import Subject
from dbt_airlock.errors import NoFiles
from dbt_airlock.intake.load import load
from dbt_airlock.intake.request import SeedRequest


@dataclass(frozen=True)
class InboxFile:
    seed: str
    name: str
    sha256: str
    rows: int
    """Of the subject."""


def files_of(request: SeedRequest, project: Path, subject: Subject) -> Iterator[InboxFile]:
    try:
        inbox = request.inbox(project)
    except NoFiles:
        return
    contract = request.contract()
    contract = replace(contract, feed=replace(contract.feed, keep_copies=True))
    seed = replace(request.seed(contract, inbox), database="inbox", schema="main")
    with tempfile.TemporaryDirectory(prefix="airlock-") as folder, sql.connect(Path(folder, "inbox.duckdb")) as own:
        load(own, seed, inbox.exports)
        is_subject = subject.rows_in(own, seed.table(), is_derived=False)
        found = own.execute(f"""
            with row_ids as (
                select _row_id as row_id from {seed.table()} where {is_subject}
                union
                select row_id from {seed.table("__cells")} where {subject.is_named_in("value")}
            )
            select file, sha256, count(row_id)
            from {seed.table("__files")} left join row_ids on file = regexp_replace(row_id, ':\\d+$', '')
            group by all order by file""")
        yield from (InboxFile(request.name, *row) for row in found.fetchall())
