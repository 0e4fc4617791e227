"""The parts of Airlock that SQL does badly: files, scaffolding, experiments and reports."""

__version__ = "0.1.0"


def __getattr__(name: str) -> list[type]:
    """dbt looks for `plugins` in each installed package whose name starts with dbt_."""
    if name != "plugins":
        raise AttributeError(name)
    from dbt_airlock.engines.door import AirlockPlugin

    return [AirlockPlugin]
