"""Writing a waiver: these rules may fail on this batch, for as long as it holds exactly these rows."""

from pathlib import Path

from dbt_airlock.baseline.freeze import as_csv
from dbt_airlock.disk import read_csv_rows, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.project.runner import Dbt

HEADER = ("dataset", "batch", "table_name", "rule", "content", "reason")
SHOWN_BATCHES = 10


class Hold(Message):
    batch: str
    table_name: str
    rule: str
    content: str | None


class OpenHolds(Message):
    holds: list[Hold]
    path: Path | None
    """Of the waivers seed, if there is one."""


def release(dbt: Dbt, dataset: str, batch: str, reason: str) -> tuple[Path, list[str]]:
    """Returns the waivers seed and the rules that were waived."""
    if not reason.strip():
        raise AirlockError("--reason must say why the batch can be trusted")
    found = dbt.ask("_open_holds", dataset, answer=OpenHolds)
    holds = [hold for hold in found.holds if hold.batch == batch]
    if not holds:
        held = ", ".join(list(dict.fromkeys(hold.batch for hold in found.holds))[:SHOWN_BATCHES])
        raise AirlockError(f"the last build of {dataset} does not hold {batch!r}. It holds: {held or 'nothing'}.")
    if any(hold.content is None for hold in holds):
        raise AirlockError(f"no row of {batch} could be read, so there is nothing to release. Mend or remove it.")
    path = found.path or dbt.seed_folders[0] / "airlock_waivers.csv"
    waivers = _read(path)
    for hold in holds:
        subject = (dataset, f"[{batch}]", hold.table_name, hold.rule)
        waivers[subject] = (str(hold.content), f"[{' '.join(reason.split())}]")
    replace_text(path, as_csv([HEADER, *sorted((*subject, *terms) for subject, terms in waivers.items())]))
    return path, [hold.rule for hold in holds]


def _read(path: Path) -> dict[tuple[str, ...], tuple[str, ...]]:
    if not path.exists():
        return {}
    header, *rows = [tuple(row) for row in read_csv_rows(path)] or [HEADER]
    if header != HEADER or any(len(row) != len(HEADER) for row in rows):
        raise AirlockError(f"{path} must have the columns {', '.join(HEADER)}")
    return {row[:4]: row[4:] for row in rows}
