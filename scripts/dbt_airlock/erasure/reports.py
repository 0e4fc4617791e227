"""Erasing in reports and logs. They quote pieces of rows, so what quotes goes whole."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from dbt_airlock.delivery import standing
from dbt_airlock.disk import as_json, digest_of, replace_text
from dbt_airlock.erasure.subject import Subject
from dbt_airlock.project.dbt import Dbt, from_environment
from dbt_airlock.read.feed.past import Profile
from dbt_airlock.store.base import Store

QUOTING_LISTS = ("findings", "changes", "reasons")
PROSE = ("message", "problems", "note", "label", "summary", "batch", "reason")


def without_quotes(value: Any, subject: Subject, key: str = "") -> Any:
    """A report, or any part of one."""
    if isinstance(value, dict):
        return {name: without_quotes(inner, subject, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [] if key in QUOTING_LISTS else [without_quotes(inner, subject, key) for inner in value]
    is_prose = isinstance(value, str) and (key in PROSE or key.endswith("_batches"))
    return subject.scrubbed(value) if is_prose else value


Sampled = tuple[str, str]
"""A digest of a published file's sample, and the hash of one row in it."""


def samples(store: Store, datasets: Sequence[str]) -> dict[tuple[str, str], Profile]:
    """Those of the published files, by seed and checksum."""
    standings = filter(None, (standing.standing_of(store, name) for name in datasets))
    return {
        (seed, sha256): Profile.model_validate_json(text)
        for each in standings
        for seed, profiles in each.profiles.items()
        for sha256, text in profiles.items()
    }


def with_only(keys: Collection[Sampled], text: str) -> str:
    """A profile in which the hash of any other sampled row is blank, so that the row counts as gone."""
    profile = Profile.model_validate_json(text)
    sample = digest_of(profile.keys)
    kept = [key if (sample, key) in keys else "" for key in profile.keys]
    return profile.model_copy(update={"keys": kept}).model_dump_json()


def forget_keys(store: Store, datasets: Sequence[str], inbox: Collection[str], keys: Collection[Sampled]) -> None:
    for name in datasets:
        if kept := standing.standing_of(store, name):
            for profiles in kept.profiles.values():
                profiles.update(
                    {sha256: with_only(keys, text) for sha256, text in profiles.items() if sha256 not in inbox}
                )
            standing.write_status(store, f"{name}.json", kept.model_dump())


def quoting_files(dbt: Dbt, output: Path, datasets: Sequence[str]) -> list[Path]:
    """Those that are removed, or for a log, emptied."""
    logs = dbt.folder / str(from_environment("LOG_PATH") or dbt.settings.get("log-path", "logs"))
    paths = [*logs.glob("dbt.log*"), dbt.target_folder / "run_results.json", *output.glob("reports/all-datasets.*")]
    for name in datasets:
        paths += [
            output / "reports" / f"{name}{ending}"
            for ending in (".html", ".md", ".trial.html", ".trial.md", ".rejects.csv")
        ]
        paths += [*dbt.target_folder.glob(f"airlock/{name}.*.json"), *output.glob(f"reports/.{name}.*.draft")]
    return sorted(path for path in paths if path.is_file())


def erase_in_reports(
    store: Store, output: Path, datasets: Sequence[str], quoting: Sequence[Path], subject: Subject
) -> None:
    for path in quoting:
        if path.name == "dbt.log":
            path.write_bytes(b"")
        else:
            path.unlink()
    for name in datasets:
        if kept := standing.read_status(store, f"{name}.json"):
            standing.write_status(store, f"{name}.json", without_quotes(json.loads(kept), subject))
        for path in standing.report_paths(output, name):
            if path.is_file():
                replace_text(path, as_json(without_quotes(json.loads(path.read_bytes()), subject)))
