"""Adds `modules.airlock` to dbt's Jinja, on every adapter.

dbt imports each installed package whose name starts with dbt_ and looks for `plugins` in it. So this is a package of
its own, and imports Airlock only when a macro calls.
"""

from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from dbt.context import base as jinja_context
from dbt.plugins import dbtPlugin

from dbt_airlock_jinja.invocation import LastWords, bear_a_full_disk, begin_attempt, exit_with_1, refuse_an_empty_retry

DBT_MODULES = jinja_context.get_context_modules


class AirlockPlugin(dbtPlugin):
    def __init__(self, project_name: str) -> None:
        # Not in `initialize`, whose errors dbt turns into its own.
        refuse_an_empty_retry()
        super().__init__(project_name)

    def initialize(self) -> None:
        bear_a_full_disk()
        functions = {"answer": answer, "serves": serves, "reply": reply, "sha256": sha256, "explain": explain}
        module: dict[str, Any] = {
            **functions,
            "note_unfinished": begin_attempt(),
            "print_last": LastWords().add,
            "exit_with_1": exit_with_1,
            "declarations": {},
        }
        jinja_context.get_context_modules = lambda: {**DBT_MODULES(), "airlock": module}


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    """A job from an adapter that, unlike dbt-duckdb, takes no plugins of its own."""
    from dbt.adapters.factory import get_adapter_by_type
    from dbt_airlock.bridge import jobs
    from dbt_airlock.engines.registry import warehouse_of

    return jobs.answer(warehouse_of(get_adapter_by_type(request["target"]["engine"])), request)


def explain(job: str, subject: Any, facts: Any) -> dict[str, Any]:
    from dbt_airlock.explain import jobs

    return jobs.answer(job, subject, facts)


def serves(engine: str) -> bool:
    """Whether `answer` has a warehouse for this adapter."""
    is_own = engine in ("sqlite", "postgres", "spark")
    return is_own or bool(entry_points(group="dbt_airlock.warehouses", name=engine))


def reply(value: Any) -> None:
    from dbt_airlock.bridge import replies

    replies.post(value)


def sha256(path: str) -> str:
    from dbt_airlock.disk import sha256_of

    return sha256_of(Path(path))


plugins = [AirlockPlugin]
