"""Prints Markdown tables of wall time and peak memory, on data that it makes from a seed."""

import argparse
import tempfile
from pathlib import Path

from benchmark import builds, checks, commands, fresh, growth, race
from benchmark.data import Work

TABLES = {"checks": checks, "builds": builds, "commands": commands, "peers": race, "growth": growth, "fresh": fresh}

parser = argparse.ArgumentParser(prog="python -m benchmark", description=__doc__)
parser.add_argument("--tables", nargs="*", choices=TABLES, default=list(TABLES)[:3], help="default: the first three")
parser.add_argument("--only", default="", metavar="TEXT", help="only the rows with this in their name")
parser.add_argument("--backtest", nargs="?", const="{}", metavar="VARS", help="time the weather's backtest and build")
parser.add_argument("--leakage", action="store_true", help="time the help desk's test for leakage and its build")
parser.add_argument("--hooks", action="store_true", help="time an unrelated run with the hooks and without")
parser.add_argument("--seed", type=int, default=1, help="for the data")
parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
parser.add_argument(
    "--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-benchmark"), help="for data and peers"
)
given = parser.parse_args()
work = Work(given.work.absolute(), given.seed, given.repeats)
(work.folder / "data").mkdir(parents=True, exist_ok=True)

for table in map(TABLES.__getitem__, given.tables):
    print(f"\n| {' | '.join(table.HEADER)} |\n|---{'|--:' * (len(table.HEADER) - 1)}|")
    for row in table.rows(work, given.only):
        print(f"| {' | '.join(row)} |", flush=True)
if given.backtest:
    built, tested = growth.backtest_beside_build(work, given.backtest)
    print(f"\nWeather: build {built.wall:.1f} s, backtest {tested.wall:.1f} s, {tested.wall / built.wall:.1f} times.")
if given.leakage:
    built, tested = growth.leakage_beside_build(work)
    print(f"\nHelp desk: build {built.wall:.1f} s, leakage {tested.wall:.1f} s, {tested.wall / built.wall:.1f} times.")
if given.hooks:
    hooked, bare = growth.unrelated_run(work)
    print(f"\nAn unrelated run: {hooked.wall:.2f} s, and {bare.wall:.2f} s without the hooks.")
