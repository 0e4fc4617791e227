"""How many of a delivered file's rows are gone once it is overwritten. A model that sums them would not show it."""

from collections.abc import Sequence
from dataclasses import replace

from dbt_airlock import sql
from dbt_airlock.read.contract import Contract
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.read.store import Loss, Store, Stored

SAMPLE_ROWS = 100
MOST_LEADING_COLUMNS = 4


def sampled(store: Store, files: Sequence[Stored]) -> list[Stored]:
    """These files, each with hashes of what identifies some of its rows, which are evenly spread."""
    if not files or store.seed.contract.feed.mode == "snapshot":
        return list(files)
    identities = _identities(store.seed.contract)
    steps = ", ".join(f"({sql.literal(file.name)}, {1 + max(file.rows - 1, 0) // SAMPLE_ROWS})" for file in files)
    query = f"""
        select _airlock_file, list([{", ".join(map(_hash_of, identities))}] order by _airlock_line)
        from ({store.all_rows(files)})
        inner join (values {steps}) as steps (_airlock_file, _airlock_step) using (_airlock_file)
        where _airlock_line % _airlock_step = 0
        group by _airlock_file"""
    samples = dict(store.connection.execute(query).fetchall())
    return [_with_sample(file, identities, samples[file.name]) if file.name in samples else file for file in files]


def _with_sample(file: Stored, identities: Sequence[Sequence[str]], rows: Sequence[Sequence[str]]) -> Stored:
    """By the first identity that tells the most rows apart."""
    identity, hashes = max(zip(identities, zip(*rows, strict=True), strict=True), key=lambda pair: len(set(pair[1])))
    return replace(file, identity=list(identity), keys=sorted(hashes))


def _identities(contract: Contract) -> list[list[str]]:
    """The key. Without one, the first date and the first few columns, since a correction may change the others."""
    if contract.key:
        return [list(contract.key)]
    leading = [column.name for column in contract.columns[:MOST_LEADING_COLUMNS]]
    first_date = [column.name for column in contract.columns if column.kind in ("date", "timestamp")][:1]
    return [list(dict.fromkeys([*leading[:width], *first_date])) for width in range(1, len(leading) + 1)]


def _hash_of(names: Sequence[str]) -> str:
    return f"left(md5(concat_ws(chr(31), {', '.join(map(sql.identifier, names))})), 12)"


def losses(store: Store, files: Sequence[Stored]) -> dict[str, Loss]:
    """`files` are in order. A row may move to another file, but an update is not made good by an earlier one."""
    contract, found = store.seed.contract, {}
    places = {file.name: place for place, file in enumerate(files)}
    for before in store.seed.past.delivered:
        place, profile = places.get(before.file), before.profile or Profile()
        identity = profile.identity or contract.key
        is_comparable = profile.keys and identity and {*identity} <= {column.name for column in contract.columns}
        if place is None or files[place].sha256 == before.sha256 or not is_comparable:
            continue
        rows = store.all_rows(files[place:] if contract.feed.mode == "upsert" else files)
        query = f"""
            select avg(case when sampled in (select {_hash_of(identity)} from ({rows})) then 0 else 1 end)
            from (select unnest([{sql.literals(profile.keys)}]) as sampled)"""
        found[before.file] = Loss(sql.first_row(store.connection, query)[0], ", ".join(identity))
    return found
