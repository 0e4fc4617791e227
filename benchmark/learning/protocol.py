"""One feed through `airlock init`, `airlock learn` and `dbt build`."""

import itertools
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import fmean

import duckdb

from benchmark import timing
from benchmark.learning import rivals
from benchmark.learning.faults import PROTOCOL, SUBTLE, Kinds, damaged
from benchmark.learning.feed import Batch, Feed, write_batch
from benchmark.learning.local_faults import IN_A_SEGMENT, OF_DATES, Damaged, in_a_segment, in_the_dates, segments_of

AIRLOCK = "Airlock"
APART = 3
"""One build judges many faults, each in a batch of its own, with two good batches between."""
TRIAL = ("--vars", "{airlock_check_only: true}")
FAULTS = [*PROTOCOL, *SUBTLE, *IN_A_SEGMENT, *OF_DATES]
REASONS = """
    select replace(batch, '.csv', ''), string_agg(distinct reason, '; ') from audit.quarantine
    where run_id = ? and rule like 'learnt%' and action = 'hold_batch' and is_cause group by 1"""


@dataclass
class Score:
    false_alarms: set[str]
    caught: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    named: list[bool] = field(default_factory=list)
    """For each fault in a segment that was caught."""

    def recall(self, faults: Iterable[str] = PROTOCOL) -> float | None:
        shares = [fmean(self.caught[name]) for name in faults if self.caught[name]]
        return fmean(shares) if shares else None


@dataclass
class Trained:
    feed: Feed
    folder: Path
    kinds: Kinds
    names: Mapping[str, str]
    """Each column's name in the project."""
    seconds: dict[str, float]
    interval: tuple[float, float]

    def held(self, changed: Mapping[str, Batch]) -> dict[str, str]:
        """The batches that learnt rules hold, and why, with these in place of the feed's own."""
        inbox = self.folder / "inbox/feed"
        for name, batch in changed.items():
            write_batch(inbox, name, batch)
        built = timing.run([timing.BIN / "dbt", "build", *TRIAL], self.folder, expect=None)
        for name in changed:
            write_batch(inbox, name, self.feed.batches[name])
        report = json.loads((self.folder / "reports/feed.trial.json").read_bytes())
        learnt = [rule for rule in report["rules"] if rule["name"].startswith("learnt_")]
        if not learnt or any(rule["status"] in ("error", "skipped") for rule in learnt):
            raise SystemExit(f"A learnt rule did not run.\n{built.output}")
        with duckdb.connect(self.folder / "warehouse.duckdb", read_only=True) as warehouse:
            return dict(warehouse.execute(REASONS, [report["run_id"]]).fetchall())


def train(feed: Feed, work: Path, with_times: bool) -> Trained:
    folder, airlock = work / feed.name / "project", timing.BIN / "airlock"
    shutil.rmtree(folder.parent, ignore_errors=True)
    files = [write_batch(folder.parent / "history", name, feed.batches[name]) for name in feed.history]
    drafted = timing.run([airlock, "init", folder, "--name", "feed", "--json", "--from", *files], folder.parent)
    types = json.loads(drafted.output)["columns"]
    names = dict(zip(feed.batches[feed.history[0]], types, strict=True))
    kinds = {header: _kind(types[name]) for header, name in names.items()}

    seconds = {}
    if with_times:
        seconds["first build"] = timing.build(folder, 0).wall
        seconds["build"] = timing.build(folder, 0, keep_warehouse=True).wall
    learnt = timing.run([airlock, "learn", "feed", "--false-alarms", "2%", "--json"], folder)
    seconds["learn"] = learnt.wall
    (folder.parent / "learnt.json").write_text(learnt.output)
    if with_times:
        timing.build(folder, 0, keep_warehouse=True)
        seconds["build with learnt rules"] = timing.build(folder, 0, keep_warehouse=True).wall
    return Trained(feed, folder, kinds, names, seconds, json.loads(learnt.output)["interval"])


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
    (trained.folder.parent / "false_alarms.json").write_text(json.dumps(alarms, indent=1, sort_keys=True))
    found = {AIRLOCK: Score(set(alarms))}
    for method, judge in judges.items():
        found[method] = Score({name for name in feed.later if judge(name, feed.batches[name])})
    for plan in _plans(trained, tries):
        held = trained.held({name: faulty.batch for name, (_, faulty) in plan.items()})
        in_doubt = {name for before, name in itertools.pairwise(feed.later) if before in held and before not in alarms}
        for (name, (fault, faulty)), (method, score) in itertools.product(plan.items(), found.items()):
            if method == AIRLOCK and name in in_doubt:
                continue
            if name not in score.false_alarms or score.false_alarms >= set(feed.later):
                score.caught[fault].append(name in held if method == AIRLOCK else judges[method](name, faulty.batch))
                if method == AIRLOCK and faulty.segments and name in held:
                    namings = [f"where {trained.names[column]} is {value} " for column, value in faulty.segments]
                    score.named.append(any(words in held[name] for words in namings))
    return found


def _plans(trained: Trained, tries: int) -> Iterator[dict[str, tuple[str, Damaged]]]:
    """For each build, the batches to replace, each with its fault's name."""
    random, feed, segments = Random(0), trained.feed, segments_of(trained.feed, trained.kinds)

    def with_fault(name: str, fault: str) -> Damaged | None:
        if fault in IN_A_SEGMENT:
            return in_a_segment(fault, feed.batches[name], segments, trained.kinds, random)
        if fault in OF_DATES:
            return in_the_dates(fault, feed, name)
        batch = damaged((PROTOCOL | SUBTLE)[fault], feed.batches[name], trained.kinds, random)
        return Damaged(batch) if batch else None

    waiting = random.sample(FAULTS * tries, len(FAULTS) * tries)
    for start in itertools.cycle(range(APART)):
        if not waiting:
            return
        names = feed.later[start::APART]
        drawn = {name: (fault, with_fault(name, fault)) for name, fault in zip(names, waiting, strict=False)}
        waiting = waiting[len(names) :]
        yield {name: (fault, faulty) for name, (fault, faulty) in drawn.items() if faulty}
