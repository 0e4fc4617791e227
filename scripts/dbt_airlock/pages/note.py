"""What the note asks of the sender, for each way in which a file can depart from its contract."""

from dbt_airlock.explain.sentences import FILE_FAULTS
from dbt_airlock.pages.changes import Change

REQUESTS = {kind: fault.request for kind, fault in FILE_FAULTS.items() if fault.request}


def requests_of(changes: list[Change]) -> list[tuple[str, list[str]]]:
    """Each request, with the columns that it is about."""
    columns: dict[str, list[str]] = {}
    for change in (change.first for change in changes if change.first.kind in REQUESTS):
        names = columns.setdefault(change.kind, [])
        if change.column_name and change.column_name not in names:
            names.append(change.column_name)
    return [(REQUESTS[kind], names) for kind, names in columns.items()]
