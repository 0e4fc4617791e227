"""What readers have of a feed, from files alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from dbt_airlock.delivery.folder import DeliveredFile, DeliveryFolder, inputs_of
from dbt_airlock.delivery.manifest import QUALITY_REPORT
from dbt_airlock.delivery.standing import standing_of
from dbt_airlock.delivery.target import Target
from dbt_airlock.messages import Message
from dbt_airlock.read.feed.past import Delivered


class Failed(Message):
    """What a rule found in a delivered version."""

    name: str = ""
    failures: int = 0
    failed_batches: frozenset[str] = frozenset()


class Quality(Message):
    rules: list[Failed]


@dataclass(frozen=True)
class Had:
    files: Sequence[DeliveredFile] = ()
    """Those that the current versions of the feed's datasets were made from."""
    failed: Mapping[str, Failed] = field(default_factory=dict)
    """By the rule's name."""
    profiles: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, Callable[[], Path]] = field(default_factory=dict)
    """What gives the folder of each dataset's current version."""

    @property
    def unused_files(self) -> set[str]:
        return {file.file for file in self.files} - {file.file for file in self.files if file.live}

    @property
    def past(self) -> list[Delivered]:
        """As the ledger would tell the loader."""
        counted = [file for file in self.files if file.passed or file.is_copy]
        return [
            Delivered.model_validate({**file._asdict(), "profile": self.profiles.get(file.sha256)}) for file in counted
        ]


def _folders(target: Target, output: str, datasets: Sequence[str]) -> Iterator[DeliveryFolder]:
    """Those that have a version."""
    for dataset in datasets:
        folder = DeliveryFolder(target, dataset, output)
        if folder.other_owner():
            folder = DeliveryFolder(target, dataset)
        if folder.latest and not folder.other_owner():
            yield folder


def what_readers_have(target: Target, output: str, datasets: Sequence[str], seed: str) -> Had:
    files: set[DeliveredFile] = set()
    failed: list[Failed] = []
    profiles: dict[str, str] = {}
    versions = {}
    for folder in _folders(target, output, datasets):
        latest = str(folder.latest)
        version, versions[folder.dataset] = folder.described(latest), partial(folder.whole, latest)
        files.update(file for file in inputs_of(version) if file.seed == seed)
        # Without it, each failure counts as new.
        with suppress(OSError, ValueError):
            failed += Quality.model_validate_json((version / QUALITY_REPORT).read_bytes()).rules
        if standing := standing_of(folder.store, folder.dataset):
            profiles |= standing.profiles.get(seed, {})
    fewest_last = sorted(failed, key=lambda rule: -rule.failures)
    return Had(sorted(files, key=str), {rule.name: rule for rule in fewest_last}, profiles, versions)
