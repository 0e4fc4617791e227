"""How a macro answers the command that runs dbt in this process. dbt's log would alter the answer, and keep it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dbt_airlock.messages import as_plain

_LISTENERS: list[list[Any]] = []


@contextmanager
def listening() -> Iterator[list[Any]]:
    """Collects what macros reply meanwhile."""
    _LISTENERS.append([])
    try:
        yield _LISTENERS[-1]
    finally:
        _LISTENERS.pop()


def post(value: Any) -> None:
    for replies in _LISTENERS:
        replies.append(as_plain(value))
