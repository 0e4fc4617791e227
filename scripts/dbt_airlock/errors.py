"""Faults that are the user's to mend. They are shown as a message, never as a traceback."""


class AirlockError(Exception):
    """The call or the set-up is wrong."""


class UnreadableFile(AirlockError):
    """A file cannot be read as a table."""

    def __init__(self, cause: str, remedy: str, line: int | None = None) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause = cause
        self.remedy = remedy
        self.line = line


class FellShort(AirlockError):
    """The call was right, but the data does not allow the job."""
