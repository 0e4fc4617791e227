"""The last build of a dataset that set out to publish. Trials overwrite its report, so it is also kept apart."""

from pathlib import Path

from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.messages import Message
from dbt_airlock.report import Failure, Report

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


def keep_standing(output: Path, report: Report, delivers_files: bool, profiles: Profiles | None) -> None:
    """Without `profiles`, those of the last publication stay."""
    before = standing_of(output, str(report.dataset))
    since = before.since if before and before.version == report.version else report.recorded_at
    profiles = before.profiles if profiles is None and before else profiles or {}
    added = {"since": since if report.version else None, "delivers_files": delivers_files, "profiles": profiles}
    standing = Standing.model_validate(dict(report) | added)
    replace_text(output / FOLDER / f"{report.dataset}.json", as_json(standing.model_dump()))
