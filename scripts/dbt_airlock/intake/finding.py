"""What is odd about a file, in words. Findings only describe: `matches_header` and `parses` judge them."""

from collections.abc import Sequence
from typing import NamedTuple

from dbt_airlock.errors import Offer


class Finding(NamedTuple):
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


def remark(kind: str, message: str, line: int | None = None, remedy: str = "", offers: Sequence[Offer] = ()) -> Finding:
    """A finding by a reader, which does not know the file's name in its feed."""
    return Finding("", kind, message, remedy or None, line=line, offers=offers)
