"""The last build of a dataset that set out to publish. A trial replaces neither this nor the report."""

import json
from pathlib import Path

from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.facts import LoadedFile
from dbt_airlock.explain.report import Failure, Report
from dbt_airlock.messages import Message

FOLDER = Path("reports/.status")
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


def standing_of(output: Path, dataset: str) -> Standing | None:
    path = output / FOLDER / f"{dataset}.json"
    try:
        return Standing.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValueError:
        raise AirlockError(f"{path} is damaged. Remove it, and build.") from None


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


def keep_standing(output: Path, report: Report, delivers_files: bool, published: list[LoadedFile] | None) -> None:
    """If nothing was `published`, the profiles of the last publication stay."""
    before = standing_of(output, str(report.dataset))
    since = before.since if before and before.version == report.version else report.recorded_at
    profiles = before.profiles if published is None and before else {}
    for file in published or []:
        profiles.setdefault(file.seed, {})[file.sha256] = file.profile
    added = {"since": since if report.version else None, "delivers_files": delivers_files, "profiles": profiles}
    standing = Standing.model_validate(dict(report) | added)
    replace_text(output / FOLDER / f"{report.dataset}.json", as_json(standing.model_dump()))
