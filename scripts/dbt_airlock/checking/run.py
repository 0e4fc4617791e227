"""One check, from the paths that were given to its verdict."""

from collections.abc import Sequence
from pathlib import Path

from dbt_airlock.checking import cache
from dbt_airlock.checking.bench import Bench
from dbt_airlock.checking.feeds import Loader
from dbt_airlock.checking.given import Inboxes, by_feed
from dbt_airlock.checking.replay import Replay, steps_for
from dbt_airlock.errors import AirlockError
from dbt_airlock.project.runner import Dbt


def replay_on(dbt: Dbt, paths: Sequence[Path], feed: str | None, is_alone: bool, name: str | None = None) -> Replay:
    plan, is_new = cache.current_plan(dbt)
    inboxes = Inboxes(plan)
    given = by_feed(inboxes, paths, feed, name)
    for rule in plan.graph.rules.values():
        if rule.is_on_files and rule.subject in given and rule.obstacle:
            raise AirlockError(f"{plan.graph.nodes[rule.subject].name} cannot be checked, since {rule.obstacle}")
    nodes, rules = steps_for(plan.graph, list(given))
    if not is_new and any(step.reads_clock and not step.obstacle for step in [*nodes, *rules]):
        plan = cache.new_plan(dbt)
        inboxes = Inboxes(plan)
    bench = Bench(plan, cache.plan_folder(dbt))
    replay = Replay(plan, bench, Loader(bench.connection, inboxes, cache.cache_of(dbt)), given, is_alone)
    replay.run()
    return replay
