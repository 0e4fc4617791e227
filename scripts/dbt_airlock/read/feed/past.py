"""What the loader is told of a seed besides its contract: what readers have of it, and which rules watch its key."""

from dataclasses import dataclass

from pydantic import Field, Json

from dbt_airlock.messages import Message


class Profile(Message):
    """What is remembered of a file's rows after the file has gone. It holds no value."""

    rows: int = 0
    missing: dict[str, int] = Field(default_factory=dict)
    """For each column that lacks any values, how many."""
    identity: list[str] = Field(default_factory=list)
    keys: list[str] = Field(default_factory=list)
    """For a sample of the rows, hashes of those columns, or else of the key."""


class Delivered(Message):
    """A file that had rows in the last publication, or was left out of it as a copy."""

    file: str
    sha256: str
    profile: Json[Profile] | None
    is_copy: bool = False


@dataclass(frozen=True)
class Past:
    delivered: tuple[Delivered, ...] = ()
    key_actions: frozenset[str] = frozenset()
    """What the seed's rules do about a repeated key."""
    copies: frozenset[tuple[str, str]] = frozenset()
    """By name and checksum."""
    taught_until: frozenset[str] = frozenset()
    """The last file of each history that rules were learnt from."""
    dismissed: frozenset[tuple[str, str]] = frozenset()
    """By name and checksum."""
    unique: frozenset[str] = frozenset()
    """The columns that the first rule on a key names, in lower case."""

    @property
    def checksums(self) -> frozenset[tuple[str, str]]:
        return frozenset((file.file, file.sha256) for file in self.delivered)
