"""Faults that are the user's to mend. They are shown as a message, never as a traceback."""

from collections.abc import Mapping, Sequence
from typing import Any

Offer = tuple[str, Mapping[str, Any]]
"""A condition, such as "If line 1 is data", and the settings that then read the file."""


class AirlockError(Exception):
    """The call or the set-up is wrong."""


class NoFiles(AirlockError):
    """A path or glob reaches no file."""


class UnreadableFile(AirlockError):
    """A file cannot be read as a table."""

    def __init__(self, cause: str, remedy: str, line: int | None = None, offers: Sequence[Offer] = ()) -> None:
        super().__init__(f"{cause}. {remedy}".rstrip())
        self.cause = cause
        self.remedy = remedy
        self.line = line
        self.offers = offers


class FellShort(AirlockError):
    """The call was right, but the data does not allow the job."""
