"""Writing down what a person decided on a batch. A decision holds until the batch changes or another replaces it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dbt_airlock.baseline.freeze import as_csv
from dbt_airlock.disk import read_csv_rows, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Hold, Releasable
from dbt_airlock.messages import Message
from dbt_airlock.project.dbt import Dbt

HEADERS = {
    "waivers": ("dataset", "batch", "table_name", "rule", "content", "reason"),
    "dismissals": ("dataset", "batch", "table_name", "content", "reason"),
}
SHOWN_BATCHES = 10

Contents = Mapping[Sequence[str], str]
"""By the cells that say what a decision is on."""


class OpenHolds(Message):
    releasable: list[Releasable]
    dismissable: list[Hold]
    paths: dict[str, Path]
    """Of the seeds of waivers and dismissals that the project has."""


def release(dbt: Dbt, dataset: str, batch: str, reason: str) -> tuple[Path, list[str]]:
    """Returns the waivers seed and the rules that were waived."""
    if not reason.strip():
        raise AirlockError("--reason must say why the batch can be trusted")
    found = dbt.ask("_open_holds", dataset, answer=OpenHolds)
    holds = [hold for hold in found.releasable if hold.batch == batch]
    kept_out = [hold for hold in found.dismissable if hold.batch == batch]
    if not holds and not any(hold.dismissal for hold in kept_out):
        raise _not_held(dataset, batch, [hold.batch for hold in found.releasable])
    if any(hold.content is None for hold in holds):
        raise AirlockError(
            f"no row of {batch} could be read, so there is nothing to release. Mend, remove or dismiss it."
        )
    _withdraw(found, "dismissals", kept_out)
    if not holds:
        return found.paths["dismissals"], ["its dismissal"]
    terms: Contents = {(dataset, f"[{batch}]", hold.table_name, hold.rule): str(hold.content) for hold in holds}
    return _write(dbt, found, "waivers", terms, reason), [hold.rule for hold in holds]


def dismiss(dbt: Dbt, dataset: str, patterns: Sequence[str], reason: str) -> tuple[Path, list[str]]:
    """Returns the dismissals seed and the batches. A pattern covers what is held now, and nothing that comes later."""
    if not reason.strip():
        raise AirlockError("--reason must say why the batches can stay out")
    found = dbt.ask("_open_holds", dataset, answer=OpenHolds)
    names = [hold.batch for hold in found.dismissable]
    batches = set()
    for pattern in patterns:
        matched = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
        if not matched and pattern in (hold.batch for hold in found.releasable):
            raise AirlockError(f"{pattern} stops {dataset}, and so cannot be dismissed. Mend, remove or release it.")
        if not matched:
            raise _not_held(dataset, pattern, names)
        batches.update(matched)
    terms: Contents = {
        (dataset, f"[{hold.batch}]", hold.table_name): hold.content
        for hold in found.dismissable
        if hold.batch in batches and (hold.batch in patterns or not hold.dismissal)
    }
    _withdraw(found, "waivers", [hold for hold in found.dismissable if hold.batch in batches])
    return _write(dbt, found, "dismissals", terms, reason), sorted(batches)


def _not_held(dataset: str, batch: str, held: Sequence[str]) -> AirlockError:
    names = ", ".join(list(dict.fromkeys(held))[:SHOWN_BATCHES]) or "nothing"
    return AirlockError(f"the last build of {dataset} does not hold {batch!r}. It holds: {names}.")


def _read(path: Path, kind: str) -> list[tuple[str, ...]]:
    header = HEADERS[kind]
    written, *rows = [tuple(row) for row in (read_csv_rows(path) if path.exists() else [])] or [header]
    if written != header or any(len(row) != len(header) for row in rows):
        raise AirlockError(f"{path} must have the columns {', '.join(header)}")
    return rows


def _withdraw(found: OpenHolds, kind: str, holds: Sequence[Hold]) -> None:
    def is_on(row: Sequence[str], hold: Hold) -> bool:
        """By its content too, since its table may have had another name."""
        _, batch, table, *_, content, _ = row
        return batch == f"[{hold.batch}]" and (table == hold.table_name or content == hold.content)

    rows = _read(found.paths[kind], kind) if kind in found.paths else []
    kept = [row for row in rows if not any(is_on(row, hold) for hold in holds)]
    if kept != rows:
        replace_text(found.paths[kind], as_csv([HEADERS[kind], *kept]))


def _write(dbt: Dbt, found: OpenHolds, kind: str, contents: Contents, reason: str) -> Path:
    """Brackets keep a spreadsheet, and dbt, from reading a batch or a reason as anything but text."""
    path = found.paths.get(kind) or dbt.seed_folders[0] / f"airlock_{kind}.csv"
    decisions: dict[Sequence[str], Sequence[str]] = {row[:-2]: row[-2:] for row in _read(path, kind)}
    decisions |= {subject: (content, f"[{' '.join(reason.split())}]") for subject, content in contents.items()}
    replace_text(path, as_csv([HEADERS[kind], *sorted((*subject, *terms) for subject, terms in decisions.items())]))
    return path
