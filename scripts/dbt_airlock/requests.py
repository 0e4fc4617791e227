"""What the dbt package may ask of Python. Each takes and returns plain JSON values."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock import sql
from dbt_airlock.delivery import verify, write
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import read_contract
from dbt_airlock.intake.load import Seed, load
from dbt_airlock.intake.locate import find_exports

Request = Mapping[str, Any]
PROTOCOL = 1


def answer(connection: sql.Connection, request: Request) -> dict[str, Any]:
    """`result`, or `error`: Jinja cannot catch an exception, and one dataset's must not stop the next."""
    try:
        if request["protocol"] != PROTOCOL:
            raise AirlockError("the airlock dbt package and dbt-airlock are of different releases: upgrade both")
        return {"result": ACTIONS[request["airlock"]](connection, request)}
    except (AirlockError, OSError, duckdb.Error) as error:
        return {"error": str(error).split("\n\nLINE ")[0]}


def _project(request: Request) -> Path:
    return Path(request["project_dir"]).absolute()


def _deliveries(request: Request) -> Path:
    folder: Path = _project(request) / request["output"] / "deliveries" / request["dataset"]
    return folder


def _load(connection: sql.Connection, request: Request) -> int:
    try:
        contract = read_contract(request["settings"], request["columns"])
    except AirlockError as error:
        raise AirlockError(f"{request['contract_path']}: {error}") from None
    origin, exports = find_exports(contract.files, request["other_files"], Path(request["own_file"]), _project(request))
    seed = Seed(request["schema"], request["name"], contract, request["contract_path"], origin)
    return load(connection, seed, exports)


def _deliver(connection: sql.Connection, request: Request) -> dict[str, Any]:
    with connection.cursor() as own:
        own.execute("set TimeZone = 'UTC'")
        manifest = write.deliver(own, _deliveries(request), _project(request), request)
    folder = Path(request["output"], "deliveries", request["dataset"], manifest["version"])
    return {
        "version": manifest["version"],
        "fingerprint": manifest["fingerprint"],
        "delivery": folder.as_posix(),
    }


def _latest(_: sql.Connection, request: Request) -> dict[str, Any] | None:
    folder = _deliveries(request)
    if not (folder / verify.LATEST).is_file():
        return None
    try:
        return verify.read_manifest(verify.resolve(folder))
    except ValueError as error:
        raise AirlockError(f"the manifest in {verify.resolve(folder)} is damaged: {error}") from None


def _point(_: sql.Connection, request: Request) -> None:
    folder = _deliveries(request)
    if (folder / request["version"]).is_dir() and verify.resolve(folder).name != request["version"]:
        replace_text(folder / verify.LATEST, request["version"] + "\n")


def _report(_: sql.Connection, request: Request) -> None:
    path = _project(request) / request["output"] / "reports" / f"{request['dataset']}.json"
    replace_text(path, as_json(request["report"]))


def _attempt(connection: sql.Connection, request: Request) -> list[Any]:
    with connection.cursor() as own:
        own.execute("set TimeZone = 'UTC'")
        return list(sql.first_row(own, request["query"]))


ACTIONS: dict[str, Callable[[sql.Connection, Request], Any]] = {
    "load": _load,
    "attempt": _attempt,
    "deliver": _deliver,
    "latest": _latest,
    "point": _point,
    "report": _report,
}
