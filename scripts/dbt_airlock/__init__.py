"""The parts of Airlock that SQL does badly: files, scaffolding, experiments and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dbt_airlock.api.judging import Result, check
    from dbt_airlock.api.reading import Delivery, latest
    from dbt_airlock.errors import AirlockError

__version__ = "0.3.0"
__all__ = ["AirlockError", "Delivery", "Result", "check", "latest"]
_HOMES = {
    "AirlockError": "errors",
    "Delivery": "api.reading",
    "Result": "api.judging",
    "check": "api.judging",
    "latest": "api.reading",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, since every run of dbt imports this package."""
    if name not in _HOMES:
        raise AttributeError(f"module 'dbt_airlock' has no attribute {name!r}")
    return getattr(import_module(f"dbt_airlock.{_HOMES[name]}"), name)
