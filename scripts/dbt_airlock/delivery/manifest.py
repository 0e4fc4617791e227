"""The two names that a manifest gives its delivery."""

import re
from collections.abc import Mapping
from typing import Any

from dbt_airlock.disk import digest_of

FORMAT_VERSION = 1
QUALITY_REPORT = "QUALITY.json"
MANIFEST = "MANIFEST.json"
CARD = "DATASET.md"
VERSION_LENGTH = 12
VERSION_NAME = re.compile(rf"[0-9a-f]{{{VERSION_LENGTH}}}")


def fingerprint(manifest: Mapping[str, Any]) -> str:
    """Of the tables alone: names, column types and CSV bytes. Parquet bytes also name their writer."""
    checksums = {output["file"]: output["sha256"] for output in manifest["outputs"]}
    return digest_of(
        {table["name"]: [table["columns"], checksums[f"{table['name']}.csv"]] for table in manifest["tables"]}
    )


def version(manifest: Mapping[str, Any]) -> str:
    """Of all that the manifest says about inputs, models, rules and outputs. The card is left out:
    it quotes the version, and tells of the one before."""
    named = {key: value for key, value in manifest.items() if key not in ("version", "tools")}
    named["outputs"] = [output for output in manifest["outputs"] if output["file"] != CARD]
    return digest_of(named)[:VERSION_LENGTH]
