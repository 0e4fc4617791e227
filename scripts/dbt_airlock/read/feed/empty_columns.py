"""A column that a new file leaves wholly empty. empty_columns.sql says when that is no chance."""

from collections.abc import Iterator, Sequence

from dbt_airlock import sql
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.store import SeedTables, Stored

REMEDY = "Ask the sender. If it can be empty, give matches_header `on_empty_column: warn` for one build."


def empty_columns(store: SeedTables, files: Sequence[Stored], unread: set[tuple[str, str | None]]) -> Iterator[Remark]:
    """`files` are in order. `unread` are the files and columns with values that did not parse.

    The history that was given to `airlock learn` is left to the rules that were learnt from it.
    """
    past, present = store.seed.past, {(file.name, file.sha256): file.profile for file in files}
    had = [present.get((each.file, each.sha256)) or each.profile or Profile() for each in past.delivered]
    delivered = past.checksums
    new = [(place, file.profile) for place, file in enumerate(files) if (file.name, file.sha256) not in delivered]
    if not any(profile.rows in profile.missing.values() for _, profile in new):
        return
    profiles = list(enumerate([*((-1, profile) for profile in had), *new]))
    facts = {
        "files": [{"id": id, "place": place, "row_count": each.rows} for id, (place, each) in profiles if each.rows],
        "gaps": [
            {"id": id, "name": name, "missing": n} for id, (_, each) in profiles for name, n in each.missing.items()
        ],
        "names": [column.name for column in store.seed.contract.columns],
    }
    taught = max((place for place, file in enumerate(files) if file.name in past.taught_until), default=-1)
    for place, name, filled in store.connection.execute(sql.beside(__file__, "empty_columns"), facts).fetchall():
        file = files[place]
        if place > taught and name in (file.positions or {}) and (file.name, name) not in unread:
            share = f"at least {int(100 * filled)}%"
            message = f"column {name} is empty in all {file.rows} rows, and the files before fill {share} of it"
            yield Remark(file.name, "empty_column", message, REMEDY, name)
