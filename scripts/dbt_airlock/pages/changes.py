"""How the files depart from their contracts. One change in many files is told once."""

from collections import defaultdict
from dataclasses import dataclass

from dbt_airlock.explain.report import FileChange, Report


@dataclass(frozen=True)
class Change:
    first: FileChange
    """As the first of the files has it. The counts and examples of the others may differ."""
    files: list[str]


def changes_of(report: Report) -> list[Change]:
    alike: dict[tuple[str, str, str], list[tuple[str, FileChange]]] = defaultdict(list)
    for file in report.files:
        for change in file.changes:
            alike[file.seed, change.kind, change.column_name or ""].append((file.file, change))
    return [Change(found[0][1], list(dict.fromkeys(name for name, _ in found))) for found in alike.values()]
