"""The rows that broke rules, as the sender wrote them."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.read.formats import packed
from dbt_airlock.read.formats.opening import open_table
from dbt_airlock.read.request import SeedRequest

OUTCOMES = {"stop": "stops the dataset", "hold_batch": "holds the batch", "set_aside": "set aside", "warn": "warning"}
WHOLE_LINE = "the line as written"

Cells = dict[str, str | None]


class OpenFailure(Message):
    run_id: str
    table_name: str
    file: str | None
    line: int | None
    action: str
    reason: str
    is_row: bool
    row_json: str


class Found(Message):
    failures: list[OpenFailure]
    seeds: list[SeedRequest]
    seeds_of: dict[str, list[str]]
    """For each table, the seeds that it is built from."""
    checksums: set[tuple[str, str, str]]
    """The run, name and SHA-256 of the files that were judged."""


@dataclass
class Reject:
    first: OpenFailure
    actions: set[str] = field(default_factory=set)
    reasons: list[str] = field(default_factory=list)
    cells: Cells | None = None


def rejects(dbt: Dbt, dataset: str, batches: Sequence[str]) -> list[list[object]]:
    """A header, and a row for each bad row or for each fault of a whole file or batch."""
    found = dbt.ask("_rejects", dataset, batches, answer=Found)
    listed: dict[object, Reject] = {}
    for failure in sorted(found.failures, key=lambda each: (each.file or "", each.line or 0, each.reason)):
        origin = tuple(found.seeds_of.get(failure.table_name, [])), failure.file
        identity = (failure.line or failure.row_json) if failure.is_row else failure.reason
        reject = listed.setdefault((origin, identity), Reject(failure))
        reject.actions.add(failure.action)
        reject.reasons.append(failure.reason)
    for seed in found.seeds:
        own = [each for each in listed.values() if found.seeds_of.get(each.first.table_name) == [seed.name]]
        _read_again(seed, [each for each in own if each.first.is_row and each.first.line], found, dbt.folder)

    cells = [_cells(reject) for reject in listed.values()]
    names = list(dict.fromkeys(name for row in cells for name in row))
    rows: list[list[object]] = [[*_own_names(["file", "line", "outcome", "reason"], names), *names]]
    for reject, row in zip(listed.values(), cells, strict=True):
        outcome = next(words for action, words in OUTCOMES.items() if action in reject.actions)
        place = reject.first.file or reject.first.table_name, reject.first.line
        rows.append([*place, outcome, "; ".join(dict.fromkeys(reject.reasons)), *map(row.get, names)])
    return rows


def _read_again(seed: SeedRequest, wanted: Sequence[Reject], found: Found, project: Path) -> None:
    """From the file itself, which also has the columns that are not loaded, and each value's own spelling."""
    by_file = defaultdict(list)
    for reject in wanted:
        by_file[reject.first.file].append(reject)
    try:
        exports = seed.inbox(project).exports if wanted else []
    except AirlockError:
        return
    with tempfile.TemporaryDirectory(prefix="airlock-") as scratch, sql.connect() as connection:
        for whole in exports:
            for export in packed.members_of(whole, seed.contract().for_file(whole.name).layout):
                rows, contract = by_file.get(export.name), seed.contract().for_file(export.name)
                if not rows or (rows[0].first.run_id, export.name, packed.checksum(export)) not in found.checksums:
                    continue
                table = open_table(export, contract.layout, contract.columns, Path(scratch))
                columns = ", ".join(f"c{position}" for position in table.positions)
                query = f"select line, misfit, {columns} from ({table.query}) where line in (select unnest(?))"
                lines = connection.execute(query, [[each.first.line for each in rows]]).fetchall()
                names = _own_names([table.header.labels[position] for position in table.positions], [])
                written = {line: dict(zip(names, cells, strict=True)) for line, _, *cells in lines}
                written |= {line: {WHOLE_LINE: misfit} for line, misfit, *_ in lines if misfit is not None}
                for reject in rows:
                    reject.cells = written.get(reject.first.line)


def _cells(reject: Reject) -> Cells:
    """Where the file has gone or changed, quarantine has the row under the contract's names."""
    if reject.cells is not None or not reject.first.is_row:
        return reject.cells or {}
    return dict(_as_texts(json.loads(reject.first.row_json, parse_float=str)))


def _as_texts(row: dict[str, object]) -> Iterator[tuple[str, str | None]]:
    for name, value in row.items():
        text = value if value is None or isinstance(value, str) else json.dumps(value)
        yield WHOLE_LINE if name == "_raw_text" else name, text


def _own_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Each with as many leading underscores as make it unlike any other."""
    used, distinct = {name.lower() for name in taken}, []
    for name in names:
        while name.lower() in used:
            name = f"_{name}"
        used.add(name.lower())
        distinct.append(name)
    return distinct
