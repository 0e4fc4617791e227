"""Checking a delivery against its manifest."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery.manifest import FORMAT_VERSION, MANIFEST, fingerprint, version
from dbt_airlock.disk import sha256_of
from dbt_airlock.errors import AirlockError

LATEST = "LATEST"
FILE_MANAGER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def resolve(folder: Path) -> Path:
    """The version folder itself, or the one that a dataset's folder points to."""
    if (folder / LATEST).is_file():
        return folder / (folder / LATEST).read_text(encoding="utf-8").strip()
    return folder


def read_manifest(folder: Path) -> dict[str, Any]:
    """Raises ValueError if the manifest is damaged."""
    if not (folder / MANIFEST).is_file():
        raise AirlockError(f"{folder} is not a delivery: it has no {MANIFEST}")
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format_version"), int):
        raise ValueError("it states no format_version")
    if manifest["format_version"] > FORMAT_VERSION:
        raise AirlockError(
            f"{folder / MANIFEST} has format {manifest['format_version']}, and this Airlock reads up to "
            f"{FORMAT_VERSION}. Upgrade Airlock."
        )
    return manifest


def faults(folder: Path) -> list[str]:
    try:
        return list(_faults(folder, read_manifest(folder)))
    except (ValueError, KeyError, TypeError) as error:
        return [f"{MANIFEST} is damaged: {error}"]


def _faults(folder: Path, manifest: Mapping[str, Any]) -> Iterator[str]:
    if (fingerprint(manifest), version(manifest)) != (manifest["fingerprint"], manifest["version"]):
        yield f"{MANIFEST} was edited: its fingerprint or version does not follow from its content"
    present = {path.name for path in folder.iterdir()} - FILE_MANAGER_LITTER - {MANIFEST}
    for output in manifest["outputs"]:
        name = output["file"]
        if name not in present or not (folder / name).is_file():
            yield f"{name} is missing"
        elif sha256_of(folder / name) != output["sha256"]:
            yield f"{name} has changed: its SHA-256 is not the manifest's"
        elif name.endswith(".parquet") and (rows := _parquet_rows(folder / name)) != output["rows"]:
            yield f"{name} has {rows} rows, not {output['rows']}"
    for name in sorted(present - {output["file"] for output in manifest["outputs"]}):
        yield f"{name} is not part of the delivery"


def _parquet_rows(path: Path) -> int:
    with sql.connect() as connection:
        return int(sql.first_row(connection, f"select count(*) from read_parquet({sql.path_literal(path)})")[0])
