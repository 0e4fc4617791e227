"""The `airlock` command. Exit 0: fine. 1: the data or the rules fall short. 2: the call or set-up is wrong."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from dbt_airlock import __version__
from dbt_airlock.delivery import verify as deliveries
from dbt_airlock.disk import as_json
from dbt_airlock.errors import AirlockError

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
json_option = click.option("--json", "wants_json", is_flag=True, help="Print the findings as JSON.")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (AirlockError, OSError) as error:
            say(f"airlock: {error}", err=True)
            sys.exit(2)


def say(text: str, err: bool = False) -> None:
    """Print text from users' files without letting it drive the terminal."""
    click.echo(CONTROL.sub(lambda found: repr(found[0])[1:-1], text), err=err)


def finish(findings: dict[str, Any], text: str, wants_json: bool, is_fine: bool) -> None:
    if wants_json:
        click.echo(as_json(findings), nl=False)
    else:
        say(text)
    sys.exit(0 if is_fine else 1)


@click.group(cls=Commands)
@click.version_option(__version__)
def main() -> None:
    """Guard the files you are sent. `dbt build` does the main job; these commands do the rest."""


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
def verify(folder: Path, wants_json: bool) -> None:
    """Check a delivery against its manifest. FOLDER is a version's folder, or a dataset's."""
    folder = deliveries.resolve(folder)
    faults = deliveries.faults(folder)
    findings: dict[str, Any] = {"folder": str(folder), "ok": not faults, "faults": faults}
    if faults:
        text = "\n".join([f"{folder}: FAILED", *(f"  {fault}" for fault in faults)])
    else:
        manifest = deliveries.read_manifest(folder)
        findings |= {key: manifest[key] for key in ("dataset", "version", "fingerprint")}
        text = (
            f"{manifest['dataset']} {manifest['version']}: all {len(manifest['outputs'])} files match.\n"
            f"  fingerprint {manifest['fingerprint']}"
        )
    finish(findings, text, wants_json, is_fine=not faults)
