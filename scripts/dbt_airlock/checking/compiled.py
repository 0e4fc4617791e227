"""A project as dbt compiled it for checks. It is kept between them."""

from dbt_airlock.delivery.target import Target
from dbt_airlock.messages import Message
from dbt_airlock.run.plan import Plan


class Sources(Message):
    """What a project was compiled from."""

    folders: list[str]
    """Read with all below them."""
    roots: list[str]
    """Only what lies directly in these is read."""
    packages: str
    """The folder that packages are installed in."""
    environment: list[str]


class CompiledProject(Message):
    plan: Plan
    obstacles: dict[str, str]
    """By step, why no check can run it."""
    clock_readers: list[str]
    """The steps whose SQL has the time at which it was compiled."""
    target: Target
    output: str
    settings: dict[str, str]
    """DuckDB's, from the profile."""
    warehouse: str
    """The name of the file beside this one that has the project's plain seeds."""
    sources: Sources
    state: str | None
    """Of the sources. None if they changed while dbt was reading them."""
