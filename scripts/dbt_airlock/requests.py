"""What the dbt package may ask of Python. Each takes and returns plain JSON values."""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import duckdb

from dbt_airlock.delivery import verify, write
from dbt_airlock.disk import as_json, replace_text
from dbt_airlock.engines.duck import DuckDb
from dbt_airlock.engines.others import OtherWarehouse
from dbt_airlock.engines.warehouse import Warehouse
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import read_contract
from dbt_airlock.intake.locate import find_exports
from dbt_airlock.intake.store import Seed

Request = Mapping[str, Any]
PROTOCOL = 1


def answer(warehouse: Warehouse, request: Request) -> dict[str, Any]:
    """`result`, or `error`: Jinja cannot catch an exception, and one dataset's must not stop the next."""
    try:
        if request["protocol"] != PROTOCOL:
            raise AirlockError("the airlock dbt package and dbt-airlock are of different releases: upgrade both")
        return {"result": ACTIONS[request["airlock"]](warehouse, request)}
    except (AirlockError, OSError, duckdb.Error) as error:
        return {"error": str(error).split("\n\nLINE ")[0]}


def _project(request: Request) -> Path:
    return Path(request["project_dir"]).absolute()


def _deliveries(request: Request) -> Path:
    folder: Path = _project(request) / request["output"] / "deliveries" / request["dataset"]
    return folder


def _text_rows(path: str) -> list[list[str]]:
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.reader(file) if row]


def _read(_: Warehouse, request: Request) -> list[dict[str, str]]:
    header, *rows = _text_rows(request["path"]) or [[]]
    return [dict(zip(header, row, strict=False)) for row in rows]


def _load(warehouse: Warehouse, request: Request) -> dict[str, Any]:
    if request["as_text"] and isinstance(warehouse, OtherWarehouse):
        return warehouse.load_text(request["schema"], request["name"], _text_rows(request["own_file"]))
    try:
        contract = read_contract(request["settings"], request["columns"])
    except AirlockError as error:
        raise AirlockError(f"{request['contract_path']}: {error}") from None
    origin, exports = find_exports(contract.files, request["other_files"], Path(request["own_file"]), _project(request))
    seed = Seed(request["database"], request["schema"], request["name"], contract, request["contract_path"], origin)
    return warehouse.load(seed, exports, request["from_scratch"])


def _deliver(warehouse: Warehouse, request: Request) -> dict[str, Any]:
    if not isinstance(warehouse, DuckDb):
        raise AirlockError("files are delivered from DuckDB only")
    with warehouse.for_files() as own:
        manifest = write.deliver(own, _deliveries(request), _project(request), request)
    folder = Path(request["output"], "deliveries", request["dataset"], manifest["version"])
    return {
        "version": manifest["version"],
        "fingerprint": manifest["fingerprint"],
        "delivery": folder.as_posix(),
    }


def _latest(_: Warehouse, request: Request) -> dict[str, Any] | None:
    folder = _deliveries(request)
    if not (folder / verify.LATEST).is_file():
        return None
    try:
        return verify.read_manifest(verify.resolve(folder))
    except ValueError as error:
        raise AirlockError(f"the manifest in {verify.resolve(folder)} is damaged: {error}") from None


def _point(_: Warehouse, request: Request) -> None:
    folder = _deliveries(request)
    if (folder / request["version"]).is_dir() and verify.resolve(folder).name != request["version"]:
        replace_text(folder / verify.LATEST, request["version"] + "\n")


def _report(_: Warehouse, request: Request) -> None:
    path = _project(request) / request["output"] / "reports" / f"{request['dataset']}.json"
    replace_text(path, as_json(request["report"]))


def _attempt(warehouse: Warehouse, request: Request) -> list[Any]:
    return warehouse.attempt(request["query"])


ACTIONS: dict[str, Callable[[Warehouse, Request], Any]] = {
    "load": _load,
    "read": _read,
    "attempt": _attempt,
    "deliver": _deliver,
    "latest": _latest,
    "point": _point,
    "report": _report,
}
