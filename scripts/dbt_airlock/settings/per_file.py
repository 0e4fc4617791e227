"""Reading settings that hold for some files only."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, TypeVar

from dbt_airlock.errors import AirlockError
from dbt_airlock.settings.reading import read_group, refuse_unknown
from dbt_airlock.settings.schema import Layout, Spelling
from dbt_airlock.settings.types import settings_of

Group = TypeVar("Group", Layout, Spelling)


def is_named_by(name: str, glob: str) -> bool:
    """By its whole name, its last part, or the folder or .zip that it is in."""
    path = PurePosixPath(name)
    return any(part == glob or fnmatchcase(part, glob) for part in (name, path.name, *map(str, path.parents[:-1])))


def _spelled_out(glob: str) -> int:
    return len(glob) - glob.count("*") - glob.count("?")


@dataclass(frozen=True)
class PerFile:
    globs: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for glob, settings in self.globs.items():
            if not isinstance(glob, str) or not isinstance(settings, Mapping):
                raise AirlockError('per_file gives settings for each glob, as in {"old-*.csv": {encoding: cp1252}}')
            refuse_unknown(settings, settings_of(Layout, Spelling), "per_file")
            read_group(Layout, settings)
            read_group(Spelling, settings)

    def of(self, name: str) -> dict[str, Any]:
        """The glob that spells out more goes first. Their order cannot decide: dbt does not notice when it changes."""
        found: dict[str, tuple[str, Any]] = {}
        for glob in sorted((glob for glob in self.globs if is_named_by(name, glob)), key=_spelled_out):
            for key, value in self.globs[glob].items():
                rival, other = found.get(key, ("", value))
                if rival and other != value and _spelled_out(rival) == _spelled_out(glob):
                    raise AirlockError(f"per_file: {rival!r} and {glob!r} both set {key} for {name}. Make one longer.")
                found[key] = glob, value
        return {key: value for key, (_, value) in found.items()}

    def applied(self, name: str, group: Group) -> Group:
        own = self.of(name)
        try:
            return read_group(type(group), asdict(group) | own)
        except AirlockError as error:
            raise AirlockError(f"per_file, for {name}: {error}") from None
