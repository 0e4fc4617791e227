"""Which store holds a target's deliveries and records, and which folder its reports."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dbt_airlock.engines.duck_file import NOT_A_FILE
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.read.feed.remote import is_url
from dbt_airlock.store.base import Store, StoreError
from dbt_airlock.store.folder import Folder
from dbt_airlock.store.opening import open_store, refuse_unless_set_up

PLUGIN = "dbt_airlock.plugin"
OWNERS = "deliveries/.owners"
VARIABLE = "AIRLOCK_STORE"


class Owner(Message):
    """The target that a dataset's folder of deliveries belongs to."""

    target: str
    warehouse: str
    schema_name: str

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
    """The store that the profile gives it, if any."""
    original: str | None = None
    """For a scratch copy, the store of the target that it is a copy of."""

    @classmethod
    def of(cls, project: Path, profiles: Path, profile: str, name: str, settings: Mapping[str, Any]) -> "Target":
        """From its `settings` in profiles.yml."""
        plugins = [each for each in settings.get("plugins") or [] if each.get("module") == PLUGIN]
        return cls(
            project_dir=project,
            profiles_dir=profiles,
            profile=profile,
            name=name,
            engine=str(settings.get("type")),
            path=settings.get("path", ":memory:") if settings.get("type") == "duckdb" else None,
            schema_name=settings.get("schema", "main"),
            output=(plugins[0].get("config") or {}).get("output") if plugins else None,
        )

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


def read_owner(store: Store, dataset: str) -> Owner | None:
    name = f"{OWNERS}/{dataset}.json"
    try:
        return None if (content := store.read(name)) is None else Owner.model_validate_json(content)
    except ValidationError:
        raise AirlockError(
            f"{store.address}/{name} is damaged. Remove it, and build the target that it is for."
        ) from None


def owners_in(store: Store) -> list[Owner]:
    datasets = [name.removesuffix(".json") for name in store.names(OWNERS) if name.endswith(".json")]
    return [owner for dataset in datasets if (owner := read_owner(store, dataset))]


def named_store(target: Target) -> Store:
    """Without `output`, it is shared among the targets."""
    address = os.environ.get(VARIABLE, ".") if target.output is None else target.output or "."
    if not address.strip():
        raise StoreError(f"{VARIABLE} is set, and empty. Give it the store's address.")
    return open_store(address, target.project)


def store_of(target: Target, output: str | None = None) -> Store:
    """`output` is what `output_of` has given."""
    store = named_store(target)
    root, project = store.root.resolve(), target.project.resolve()
    is_a_folder_of_the_project = isinstance(store, Folder) and root.is_relative_to(project)
    refuse_unless_set_up(
        store, may_be_new=root == project or (is_a_folder_of_the_project and target.output is not None)
    )
    if target.output is not None:
        return store
    return store.below(own) if (own := output_of(target) if output is None else output) else store


def store_to_read(target: Target) -> Store:
    return open_store(target.original, target.project) if target.original else store_of(target)


def output_of(target: Target) -> str:
    """The folder for its reports, from the project's. That itself is for one target, and each other has one under
    targets/. A store that the targets share is divided in the same way."""
    if target.output is not None:
        return "" if is_url(target.output) else target.output
    own_folder = f"targets/{target.name}"
    if target.engine == "duckdb" and target.schema_name != "main":
        return own_folder
    shared = named_store(target)
    owners = owners_in(shared)
    # One of the same name has moved, or is another warehouse in disguise. It must be told, not quietly sent elsewhere.
    if any(owner.is_same(target.owner) or owner.target == target.name for owner in owners):
        return ""
    if owners or owners_in(shared.below(own_folder)):
        return own_folder
    return "" if target.engine != "duckdb" or _has_first_claim(target) else own_folder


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
