"""What readers have of a feed, from files alone."""

from collections.abc import Iterator

from dbt_airlock.checking.plan import Node, Plan
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.folder import DeliveredFile, DeliveryFolder, inputs_of
from dbt_airlock.delivery.standing import standing_of
from dbt_airlock.delivery.target import output_of


def _folders(plan: Plan, feed: Node) -> Iterator[DeliveryFolder]:
    """Those of the feed's datasets that have a version."""
    for dataset in plan.graph.datasets_with(feed):
        folder = DeliveryFolder(plan.target, plan.output, dataset)
        if folder.other_owner():
            folder = DeliveryFolder(plan.target, output_of(plan.target), dataset)
        if folder.latest and not folder.other_owner():
            yield folder


def delivered_files(plan: Plan, feed: Node) -> list[DeliveredFile]:
    """The files of a feed that the current versions of its datasets were made from."""
    files = {file for folder in _folders(plan, feed) for file in inputs_of(verify.resolve(folder.path))}
    return sorted((file for file in files if file.seed == feed.name), key=str)


def profiles_of(plan: Plan, feed: Node) -> dict[str, str]:
    standings = [standing_of(plan.target.project / folder.output, folder.dataset) for folder in _folders(plan, feed)]
    return {key: text for each in standings if each for key, text in each.profiles.get(feed.name, {}).items()}
