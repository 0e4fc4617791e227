"""Which feed each of the given files is for, and under which name a build would know it."""

import os
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from dbt_airlock.checking.compiled import CompiledProject
from dbt_airlock.delivery.kept_files import KeptFiles
from dbt_airlock.delivery.target import store_of
from dbt_airlock.errors import AirlockError, NoFiles, UnreadableFile
from dbt_airlock.read.contract import Contract
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.load import members_of
from dbt_airlock.read.locate import Export, name_of
from dbt_airlock.read.names import match_columns
from dbt_airlock.run.plan import Node, Plan


class Inboxes:
    """The contracts and files of a project's feeds, each looked up once."""

    def __init__(self, project: CompiledProject) -> None:
        self.project, self.plan = project, project.plan
        self.contract, self.exports = cache(self._contract), cache(self._exports)

    def _contract(self, id: str) -> Contract:
        request = self.plan.nodes[id].load
        assert request
        return request.contract()

    def _exports(self, id: str) -> Sequence[Export]:
        request, target = self.plan.nodes[id].load, self.project.target
        assert request
        try:
            kept = KeptFiles(store_of(target, self.project.output), request.name).exports()
            return request.inbox(target.project, kept, may_fetch=False).exports
        except NoFiles:
            return []

    def name_in(self, feed: Node, path: Path) -> str | None:
        namesakes = [each for each in self.exports(feed.id) if each.path.name == path.name]
        return next((each.name for each in namesakes if each.path.resolve() == path.resolve()), None)


def by_feed(inboxes: Inboxes, paths: Sequence[Path], feed: str | None, name: str | None) -> dict[str, list[Export]]:
    """`name` takes the place of the name of a single file."""
    candidates, grouped = _feeds_called(inboxes.plan, feed), dict[str, list[Path]]()
    for path in {path.resolve(): path.absolute() for path in paths}.values():
        if not path.is_file():
            raise AirlockError(f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist")
        grouped.setdefault(_feed_of(inboxes, candidates, Export(name or path.name, path)).id, []).append(path)
    if name:
        return {id: [Export(name, path) for path in own] for id, own in grouped.items()}
    return {id: _named(inboxes, inboxes.plan.nodes[id], own) for id, own in grouped.items()}


def _feeds_called(plan: Plan, name: str | None) -> list[Node]:
    feeds = plan.feeds
    if not feeds:
        raise AirlockError("this project has no feed to check files against. `airlock init` adds one.")
    named = [feed for feed in feeds if name in (None, feed.name)]
    named = named or [feed for feed in feeds if name in plan.datasets_with(feed)]
    if not named:
        raise AirlockError(f"there is no feed or dataset {name!r}. The feeds are: {_names(feeds)}.")
    return named


def _feed_of(inboxes: Inboxes, feeds: Sequence[Node], export: Export) -> Node:
    if len(feeds) > 1:
        feeds = [feed for feed in feeds if inboxes.name_in(feed, export.path)] or feeds
    if len(feeds) == 1:
        return feeds[0]
    fits = {feed.id: _fit(inboxes.contract(feed.id), export) for feed in feeds}
    best = [feed for feed in feeds if fits[feed.id] == max(fits.values())]
    if max(fits.values()) <= 0.5:
        raise AirlockError(f"{export.name} has the header of none of the feeds {_names(feeds)}. Name its feed.")
    if len(best) > 1:
        raise AirlockError(f"{export.name} has the header of each of the feeds {_names(best)}. Name its feed.")
    return best[0]


def _fit(contract: Contract, export: Export) -> float:
    """How much a file's columns and the contract's have in common, from 0 to 1."""
    first = members_of([export], contract)[0]
    own = contract.for_file(first.name)
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch:
        try:
            labels = open_table(first, own.layout, own.columns, Path(scratch)).header.labels
            matched = len(match_columns(labels, own.columns))
        except UnreadableFile:
            return 0
    return 2 * matched / (len(labels) + len(own.columns))


def _named(inboxes: Inboxes, feed: Node, paths: Sequence[Path]) -> list[Export]:
    names = [inboxes.name_in(feed, path) or path.name for path in paths]
    if len(set(names)) < len(names):
        top = os.path.commonpath(paths)
        names = [path.relative_to(top).as_posix() for path in paths]
    return [Export(name_of(Path(name)), path) for name, path in zip(names, paths, strict=True)]


def _names(feeds: Sequence[Node]) -> str:
    return ", ".join(sorted(feed.name for feed in feeds))
