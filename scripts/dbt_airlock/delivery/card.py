"""DATASET.md: what a reader of a delivery needs to know, from the project's own descriptions."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dbt_airlock.delivery.manifest import csv_checksums
from dbt_airlock.explain.report import RuleResult
from dbt_airlock.templating import render

MOST_NAMES = 10


def dataset_card(manifest: Mapping[str, Any], rules: Sequence[RuleResult], previous: Mapping[str, Any] | None) -> str:
    tables = sorted(manifest["tables"], key=lambda table: -table["rows"])
    splits = [table for name in manifest["about"]["splits"] for table in tables if table["name"] == name]
    command = ["dbt", "build", *(["--vars", json.dumps(manifest["vars"], default=str)] if manifest["vars"] else [])]
    return render(
        "card.md",
        **{**manifest, "tables": tables},
        quality=rules,
        splits=splits,
        step_counts={step["name"]: step["counts"] for step in manifest["steps"]},
        previous=previous and previous["version"],
        changes=list(_changes(previous, manifest)) if previous and "tables" in previous else None,
        command=shlex.join(command),
    )


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    if old["fingerprint"] == new["fingerprint"]:
        yield "The tables are the same."
    before = {table["name"]: table for table in old["tables"]}
    for table in new["tables"]:
        if (was := before.get(table["name"])) and was["rows"] != table["rows"]:
            yield f"{table['name']} has {table['rows']:,} rows, and had {was['rows']:,}."
    old_parts, new_parts = _parts(old), _parts(new)
    for kind, now in new_parts.items():
        was = old_parts[kind]
        changed = [name for name in now if name in was and was[name] != now[name]]
        for verb, names in (("added", now.keys() - was), ("removed", was.keys() - now), ("changed", changed)):
            if names:
                more = f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
                yield f"{kind} {verb}: {', '.join(sorted(names)[:MOST_NAMES])}{more}."


def _parts(manifest: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        "Tables": csv_checksums(manifest),
        "Columns": {f"{t['name']}.{c['name']}": c["type"] for t in manifest["tables"] for c in t["columns"]},
        "Input files": {entry["file"]: entry["sha256"] for entry in manifest["inputs"]},
        "Steps": {entry["name"]: entry["sha256"] for entry in manifest["steps"]},
        "Rules": {entry["name"]: entry["sha256"] for entry in manifest["rules"]},
        "Vars": {name: str(value) for name, value in manifest["vars"].items()},
        "Tests": {"leakage": manifest["leakage"]} if manifest.get("leakage", {}).get("cuts") else {},
        "Held batches": dict.fromkeys(manifest["held_batches"]),
        "Waivers": {f"{entry['batch']} ({entry['rule']})": entry["content"] for entry in manifest["waivers"]},
    }
