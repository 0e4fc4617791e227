"""A project's target and its output folder, found without opening the warehouse."""

import os
from typing import Any

from dbt_airlock.delivery.target import Target
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt, cause_of, from_environment


def rendered_target(dbt: Dbt) -> tuple[str, str, dict[str, Any]]:
    """The profile's name, the target's name and its settings."""
    from dbt.config.profile import Profile, read_profile
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context
    from dbt_common.exceptions import DbtRuntimeError

    set_invocation_context(os.environ)
    renderer = ProfileRenderer(dbt.variables)
    try:
        name = from_environment("PROFILE") or renderer.render_value(dbt.settings.get("profile"))
        profiles = read_profile(str(dbt.profiles_folder()))
        if name not in profiles:
            raise AirlockError(f"there is no profile {name!r} in {dbt.profiles_folder() / 'profiles.yml'}")
        chosen = dbt.target or from_environment("TARGET")
        return name, *Profile.render_profile(profiles[name], name, chosen, renderer)
    except DbtRuntimeError as error:
        raise AirlockError(cause_of(str(error))) from None


def target_of(dbt: Dbt) -> Target:
    """As the package would describe it in a build."""
    return Target.of(dbt.folder, dbt.profiles_folder(), *rendered_target(dbt))
