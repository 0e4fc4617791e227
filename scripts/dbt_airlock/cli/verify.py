"""Check a delivery against its manifest. Exit 1 if a file is missing, changed or extra."""

from argparse import ArgumentParser, Namespace
from typing import Any

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.delivery import current, verify
from dbt_airlock.delivery.versions import on_this_machine
from dbt_airlock.read.feed.remote import is_url


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="a version's folder or URL, or a dataset's for its latest")
    add_json_option(parser)


def run(given: Namespace) -> int:
    named = on_this_machine(given.folder)
    folder = verify.resolve(named)
    shown = given.folder if is_url(given.folder) else folder
    faults = verify.faults(folder)
    if fault := current.fault(named):
        faults.append(fault)
    findings: dict[str, Any] = {"folder": shown, "ok": not faults, "faults": faults}
    if faults:
        text = "\n".join([f"{shown}: FAILED", *(f"  {fault}" for fault in faults)])
    else:
        manifest = verify.read_manifest(folder)
        findings |= {key: manifest[key] for key in ("dataset", "version", "fingerprint")}
        text = (
            f"{manifest['dataset']} {manifest['version']}: all {len(manifest['outputs'])} files match.\n"
            f"  fingerprint {manifest['fingerprint']}"
        )
    show(given, findings, text)
    return int(bool(faults))
