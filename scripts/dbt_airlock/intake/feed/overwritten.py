"""Under `upsert`, a delivered file that was overwritten by one with other keys, so that its rows would be lost."""

from collections.abc import Iterator, Sequence

from dbt_airlock import sql
from dbt_airlock.intake.finding import Finding
from dbt_airlock.intake.seals import key_hash
from dbt_airlock.intake.store import Store, Stored

REMEDY = (
    "Put it back, and give the new file a name of its own. If each file is the whole table, set `mode: snapshot`. "
    "If this is meant, build once with the file's name in `airlock_forget_files`."
)


def overwritten(store: Store, files: Sequence[Stored]) -> Iterator[Finding]:
    now = {file.name: file for file in files}
    for before in store.seed.past.delivered:
        file, keys = now.get(before.file), before.profile.keys if before.profile else []
        if file and file.rows and file.sha256 != before.sha256 and keys:
            found = f"select count(distinct {key_hash(store)}) from ({store.all_rows(files)})"
            (kept,) = sql.first_row(store.connection, f"{found} where {key_hash(store)} in ({sql.literals(keys)})")
            if kept < (1 - store.seed.contract.feed.max_shrink) * len(keys):
                share = f"about {1 - kept / len(keys):.0%}"
                message = f"the file was overwritten, and {share} of the keys that it had are in no file any more"
                yield Finding(file.name, "overwritten", message, REMEDY)
