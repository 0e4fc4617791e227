"""dbt's own options, for the commands that work on a project."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import yaml

from dbt_airlock.errors import AirlockError
from dbt_airlock.project.dbt import Dbt, from_environment


def add_project_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("as for dbt")
    group.add_argument(
        "--project-dir",
        type=Path,
        default=Path(from_environment("PROJECT_DIR") or "."),
        metavar="DIR",
        help="the dbt project; default: DBT_PROJECT_DIR, or the current folder",
    )
    group.add_argument(
        "--profiles-dir",
        type=Path,
        metavar="DIR",
        help="the folder with profiles.yml, which is otherwise found as dbt finds it",
    )
    group.add_argument("--target", help="the profile's target; default: DBT_TARGET, or the profile's own")
    group.add_argument("--vars", default="{}", metavar="YAML", help="dbt vars, such as '{name: value}'")


def dbt_of(given: Namespace) -> Dbt:
    try:
        variables = yaml.safe_load(given.vars)
    except yaml.YAMLError:
        variables = None
    if not isinstance(variables, dict):
        raise AirlockError("--vars takes a YAML mapping, such as '{name: value}'")
    return Dbt.at(given.project_dir, given.profiles_dir, given.target, variables)
