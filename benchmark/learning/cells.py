"""Runs `airlock learn` on single tables, as they are and with bad cells put in, and counts the cells that it lists."""

import argparse
import csv
import json
import re
import shutil
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from benchmark import timing
from benchmark.learning.feed import Batch, size_of, write_batch

Cell = tuple[int, str]
"""A row, from 0 on, and a column."""
Spoil = Callable[[str, Random], str | None]
"""A cell's bad value, or None if this fault does not fit it."""
PLACEHOLDERS = ["N/A", "n/a", "unknown", "?", "-", "TBD", "xxx", "none", "test"]
NUMBER, DATE = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?"), re.compile(r"\d{4}-\d\d-\d\d")


def _misspelling(counts: Counter[str]) -> Spoil:
    def spoil(cell: str, random: Random) -> str | None:
        letters = [at for at, character in enumerate(cell) if character.isalpha()]
        if counts[cell] < 10 or len(letters) < 3:
            return None
        at, other = random.choice(letters), random.choice(string.ascii_lowercase)
        before, own, after = cell[:at], cell[at], cell[at + 1 :]
        slips = [before + after, before + own * 2 + after, before + other + after, before + after[:1] + own + after[1:]]
        return random.choice([*slips, cell.swapcase(), f"{cell} "])

    return spoil


def _odd_shape(cell: str, random: Random) -> str:
    at = random.randrange(len(cell))
    return random.choice([cell[: len(cell) // 2], f"{cell[:at]}#{cell[at:]}", re.sub(r"\d", "O", cell, count=1)])


def _far_number(numbers: list[float], is_whole: bool) -> Spoil:
    """Beyond all of the column's values by at least their whole range."""
    low, high = min(numbers), max(numbers)

    def spoil(cell: str, random: Random) -> str | None:
        value = random.choice([float(cell) * 100, float(cell) * 1000, -999, 99999])
        return None if 2 * low - high <= value <= 2 * high - low else f"{value:.{0 if is_whole else 2}f}"

    return spoil


def _far_date(cell: str, random: Random) -> str:
    return random.choice(["1900-01-01", "9999-12-31", f"{int(cell[:4]) + 100}-01-01", "0201-01-01"]) + cell[10:]


def _is_fixed(table: Batch, name: str) -> bool:
    """By a column whose values each have ten rows or so, and not just because nearly all rows have one value."""
    rows = size_of(table)
    if max(Counter(table[name]).values()) > 0.9 * rows:
        return False
    leaders = (cells for other, cells in table.items() if other != name and len(set(cells)) <= rows / 10)
    return any(len(set(zip(cells, table[name], strict=True))) == len(set(cells)) for cells in leaders)


def _spoils(table: Batch, name: str) -> Iterator[tuple[str, Spoil]]:
    """The kinds of bad cell that a column can have."""
    counts = Counter(filter(None, table[name]))
    if len(counts) < 2 or counts.keys() <= {"True", "False"}:
        return
    if all(map(NUMBER.fullmatch, counts)):
        yield "far outside", _far_number(list(map(float, counts)), not any("." in cell for cell in counts))
    elif all(map(DATE.match, counts)):
        yield "far outside", _far_date
        return
    else:
        yield "near-spelling", _misspelling(counts)
        yield "placeholder", lambda _, random: random.choice(PLACEHOLDERS)
        shapes = Counter(re.sub(r"\d", "9", re.sub("[A-Za-z]", "A", cell)) for cell in counts.elements())
        ((shape, count),) = shapes.most_common(1)
        if "9" in shape and count > 0.95 * counts.total():
            yield "odd shape", _odd_shape
    if _is_fixed(table, name):
        yield "contradicted", lambda _, random: random.choice(table[name])


def spoilt(table: Batch, random: Random) -> tuple[Batch, dict[Cell, str]]:
    """With 1 to 3% of its cells bad, and the kind of each."""
    copy, bad, share = {name: list(cells) for name, cells in table.items()}, {}, random.uniform(0.01, 0.03)
    for name, cells in table.items():
        spoils, known = list(_spoils(table, name)), set(cells)
        for row in random.sample(range(len(cells)), round(share * len(cells))) if spoils else []:
            kind, spoil = random.choice(spoils)
            value = spoil(cells[row], random) if cells[row] else None
            if value and value != cells[row] and (kind == "contradicted" or value not in known):
                copy[name][row], bad[row, name] = value, kind
    return copy, bad


def listed(table: Batch, work: Path) -> set[Cell]:
    shutil.rmtree(work, ignore_errors=True)
    airlock, file = timing.BIN / "airlock", write_batch(work, "table", table)
    drafted = timing.run([airlock, "init", "project", "--name", "one", "--json", "--from", file], work)
    names = dict(zip(json.loads(drafted.output)["columns"], table, strict=True))
    learnt = timing.run([airlock, "learn", "one", "--json"], work / "project")
    (work / "learnt.json").write_text(learnt.output)
    return {(cell["line"] - 2, names[cell["column"]]) for cell in json.loads(learnt.output)["cells"]}


parser = argparse.ArgumentParser(prog="python -m benchmark.learning.cells", description=__doc__)
parser.add_argument("tables", type=Path, nargs="+", metavar="CSV")
parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "airlock-cells"))
given = parser.parse_args()

figures, by_kind = [], defaultdict(list)
print("| Table | Listed when clean | Bad cells found | Listed cells that are bad |\n|---|--:|--:|--:|")
for path in given.tables:
    with path.open(encoding="utf-8", newline="") as opened:
        clean = {name: list(cells) for name, *cells in zip(*csv.reader(opened), strict=True)}
    dirty, bad_cells = spoilt(clean, Random(path.stem))
    noise, found = (
        listed(each, given.work.absolute() / path.stem / state) for state, each in (("clean", clean), ("dirty", dirty))
    )
    right = len(found & bad_cells.keys())
    figures.append((len(noise) / size_of(clean) / len(clean), right / len(bad_cells), right / max(1, len(found))))
    print("| {} | {:.2%} | {:.0%} | {:.0%} |".format(path.stem, *figures[-1]), flush=True)
    (given.work / path.stem / "missed.json").write_text(
        json.dumps([[*cell, kind, dirty[cell[1]][cell[0]]] for cell, kind in bad_cells.items() if cell not in found])
    )
    for cell, bad_kind in bad_cells.items():
        by_kind[bad_kind].append(cell in found)
print("| Mean | {:.2%} | {:.0%} | {:.0%} |\n".format(*(sum(each) / len(each) for each in zip(*figures, strict=True))))
print(*(f"{kind}: {sum(each):,} of {len(each):,} found." for kind, each in sorted(by_kind.items())), sep="\n")
