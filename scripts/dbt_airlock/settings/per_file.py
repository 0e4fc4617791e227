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
        chosen = [settings for glob, settings in self.globs.items() if is_named_by(name, glob)]
        return {key: value for settings in chosen for key, value in settings.items()}

    def applied(self, name: str, group: Group) -> Group:
        try:
            return read_group(type(group), asdict(group) | self.of(name))
        except AirlockError as error:
            raise AirlockError(f"per_file, for {name}: {error}") from None
