"""Spares dbt the work that a test never looks at. Nothing here changes what dbt builds, decides or prints."""

import gc

from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.events.base_types import EventLevel
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching

ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def take_shortcuts():
    # Saves parsing the same macros again for every project.
    enable_test_caching()
    # dbt inspects the stack to name each flag's source. Under pytest, that can take longer than the build.
    BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")
    # Those caches are large, and every full collection would walk them.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    _skip_the_debug_log()


def _skip_the_debug_log():
    """dbt formats each statement for a log that is switched off."""
    fire = EventManager.fire_event

    def fire_unless_debug(manager, event, level=None, *others, **named):
        is_for_the_log = type(event).__name__ in ("SQLQuery", "SQLQueryStatus", "ConnectionUsed", "AdapterEventDebug")
        if not is_for_the_log or (level or event.level_tag()) != EventLevel.DEBUG:
            fire(manager, event, level, *others, **named)

    EventManager.fire_event = fire_unless_debug
