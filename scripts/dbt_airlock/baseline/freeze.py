"""Writing baselines. The figures come from the package's own profiling macro."""

import csv
import datetime
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock.disk import read_csv_rows, replace_text
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.messages import Message
from dbt_airlock.project.build import run_exactly
from dbt_airlock.project.runner import Dbt
from dbt_airlock.project.scratch import scratch_copy

HEADER = ("season", "column_name", "statistic", "label", "value")
# With text in every column, dbt gives the table the same types whatever else it holds.
ABOUT = ("[-]", "[-]", "about", "[-]", "Written by airlock freeze")
TIME_TYPES = ("date", "timestamp", "timestamptz")
ON_THE_COLUMNS_SCALE = ("minimum", "maximum", "median", "mean", "edge")
EPOCH = datetime.datetime(1970, 1, 1)

Row = tuple[str, str, str, str, str]


@dataclass(frozen=True)
class Frozen:
    path: Path
    rows: Sequence[Row]
    changed: bool

    def fact(self, statistic: str) -> dict[str, str]:
        return {column: value for season, column, name, _, value in self.rows if name == statistic and not season}


class Wanted(Message):
    name: str
    path: Path
    select: list[str]
    """What must be built before it can be frozen."""


Figures = list[tuple[str, str, str, str, Any]]


def freeze(dbt: Dbt, dataset: str) -> list[Frozen]:
    _start_missing_seeds(dbt)
    with scratch_copy(dbt, judge=True) as scratch:
        baselines = _build_trusted(scratch.dbt, dataset)
        figures = scratch.dbt.ask_all([("_baseline_rows", [baseline.name]) for baseline in baselines], Figures)
    frozen = []
    for baseline, rows in zip(baselines, map(as_written, figures), strict=True):
        text = as_csv([HEADER, ABOUT, *rows])
        frozen.append(Frozen(baseline.path, rows, changed=baseline.path.read_bytes() != text.encode()))
        replace_text(baseline.path, text)
    return frozen


def _build_trusted(dbt: Dbt, dataset: str) -> list[Wanted]:
    """Build, with their rules, the tables that the dataset's baselines are made from."""
    baselines = dbt.ask("_baselines_to_freeze", dataset, answer=list[Wanted])
    if not baselines:
        raise AirlockError(f"no rule of {dataset} reads a baseline. docs/baselines.md shows how to declare one.")
    for baseline in baselines:
        if read_csv_rows(baseline.path)[:1] not in ([], [list(HEADER)]):
            raise AirlockError(
                f"{baseline.path} is no baseline, and would be overwritten. Give the baseline a new seed."
            )
    built = run_exactly(dbt, "build", [selector for baseline in baselines for selector in baseline.select])
    if any(item.status in ("error", "fail") for item in [*built.nodes.values(), *built.rules.values()]):
        stops = [stop for report in built.reports.values() for stop in report.stops]
        raise FellShort("\n  ".join(["the data to trust does not pass its own rules.", *dict.fromkeys(stops)]))
    return baselines


def as_written(figures: Sequence[Sequence[Any]]) -> list[Row]:
    types = {column: value for _, column, statistic, _, value in figures if statistic == "type"}

    def text(column: str, statistic: str, value: Any) -> str:
        if types.get(column) in TIME_TYPES and statistic in ON_THE_COLUMNS_SCALE:
            return str(EPOCH + datetime.timedelta(seconds=value))
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    return sorted({(*row[:4], text(row[1], row[2], row[4])) for row in figures})


def as_csv(rows: Sequence[Sequence[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def _start_missing_seeds(dbt: Dbt) -> None:
    """dbt cannot read a project that refers to a seed with no file. An empty baseline passes no rule."""
    for folder in dbt.seed_folders:
        for path in sorted([*folder.rglob("*.yml"), *folder.rglob("*.yaml")]):
            for name in _declared_baselines(path):
                if not any(any(place.rglob(f"{name}.csv")) for place in dbt.seed_folders):
                    replace_text(path.with_name(f"{name}.csv"), as_csv([HEADER, ABOUT]))
                    # dbt's saved parse would go on dropping the rules that missed this seed.
                    (dbt.target_folder / "partial_parse.msgpack").unlink(missing_ok=True)


def _declared_baselines(path: Path) -> Iterator[str]:
    try:
        document = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise AirlockError(f"{path} is not valid YAML: {error}") from None
    for seed in (document.get("seeds") or []) if isinstance(document, dict) else []:
        match seed:
            case {"name": str(name), "config": {"meta": {"airlock": {"baseline": _}}}}:
                yield name
