"""What a person has to do about a failure, in words that quote no value."""

import re
import shlex
from dataclasses import dataclass
from urllib.parse import quote

from dbt_airlock.report import Failure
from dbt_airlock.words import counted

PLAIN_NAME = re.compile(r"(?!-)(?:[\w.,+=():/-] ?)+")
SEND_AGAIN = "Have it sent again."
SEE_REPORT = "The build's output and the JSON report give the remedy."
FILE_FAULTS = {
    "missing": ("it lacks columns", "Have it sent again, or give the columns aliases."),
    "renamed": ("columns seem to be renamed", "If they only were, give them aliases."),
    "optional_missing": ("it lacks optional columns", SEND_AGAIN),
    "new": ("it has columns that the contract lacks", "Add them to the contract, or have it sent again."),
    "no_rows": ("it has no rows", SEND_AGAIN),
    "cut_off": ("it seems to be cut off", SEND_AGAIN),
    "unended": ("it may be cut off", SEND_AGAIN),
    "unreadable_file": ("it cannot be read as a table", SEE_REPORT),
    "empty_column": ("a column is wholly empty", "Ask the sender."),
    "overlap": ("it repeats rows", "If it replaces another file, move it over that one. Otherwise remove it."),
    "unordered": ("its place in the order of the files cannot be told", "Rename or remove it, or set `period`."),
    "far_ahead": ("its period is far in the future", "Rename it."),
    "undated": ("some rows do not say when they were changed", "Ask the sender to fill that in."),
}


@dataclass(frozen=True)
class Need:
    key: str
    message: str
    remedy: str = ""
    since: str | None = None
    is_held: bool = False


def need_of(dataset: str, failure: Failure) -> Need:
    place, is_held = failure.batch or failure.table, failure.action == "hold_batch"
    subject = f"{dataset} {_as_argument(str(failure.table if failure.is_releasable and failure.rule else place))}"
    accept = f"If it is right, run `airlock release {subject}` with a --reason." if failure.is_releasable else ""
    if failure.rule is None:
        lead = f"{failure.batch}: " if failure.action == "passed_over" else ""
        return Need(failure.key, lead + failure.summary, accept, failure.since)
    if failure.kinds == ["missing_period"]:
        remedy = f"Ask the sender for it. If there is none, run `airlock dismiss {subject}` with a --reason."
        message = f"{place}: no file has arrived (rule {failure.rule})."
        return Need(failure.key, message, remedy, failure.since, is_held)

    cause, remedy = _file_fault(failure) if failure.kinds else _broken_rule(dataset, failure)
    verb = "is held" if is_held else "stops the dataset"
    if is_held:
        remedy += f" Or run `airlock release {subject}` or `airlock dismiss {subject}` with a --reason."
    message = f"{place} {verb}: {cause} (rule {failure.rule})."
    return Need(failure.key, message, f"{remedy} {accept}".rstrip(), failure.since, is_held)


def _as_argument(name: str) -> str:
    """A name that a chat service, a terminal or a parser of options would act on is given as in a URL."""
    if PLAIN_NAME.fullmatch(name):
        return shlex.quote(name)
    return re.sub("^-", "%2D", quote(name, safe="")).replace("~", "%7E") + " --encoded"


def _file_fault(failure: Failure) -> tuple[str, str]:
    faults = [FILE_FAULTS.get(kind, ("it needs a setting to be read right", SEE_REPORT)) for kind in failure.kinds]
    causes, remedies = (dict.fromkeys(each) for each in zip(*faults, strict=True))
    columns = f" ({', '.join(failure.columns)})" if failure.columns else ""
    return ", and ".join(causes) + columns, " ".join(remedies)


def _broken_rule(dataset: str, failure: Failure) -> tuple[str, str]:
    columns = f" in {', '.join(failure.columns)}" if failure.columns else ""
    count = f"{counted(failure.count, 'failure')}{columns}; " if failure.count else ""
    return count + failure.summary, f"Have the data mended: `airlock rejects {dataset}` writes the bad rows."
