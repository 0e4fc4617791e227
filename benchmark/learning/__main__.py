"""Runs the protocol on feeds, and prints Markdown tables.

A feed is a CSV with a column `batch`. If NAME_as_first_published.csv.gz lies beside it, those are real faults.
"""

import argparse
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmark.learning.feed import read_feed
from benchmark.learning.local_faults import IN_A_SEGMENT, OF_DATES
from benchmark.learning.protocol import AIRLOCK, FAULTS, scores, train

parser = argparse.ArgumentParser(prog="python -m benchmark.learning", description=__doc__)
parser.add_argument("feeds", type=Path, nargs="+", metavar="FEED")
parser.add_argument("--tries", type=int, default=20, help="of each fault on each feed")
parser.add_argument("--times", action="store_true", help="also time builds with and without the learnt rules")
parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-learning"))
given = parser.parse_args()


def show(rows: Sequence[Sequence[str]]) -> None:
    lines = [rows[0], ["---", *["--:"] * (len(rows[0]) - 1)], *rows[1:]]
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


def mean(shares: Iterable[float | None]) -> str:
    known = [share for share in shares if share is not None]
    return f"{fmean(known):.1%}" if known else ""


results, later, intervals = {}, {}, {}
for path in given.feeds:
    feed = read_feed(path)
    trained = train(feed, given.work.absolute(), given.times)
    results[feed.name], later[feed.name] = scores(trained, given.tries), len(feed.later)
    intervals[feed.name] = "{:.1%} to {:.1%}".format(*trained.interval)
    times = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in trained.seconds.items())
    print(f"{feed.name}: {times}. False alarms: {sorted(results[feed.name][AIRLOCK].false_alarms)}", flush=True)
    if (first_published := path.with_name(f"{feed.name}_as_first_published.csv.gz")).exists():
        faulty = {name: batch for name, batch in read_feed(first_published).batches.items() if name in feed.later}
        print(
            f"Real faults among the later batches: {len(trained.held(faulty).keys() & faulty)} of {len(faulty)} held."
        )


def figures(method: str, names: Sequence[str]) -> list[str]:
    own, batches = [results[name][method] for name in names], sum(later[name] for name in names)
    alarms = sum(len(score.false_alarms) for score in own)
    return [
        f"{alarms} of {batches} ({alarms / batches:.1%})",
        mean(score.recall() for score in own),
        *(mean(score.recall(faults) for score in own) for faults in (OF_DATES, IN_A_SEGMENT)),
        mean(is_named for score in own for is_named in score.named),
    ]


table = [["", "Interval printed", "False alarms", "The 16 faults", "Wrong dates", "In a segment", "Named"]]
table += [[name, intervals[name], *figures(AIRLOCK, [name])] for name in results]
table += [[f"All: {method}", "", *figures(method, list(results))] for method in next(iter(results.values()))]
show(table)

table = [["Caught by Airlock", *results, "All"]]
for fault in FAULTS:
    shares = [by_method[AIRLOCK].recall([fault]) for by_method in results.values()]
    table.append([fault, *(mean([share]) for share in shares), mean(shares)])
show(table)
