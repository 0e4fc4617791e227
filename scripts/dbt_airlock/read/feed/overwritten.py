"""How many of a delivered file's rows are gone once it is overwritten. A model that sums them would not show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from math import sqrt
from statistics import fmean

from dbt_airlock import sql
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.read.store import Loss, SeedTables, Stored

SAMPLE_ROWS = 100
MOST_LEADING_COLUMNS = 4
DEVIATIONS = 3.1
GOLDEN_RATIO = 0.6180339887
"""The fractions of its multiples are evenly spread, whichever lines of a file have rows."""


def sampled(store: SeedTables, files: Sequence[Stored]) -> list[Stored]:
    """All of a seed's files, each with hashes of what identifies some of its rows."""
    if store.seed.contract.feed.mode == "snapshot":
        return list(files)
    sizes = ", ".join(f"({sql.literal(file.name)}, {file.rows})" for file in files)
    sample = f"""
        from ({store.all_rows(files)})
        inner join (values {sizes}) as sizes (_airlock_file, _airlock_rows) using (_airlock_file)
        where (_airlock_line * {GOLDEN_RATIO}::double) % 1 * _airlock_rows < {SAMPLE_ROWS}"""
    identities = _identities(store, sample, is_lone=len(files) == 1)
    rows = store.connection.execute(f"select _airlock_file, {', '.join(map(_hash_of, identities))} {sample}").fetchall()
    # The first identity that tells the most rows apart, within files and between them.
    best = max(range(len(identities)), key=lambda nth: len({row[1 + nth] for row in rows}))
    keys = defaultdict(list)
    for name, *hashes in rows:
        keys[name].append(hashes[best])
    return [replace(file, identity=identities[best], keys=sorted(keys[file.name])) for file in files]


def _identities(store: SeedTables, sample: str, is_lone: bool) -> list[list[str]]:
    """The key. Without one, the first date and the first few columns, since a correction may change the others."""
    seed, columns = store.seed, store.seed.contract.columns
    if key := seed.contract.key or [column.name for column in columns if column.name.lower() in seed.past.unique]:
        return [list(key)]
    leading = [column.name for column in columns[:MOST_LEADING_COLUMNS]]
    period = [column.name for column in columns if column.kind in ("date", "timestamp")][:1]
    # With no other file to compare it with, a column that has one value may be what says which week a file is of.
    if is_lone:
        names = [*period, *leading]
        tests = ", ".join(f"count(*) > 1 and count(distinct {sql.identifier(name)}) = 1" for name in names)
        constants = list(compress(names, sql.first_row(store.connection, f"select {tests} {sample}")))
        period += [] if period and period[0] in constants else constants
    return [list(dict.fromkeys([*leading[:width], *period])) for width in range(1, len(leading) + 1)]


def _hash_of(names: Sequence[str]) -> str:
    return f"left(md5(concat_ws(chr(31), {', '.join(map(sql.identifier, names))})), 12)"


def losses(store: SeedTables, files: Sequence[Stored]) -> dict[str, Loss]:
    """`files` are in order. A row may move to another file, but an update is not made good by an earlier one."""
    mode, delivered, found = store.seed.contract.feed.mode, store.seed.past.checksums, {}
    places = {file.name: place for place, file in enumerate(files)}
    for before in store.seed.past.delivered:
        place, profile = places.get(before.file), before.profile or Profile()
        if place is None or files[place].sha256 == before.sha256 or mode == "snapshot":
            continue
        if not (identity := _identity_of(store, profile)):
            # Rows that cannot be looked for are not known to have stayed.
            found[before.file] = Loss(share=1, moved=0, columns="", most=1)
            continue
        holders = files_with(store, profile, files[place:] if mode == "upsert" else files)
        known = {before.file, *(file.name for file in files if (file.name, file.sha256) in delivered)}
        gone = fmean(key not in holders for key in profile.keys)
        moved = fmean(key in holders and known.isdisjoint(holders[key]) for key in profile.keys)
        is_guessed = not (store.seed.contract.key or store.seed.past.unique)
        columns = ", ".join(identity) + ", since no `key` is declared" * is_guessed
        found[before.file] = Loss(gone, moved, columns, _at_most(gone, len(profile.keys), profile.rows))
    return found


def _at_most(share: float, sampled: int, rows: int) -> float:
    """Wilson's upper bound, which a true share passes about once in a thousand times."""
    if sampled >= rows:
        return share
    margin = DEVIATIONS**2 / sampled
    return (share + margin / 2 + sqrt(margin * share * (1 - share) + margin**2 / 4)) / (1 + margin)


def _identity_of(store: SeedTables, profile: Profile) -> Sequence[str]:
    """Nothing, if the profile has no sample, or the contract no longer has its columns."""
    contract = store.seed.contract
    identity = profile.identity or contract.key or []
    return identity if profile.keys and {*identity} <= {column.name for column in contract.columns} else []


def files_with(store: SeedTables, profile: Profile, files: Sequence[Stored]) -> dict[str, list[str]]:
    """For each sampled row that is still in these files, the names of those that have it."""
    if not (identity := _identity_of(store, profile)):
        return {}
    query = f"""
        select {_hash_of(identity)} as _airlock_key, list(distinct _airlock_file)
        from ({store.all_rows(files)})
        where _airlock_key in ({sql.literals(profile.keys)})
        group by 1"""
    return dict(store.connection.execute(query).fetchall())
