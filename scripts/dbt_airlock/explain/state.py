"""How a dataset stands. The verdict, `status`, alerts, the page and the index all show this."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from dbt_airlock.explain.finding import Finding
from dbt_airlock.explain.report import Failure, Rollback
from dbt_airlock.explain.sentences import FILE_FAULTS, FileFault

PLAIN_NAME = re.compile(r"(?!-)(?:[\w.,+=():/-] ?)+")


@dataclass(frozen=True)
class Need:
    """What a person has to act on."""

    key: str
    """The same for as long as the need lasts."""
    finding: Finding
    since: str | None = None


@dataclass(frozen=True)
class State:
    needs: list[Need]
    rollback: Rollback | None

    @property
    def name(self) -> str:
        return "Needs a person" if self.needs else "Rolled back" if self.rollback else "OK"


def state_of(
    dataset: str,
    failures: Sequence[Failure],
    faults: Sequence[str],
    rollback: Rollback | None,
    since: Sequence[Need] = (),
) -> State:
    """From what the last build found and failed to write, and from what has gone wrong `since`."""
    needs = [Need(each.key, _finding(dataset, each), each.since) for each in failures if each.needs_attention]
    needs += [Need(fault.partition(":")[0], Finding.of("problem", "stop", problem=fault)) for fault in faults]
    told = {need.finding.message for need in needs}
    return State(needs + [need for need in since if need.finding.message not in told], rollback)


def _finding(dataset: str, failure: Failure) -> Finding:
    place, is_held = failure.batch or failure.table, failure.action == "hold_batch"
    batch = f"{dataset} {_as_argument(str(failure.table if failure.is_releasable and failure.rule else place))}"
    told: dict[str, Any] = {"releasable": failure.is_releasable and batch}
    if failure.rule is None:
        file = failure.batch if failure.action == "passed_over" else None
        return Finding.of("open_problem", "stop", **told, file=file, summary=failure.summary)
    if failure.kinds == ["missing_period"]:
        return Finding.of("missing_period", failure.action, failure.rule, place=place, batch=batch)

    columns = ", ".join(failure.columns)
    if failure.kinds:
        faults = [FILE_FAULTS.get(kind, FileFault("")) for kind in failure.kinds]
        told["cause"] = ", and ".join(dict.fromkeys(fault.cause for fault in faults))
        told |= {"remedy": " ".join(dict.fromkeys(fault.remedy for fault in faults)), "in_columns": columns}
    else:
        told |= {"cause": failure.summary, "rejects": dataset}
        told |= {"failures": failure.count, "columns": columns, "is_counted": True} if failure.count else {}
    code = "open_hold" if is_held else "open_stop"
    return Finding.of(code, failure.action, failure.rule, **told, place=place, batch=batch)


def _as_argument(name: str) -> str:
    """A name that a chat service, a terminal or a parser of options would act on is given as in a URL."""
    if PLAIN_NAME.fullmatch(name):
        return shlex.quote(name)
    return re.sub("^-", "%2D", quote(name, safe="")).replace("~", "%7E") + " --encoded"
