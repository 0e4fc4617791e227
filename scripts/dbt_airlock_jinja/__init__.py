"""Adds `modules.airlock` to dbt's Jinja, on every adapter.

dbt imports each installed package whose name starts with dbt_ and looks for `plugins` in it. So this is a package of
its own, and imports Airlock only when a macro calls.
"""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from dbt.plugins import dbtPlugin

from dbt_airlock_jinja import invocation, patches


class AirlockPlugin(dbtPlugin):
    def __init__(self, project_name: str) -> None:
        self.command = invocation.airlock_command()
        # Not in `initialize`, whose errors dbt turns into its own.
        if self.command:
            invocation.refuse_an_empty_retry(self.command)
        super().__init__(project_name)

    def initialize(self) -> None:
        if not self.command:
            return
        self.command.with_resource(patches.brief_on_a_full_disk())
        self.command.with_resource(patches.macros_compiled_once())
        self.command.with_resource(patches.few_collections())
        module: dict[str, Any] = {
            **{function.__name__: function for function in (answer, explain, serves, reply, sha256)},
            "note_unfinished": invocation.begin_attempt(self.command),
            "print_last": invocation.LastWords(self.command).add,
            "exit_with_1": partial(invocation.exit_with_1, self.command),
            "declarations": {},
        }
        self.command.with_resource(patches.module_in_jinja(module))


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
