"""A new file that mostly repeats another's rows, where no key would show it."""

from collections.abc import Iterator, Sequence

from dbt_airlock import sql
from dbt_airlock.intake.feed.copies import are_namesakes
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.store import Store, Stored

MOST_ROWS_COMPARED = 500_000
FEWEST_SHARED_ROWS = 20
FEWEST_SHARED_BY_NAMESAKES = 2
DISTINCT_SHARE = 0.95
"""Rows that often repeat within a file will repeat between files too."""
REMEDY = (
    "If it replaces that file, remove or overwrite that one. If each file is the whole table, set `mode: snapshot`. "
    "If rows may repeat, give matches_header `on_overlap: pass`."
)


def overlaps(store: Store, files: Sequence[Stored]) -> Iterator[Finding]:
    """`files` are in order. A row belongs to the first file that has it, and those that readers have come first."""
    delivered = store.seed.past.checksums
    ranked = sorted(files, key=lambda file: (file.name, file.sha256) not in delivered)
    if len(ranked) < 2 or (ranked[-1].name, ranked[-1].sha256) in delivered:
        return
    one_in = 1 + sum(file.rows for file in files) // MOST_ROWS_COMPARED
    ranks = ", ".join(f"({sql.literal(file.name)}, {rank})" for rank, file in enumerate(ranked))
    pairs = store.connection.execute(f"""
        with coded as (select _airlock_file, hash(hash({store.values})) as code from ({store.all_rows(files)})),
        sampled as (
            select rank, code, count(*) as copies
            from coded inner join (values {ranks}) as ranks (_airlock_file, rank) using (_airlock_file)
            where code % {one_in} = 0
            group by all
        ),
        sizes as (select rank, count(*) as size, count(*) >= {DISTINCT_SHARE} * sum(copies) as is_varied
            from sampled group by rank),
        shared as (
            select rank, first_rank, count(*) as shared
            from (select rank, min(rank) over (partition by code) as first_rank from sampled)
            where rank > first_rank
            group by all
        )
        select shared.rank, arg_max(first_rank, (shared, first_rank)), sum(shared), min(own.size)
        from shared
        inner join sizes as own on shared.rank = own.rank
        inner join sizes as theirs on shared.first_rank = theirs.rank
        where own.is_varied and theirs.is_varied
        group by 1
        having 2 * sum(shared) > min(own.size) or bool_or(2 * shared > theirs.size)
        order by 1""").fetchall()
    for rank, first_rank, shared, size in pairs:
        file, other = ranked[rank], ranked[first_rank]
        is_namesake = are_namesakes(file.name, other.name, store.seed.contract.feed.period)
        is_telling = shared >= (FEWEST_SHARED_BY_NAMESAKES if is_namesake else FEWEST_SHARED_ROWS)
        if is_telling and (file.name, file.sha256) not in delivered:
            message = f"{shared / size:.0%} of its rows are in {other.name} or another file, and would count twice"
            yield Finding(file.name, "overlap", message, REMEDY)
