"""One feed through `airlock init`, `airlock learn` and `dbt build`."""

import itertools
import json
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import fmean

from benchmark import timing
from benchmark.learning import rivals
from benchmark.learning.faults import PROTOCOL, SUBTLE, Kinds, damaged
from benchmark.learning.feed import Batch, Feed, write_batch

AIRLOCK = "Airlock"
APART = 3
"""One build judges many faults, each in a batch of its own, with two good batches between."""
TRIAL = ("--vars", "{airlock_check_only: true}")


@dataclass
class Score:
    false_alarms: set[str]
    caught: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))

    @property
    def recall(self) -> float:
        return fmean(fmean(self.caught[name]) for name in PROTOCOL if self.caught[name])


@dataclass
class Trained:
    feed: Feed
    folder: Path
    kinds: Kinds
    seconds: dict[str, float]

    def held(self, changed: Mapping[str, Batch]) -> set[str]:
        """The batches that learnt rules hold, with these in place of the feed's own."""
        inbox = self.folder / "inbox/feed"
        for name, batch in changed.items():
            write_batch(inbox, name, batch)
        built = timing.run([timing.BIN / "dbt", "build", *TRIAL], self.folder, expect=None)
        for name in changed:
            write_batch(inbox, name, self.feed.batches[name])
        rules = json.loads((self.folder / "reports/feed.trial.json").read_bytes())["rules"]
        learnt = [rule for rule in rules if rule["name"].startswith("learnt_")]
        if not learnt or any(rule["status"] in ("error", "skipped") for rule in learnt):
            raise SystemExit(f"A learnt rule did not run.\n{built.output}")
        return {batch.removesuffix(".csv") for rule in learnt for batch in rule["failed_batches"]}


def train(feed: Feed, work: Path, with_times: bool) -> Trained:
    folder, airlock = work / feed.name / "project", timing.BIN / "airlock"
    shutil.rmtree(folder.parent, ignore_errors=True)
    files = [write_batch(folder.parent / "history", name, feed.batches[name]) for name in feed.history]
    drafted = timing.run([airlock, "init", folder, "--name", "feed", "--json", "--from", *files], folder.parent)
    types = json.loads(drafted.output)["columns"].values()
    kinds = dict(zip(feed.batches[feed.history[0]], map(_kind, types), strict=True))

    seconds = {}
    if with_times:
        seconds["first build"] = timing.build(folder, 0).wall
        seconds["build"] = timing.build(folder, 0, keep_warehouse=True).wall
    learnt = timing.run([airlock, "learn", "feed", "--false-alarms", "2%"], folder)
    seconds["learn"] = learnt.wall
    (folder.parent / "account.txt").write_text(learnt.output)
    timing.build(folder, 0, keep_warehouse=True)
    if with_times:
        seconds["build with learnt rules"] = timing.build(folder, 0, keep_warehouse=True).wall
    return Trained(feed, folder, kinds, seconds)


def _kind(data_type: str) -> str:
    return (
        "number"
        if data_type.startswith(("integer", "decimal", "double"))
        else "text"
        if data_type == "text"
        else "other"
    )


def scores(trained: Trained, tries: int) -> dict[str, Score]:
    """A fault in a batch that a method holds anyway is not counted for that method, unless it holds them all.

    Nor does Airlock get credit for a batch after a good one that it holds, since an earlier fault may be the cause.
    """
    feed = trained.feed
    judges = {
        "Three standard deviations": rivals.three_deviations(feed, trained.kinds),
        "Limits copied from the history": rivals.copied_limits(feed, trained.kinds),
    }
    alarms = trained.held({name: feed.batches[name] for name in feed.later})
    found = {AIRLOCK: Score(alarms)}
    for method, judge in judges.items():
        found[method] = Score({name for name in feed.later if judge(name, feed.batches[name])})
    for plan in _plans(trained, tries):
        held = trained.held({name: batch for name, (_, batch) in plan.items()})
        in_doubt = {name for before, name in itertools.pairwise(feed.later) if before in held - alarms}
        for (name, (fault, batch)), (method, score) in itertools.product(plan.items(), found.items()):
            if method == AIRLOCK and name in in_doubt:
                continue
            if name not in score.false_alarms or score.false_alarms >= set(feed.later):
                score.caught[fault].append(name in held if method == AIRLOCK else judges[method](name, batch))
    return found


def _plans(trained: Trained, tries: int) -> Iterator[dict[str, tuple[str, Batch]]]:
    """For each build, the batches to replace, each with its fault's name."""
    random, faults, feed = Random(0), PROTOCOL | SUBTLE, trained.feed
    waiting = random.sample([*faults] * tries, len(faults) * tries)
    for start in itertools.cycle(range(APART)):
        if not waiting:
            return
        names = feed.later[start::APART]
        drawn = {
            name: (fault, damaged(faults[fault], feed.batches[name], trained.kinds, random))
            for name, fault in zip(names, waiting, strict=False)
        }
        waiting = waiting[len(names) :]
        yield {name: (fault, batch) for name, (fault, batch) in drawn.items() if batch}
