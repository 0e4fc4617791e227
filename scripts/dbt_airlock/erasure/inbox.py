"""Whether the rows are still in the files, from which the next build would bring them back."""

import glob
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.disk import digest_of
from dbt_airlock.erasure import traces
from dbt_airlock.erasure.reports import Sampled
from dbt_airlock.erasure.subject import Rows, Subject
from dbt_airlock.errors import NoFiles
from dbt_airlock.read.feed.overwritten import files_with
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.read.feed.remote import is_url
from dbt_airlock.read.load import load
from dbt_airlock.read.locate import Export
from dbt_airlock.read.request import SeedRequest
from dbt_airlock.read.store import Seed, SeedTables


@dataclass(frozen=True)
class InboxFile:
    seed: str
    name: str
    sha256: str
    path: Path | None
    """If it could be read, and is not in an archive."""
    lines: list[int]
    """Of the subject."""
    has_unread_trace: bool
    """A value of the subject is in it, though not among what was read."""
    keys: frozenset[Sampled]
    """The sampled rows that it has taken over from a published file."""


def files_of(
    request: SeedRequest,
    seeds: frozenset[str],
    project: Path,
    kept: Sequence[Export],
    subject: Subject,
    samples: Mapping[tuple[str, str], Profile],
) -> Iterator[InboxFile]:
    """`samples` are those of the published files, by seed and checksum."""
    is_apart = subject.seed is not None and subject.seed not in seeds
    try:
        inbox = request.inbox(project, kept)
    except NoFiles:
        return
    contract = request.contract()
    contract = replace(contract, feed=replace(contract.feed, keep_copies=True))
    seed = replace(request.seed(contract, inbox), database="inbox", schema="main")
    paths = {export.name: export.path for export in inbox.exports}
    needed = {column.name for column in contract.columns if subject.mentions(column.name)}
    with tempfile.TemporaryDirectory(prefix="airlock-") as folder, sql.connect(Path(folder, "inbox.duckdb")) as own:
        lineup = load(own, seed, inbox.exports)
        present, keys = {file.sha256 for file in lineup.files}, defaultdict(set)
        for (owner, sha256), profile in samples.items():
            if owner in seeds and sha256 not in present:
                for key, names in files_with(lineup.store, profile, lineup.files).items():
                    keys[names[0]].add((digest_of(profile.keys), key))
        lines = {} if is_apart else _lines(seed, seeds, replace(subject, connection=own))
        read = SeedTables(own, seed).recall()
        for name, sha256 in own.execute(f"select file, sha256 from {seed.table('__files')} order by 1").fetchall():
            is_unread = name not in read or not needed <= set(read[name].positions or {})
            has_trace = is_unread and not is_apart and name in paths and traces.holds(paths[name], subject.named)
            path = None if is_unread else paths.get(name)
            yield InboxFile(request.name, name, sha256, path, lines.get(name, []), has_trace, frozenset(keys[name]))


def files_beside(request: SeedRequest, project: Path) -> Iterator[Path]:
    """All that lies in a seed's inbox, which may be outside the project."""
    for pattern in request.contract().feed.files or []:
        if not is_url(pattern):
            path = Path(pattern).expanduser()
            folder = path if (project / path).is_dir() else path.parent
            names = glob.glob(str(folder / "*"), root_dir=project, recursive=True, include_hidden=True)  # noqa: PTH207
            yield from (project / name for name in names if (project / name).is_file())


def _lines(seed: Seed, seeds: frozenset[str], subject: Subject) -> dict[str, list[int]]:
    table = seed.table()
    rows = Rows(table, seeds, is_as_sent=True)
    subject = subject.with_keys([rows])
    is_subject = subject.condition_on(rows) if subject.fits(table) else subject.has_one_of(table, subject.named)
    found = subject.connection.execute(f"""
        with row_ids as (
            select _row_id as row_id from {table} where {is_subject}
            union
            select row_id from {seed.table("__cells")} where {traces.is_in("value", subject.telling)}
        )
        select row_id[:-12], list(cast(row_id[-10:] as bigint) order by row_id) from row_ids group by 1""")
    return dict(found.fetchall())
