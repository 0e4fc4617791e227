"""Checking a delivery against its manifest."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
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


def manifest_if_whole(folder: Path | None) -> dict[str, Any]:
    """Empty if there is none, or it was edited."""
    with suppress(AirlockError, ValueError, KeyError, TypeError):
        if folder and version(manifest := read_manifest(folder)) == folder.name:
            return manifest
    return {}


def is_whole(folder: Path, output: Mapping[str, Any]) -> bool:
    path = folder / output["file"]
    return path.is_file() and sha256_of(path) == str(output["sha256"])


def rows_in(*paths: Path) -> str:
    """SQL for the rows of delivered Parquet files, or of a folder of parts."""
    files = [file for path in paths for file in (sorted(path.glob("part-*.parquet")) if path.is_dir() else [path])]
    return f"read_parquet([{', '.join(map(sql.path_literal, files))}], hive_partitioning = false)"


def faults(folder: Path) -> list[str]:
    try:
        with sql.connect() as connection:
            return list(_faults(connection, folder, read_manifest(folder)))
    except (ValueError, KeyError, TypeError) as error:
        return [f"{MANIFEST} is damaged: {error}"]


def _faults(connection: sql.Connection, folder: Path, manifest: Mapping[str, Any]) -> Iterator[str]:
    if (fingerprint(manifest), version(manifest)) != (manifest["fingerprint"], manifest["version"]):
        yield f"{MANIFEST} was edited: its fingerprint or version does not follow from its content"
    of_parts = {folder / Path(output["file"]).parent for output in manifest["outputs"]}
    paths = {path for each in of_parts if each.is_dir() for path in each.iterdir()} - of_parts - {folder / MANIFEST}
    present = {path.relative_to(folder).as_posix() for path in paths if path.name not in FILE_MANAGER_LITTER}
    for output in manifest["outputs"]:
        name = output["file"]
        if name not in present or not (folder / name).is_file():
            yield f"{name} is missing"
        elif sha256_of(folder / name) != output["sha256"]:
            yield f"{name} has changed: its SHA-256 is not the manifest's"
        elif name.endswith(".parquet") and (rows := _parquet_rows(connection, folder / name)) != output["rows"]:
            yield f"{name} has {rows} rows, not {output['rows']}"
    for name in sorted(present - {output["file"] for output in manifest["outputs"]}):
        yield f"{name} is not part of the delivery"


def _parquet_rows(connection: sql.Connection, path: Path) -> int:
    return int(sql.first_row(connection, f"select count(*) from {rows_in(path)}")[0])
