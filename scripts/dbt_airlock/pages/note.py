"""What the note asks of the sender, for each way in which a file can depart from its contract."""

from dbt_airlock.pages.changes import Change

REQUESTS = {
    "renamed": "Keep the agreed names, or tell us the new ones first",
    "missing": "Send every agreed column",
    "optional_missing": "Tell us whether these columns are gone for good",
    "new": "Tell us what these new columns mean",
    "unreadable": "Write plain values of the agreed type, with no units or signs, and leave missing ones empty",
    "fraction": "Send whole numbers, or tell us that fractions are possible",
    "decimal_point": "Write whole numbers with no decimal point",
    "mixed_zones": "Give every time its offset, or name the time zone",
    "ragged": "Give every row the header's number of fields, and quote values that hold the delimiter",
    "total_row": "Leave out rows of totals",
    "mixed_order": "Write every date with its day and month in one order",
    "other_order": "Write the dates of every file with day and month in one order",
    "swapped_dates": "Send exports as they are made, without opening them in a spreadsheet",
    "cut_off": "Send the files that were cut off again",
    "unended": "End every file with a line end",
    "merged": "Give every cell its own value, with none merged",
    "skipped_data": "End every file with the same footer, and start no row as a comment does",
    "padded": "Put no space after the delimiter",
    "empty_column": "Fill these columns, or tell us why they are empty",
    "overlap": "Send each row once, and a corrected file under its old name",
    "repeat": "Send the right file in place of the copy",
    "unordered": "Put each file's date in its name, with one file for each date",
    "undated": "Say in each row when it was changed",
    "no_rows": "Tell us when a period has no rows",
    "unreadable_file": "Send the files that could not be read again",
}


def requests_of(changes: list[Change]) -> list[tuple[str, list[str]]]:
    """Each request, with the columns that it is about."""
    columns: dict[str, list[str]] = {}
    for change in (change.first for change in changes if change.first.kind in REQUESTS):
        names = columns.setdefault(change.kind, [])
        if change.column_name and change.column_name not in names:
            names.append(change.column_name)
    return [(REQUESTS[kind], names) for kind, names in columns.items()]
