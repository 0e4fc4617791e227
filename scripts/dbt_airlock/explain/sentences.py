"""The words of every finding, by its code. A reason to stop has its sentence beside its query, in the dbt package.

`{count:row}` gives "3 rows", and `{names}` the first few of a list. A part in brackets is left out unless each
parameter in it has a value. A flag decides only that, and prints nothing.
"""

from typing import NamedTuple


class Sentence(NamedTuple):
    message: str
    remedy: str = ""


def _likewise(noun: str) -> str:
    return f"[. The same goes for {{second}}][. The same goes for {{others:more {noun}}}, up to {{last}}]"


_BROKEN = "{table}: {reason}[{varies}, or the like]"
_RELEASED = "[{is_released} (released)]"
_FIRST = " (first: {first}[; also in {also}])" + _RELEASED
_MEND = "[{remedy}][{lacks_remedy}Mend the data, or the rule if it is wrong.][ The rule is {label}, in {path}.]"
_CAUSE = "[{failures:failure}][ in {columns}][{is_counted}; ]{cause}[ ({in_columns})] (rule {rule})."
_REJECTS = "[{remedy}][Have the data mended: `airlock rejects {rejects}` writes the bad rows.]"
_ACCEPT = "[ If it is right, run `airlock release {releasable}` with a --reason.]"

SENTENCES = {
    # What a rule found.
    "broken_rows": Sentence(_BROKEN + ": {failures:,} of {examined:row}" + _FIRST, _MEND),
    "broken_some_rows": Sentence(_BROKEN + ": {failures:row}" + _FIRST, _MEND),
    "broken_whole": Sentence("{table}[ {batch}]: {reason}" + _likewise("batch") + _RELEASED, _MEND),
    # The page groups them by column, for someone who has not read the rule.
    "broken_column": Sentence(
        "{place}: {fault}[. That is the first of {rows:such row}][. That is the first of {cases:such case}]"
        "[ in {batches:batch}][ in {files:file}][. {also} has {repeats:,} of them]",
        "[{remedy}]",
    ),
    "bad_file": Sentence("{file}: {fault}" + _likewise("file"), "[{remedy}]"),
    "unstored_rows": Sentence(
        "{table}: {label} got {failures:result}", "To keep its rows in quarantine, give it `store_failures: true`."
    ),
    "rule_error": Sentence("{label} could not run: {error}", "The rule is in {path}."),
    "unjudged_measurements": Sentence("{table}: {label} left {count:measurement} unjudged (first: {first})"),
    "no_values": Sentence("{table}: {label} found no values to judge, in one of its columns or in all"),
    "no_rows": Sentence("{table}: {label} had no rows to judge"),
    # What the gate found, and what lies in an inbox.
    "problem": Sentence("{problem}"),
    "repeated_problem": Sentence("{problem}" + _likewise("batch") + "."),
    "not_read": Sentence("{file}: {fault}[. Likewise: {others}]", "[{remedy}]"),
    "replaced_file": Sentence(
        "{file} was replaced since the last delivery: it has {rows:row}, and had {before:,}.[ Also replaced: {others}.]"
    ),
    "shrunken_archive": Sentence("readers have {gone}, which {archive} no longer holds"),
    "dismissed_batch": Sentence("{table} {batch}: it was dismissed, and so stays out"),
    # What needs a person. These are sent in alerts, so they quote no value.
    "open_problem": Sentence("[{file}: ]{summary}", _ACCEPT),
    "open_stop": Sentence("{place} stops the dataset: " + _CAUSE, _REJECTS + _ACCEPT),
    "open_hold": Sentence(
        "{place} is held: " + _CAUSE,
        _REJECTS + " Or run `airlock release {batch}` or `airlock dismiss {batch}` with a --reason." + _ACCEPT,
    ),
    "missing_period": Sentence(
        "{place}: no file has arrived (rule {rule}).",
        "Ask the sender for it. If there is none, run `airlock dismiss {batch}` with a --reason.",
    ),
    "unfinished": Sentence(
        "the build that began at {began} did not finish.",
        "It was killed, locked out, short of disk or unable to start. See dbt's output, and build again.",
    ),
    "never_built": Sentence("no build is on record.", "Run `dbt build`."),
    "too_old": Sentence(
        "no build has finished since {last}.", "See whether the schedule still runs, or a build hangs."
    ),
    "gone": Sentence("the files of version {version} are gone.", "Build again."),
    "rollback": Sentence("a rollback did not finish.", "Run `airlock rollback` again, or end it."),
}


class FileFault(NamedTuple):
    """A way in which a file can depart from its contract."""

    request: str
    """What the note asks of the sender."""
    cause: str = "it needs a setting to be read right"
    """For an alert, since the loader's own message may quote a value."""
    remedy: str = "The build's output and the JSON report give the remedy."


_SEND_AGAIN = "Have it sent again."
FILE_FAULTS = {
    "renamed": FileFault(
        "Keep the agreed names, or tell us the new ones first",
        "columns seem to be renamed",
        "If they only were, give them aliases.",
    ),
    "missing": FileFault(
        "Send every agreed column", "it lacks columns", "Have it sent again, or give the columns aliases."
    ),
    "optional_missing": FileFault(
        "Tell us whether these columns are gone for good", "it lacks optional columns", _SEND_AGAIN
    ),
    "new": FileFault(
        "Tell us what these new columns mean",
        "it has columns that the contract lacks",
        "Add them to the contract, or have it sent again.",
    ),
    "unreadable": FileFault(
        "Write plain values of the agreed type, with no units or signs, and leave missing ones empty"
    ),
    "fraction": FileFault("Send whole numbers, or tell us that fractions are possible"),
    "decimal_point": FileFault("Write whole numbers with no decimal point"),
    "mixed_zones": FileFault("Give every time its offset, or name the time zone"),
    "ragged": FileFault("Give every row the header's number of fields, and quote values that hold the delimiter"),
    "total_row": FileFault("Leave out rows of totals"),
    "mixed_order": FileFault("Write every date with its day and month in one order"),
    "other_order": FileFault("Write the dates of every file with day and month in one order"),
    "swapped_dates": FileFault("Send exports as they are made, without opening them in a spreadsheet"),
    "cut_off": FileFault("Send the files that were cut off again", "it seems to be cut off", _SEND_AGAIN),
    "unended": FileFault("End every file with a line end", "it may be cut off", _SEND_AGAIN),
    "merged": FileFault("Give every cell its own value, with none merged"),
    "skipped_data": FileFault("End every file with the same footer, and start no row as a comment does"),
    "padded": FileFault("Put no space after the delimiter"),
    "empty_column": FileFault(
        "Fill these columns, or tell us why they are empty", "a column is wholly empty", "Ask the sender."
    ),
    "overlap": FileFault(
        "Send each row once, and a corrected file under its old name",
        "it repeats rows",
        "If it replaces another file, move it over that one. Otherwise remove it.",
    ),
    "repeat": FileFault("Send the right file in place of the copy"),
    "unordered": FileFault(
        "Put each file's date in its name, with one file for each date",
        "its place in the order of the files cannot be told",
        "Rename or remove it, or set `period`.",
    ),
    "far_ahead": FileFault("", "its period is far in the future", "Rename it."),
    "undated": FileFault(
        "Say in each row when it was changed",
        "some rows do not say when they were changed",
        "Ask the sender to fill that in.",
    ),
    "no_rows": FileFault("Tell us when a period has no rows", "it has no rows", _SEND_AGAIN),
    "unreadable_file": FileFault("Send the files that could not be read again", "it cannot be read as a table"),
}
