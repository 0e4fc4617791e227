"""Every setting under `meta.airlock`, and every var: what it takes, its default and what it means.

A group's docstring is its heading and introduction in docs/reference/settings.md.
After a change here, run `python -m generate`.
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
    """On a seed: where its files are, and how they add up

    [Feeds](../concepts/feeds.md) explains how a seed's files become one table.
    """

    files: Annotated[
        Texts,
        Means(
            "Where the feed's files are: a path, a folder, a glob (which may use `**`) or a "
            "[URL](../guides/schedule.md#files-in-a-bucket), or a list of them. Paths start from the project's "
            "folder. The seed's own CSV then holds only the header. Without `files`, the seed's own CSV is the data, "
            "and dbt needs it to be UTF-8."
        ),
    ] = ()
    ignore: Annotated[
        Texts, Means("Globs for files and folders in the inbox that are not part of the feed.", looser="longer")
    ] = ()
    mode: Annotated[Text, Means("[How the files add up](../concepts/feeds.md): `append`, `snapshot` or `upsert`.")] = (
        "append"
    )
    period: Annotated[
        Text | None,
        Means(
            'The pattern of the date in each file\'s name, such as `"%Y-%m"`. That date [orders the '
            "files](../concepts/feeds.md#order)."
        ),
    ] = None
    newest_by: Annotated[
        Text | None,
        Means(
            "Under `upsert`, the column that says when a row was changed. Of the rows with one key, the one with "
            "the highest value [counts](../concepts/feeds.md#updates), whichever file it came in."
        ),
    ] = None
    deleted_when: Annotated[
        Text | None,
        Means(
            "Under `upsert`, a SQL condition on the seed's typed columns, such as `op = 'D'`. A row that meets it "
            "[deletes its key](../concepts/feeds.md#updates)."
        ),
    ] = None
    keep_copies: Annotated[
        Flag,
        Means(
            "Load a file even if it [repeats another](../concepts/feeds.md#copies). By default a copy is "
            "left out, so that its rows count once.",
            looser="higher",
        ),
    ] = False
    keep_files: Annotated[
        Flag,
        Means("Keep each accepted file in [the store](outputs.md#the-store), so that it may leave the inbox."),
    ] = False
    quiet_seconds: Annotated[
        WholeNumber,
        Means("How many seconds a file must stay unchanged before it is published. The build waits for that."),
    ] = 3
    batch: Annotated[
        Text | None,
        Means(
            "A SQL expression on the seed's typed columns that gives each row's batch, such as its day. By default "
            "each file is a batch, named by its path below the fixed part of `files`. Only `mode: append` takes "
            "this setting."
        ),
    ] = None
    per_file: Annotated[
        NameMap | None,
        Means(
            "Settings for [some files only](../guides/your-files.md#one-file-that-differs), as "
            "`{GLOB: {SETTING: VALUE}}`. They override those of the seed and its columns, and a longer glob overrides "
            "a shorter one."
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise AirlockError(f"mode is one of {', '.join(MODES)}, not {self.mode!r}")
        if self.batch and self.mode != "append":
            raise AirlockError(f"with `mode: {self.mode}` each file is a batch, so leave out `batch`")
        if (self.newest_by or self.deleted_when) and self.mode != "upsert":
            raise AirlockError("`newest_by` and `deleted_when` are for `mode: upsert`")
        if self.period is not None:
            periods.compiled(self.period)


@dataclass(frozen=True)
class Layout:
    """On a seed: how a file holds its table

    [Reading files](files.md) shows when you need these settings. Each is also an
    option of `airlock init` and `airlock diff`: `footer_lines` is `--footer-lines`.
    """

    encoding: Annotated[
        Text, Means("The encoding of the files, such as `cp1252` or `utf-16`. Airlock never guesses it.")
    ] = "utf-8"
    delimiter: Annotated[
        Text | None,
        Means(
            "The character between values. By default Airlock tries a comma, a semicolon, a tab and a pipe, and "
            'takes the one that reveals the header. Add a space, as in `", "`, to drop the spaces after each '
            "delimiter."
        ),
    ] = None
    quote: Annotated[Text, Means("The character that quotes a value. Use `''` for files that quote nothing.")] = '"'
    escape: Annotated[
        Text | None,
        Means("A character, such as `\\`, that turns a following quote, delimiter or escape into plain text."),
    ] = None
    header_line: Annotated[
        WholeNumbers,
        Means(
            "The line that holds the header, if Airlock cannot tell. `[1, 2]` is a header of two rows. `0` means "
            "that there is no header, and columns are then matched by position."
        ),
    ] = ()
    footer_lines: Annotated[
        WholeNumber, Means("How many rows to skip at the end of each file. Blank lines do not count.", looser="higher")
    ] = 0
    comment: Annotated[Text | None, Means("Skip the lines that start with this text.")] = None
    sheet: Annotated[
        Text | None,
        Means(
            "The sheet to read, if several sheets of a workbook hold a table. For a JSON object, the key that holds "
            "the array of records."
        ),
    ] = None
    merged_cells: Annotated[
        Text | None,
        Means(
            "How to read merged cells. `fill` gives the value to every cell of the range. `missing` gives it to the "
            "first cell, and leaves the others missing."
        ),
    ] = None
    members: Annotated[Texts, Means("Globs for the files to read inside a .zip. By default all of them are read.")] = ()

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
    """On a seed's column: how to find it

    Airlock finds each column of the contract by its name in the file's header.
    """

    header: Annotated[
        Text | None,
        Means(
            "The column's name in the files, if that differs from its name in the contract. Case, spaces and "
            "underscores do not matter."
        ),
    ] = None
    aliases: Annotated[
        Texts,
        Means("Other names that the column may have in a file, such as its name before a rename.", looser="longer"),
    ] = ()
    optional: Annotated[
        Flag,
        Means(
            "Let a file lack the column, with a warning. Whether its values may be missing is up to the rule "
            "`required`.",
            looser="higher",
        ),
    ] = False


@dataclass(frozen=True)
class Spelling:
    """On a seed's column, or on the seed for all: how values are written

    A column's own setting overrides the seed's. [Reading files](files.md#values) has
    examples. Each of these is also an option of `airlock init` and `airlock diff`.
    """

    missing: Annotated[
        Texts,
        Means(
            'Words that stand for a missing value, such as `[NA, "-999"]`. An empty cell is always missing.',
            looser="longer",
        ),
    ] = ()
    trim: Annotated[Flag, Means("Remove the spaces at both ends of a text value.")] = False
    keep_empty_text: Annotated[
        Flag, Means("In Parquet and JSON, load empty text as empty text. By default it is a missing value, like null.")
    ] = False
    decimal_mark: Annotated[Text | None, Means("The mark before a number's decimal places: `.` or `,`.")] = None
    thousands_mark: Annotated[
        Text | None, Means("The mark between a number's thousands: `,`, `.`, a space, `'` or `_`.")
    ] = None
    strip_prefix: Annotated[
        Texts, Means("A currency or unit to remove from the start of a number, or a list of them.")
    ] = ()
    strip_suffix: Annotated[
        Texts, Means("A currency or unit to remove from the end of a number, or a list of them.")
    ] = ()
    negative: Annotated[
        Texts,
        Means(
            'Other ways in which a negative number is written, with `#` for its digits, such as `["(#)", "#-", "# '
            'CR"]`.'
        ),
    ] = ()
    positive: Annotated[Texts, Means('Other ways in which a positive number is written, such as `["# DR"]`.')] = ()
    date_formats: Annotated[
        Texts,
        Means(
            'How dates and times are written. Give strftime patterns, such as `["%d/%m/%Y"]` or, for a `time`, '
            '`["%H%M"]`. You can also give `epoch_seconds`, `epoch_milliseconds` or `excel_serial`. Dates with the '
            "year first or with a month's name are still read."
        ),
    ] = ()
    time_zone: Annotated[
        Text | None,
        Means(
            "The zone of timestamps that have no offset, such as `Europe/Berlin`. They are converted to UTC. A time "
            "fails if it falls in an hour that the zone skips or repeats when its clocks change."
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
    """On a model, seed or source

    These settings describe one table, whether or not it is loaded from files.
    """

    publish: Annotated[Anything, Means("The dataset in which this table is published, or a list of datasets.")] = None
    order_by: Annotated[
        Anything,
        Means(
            "The columns by which the table's rows are sorted in a delivery. The other columns break ties. Use "
            "`_row_id` to keep the order of the files."
        ),
    ] = None
    partition_by: Annotated[
        Text | None,
        Means(
            "A column by whose values the table is delivered [in parts](outputs.md#tables-in-parts), so that a "
            "build writes only those that changed. Use `_batch` for one part for each file."
        ),
    ] = None
    batch: Annotated[
        Text | None,
        Means(
            "On a source or model, a SQL expression that "
            "[gives each row's batch](../guides/dbt-project.md#learn-from-a-table), such as `cast(created_at as date)`."
        ),
    ] = None
    delta: Annotated[
        Flag, Means("Also keep the delivered table as [a Delta Lake table](outputs.md#delta-lake), at one address.")
    ] = False
    key: Annotated[
        Anything,
        Means(
            "The columns that identify a row. Airlock uses them to set rows aside, to name rows in messages, to "
            "match [updates](../concepts/feeds.md#updates), and to tell a row that has changed from one that is gone."
        ),
    ] = None
    max_shrink: Annotated[
        Share,
        Means(
            "The largest share of their rows that [readers may lose](stops.md#rows-that-readers-would-lose): of any "
            "one file of a seed, or of a published table. A table that is meant to shrink or roll says `1`. A "
            "model that states no limit takes the highest that is stated above it.",
            looser="higher",
        ),
    ] = 0.1
    known_at: Annotated[
        Text | None,
        Means(
            "A SQL expression for when each row became known. [`airlock leakage`](../guides/leakage.md) cuts the "
            "table by it."
        ),
    ] = None
    known_later: Annotated[
        NameMap | None,
        Means("The same for each column that is filled in or changed after its row's `known_at`, as `{COLUMN: SQL}`."),
    ] = None
    features: Annotated[
        NameMap | None,
        Means(
            "On a model, `{as_of: COLUMN, key: [...], labels: [...]}`: the moment of each row's prediction, what "
            "identifies the row, and the columns that may look ahead."
        ),
    ] = None
    counts: Annotated[
        NameMap | None,
        Means(
            "SQL conditions, as `{name: condition}`. The report and the manifest say how many rows meet each one.",
            is_for_people=True,
        ),
    ] = None
    faults: Annotated[
        NameMap | None,
        Means(
            "The faults that a [backtest](evidence.md) adds to the data, to see whether the rules catch them.",
            is_for_people=True,
        ),
    ] = None
    model: Annotated[
        NameMap | None,
        Means(
            "A machine-learning model. A [backtest](evidence.md) measures how much each fault adds to its error.",
            is_for_people=True,
        ),
    ] = None


@dataclass(frozen=True)
class Dataset:
    """Beside `publish`, on any one table of the dataset

    These settings apply to a whole dataset. State each of them once, on a table that has `publish`.
    """

    allow_empty: Annotated[
        Anything,
        Means(
            "An empty table stops the dataset if it is published or has rules. `true` lets any table be empty, and "
            "a list of names lets those tables be empty.",
            looser="longer",
        ),
    ] = False
    max_set_aside: Annotated[
        Share,
        Means(
            "The largest share of a table's rows, or of any one batch's, that may be set aside. If more are, the "
            "dataset stops.",
            looser="higher",
        ),
    ] = 0.1
    held: Annotated[
        FailOrWarn,
        Means(
            "With `fail`, a held batch makes the build exit 1 until someone "
            "[decides on it](../guides/failed-build.md#a-batch-is-held). With `warn`, the exit code ignores it.",
            looser=("fail", "warn"),
        ),
    ] = "fail"
    max_held: Annotated[
        Share,
        Means(
            "The largest share of a table's rows that may be held. If more are, the dataset stops. Dismissed "
            "batches do not count, and the limit does not apply to a feed of snapshots.",
            looser="higher",
        ),
    ] = 0.5
    source: Annotated[
        Anything,
        Means(
            "Where the data comes from. This is shown on the dataset card.",
            is_for_people=True,
        ),
    ] = None
    licence: Annotated[
        Anything, Means("The licence of the data. This is shown on the dataset card.", is_for_people=True)
    ] = None
    limitations: Annotated[
        Anything, Means("What readers should beware of. This is shown on the dataset card.", is_for_people=True)
    ] = None
    deliver_kept_out: Annotated[
        Flag,
        Means("Add `KEPT-OUT.csv` with the rows that were set aside or held to each delivery."),
    ] = False


@dataclass(frozen=True)
class Baseline:
    """Under `baseline`, on a seed that is [a baseline](baselines.md)

    These settings say which data `airlock freeze` summarises in the baseline.
    """

    of: Annotated[Text | None, Means("The model or seed that the baseline summarises.")] = None
    where: Annotated[Text | None, Means("A SQL condition that picks the rows that you trust.")] = None
    season: Annotated[
        Text | None,
        Means(
            "A SQL expression that gives each row's season, such as its month. Each season is summarised on its own."
        ),
    ] = None
    time: Annotated[
        Texts, Means("Columns that say when a row happened. By default, rules do not compare these with the baseline.")
    ] = ()
    exclude: Annotated[Texts, Means("Columns to leave out of the baseline.")] = ()


@dataclass(frozen=True)
class Vars:
    """Vars

    These are dbt vars, and do not go under `meta`. Give them with `--vars`, or directly under `vars:` in
    `dbt_project.yml`. If a var starts with `airlock_` and is not listed here, the run is refused before anything is
    built.
    """

    airlock_files: Annotated[
        NameMap | None,
        Means(
            "Load [other files](../guides/check.md#run-a-trial) than a seed's usual ones in this run, as `{seed: "
            "PATH_OR_GLOB}`."
        ),
    ] = None
    airlock_check_only: Annotated[
        Flag,
        Means(
            "Make the build a trial, which judges the data and publishes nothing. The seeds and models keep the "
            "trial's data until the next build."
        ),
    ] = False
    airlock_forget_files: Annotated[
        Texts,
        Means(
            "The names of published files that you have removed on purpose. Without this var, a missing file stops "
            "the dataset."
        ),
    ] = ()
    airlock_must_publish: Annotated[
        Flag, Means("Exit 1 unless the run publishes at least one dataset, and every dataset whose tables it builds.")
    ] = False
    airlock_schemas: Annotated[
        NameMap | None,
        Means(
            "Other names for [Airlock's two schemas](outputs.md#the-two-schemas), as `{audit: NAME, published: NAME}`."
        ),
    ] = None
    airlock_experiment: Annotated[
        NameMap | None,
        Means("Do not set this var. The `airlock` command sets it for the builds that it runs in a scratch copy."),
    ] = None


ON_SEEDS: tuple[type, ...] = (Feed, Layout, Spelling, Table, Dataset)
ON_COLUMNS: tuple[type, ...] = (ColumnNames, Spelling)
ALL: tuple[type, ...] = (Feed, Layout, ColumnNames, Spelling, Table, Dataset, Baseline, Vars)
