"""A new file that mostly repeats rows, its own or another's, where no key would show it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dbt_airlock import sql
from dbt_airlock.intake.feed.copies import are_namesakes
from dbt_airlock.intake.feed.order import stem_of
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.seals import row_values
from dbt_airlock.intake.store import Store, Stored

MOST_ROWS_COMPARED = 500_000
FEWEST_SHARED_ROWS = 20
FEWEST_SHARED_BY_NAMESAKES = 2
DISTINCT_SHARE = 0.95
"""Rows that often repeat within a file will repeat between files too."""
VERSION_MARK = re.compile(
    r"^copy of |(?:[ _.-]*\(\d+\)|[ _.-]+(?:(?:v|ver|version|rev) ?\d+|copy|final|new|old|fixed|corrected|correction"
    r"|revised|updated|amended|resend|resent))+$"
)
MAY_REPEAT = "If rows may repeat, give matches_header `on_overlap: pass`."
REMEDY = (
    "If it replaces that file, move it over that one. If each file is the whole table, set `mode: snapshot`. "
    + MAY_REPEAT
)


class Sample(NamedTuple):
    rows: int
    distinct: int
    shared: int
    """Distinct rows that an earlier file has."""
    with_rank: int | None
    """The file that has most of those."""
    with_rows: int | None

    @property
    def is_varied(self) -> bool:
        return self.distinct >= DISTINCT_SHARE * self.rows


def overlaps(store: Store, files: Sequence[Stored]) -> Iterator[Finding]:
    """`files` are in order. A row belongs to the first file that has it, and those that readers have come first."""
    delivered = store.seed.past.checksums
    ranked = sorted(files, key=lambda file: ((file.name, file.sha256) not in delivered, _is_marked(file.name)))
    new = {file.name for file in files if (file.name, file.sha256) not in delivered}
    if len(ranked) < 2 or not new:
        return
    samples = _samples(store, ranked)
    found = {each.file: each for each in _versions(store, ranked, new)}
    varied = [sample.rows for sample in samples.values() if sample.is_varied]
    has_one_odd_file = len(varied) == len(samples) - 1 and sum(varied) >= FEWEST_SHARED_ROWS
    for rank, sample in samples.items():
        name = ranked[rank].name
        if name in new and has_one_odd_file and _is_doubled(sample):
            message = "it has its rows twice, and no other file repeats its rows"
            found[name] = Finding(name, "overlap", message, f"Ask the sender for it again. {MAY_REPEAT}")
        elif name in new and sample.with_rank is not None and _mostly_repeats(sample, samples[sample.with_rank]):
            other = ranked[sample.with_rank].name
            is_namesake = are_namesakes(name, other, store.seed.contract.feed.period)
            if sample.shared >= (FEWEST_SHARED_BY_NAMESAKES if is_namesake else FEWEST_SHARED_ROWS):
                share = f"{sample.shared / sample.distinct:.0%}"
                message = f"{share} of its rows are in {other} or another file, and would count twice"
                found[name] = Finding(name, "overlap", message, REMEDY)
    yield from (found[name] for name in sorted(found))


def _is_marked(name: str) -> bool:
    return bool(VERSION_MARK.search(stem_of(name)))


def _is_doubled(sample: Sample) -> bool:
    return sample.distinct >= FEWEST_SHARED_ROWS and sample.rows >= 2 * DISTINCT_SHARE * sample.distinct


def _mostly_repeats(sample: Sample, other: Sample) -> bool:
    is_most = 2 * sample.shared > sample.distinct or 2 * (sample.with_rows or 0) > other.distinct
    return is_most and sample.is_varied and other.is_varied


def _samples(store: Store, ranked: Sequence[Stored]) -> dict[int, Sample]:
    """Rows are picked by their hash, so that a row is picked in every file or in none."""
    one_in = 1 + sum(file.rows for file in ranked) // MOST_ROWS_COMPARED
    ranks = ", ".join(f"({sql.literal(file.name)}, {rank})" for rank, file in enumerate(ranked))
    found = store.connection.execute(f"""
        with coded as (select _airlock_file, hash(hash({row_values(store)})) as code from ({store.all_rows(ranked)})),
        sampled as (
            select rank, code, count(*) as copies
            from coded inner join (values {ranks}) as ranks (_airlock_file, rank) using (_airlock_file)
            where code % {one_in} = 0
            group by all
        ),
        sizes as (select rank, sum(copies) as row_count, count(*) as size from sampled group by rank),
        shared as (
            select rank, first_rank, count(*) as shared
            from (select rank, min(rank) over (partition by code) as first_rank from sampled)
            where rank > first_rank
            group by all
        )
        select rank, row_count, size, coalesce(sum(shared), 0), arg_max(first_rank, (shared, first_rank)), max(shared)
        from sizes left join shared using (rank)
        group by all""")
    return {rank: Sample(*figures) for rank, *figures in found.fetchall()}


def _versions(store: Store, ranked: Sequence[Stored], new: set[str]) -> Iterator[Finding]:
    """Files such as `march.csv` and `march_v2.csv`, in which some column of ids has mostly the same values."""
    by_stem: dict[str, list[Stored]] = {}
    for file in ranked:
        by_stem.setdefault(VERSION_MARK.sub("", stem_of(file.name)), []).append(file)
    for other, *later in by_stem.values():
        for file in later:
            if file.name in new and (column := _shared_ids(store, file, other)):
                message = f"it is named as a version of {other.name}, and repeats that file's values of {column}"
                yield Finding(file.name, "overlap", message, REMEDY)


def _shared_ids(store: Store, file: Stored, other: Stored) -> str | None:
    fewest = max(FEWEST_SHARED_BY_NAMESAKES, min(file.rows, other.rows) // 2 + 1)
    for column in store.seed.contract.columns:
        own, theirs = (
            f"select distinct {sql.identifier(column.name)} from ({store.all_rows([each])})" for each in (file, other)
        )
        if sql.first_row(store.connection, f"select count(*) from ({own} intersect {theirs})")[0] >= fewest:
            return column.name
    return None
