"""Telling whether a file is still being written."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dbt_airlock.disk import state_of
from dbt_airlock.errors import AirlockError


@dataclass(frozen=True)
class Stamp:
    """A file as it was when it was read."""

    name: str
    path: str
    state: list[int]
    quiet_at: float
    """When it will have been left alone for long enough."""

    @classmethod
    def of(cls, name: str, path: Path, quiet_seconds: int) -> "Stamp":
        # A file server's clock may be ahead.
        written_at = min(path.stat().st_mtime, time.time())
        return cls(name, str(path), list(state_of(path)), written_at + quiet_seconds)

    @property
    def as_text(self) -> str:
        """In ASCII, since a path need not be valid text."""
        return json.dumps(asdict(self))

    @property
    def has_changed(self) -> bool:
        return not Path(self.path).exists() or list(state_of(Path(self.path))) != self.state


def refuse_if_any_changes(texts: Sequence[str]) -> None:
    """Waits for a file that was written a moment ago, since its writer may only be pausing."""
    stamps = [Stamp(**json.loads(text)) for text in texts]
    time.sleep(max([0, *(stamp.quiet_at - time.time() for stamp in stamps)]))
    for stamp in stamps:
        if stamp.has_changed:
            raise AirlockError(f"{stamp.name} changed after it was read, so it may not be whole. Build again.")
