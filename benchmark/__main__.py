"""Prints Markdown tables of wall time, CPU time and peak memory."""

import argparse
import tempfile
from pathlib import Path

from benchmark import checks, growth, race

parser = argparse.ArgumentParser(prog="python -m benchmark", description=__doc__)
parser.add_argument("--rows", type=int, nargs="*", default=[], help="race the peers on tables of these sizes")
parser.add_argument("--small", action="store_true", help="time a check and a build of a small file")
parser.add_argument("--growth", action="store_true", help="time ten times the files, batches, columns and so on")
parser.add_argument("--backtest", nargs="?", const="{}", metavar="VARS", help="time the weather's backtest and build")
parser.add_argument("--hooks", action="store_true", help="time an unrelated run with the hooks and without")
parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
parser.add_argument(
    "--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-benchmark"), help="for data and peers"
)
given = parser.parse_args()
work = given.work.absolute()
(work / "data").mkdir(parents=True, exist_ok=True)

for rows in given.rows:
    print(f"\n| {rows:,} rows | Wall | CPU | Peak memory | Wall, to Airlock's verdict |\n|---|--:|--:|--:|--:|")
    first = None
    for name, cost in race.contestants(work, rows, given.repeats):
        first = first or cost
        print(f"| {name} | {cost} | {cost.wall / first.wall:.2f} |", flush=True)
if given.small:
    seconds = checks.small_file(work, given.repeats)
    print(f"\n| {checks.ROWS:,} rows | Wall | To a build |\n|---|--:|--:|")
    for name, wall in seconds.items():
        print(f"| {name} | {wall:.2f} s | {wall / next(iter(seconds.values())):.3f} |", flush=True)
if given.growth:
    print("\n| Ten times the | From | Wall | Then | Ratio |\n|---|--:|--:|--:|--:|")
    for name, count, small, large in growth.growths(work):
        print(
            f"| {name} | {count:,} | {small.wall:.1f} s | {large.wall:.1f} s | {large.wall / small.wall:.1f} |",
            flush=True,
        )
if given.backtest:
    built, tested = growth.backtest_beside_build(work, given.backtest)
    print(f"\nWeather: build {built.wall:.1f} s, backtest {tested.wall:.1f} s, {tested.wall / built.wall:.1f} times.")
if given.hooks:
    hooked, bare = growth.unrelated_run(work, given.repeats)
    print(f"\nAn unrelated run: {hooked.wall:.2f} s, and {bare.wall:.2f} s without the hooks.")
