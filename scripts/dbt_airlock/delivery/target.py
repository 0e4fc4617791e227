"""Which folder holds a target's reports and deliveries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dbt_airlock.engines.duck_file import NOT_A_FILE
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message

PLUGIN = "dbt_airlock.plugin"
OWNERS = Path("deliveries/.owners")


class Owner(Message):
    """The target that a dataset's folder of deliveries belongs to."""

    target: str
    warehouse: str
    schema_name: str
    published_at: str | None = None
    """When the version that LATEST names was last published."""
    since: str | None = None
    """When LATEST came to name it."""

    def is_same(self, other: "Owner") -> bool:
        """A target may be renamed, and is still the same."""
        return (self.warehouse, self.schema_name) == (other.warehouse, other.schema_name)


class Target(Message):
    project_dir: Path
    profiles_dir: Path
    profile: str
    name: str
    engine: str
    path: str | None
    schema_name: str
    output: str | None
    """The folder that the profile gives it, if any."""

    @property
    def project(self) -> Path:
        return self.project_dir.absolute()

    @property
    def owner(self) -> Owner:
        return Owner(target=self.name, warehouse=self._warehouse(), schema_name=self.schema_name)

    def _warehouse(self) -> str:
        """The same wherever the project is moved. An address is cut before its options, which may hold a token."""
        if self.path is None or self.path.startswith(":memory:"):
            return f"{self.engine} ({self.name})"
        if NOT_A_FILE.match(self.path):
            return self.path.partition("?")[0]
        project = self.project.resolve()
        file = (project / Path(self.path).expanduser()).resolve()
        return (file.relative_to(project) if file.is_relative_to(project) else file).as_posix()


def read_owner(path: Path) -> Owner:
    try:
        return Owner.model_validate_json(path.read_bytes())
    except ValidationError:
        raise AirlockError(f"{path} is damaged. Remove it, and build the target that it is for.") from None


def output_of(target: Target) -> str:
    """From the project's folder. That folder itself is for one target, and each other has one under targets/."""
    if target.output is not None:
        return target.output
    own_folder = f"targets/{target.name}"
    if target.engine == "duckdb" and target.schema_name != "main":
        return own_folder
    owners = _owners_in(target.project)
    # One of the same name has moved, or is another warehouse in disguise. It must be told, not quietly sent elsewhere.
    if any(owner.is_same(target.owner) or owner.target == target.name for owner in owners):
        return ""
    if owners or _owners_in(target.project / own_folder):
        return own_folder
    return "" if target.engine != "duckdb" or _has_first_claim(target) else own_folder


def _owners_in(output: Path) -> list[Owner]:
    return [read_owner(path) for path in (output / OWNERS).glob("*.json")]


def rivals_of(target: Target) -> dict[str, str | None]:
    """The profile's other targets that would deliver to the project's folder, each with its `output`."""
    rivals = {}
    for name, settings in _profile(target).get("outputs", {}).items():
        for plugin in settings.get("plugins") or [] if name != target.name else []:
            output = (plugin.get("config") or {}).get("output")
            by_default = output is None and settings.get("schema", "main") == "main"
            by_choice = output is not None and (target.project / output).resolve() == target.project.resolve()
            if plugin.get("module") == PLUGIN and (by_default or by_choice):
                rivals[name] = output
    return rivals


def _has_first_claim(target: Target) -> bool:
    """Among several, it goes to one that asks for the folder, and else to the profile's default."""
    from dbt.config.renderer import ProfileRenderer
    from dbt.flags import get_flags

    rivals = rivals_of(target)
    if not rivals or any(output is not None for output in rivals.values()):
        return not rivals
    default = ProfileRenderer(getattr(get_flags(), "VARS", {})).render_value(_profile(target).get("target", "default"))
    return bool(default == target.name)


def _profile(target: Target) -> Mapping[str, Any]:
    from dbt.config.profile import read_profile

    profile: Mapping[str, Any] = read_profile(str(target.profiles_dir)).get(target.profile, {})
    return profile
