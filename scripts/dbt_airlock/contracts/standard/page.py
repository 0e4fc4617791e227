"""A contract as a page for whoever sends the files or reads the tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from dbt_airlock.contracts.standard import portable
from dbt_airlock.contracts.standard.subject import Subject
from dbt_airlock.contracts.standard.writing import CONSEQUENCES
from dbt_airlock.read.contract import read_type
from dbt_airlock.templating import Markdown, code, render

TYPES = {
    "text": "Text",
    "integer": "A whole number",
    "double": "A number",
    "boolean": "True or false",
    "date": "A date",
    "timestamp": "A date and time",
    "time": "A time of day",
}
SAYINGS = {
    "period": "Each file's name has its date in the form {}.",
    "encoding": "The encoding is {}.",
    "delimiter": "The delimiter is {}.",
    "quote": "The quote character is {}.",
    "escape": "The escape character is {}.",
    "header_line": "The header is on line {}.",
    "footer_lines": "The last {} rows are not data.",
    "comment": "Lines that start with {} are not data.",
    "sheet": "The table is in the sheet {}.",
    "members": "In a .zip, the data is in {}.",
    "aliases": "It may also be called {}.",
    "missing": "A missing value may be written as {}.",
    "decimal_mark": "The decimal mark is {}.",
    "thousands_mark": "Thousands are marked with {}.",
    "strip_prefix": "A number may start with {}.",
    "strip_suffix": "A number may end with {}.",
    "negative": "A negative number may be written as {}.",
    "positive": "A positive number may be written as {}.",
    "date_formats": "Dates may have the form {}.",
    "time_zone": "Times with no offset are in {}.",
}
WHOLE_SAYINGS = {
    ("mode", "append"): "Each file adds to the earlier ones. A corrected file keeps its old name.",
    ("mode", "snapshot"): "Each file is the whole table, and replaces the earlier ones.",
    ("mode", "upsert"): "A row replaces any earlier one with the same key.",
    ("optional", "True"): "A file may lack this column.",
    ("header_line", "0"): "There is no header, so the columns must be in this order.",
}
FOR_THE_RECEIVER = ("header", "key", "batch", "ignore", "quiet_seconds", "keep_copies", "trim", "optional")


def page_of(subject: Subject, mark: str, version: str) -> str:
    return render(
        "contract.md",
        subject=subject,
        mark=Markdown(mark),
        version=version,
        consequences=CONSEQUENCES,
        type_in_words=_type_in_words,
        sayings=lambda settings: list(_sayings(settings)),
    )


def _type_in_words(data_type: str, is_of_feed: bool) -> str:
    data_type = read_type(data_type) if is_of_feed else data_type
    if data_type.startswith("decimal("):
        return f"A number with up to {data_type.rstrip(')').rpartition(',')[2]} decimal places"
    return TYPES.get(data_type, data_type)


def _sayings(settings: Mapping[str, Any]) -> Iterator[Markdown]:
    for key, value in settings.items():
        shown = " or ".join(code(each if str(each).strip() == str(each) else repr(each)) for each in _listed(value))
        if (key, str(value)) in WHOLE_SAYINGS:
            yield Markdown(WHOLE_SAYINGS[key, str(value)])
        elif key in portable.OF_A_FEED | portable.OF_A_COLUMN and key not in FOR_THE_RECEIVER:
            yield Markdown(SAYINGS.get(key, f"The setting `{key}` is {{}}.").format(shown))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
