"""A project's target and its output folder, found without opening the warehouse."""

from typing import Any

from dbt_airlock.delivery.target import PLUGIN, Target
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.scratch import rendered_target


def target_of(dbt: Dbt) -> Target:
    """As the package would describe it in a build."""
    profile, name, settings = rendered_target(dbt)
    plugin: dict[str, Any] = next((each for each in settings.get("plugins") or [] if each.get("module") == PLUGIN), {})
    is_duckdb = settings.get("type") == "duckdb"
    return Target(
        project_dir=dbt.folder,
        profiles_dir=dbt.profiles_folder(),
        profile=profile,
        name=name,
        engine=str(settings.get("type")),
        path=settings.get("path", ":memory:") if is_duckdb else None,
        schema_name=settings.get("schema", "main"),
        output=(plugin.get("config") or {}).get("output"),
    )
