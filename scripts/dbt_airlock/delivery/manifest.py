"""The two names that a manifest gives its delivery."""

import re
from collections.abc import Mapping
from typing import Any

from dbt_airlock.disk import digest_of

FORMAT_VERSION = 2
"""A version in which no table has parts keeps format 1."""
KINDS = ("csv", "parquet")
QUALITY_REPORT = "QUALITY.json"
MANIFEST = "MANIFEST.json"
CARD = "DATASET.md"
VERSION_LENGTH = 12
VERSION_NAME = re.compile(rf"[0-9a-f]{{{VERSION_LENGTH}}}")


def file_of(table: str, kind: str, part: str | None = None) -> str:
    return f"{table}.{kind}/{part}.{kind}" if part else f"{table}.{kind}"


def csv_checksums(manifest: Mapping[str, Any]) -> dict[str, str | list[str]]:
    """By table, that of its file, or those of its parts."""
    checksums = {output["file"]: output["sha256"] for output in manifest["outputs"]}
    found = {}
    for table in manifest["tables"]:
        of_parts = [checksums[file_of(table["name"], "csv", part["name"])] for part in table.get("parts", [])]
        found[table["name"]] = of_parts or checksums[file_of(table["name"], "csv")]
    return found


def fingerprint(manifest: Mapping[str, Any]) -> str:
    """Of the tables alone: names, column types and CSV bytes. Parquet bytes also name their writer."""
    checksums = csv_checksums(manifest)
    return digest_of({table["name"]: [table["columns"], checksums[table["name"]]] for table in manifest["tables"]})


def version(manifest: Mapping[str, Any]) -> str:
    """Of all that the manifest says about inputs, models, rules and outputs. The card is left out:
    it quotes the version, and tells of the one before."""
    named = {key: value for key, value in manifest.items() if key not in ("version", "tools")}
    named["outputs"] = [output for output in manifest["outputs"] if output["file"] != CARD]
    return digest_of(named)[:VERSION_LENGTH]
