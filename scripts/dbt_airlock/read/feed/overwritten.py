"""How many of a delivered file's rows are gone once it is overwritten. A model that sums them would not show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dbt_airlock import sql
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.read.store import Loss, Seed, Store, Stored

SAMPLE_ROWS = 100
MOST_LEADING_COLUMNS = 4
GOLDEN_RATIO = 0.6180339887
"""The fractions of its multiples are evenly spread, whichever lines of a file have rows."""


def sampled(store: Store, files: Sequence[Stored]) -> list[Stored]:
    """All of a seed's files, each with hashes of what identifies some of its rows."""
    if store.seed.contract.feed.mode == "snapshot":
        return list(files)
    identities = _identities(store.seed)
    sizes = ", ".join(f"({sql.literal(file.name)}, {file.rows})" for file in files)
    query = f"""
        select _airlock_file, {", ".join(map(_hash_of, identities))}
        from ({store.all_rows(files)})
        inner join (values {sizes}) as sizes (_airlock_file, _airlock_rows) using (_airlock_file)
        where (_airlock_line * {GOLDEN_RATIO}::double) % 1 * _airlock_rows < {SAMPLE_ROWS}"""
    rows = store.connection.execute(query).fetchall()
    # The first identity that tells the most rows apart, within files and between them.
    best = max(range(len(identities)), key=lambda nth: len({row[1 + nth] for row in rows}))
    keys = defaultdict(list)
    for name, *hashes in rows:
        keys[name].append(hashes[best])
    return [replace(file, identity=identities[best], keys=sorted(keys[file.name])) for file in files]


def _identities(seed: Seed) -> list[list[str]]:
    """The key. Without one, the first date and the first few columns, since a correction may change the others."""
    columns = seed.contract.columns
    if key := seed.contract.key or [column.name for column in columns if column.name.lower() in seed.past.unique]:
        return [list(key)]
    leading = [column.name for column in columns[:MOST_LEADING_COLUMNS]]
    first_date = [column.name for column in columns if column.kind in ("date", "timestamp")][:1]
    return [list(dict.fromkeys([*leading[:width], *first_date])) for width in range(1, len(leading) + 1)]


def _hash_of(names: Sequence[str]) -> str:
    return f"left(md5(concat_ws(chr(31), {', '.join(map(sql.identifier, names))})), 12)"


def losses(store: Store, files: Sequence[Stored]) -> dict[str, Loss]:
    """`files` are in order. A row may move to another file, but an update is not made good by an earlier one."""
    contract, delivered, found = store.seed.contract, store.seed.past.checksums, {}
    places = {file.name: place for place, file in enumerate(files)}
    for before in store.seed.past.delivered:
        place, profile = places.get(before.file), before.profile or Profile()
        identity = profile.identity or contract.key
        is_comparable = profile.keys and identity and {*identity} <= {column.name for column in contract.columns}
        if place is None or files[place].sha256 == before.sha256 or not is_comparable:
            continue
        sought_in = files[place:] if contract.feed.mode == "upsert" else files
        known = [file for file in sought_in if file.name == before.file or (file.name, file.sha256) in delivered]
        gone, not_in_known = (_share_missing(store, profile.keys, identity, each) for each in (sought_in, known))
        found[before.file] = Loss(gone, not_in_known - gone, ", ".join(identity))
    return found


def _share_missing(store: Store, hashes: Sequence[str], identity: Sequence[str], files: Sequence[Stored]) -> float:
    query = f"""
        select avg(case when sampled in (select {_hash_of(identity)} from ({store.all_rows(files)})) then 0 else 1 end)
        from (select unnest([{sql.literals(hashes)}]) as sampled)"""
    return float(sql.first_row(store.connection, query)[0])
