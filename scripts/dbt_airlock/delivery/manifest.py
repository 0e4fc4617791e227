"""The two names that a manifest gives its delivery."""

from collections.abc import Mapping
from typing import Any

from dbt_airlock.disk import digest_of

FORMAT_VERSION = 1
MANIFEST = "MANIFEST.json"
VERSION_LENGTH = 12


def fingerprint(manifest: Mapping[str, Any]) -> str:
    """Of the tables alone: names, column types and CSV bytes. Parquet bytes also name their writer."""
    checksums = {output["file"]: output["sha256"] for output in manifest["outputs"]}
    return digest_of(
        {table["name"]: [table["columns"], checksums[f"{table['name']}.csv"]] for table in manifest["tables"]}
    )


def version(manifest: Mapping[str, Any]) -> str:
    """Of all that the manifest says about inputs, models, rules and outputs."""
    named = {key: value for key, value in manifest.items() if key not in ("version", "tools")}
    return digest_of(named)[:VERSION_LENGTH]
