"""A new file that mostly repeats rows, its own or another's, where no key would show it. overlaps.sql finds them."""

import re
from collections.abc import Iterator, Sequence

from dbt_airlock import sql
from dbt_airlock.read.feed.copies import are_namesakes
from dbt_airlock.read.feed.order import stem_of
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.seals import row_values
from dbt_airlock.read.store import SeedTables, Stored

MOST_ROWS_COMPARED = 500_000
VERSION_MARK = re.compile(
    r"^copy of |(?:[ _.-]*\(\d+\)|[ _.-]+(?:(?:v|ver|version|rev) ?\d+|copy|final|new|old|fixed|corrected|correction"
    r"|revised|updated|amended|resend|resent))+$"
)
MAY_REPEAT = "If rows may repeat, give matches_header `on_overlap: pass`."
REMEDY = (
    "If it replaces that file, move it over that one. If each file is the whole table, set `mode: snapshot`. "
    + MAY_REPEAT
)


def overlaps(store: SeedTables, files: Sequence[Stored]) -> Iterator[Remark]:
    """`files` are in order. A row belongs to the first file that has it, and those that readers have come first."""
    delivered = store.seed.past.checksums
    ranked = sorted(files, key=lambda file: ((file.name, file.sha256) not in delivered, _is_marked(file.name)))
    new = {file.name for file in files if (file.name, file.sha256) not in delivered}
    if len(ranked) < 2 or not new:
        return
    found = {each.file: each for each in [*_versions(store, ranked, new), *_repeating(store, ranked, new)]}
    yield from (found[name] for name in sorted(found))


def _is_marked(name: str) -> bool:
    return bool(VERSION_MARK.search(stem_of(name)))


def _repeating(store: SeedTables, ranked: Sequence[Stored], new: set[str]) -> Iterator[Remark]:
    coded = f"select _airlock_file as file, hash(hash({row_values(store)})) as code from ({store.all_rows(ranked)})"
    facts = {
        "files": [{"file": file.name, "rank": rank, "is_new": file.name in new} for rank, file in enumerate(ranked)],
        "one_in": 1 + sum(file.rows for file in ranked) // MOST_ROWS_COMPARED,
    }
    found = store.connection.execute(sql.beside(__file__, "overlaps", coded_rows=coded), facts)
    for name, other, share, is_enough in found.fetchall():
        if other is None:
            message = "it has its rows twice, and no other file repeats its rows"
            yield Remark(name, "overlap", message, f"Ask the sender for it again. {MAY_REPEAT}")
        elif is_enough or are_namesakes(name, other, store.seed.contract.feed.period):
            message = f"{share:.0%} of its rows are in {other} or another file, and would count twice"
            yield Remark(name, "overlap", message, REMEDY)


def _versions(store: SeedTables, ranked: Sequence[Stored], new: set[str]) -> Iterator[Remark]:
    """Files such as `march.csv` and `march_v2.csv`, in which some column of ids has mostly the same values."""
    by_stem: dict[str, list[Stored]] = {}
    for file in ranked:
        by_stem.setdefault(VERSION_MARK.sub("", stem_of(file.name)), []).append(file)
    for other, *later in by_stem.values():
        for file in later:
            if file.name in new and (column := _shared_ids(store, file, other)):
                message = f"it is named as a version of {other.name}, and repeats that file's values of {column}"
                yield Remark(file.name, "overlap", message, REMEDY)


def _shared_ids(store: SeedTables, file: Stored, other: Stored) -> str | None:
    names = [column.name for column in store.seed.contract.columns]
    texts = ", ".join(f"cast({name} as varchar) as {name}" for name in map(sql.identifier, names))
    rows = {"own_rows": store.all_rows([file]), "other_rows": store.all_rows([other])}
    facts = {"names": names, "fewer_rows": min(file.rows, other.rows)}
    found = store.connection.execute(sql.beside(__file__, "versions", texts=texts, **rows), facts).fetchone()
    return found[0] if found else None
