"""What readers have of a feed, from files alone."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dbt_airlock.checking.plan import Node, Plan
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.folder import DeliveredFile, DeliveryFolder, inputs_of
from dbt_airlock.delivery.standing import standing_of
from dbt_airlock.delivery.target import output_of
from dbt_airlock.intake.feed.past import Delivered


@dataclass(frozen=True)
class Had:
    files: Sequence[DeliveredFile] = ()
    """Those that the current versions of the feed's datasets were made from."""
    out: Collection[str] = ()
    """The batches and files of which readers have no rows."""
    profiles: Mapping[str, str] = field(default_factory=dict)

    @property
    def past(self) -> list[Delivered]:
        """As the ledger would tell the loader."""
        counted = [file for file in self.files if file.passed or file.is_copy]
        return [
            Delivered.model_validate({**file._asdict(), "profile": self.profiles.get(file.sha256)}) for file in counted
        ]


def _folders(plan: Plan, feed: Node) -> Iterator[DeliveryFolder]:
    """Those of the feed's datasets that have a version."""
    for dataset in plan.graph.datasets_with(feed):
        folder = DeliveryFolder(plan.target, plan.output, dataset)
        if folder.other_owner():
            folder = DeliveryFolder(plan.target, output_of(plan.target), dataset)
        if folder.latest and not folder.other_owner():
            yield folder


def what_readers_have(plan: Plan, feed: Node) -> Had:
    files: set[DeliveredFile] = set()
    held: set[str] = set()
    profiles: dict[str, str] = {}
    for folder in _folders(plan, feed):
        inputs, held_batches = inputs_of(verify.resolve(folder.path))
        files.update(file for file in inputs if file.seed == feed.name)
        held.update(held_batches)
        if standing := standing_of(plan.target.project / folder.output, folder.dataset):
            profiles |= standing.profiles.get(feed.name, {})
    return Had(sorted(files, key=str), held | {file.file for file in files if not file.live}, profiles)
