"""What is odd about a file, for `__findings`. A remark only describes: `matches_header` and `parses` judge it."""

from collections.abc import Sequence
from typing import NamedTuple

from dbt_airlock.errors import Offer


class Remark(NamedTuple):
    file: str
    kind: str
    message: str
    remedy: str | None = None
    column_name: str | None = None
    line: int | None = None
    row_id: str | None = None
    offers: Sequence[Offer] = ()
    """Put into the remedy once the other files are known, since they decide where a setting belongs."""


FINDINGS_COLUMNS = (
    "file varchar, kind varchar, message varchar, remedy varchar, column_name varchar, line bigint, row_id varchar"
)


def remark(kind: str, message: str, line: int | None = None, remedy: str = "", offers: Sequence[Offer] = ()) -> Remark:
    """One by a reader, which does not know the file's name in its feed."""
    return Remark("", kind, message, remedy or None, line=line, offers=offers)
