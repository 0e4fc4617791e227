"""Replace a project's copy of the dbt package, in vendor/airlock, by this release's."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock import __version__
from dbt_airlock.cli.output import say
from dbt_airlock.contracts.scaffold import project
from dbt_airlock.project.dbt import from_environment


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--project-dir",
        type=Path,
        default=Path(from_environment("PROJECT_DIR") or "."),
        metavar="DIR",
        help="the dbt project",
    )


def run(given: Namespace) -> int:
    project.upgrade(given.project_dir)
    say(f"{given.project_dir / project.VENDORED} is now Airlock {__version__}. Build, then commit the change.")
    return 0
