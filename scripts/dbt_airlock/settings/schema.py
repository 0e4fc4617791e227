"""Every setting under `meta.airlock`, and every var: what it takes, its default and what it means.

After a change here, run `python -m dbt_airlock.settings` in the checkout.
"""

import re
import zoneinfo
from dataclasses import dataclass
from typing import Annotated

from dbt_airlock.errors import AirlockError
from dbt_airlock.settings import periods
from dbt_airlock.settings.types import (
    Anything,
    FailOrWarn,
    Flag,
    Means,
    NameMap,
    Share,
    Text,
    Texts,
    WholeNumber,
    WholeNumbers,
)

MODES = ("append", "snapshot", "upsert")
COUNTED_TIMES = ("epoch_seconds", "epoch_milliseconds", "excel_serial")


def is_clock_format(pattern: str) -> bool:
    return bool(re.search("%-?[HI]", pattern)) and not re.search("%-?[YymdbBj]", pattern)


@dataclass(frozen=True)
class Feed:
    """On a seed: where its files are, and how they add up"""

    files: Annotated[
        Texts,
        Means(
            "A path, folder or glob (`**` too), or a list of them, from the project's folder; or a "
            "[URL](feeds.md#files-at-a-url). The seed's own CSV is then just the header. Without `files`, that CSV is "
            "the export, and dbt needs it to be UTF-8."
        ),
    ] = ()
    ignore: Annotated[
        Texts, Means("Globs for files and folders in the inbox that are no part of the feed.", looser="longer")
    ] = ()
    mode: Annotated[Text, Means("[The kind of feed](feeds.md): `append`, `snapshot` or `upsert`.")] = "append"
    period: Annotated[
        Text | None, Means('A pattern such as `"%Y-%m"` for the date in a file\'s name, which orders the files.')
    ] = None
    max_shrink: Annotated[
        Share, Means("The share of its rows that a replaced file or a new snapshot may lose.", looser="higher")
    ] = 0.1
    keep_copies: Annotated[
        Flag, Means("Load a file even if it is a copy of another. By default its rows count once.", looser="higher")
    ] = False
    quiet_seconds: Annotated[
        WholeNumber, Means("How long a file must have been left alone before it is published. The build waits.")
    ] = 3
    batch: Annotated[
        Text | None,
        Means(
            "SQL on the typed columns that names a row's batch. By default the batch is the file's name below the "
            "glob's fixed part."
        ),
    ] = None
    per_file: Annotated[
        NameMap | None,
        Means(
            "`{GLOB: {SETTING: VALUE}}`: how the files with such names hold their table and write their values. It "
            "goes before the settings of the seed and its columns, and a longer glob before a shorter one."
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise AirlockError(f"mode is one of {', '.join(MODES)}, not {self.mode!r}")
        if self.batch and self.mode != "append":
            raise AirlockError(f"with `mode: {self.mode}` each file is a batch, so leave out `batch`")
        if self.period is not None:
            periods.compiled(self.period)


@dataclass(frozen=True)
class Layout:
    """On a seed: how a file holds its table"""

    encoding: Annotated[Text, Means("The files' encoding, such as `cp1252` or `utf-16`. It is never guessed.")] = (
        "utf-8"
    )
    delimiter: Annotated[
        Text | None,
        Means(
            "By default a comma, semicolon, tab or pipe, whichever reveals the header. With a space after it, as in "
            '`", "`, spaces after the delimiter are dropped.'
        ),
    ] = None
    quote: Annotated[Text, Means("The quote character. Use `''` for files that quote nothing.")] = '"'
    escape: Annotated[
        Text | None, Means("A character, such as `\\`, that makes text of a quote, a delimiter or itself.")
    ] = None
    header_line: Annotated[
        WholeNumbers,
        Means(
            "Where the header is, if that is not clear. `[1, 2]` is a header of two rows. With `0` there is none, and "
            "the columns go by position."
        ),
    ] = ()
    footer_lines: Annotated[
        WholeNumber, Means("How many rows at the end are not data. Blank lines do not count.", looser="higher")
    ] = 0
    comment: Annotated[Text | None, Means("Lines that start with this are not data.")] = None
    sheet: Annotated[
        Text | None, Means("The workbook's sheet, if several hold a table; or the key of a JSON object's records.")
    ] = None
    merged_cells: Annotated[
        Text | None,
        Means("`fill` gives each cell of a merged range its value. `missing` gives it to the first cell only."),
    ] = None
    members: Annotated[Texts, Means("Globs for the files in a .zip that are data. By default all are.")] = ()

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise AirlockError(f"encoding {self.encoding!r} is unknown (try cp1252 or utf-16)") from None
        if self.delimiter is not None and (not re.fullmatch(r"[^\r\n] ?", self.delimiter) or self.mark == self.quote):
            raise AirlockError('delimiter must be one character (write a tab as "\\t")')
        if len(self.quote) > 1:
            raise AirlockError("quote must be one character, or '' for files that quote nothing")
        if self.escape is not None and (len(self.escape) != 1 or self.escape in ("\r", "\n", self.quote, self.mark)):
            raise AirlockError("escape must be one character, other than the quote and the delimiter")
        lines = list(self.header_line)
        if len(lines) > 1 and (0 in lines or lines != list(range(lines[0], lines[0] + len(lines)))):
            raise AirlockError("header_line must be one line, 0, or lines that follow each other such as [1, 2]")
        if self.comment == "":
            raise AirlockError("comment may not be empty. To write #, put it in quotes")
        if self.merged_cells not in (None, "fill", "missing"):
            raise AirlockError("merged_cells must be fill or missing")

    @property
    def mark(self) -> str | None:
        """The delimiter without its space."""
        return self.delimiter[0] if self.delimiter else None

    @property
    def has_no_header(self) -> bool:
        return self.header_line == (0,)


@dataclass(frozen=True)
class ColumnNames:
    """On a seed's column: how to find it"""

    header: Annotated[
        Text | None, Means("The file's name for the column. Case, spaces and underscores do not matter.")
    ] = None
    aliases: Annotated[Texts, Means("Other names that the column has had.", looser="longer")] = ()
    optional: Annotated[
        Flag, Means("A file may lack the column. Whether it may lack values is up to `required`.", looser="higher")
    ] = False


@dataclass(frozen=True)
class Spelling:
    """On a seed's column, or on the seed for all: how values are written"""

    missing: Annotated[
        Texts, Means('Words that mean no value, such as `[NA, "-999"]`. An empty cell always does.', looser="longer")
    ] = ()
    trim: Annotated[Flag, Means("Strip the spaces round text.")] = False
    keep_empty_text: Annotated[
        Flag, Means("Keep the empty text of Parquet and JSON apart from null. By default both are missing.")
    ] = False
    decimal_mark: Annotated[Text | None, Means("`.` or `,`.")] = None
    thousands_mark: Annotated[Text | None, Means("`,`, `.`, a space, `'` or `_`.")] = None
    strip_prefix: Annotated[Texts, Means("A currency or unit before a number, or a list of them.")] = ()
    strip_suffix: Annotated[Texts, Means("A currency or unit after a number, or a list of them.")] = ()
    negative: Annotated[
        Texts, Means('Other spellings of a negative number, with `#` for its digits: `["(#)", "#-", "# CR"]`.')
    ] = ()
    positive: Annotated[Texts, Means('Other spellings of a positive number, such as `["# DR"]`.')] = ()
    date_formats: Annotated[
        Texts,
        Means(
            'strftime patterns, such as `["%d/%m/%Y"]` or for a `time` `["%H%M"]`; or `epoch_seconds`, '
            "`epoch_milliseconds` or `excel_serial`. Dates with the year first or a named month still work."
        ),
    ] = ()
    time_zone: Annotated[
        Text | None,
        Means(
            "The zone of times with no offset, such as `Europe/Berlin`. They are stored as UTC. A time in the hour "
            "that the zone skips or repeats fails."
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.decimal_mark not in (None, ".", ","):
            raise AirlockError("decimal_mark must be '.' or ','")
        if self.thousands_mark not in (None, ",", ".", " ", "'", "_"):
            raise AirlockError("thousands_mark must be a comma, point, space, apostrophe or underscore")
        if self.thousands_mark == self.point:
            raise AirlockError("thousands_mark and decimal_mark must differ")
        if self.time_zone is not None:
            try:
                zoneinfo.ZoneInfo(self.time_zone)
            except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
                raise AirlockError(f"time_zone {self.time_zone!r} is no zone such as Europe/Berlin") from None
        for pattern in self.date_formats:
            if not (pattern in COUNTED_TIMES or re.search("%[Yy]", pattern) or is_clock_format(pattern)):
                raise AirlockError(
                    f"date format {pattern!r} has no year (write it like '%d/%m/%Y'), "
                    f"and is not one of {', '.join(COUNTED_TIMES)}"
                )
        for form in (*self.negative, *self.positive):
            if form.count("#") != 1 or form.strip() == "#":
                raise AirlockError(
                    f"{form!r} is no spelling of a sign. Write it with one # for the digits, as in '(#)'"
                )
        if both := set(self.negative) & set(self.positive):
            raise AirlockError(f"{min(both)!r} is both negative and positive")

    @property
    def point(self) -> str:
        return self.decimal_mark or ("," if self.thousands_mark == "." else ".")


@dataclass(frozen=True)
class Table:
    """On a model, seed or source"""

    publish: Annotated[Anything, Means("The dataset that this table belongs to, or a list of them.")] = None
    order_by: Annotated[
        Anything,
        Means("The order of its delivered rows. The other columns break ties. `_row_id` keeps the files' order."),
    ] = None
    key: Annotated[Anything, Means("The columns that identify a row, for setting it aside and for messages.")] = None
    counts: Annotated[
        NameMap | None,
        Means("`{name: condition}`. The report and the manifest count the rows that meet each.", is_for_people=True),
    ] = None
    faults: Annotated[
        NameMap | None, Means("The faults that a [backtest](evidence.md) puts in.", is_for_people=True)
    ] = None
    model: Annotated[
        NameMap | None, Means("The model whose error a [backtest](evidence.md) measures.", is_for_people=True)
    ] = None


@dataclass(frozen=True)
class Dataset:
    """Beside `publish`, on any one table of the dataset"""

    allow_empty: Annotated[
        Anything, Means("`true` lets any table be empty, and a list lets those tables be.", looser="longer")
    ] = False
    max_set_aside: Annotated[
        Share, Means("The share of a table's rows, and of each batch's, that may be set aside.", looser="higher")
    ] = 0.1
    held: Annotated[
        FailOrWarn,
        Means(
            "With `fail`, a held batch makes the build exit 1 until someone decides on it. With `warn` it does not.",
            looser=("fail", "warn"),
        ),
    ] = "fail"
    max_held: Annotated[Share, Means("The share of a table's rows that may be held.", looser="higher")] = 0.5
    source: Annotated[Anything, Means("Where the data comes from, for the dataset card.", is_for_people=True)] = None
    licence: Annotated[Anything, Means("Its licence, for the card.", is_for_people=True)] = None
    limitations: Annotated[Anything, Means("What readers should beware of, for the card.", is_for_people=True)] = None
    deliver_kept_out: Annotated[
        Flag, Means("Also deliver [the rows that were kept out](pages-and-review.md#the-dataset-card).")
    ] = False


@dataclass(frozen=True)
class Baseline:
    """Under `baseline`, on a seed that is [a baseline](baselines.md)"""

    of: Annotated[Text | None, Means("The model or seed that it is frozen from.")] = None
    where: Annotated[Text | None, Means("SQL that picks the trusted rows.")] = None
    season: Annotated[Text | None, Means("SQL for a row's season. Each season gets a profile of its own.")] = None
    time: Annotated[Texts, Means("Columns that say when a row happened, which rules then leave alone.")] = ()
    exclude: Annotated[Texts, Means("Columns to leave out.")] = ()


@dataclass(frozen=True)
class Vars:
    """Vars"""

    airlock_files: Annotated[
        NameMap | None, Means("`{seed: PATH_OR_GLOB}`: [other files](gate.md#trying-other-files) for this run.")
    ] = None
    airlock_check_only: Annotated[
        Flag, Means("Judge, and publish nothing. The working tables hold the tried files until the next build.")
    ] = False
    airlock_forget_files: Annotated[Texts, Means("The names of delivered files whose absence is meant.")] = ()
    airlock_must_publish: Annotated[
        Flag, Means("Exit 1 unless the run publishes each dataset whose tables it builds, and at least one.")
    ] = False
    airlock_schemas: Annotated[
        NameMap | None,
        Means("`{audit: NAME, published: NAME}`: other names for [the two schemas](teams.md#the-two-schemas)."),
    ] = None
    airlock_experiment: Annotated[
        NameMap | None, Means("Set by the `airlock` command for the builds that it runs in scratch space.")
    ] = None


ON_SEEDS: tuple[type, ...] = (Feed, Layout, Spelling, Table, Dataset)
ON_COLUMNS: tuple[type, ...] = (ColumnNames, Spelling)
ALL: tuple[type, ...] = (Feed, Layout, ColumnNames, Spelling, Table, Dataset, Baseline, Vars)
