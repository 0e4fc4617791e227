"""How each dataset stands, from files alone: a build may be holding the warehouse."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dbt_airlock.delivery import standing as standings
from dbt_airlock.delivery.attempts import Attempt, Attempts
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.standing import Standing
from dbt_airlock.delivery.target import Target, store_of
from dbt_airlock.delivery.versions import delivered_datasets, in_utc
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.finding import Finding
from dbt_airlock.explain.state import Need, State, state_of
from dbt_airlock.store.base import Store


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
    state: State
    mishaps: list[Need]
    """Those of its needs that no build has found, such as a build that did not finish."""

    @property
    def readers(self) -> str:
        if not self.version:
            return "Readers have no version."
        return f"Readers have version {self.version}" + (f", since {in_words(self.since)}." if self.since else ".")


def in_words(moment: str) -> str:
    return f"{in_utc(moment):%Y-%m-%d %H:%M} UTC"


def too_old_key(last_build_at: str | None) -> str:
    return f"too_old {last_build_at}"


def statuses(target: Target, dataset: str | None, max_hours: float | None) -> list[Status]:
    names = Attempts(target).datasets() or _with_output(store_of(target))
    if dataset and names and dataset not in names:
        raise AirlockError(f"no build knows a dataset {dataset!r}. The datasets are: {', '.join(names)}.")
    chosen = [dataset] if dataset else names or [target.project.resolve().name]
    return [status_of(target, name, max_hours) for name in chosen]


def _with_output(store: Store) -> list[str]:
    return sorted(standings.datasets_with_status(store).union(delivered_datasets(store.below("deliveries"))))


def status_of(target: Target, dataset: str, max_hours: float | None = None) -> Status:
    deliveries = DeliveryFolder.own(target, dataset)
    # Read before the report, so that a build which ends meanwhile is not taken for a dead one.
    begun = {
        attempt.began_at: (attempt, is_running)
        for attempt, is_running in Attempts(target).all()
        if attempt.datasets is None or dataset in attempt.datasets
    }
    standing = standings.standing_of(deliveries.store, dataset)
    later = {at: is_running for at, (attempt, is_running) in begun.items() if _is_after(attempt, standing)}
    died_at = max((at for at, is_running in later.items() if not is_running), default=None)

    mishaps = []
    if died_at:
        mishaps.append(Need("unfinished", Finding.of("unfinished", "stop", began=in_words(died_at)), died_at))
    elif not standing and not later:
        mishaps.append(Need("never_built", Finding.of("never_built", "stop")))
    if standing and max_hours and datetime.now(UTC) - in_utc(standing.recorded_at) > timedelta(hours=max_hours):
        finding = Finding.of("too_old", "stop", last=in_words(standing.recorded_at))
        mishaps.append(Need(too_old_key(standing.recorded_at), finding))

    version, since, rollback = standing.version if standing else None, standing.since if standing else None, None
    if not standing or standing.delivers_files:
        # Where files are delivered, LATEST is what readers have.
        mishaps += _faults_of(deliveries, standing)
        version = None if any(need.key == "gone" for need in mishaps) else deliveries.latest
        since = deliveries.history()[-1].published_at.isoformat() if version else None
        rollback = deliveries.rollback
    state = state_of(
        dataset, standing.failures if standing else [], standing.faults if standing else [], rollback, mishaps
    )
    return Status(
        dataset,
        version,
        since,
        standing.status if standing else None,
        standing.recorded_at if standing else None,
        "running" if any(later.values()) else "unfinished" if died_at else "finished" if standing else "none",
        state,
        [need for need in mishaps if need in state.needs],
    )


def _is_after(attempt: Attempt, standing: Standing | None) -> bool:
    if standing is None:
        return True
    return attempt.run_id != standing.run_id and in_utc(attempt.began_at) > in_utc(standing.recorded_at)


def _faults_of(deliveries: DeliveryFolder, standing: Standing | None) -> Iterator[Need]:
    version, rollback = deliveries.latest, deliveries.rollback
    delivered = version or (standing and standing.version)
    if delivered and not (version and deliveries.has(version)):
        yield Need("gone", Finding.of("gone", "stop", version=delivered))
    if fault := deliveries.link_fault():
        yield Need("current", Finding.of("problem", "stop", problem=fault))
    if rollback and not rollback.is_complete and not (standing and standing.status == "stopped"):
        yield Need("rollback", Finding.of("rollback", "stop"))
