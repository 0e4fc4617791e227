"""How each dataset stands, from files alone: a build may be holding the warehouse."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dbt_airlock import attempts
from dbt_airlock.delivery import current
from dbt_airlock.delivery import standing as standings
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.manifest import MANIFEST
from dbt_airlock.delivery.standing import Standing
from dbt_airlock.delivery.target import Target, output_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.operate.needs import Need, need_of
from dbt_airlock.report import Rollback


@dataclass(frozen=True)
class Status:
    dataset: str
    version: str | None
    since: str | None
    last_build: str | None
    """`published`, `stopped` or `rolled_back`."""
    last_build_at: str | None
    last_attempt: str
    """`finished`, `running`, `unfinished` or `none`."""
    rollback: Rollback | None
    needs: list[Need]

    @property
    def readers(self) -> str:
        if not self.version:
            return "Readers have no version."
        return f"Readers have version {self.version}" + (f", since {in_words(self.since)}." if self.since else ".")


def in_words(moment: str) -> str:
    return f"{_as_time(moment):%Y-%m-%d %H:%M} UTC"


def too_old_key(last_build_at: str | None) -> str:
    return f"too_old {last_build_at}"


def statuses(target: Target, dataset: str | None, max_hours: float | None) -> list[Status]:
    output = output_of(target)
    folder = attempts.folder_of(target.project, target.name)
    names = attempts.datasets_in(folder) or _with_output(target.project / output)
    if dataset and names and dataset not in names:
        raise AirlockError(f"no build knows a dataset {dataset!r}. The datasets are: {', '.join(names)}.")
    chosen = [dataset] if dataset else names or [target.project.resolve().name]
    return [_status(DeliveryFolder(target, output, name), folder, max_hours) for name in chosen]


def _with_output(root: Path) -> list[str]:
    names = {path.stem for path in (root / standings.FOLDER).glob("*.json")}
    return sorted(names | {path.parent.name for path in root.glob("deliveries/*/LATEST")})


def _status(deliveries: DeliveryFolder, attempts_folder: Path, max_hours: float | None) -> Status:
    dataset = deliveries.dataset
    if owner := deliveries.other_owner():
        raise AirlockError(f"{deliveries.path} belongs to the target {owner.target} ({owner.warehouse}).")
    # Read before the report, so that a build which ends meanwhile is not taken for a dead one.
    begun = {
        attempt.began_at: (attempt, attempts.is_running(attempts_folder, attempt))
        for attempt in attempts.attempts_in(attempts_folder)
        if attempt.datasets is None or dataset in attempt.datasets
    }
    standing = standings.standing_of(deliveries.target.project / deliveries.output, dataset)
    later = {at: is_running for at, (attempt, is_running) in begun.items() if _is_after(attempt, standing)}
    died_at = max((at for at, is_running in later.items() if not is_running), default=None)

    needs = [need_of(dataset, failure) for failure in standing.failures if failure.needs_attention] if standing else []
    if died_at:
        message = f"the build that began at {in_words(died_at)} did not finish."
        remedy = "It was killed, locked out, short of disk or unable to start. See dbt's output, and build again."
        needs.append(Need("unfinished", message, remedy, died_at))
    elif not standing and not later:
        needs.append(Need("never_built", "no build is on record.", "Run `dbt build`."))
    if standing and max_hours and datetime.now(UTC) - _as_time(standing.recorded_at) > timedelta(hours=max_hours):
        message = f"no build has finished since {in_words(standing.recorded_at)}."
        needs.append(
            Need(too_old_key(standing.recorded_at), message, "See whether the schedule still runs, or a build hangs.")
        )
    needs += [Need(fault.partition(":")[0], fault) for fault in standing.faults] if standing else []

    status = Status(
        dataset,
        standing.version if standing else None,
        standing.since if standing else None,
        standing.status if standing else None,
        standing.recorded_at if standing else None,
        "running" if any(later.values()) else "unfinished" if died_at else "finished" if standing else "none",
        None,
        needs,
    )
    return status if standing and not standing.delivers_files else _with_files(status, deliveries)


def _is_after(attempt: attempts.Attempt, standing: Standing | None) -> bool:
    if standing is None:
        return True
    return attempt.run_id != standing.run_id and _as_time(attempt.began_at) > _as_time(standing.recorded_at)


def _with_files(status: Status, deliveries: DeliveryFolder) -> Status:
    """Where files are delivered, LATEST is what readers have."""
    version, rollback, needs = deliveries.latest, deliveries.rollback, list(status.needs)
    if (version or status.version) and not (version and (deliveries.path / version / MANIFEST).is_file()):
        needs.append(Need("gone", f"the files of version {version or status.version} are gone.", "Build again."))
        version = None
    if (fault := current.fault(deliveries.path)) and fault not in (need.message for need in needs):
        needs.append(Need("current", fault))
    if rollback and not rollback.is_complete and status.last_build != "stopped":
        needs.append(Need("rollback", "a rollback did not finish.", "Run `airlock rollback` again, or end it."))
    return replace(status, version=version, since=deliveries.since if version else None, rollback=rollback, needs=needs)


def _as_time(moment: str) -> datetime:
    return datetime.fromisoformat(moment).replace(tzinfo=UTC)
