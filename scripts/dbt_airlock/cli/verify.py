"""Check a delivery against its manifest."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.delivery import current, verify


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a version's folder, or a dataset's for its latest")
    add_json_option(parser)


def run(given: Namespace) -> int:
    folder = verify.resolve(given.folder)
    faults = verify.faults(folder)
    if fault := current.fault(given.folder):
        faults.append(fault)
    findings: dict[str, Any] = {"folder": folder, "ok": not faults, "faults": faults}
    if faults:
        text = "\n".join([f"{folder}: FAILED", *(f"  {fault}" for fault in faults)])
    else:
        manifest = verify.read_manifest(folder)
        findings |= {key: manifest[key] for key in ("dataset", "version", "fingerprint")}
        text = (
            f"{manifest['dataset']} {manifest['version']}: all {len(manifest['outputs'])} files match.\n"
            f"  fingerprint {manifest['fingerprint']}"
        )
    show(given, findings, text)
    return int(bool(faults))
