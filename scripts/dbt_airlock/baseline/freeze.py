"""Writing baselines. The figures come from the package's own profiling macro."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock.baseline.own_values import TIME_TYPES, Figures, Sharing, as_time, without_own_values
from dbt_airlock.disk import read_csv_rows, replace_text
from dbt_airlock.errors import AirlockError, FellShort
from dbt_airlock.messages import Message
from dbt_airlock.personal import FEWEST_SHARING, NAMES_SOMEONE
from dbt_airlock.project.dbt import Dbt
from dbt_airlock.project.place import rendered_target
from dbt_airlock.project.scratch import is_local_duckdb, scratch_copy
from dbt_airlock.run.build import run_exactly

HEADER = ("season", "column_name", "statistic", "label", "value")
# With text in every column, dbt gives the table the same types whatever else it holds.
ABOUT = ("[-]", "[-]", "about", "[-]", "Written by airlock freeze")
ON_THE_COLUMNS_SCALE = ("minimum", "maximum", "median", "mean", "edge")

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
    needs: dict[str, str | None]
    """What must be built before it can be frozen: each id, with its selector if it has one."""
    of: str


def freeze(dbt: Dbt, dataset: str) -> list[Frozen]:
    _start_missing_seeds(dbt)
    if is_local_duckdb(rendered_target(dbt)[2]):
        with scratch_copy(dbt, judge=True) as scratch:
            baselines = _wanted(scratch.dbt, dataset)
            _build_trusted(scratch.dbt, baselines)
            figures = _figures_of(scratch.dbt, baselines)
    else:
        baselines = _wanted(dbt, dataset)
        _refuse_unless_built(dbt, baselines)
        figures = _figures_of(dbt, baselines)
    frozen = []
    for baseline, rows in zip(baselines, map(as_written, figures), strict=True):
        text = as_csv([HEADER, ABOUT, *rows])
        frozen.append(Frozen(baseline.path, rows, changed=baseline.path.read_bytes() != text.encode()))
        replace_text(baseline.path, text)
    return frozen


def _figures_of(dbt: Dbt, baselines: Sequence[Wanted]) -> list[Figures]:
    keys = {"names_of_keys": NAMES_SOMEONE.pattern}
    exact = dbt.ask_all([("_baseline_rows", [baseline.name, keys]) for baseline in baselines], Figures)
    questions = [
        ("_baseline_sharing", [baseline.name, _roles(figures), NAMES_SOMEONE.pattern, FEWEST_SHARING])
        for baseline, figures in zip(baselines, exact, strict=True)
    ]
    return list(map(without_own_values, exact, dbt.ask_all(questions, list[Sharing])))


def _roles(figures: Figures) -> dict[str, str]:
    return {name: role for _, name, statistic, _, role in figures if statistic == "role"}


def _wanted(dbt: Dbt, dataset: str) -> list[Wanted]:
    baselines = dbt.ask("_baselines_to_freeze", dataset, answer=list[Wanted])
    if not baselines:
        raise AirlockError(f"no rule of {dataset} reads a baseline. docs/guides/rules.md shows how.")
    for baseline in baselines:
        if read_csv_rows(baseline.path)[:1] not in ([], [list(HEADER)]):
            raise AirlockError(
                f"{baseline.path} is no baseline, and would be overwritten. Give the baseline a new seed."
            )
    return baselines


def _refuse_unless_built(dbt: Dbt, baselines: Sequence[Wanted]) -> None:
    """A warehouse that cannot be copied is only read, so its tables must be up to date."""
    ids = list(dict.fromkeys(each for baseline in baselines for each in baseline.needs))
    if reasons := dbt.ask("_reasons_to_distrust", ids, answer=list[str]):
        selection = " ".join(dict.fromkeys(f"+{baseline.of}" for baseline in baselines))
        remedy = f"Run `dbt build --select {selection}`, and freeze again. Until then, rules on a new baseline fail."
        raise FellShort("\n  ".join(["the data to trust is not built, or has not passed its rules.", *reasons, remedy]))


def _build_trusted(dbt: Dbt, baselines: Sequence[Wanted]) -> None:
    """Build, with their rules, the tables that the baselines are made from."""
    built = run_exactly(dbt, "build", [each for baseline in baselines for each in baseline.needs.values() if each])
    if any(step.status in ("error", "fail") for step in built.steps):
        stops = [stop for report in built.reports[0].values() for stop in report.stops]
        raise FellShort("\n  ".join(["the data to trust does not pass its own rules.", *dict.fromkeys(stops)]))


def as_written(figures: Sequence[Sequence[Any]]) -> list[Row]:
    types = {column: value for _, column, statistic, _, value in figures if statistic == "type"}

    def text(column: str, statistic: str, value: Any) -> str:
        if types.get(column) in TIME_TYPES and statistic in ON_THE_COLUMNS_SCALE:
            return str(as_time(value))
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
