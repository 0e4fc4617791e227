"""A feed as batches of text, read from one CSV whose column `batch` names the file that each row came in."""

import csv
import gzip
import os
import time
from dataclasses import dataclass
from pathlib import Path

Batch = dict[str, list[str]]
"""Each column's cells. An empty one is missing."""

LEARNT_SHARE = 0.6


@dataclass(frozen=True)
class Feed:
    name: str
    batches: dict[str, Batch]

    @property
    def history(self) -> list[str]:
        return list(self.batches)[: int(LEARNT_SHARE * len(self.batches))]

    @property
    def later(self) -> list[str]:
        return list(self.batches)[len(self.history) :]


def read_feed(path: Path) -> Feed:
    batches: dict[str, Batch] = {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            batch = batches.setdefault(row.pop("batch"), {})
            for name, cell in row.items():
                batch.setdefault(name, []).append(cell)
    return Feed(path.name.partition(".")[0], dict(sorted(batches.items())))


def size_of(batch: Batch) -> int:
    return len(next(iter(batch.values())))


def write_batch(folder: Path, name: str, batch: Batch) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(batch), *zip(*batch.values(), strict=True)])
    # A build waits for a file that was written a moment ago.
    os.utime(path, (time.time() - 60,) * 2)
    return path
