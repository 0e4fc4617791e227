"""The options that say how files are written. Each is a setting of the contract, too."""

from argparse import ArgumentParser, Namespace

from dbt_airlock.settings.schema import Layout, Spelling


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how the files are written")
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    group.add_argument("--delimiter", help="if not a comma, semicolon, tab or pipe")
    group.add_argument("--quote", default='"', help="the quote character; '' for files that quote nothing")
    group.add_argument("--header-line", type=int, metavar="N", help="where the header is, if it is not found")
    group.add_argument("--sheet", help="the workbook's sheet, if several hold a table")
    group.add_argument("--missing", action="append", default=[], metavar="WORD", help="a word for missing, such as NA")
    group.add_argument("--date-format", action="append", default=[], metavar="FORMAT", help="such as %%d/%%m/%%Y")
    group.add_argument("--decimal-mark", metavar="MARK")
    group.add_argument("--thousands-mark", metavar="MARK")
    group.add_argument("--time-zone", metavar="ZONE", help="of times with no offset, which are then turned to UTC")


def layout_of(given: Namespace) -> Layout:
    delimiter = "\t" if given.delimiter == "\\t" else given.delimiter
    return Layout(given.encoding, delimiter, given.quote, given.header_line, given.sheet)


def spelling_of(given: Namespace) -> Spelling:
    return Spelling(
        missing=tuple(given.missing),
        decimal_mark=given.decimal_mark,
        thousands_mark=given.thousands_mark,
        date_formats=tuple(given.date_format),
        time_zone=given.time_zone,
    )
