"""Runs the protocol on feeds, and prints Markdown tables.

A feed is a CSV with a column `batch`. If NAME_as_first_published.csv.gz lies beside it, those are real faults.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmark.learning.faults import PROTOCOL, SUBTLE
from benchmark.learning.feed import read_feed
from benchmark.learning.protocol import AIRLOCK, scores, train

parser = argparse.ArgumentParser(prog="python -m benchmark.learning", description=__doc__)
parser.add_argument("feeds", type=Path, nargs="+", metavar="FEED")
parser.add_argument("--tries", type=int, default=20, help="of each fault on each feed")
parser.add_argument("--times", action="store_true", help="also time builds with and without the learnt rules")
parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-learning"))
given = parser.parse_args()


def show(rows: Sequence[Sequence[str]]) -> None:
    lines = [rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *rows[1:]]
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


results, later = {}, {}
for path in given.feeds:
    feed = read_feed(path)
    trained = train(feed, given.work.absolute(), given.times)
    results[feed.name], later[feed.name] = scores(trained, given.tries), len(feed.later)
    times = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in trained.seconds.items())
    print(f"{feed.name}: {times}. False alarms: {sorted(results[feed.name][AIRLOCK].false_alarms)}", flush=True)
    if (first_published := path.with_name(f"{feed.name}_as_first_published.csv.gz")).exists():
        faulty = read_feed(first_published).batches
        caught, late = trained.held(faulty) & faulty.keys(), faulty.keys() & feed.later
        print(f"Real faults: {len(caught)} of {len(faulty)}; in the last 40%, {len(caught & late)} of {len(late)}.")

table = [["False alarms / recall", *results, "All"]]
for method in next(iter(results.values())):
    own = {name: by_method[method] for name, by_method in results.items()}
    cells = [f"{len(score.false_alarms) / later[name]:.1%} / {score.recall:.0%}" for name, score in own.items()]
    pooled = sum(len(score.false_alarms) for score in own.values()) / sum(later.values())
    table.append([method, *cells, f"{pooled:.1%} / {fmean(score.recall for score in own.values()):.1%}"])
show(table)

table = [["Caught by Airlock", *results]]
for fault in PROTOCOL | SUBTLE:
    tried = [by_method[AIRLOCK].caught[fault] for by_method in results.values()]
    table.append([fault, *(f"{fmean(each):.0%}" if each else "" for each in tried)])
show(table)
