"""The last build of a dataset that set out to publish. A trial replaces neither this nor the report."""

import json
from pathlib import Path

from pydantic import Field

from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.facts import LoadedFile
from dbt_airlock.explain.report import Failure, Report
from dbt_airlock.messages import Message
from dbt_airlock.store.base import OWN, Store

FOLDER = f"{OWN}/status"
OLD_FOLDER = "reports/.status"
"""Of 0.2.0."""
MOST_FINDINGS = 10
Profiles = dict[str, dict[str, str]]
"""By seed and checksum, as JSON."""


class Standing(Message):
    run_id: str
    recorded_at: str
    status: str
    version: str | None
    since: str | None
    failures: list[Failure]
    faults: list[str]
    delivers_files: bool
    profiles: Profiles
    """Of the files of the last publication."""
    findings: list[str] = Field(default_factory=list)
    """The verdict's own words on what is grave. They quote values."""


def read_status(store: Store, name: str) -> bytes | None:
    return store.read(f"{FOLDER}/{name}") or store.read(f"{OLD_FOLDER}/{name}")


def write_status(store: Store, name: str, value: object) -> None:
    store.write(f"{FOLDER}/{name}", as_json(value).encode())
    if store.read(f"{OLD_FOLDER}/{name}") is not None:
        store.remove(f"{OLD_FOLDER}/{name}")


def datasets_with_status(store: Store) -> set[str]:
    names = [*store.names(FOLDER), *store.names(OLD_FOLDER)]
    return {name.removesuffix(".json") for name in names if name.endswith(".json")}


def standing_of(store: Store, dataset: str) -> Standing | None:
    content = read_status(store, f"{dataset}.json")
    try:
        return None if content is None else Standing.model_validate_json(content)
    except ValueError:
        raise AirlockError(f"{store.address}/{FOLDER}/{dataset}.json is damaged. Remove it, and build.") from None


def report_paths(output: Path, dataset: str) -> tuple[Path, Path]:
    """Of the dataset's report, and of that of its last run that could not publish."""
    return output / "reports" / f"{dataset}.json", output / "reports" / f"{dataset}.trial.json"


def write_report(output: Path, report: Report) -> None:
    """Until a build has set out to publish, a trial's report is the dataset's too."""
    own, of_trial = report_paths(output, str(report.dataset))
    text = as_json(report.model_dump())
    if not report.not_published_because:
        replace_text(own, text)
        of_trial.unlink(missing_ok=True)
        return
    # Runs that cannot publish may overlap, so each has a draft of its own.
    replace_text(of_trial, text, report.run_id)
    if not _is_of_a_build(own):
        replace_text(own, text, report.run_id)


def _is_of_a_build(report: Path) -> bool:
    try:
        return bool(json.loads(report.read_bytes())["status"] != "checked")
    except (FileNotFoundError, ValueError):
        return False


def keep_standing(store: Store, report: Report, delivers_files: bool, published: list[LoadedFile] | None) -> None:
    """If nothing was `published`, the profiles of the last publication stay."""
    before = standing_of(store, str(report.dataset))
    since = before.since if before and before.version == report.version else report.recorded_at
    profiles = before.profiles if published is None and before else {}
    for file in published or []:
        profiles.setdefault(file.seed, {})[file.sha256] = file.profile
    added = {"since": since if report.version else None, "delivers_files": delivers_files, "profiles": profiles}
    grave = [found for rule in report.rules for found in rule.findings if found.action in ("stop", "hold_batch")]
    findings = [*(f"{found.message} {found.remedy or ''}" for found in grave), *report.problems][:MOST_FINDINGS]
    standing = Standing.model_validate(dict(report) | added | {"findings": findings})
    write_status(store, f"{report.dataset}.json", standing.model_dump())
