"""Writing a version's folder. It gets its name only when whole, and is never changed after that."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from dbt_airlock import __version__, sql
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.card import dataset_card
from dbt_airlock.delivery.manifest import CARD, FORMAT_VERSION, MANIFEST, fingerprint, version
from dbt_airlock.disk import as_json, sha256_of, sync
from dbt_airlock.errors import AirlockError

DRAFT = ".draft"
KEPT_OUT = "KEPT-OUT"
QUALITY_REPORT = "QUALITY.json"
COPY_OPTIONS = {"csv": "format csv, header true, new_line '\\n'", "parquet": "format parquet"}


def deliver(connection: sql.Connection, folder: Path, project: Path, plan: Mapping[str, Any]) -> dict[str, Any]:
    """Write the delivery that `plan` describes below the dataset's `folder`, and return its manifest."""
    draft = folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        outputs = [
            _write_table(connection, draft, table["name"], _rows_of(connection, table), kind)
            for table in plan["tables"]
            for kind in COPY_OPTIONS
        ]
        outputs.append(_write_text(draft / QUALITY_REPORT, as_json(plan["quality"])))
        if plan["kept_out_query"]:
            outputs.append(_write_kept_out(connection, draft, plan["kept_out_query"]))
        manifest = _manifest(connection, project, plan, outputs)
        card = dataset_card(manifest, plan["quality"], _previous_manifest(folder, plan["previous_version"]))
        outputs.append(_write_text(draft / CARD, card))
        _write_text(draft / MANIFEST, as_json(manifest))
        _settle(draft, folder / manifest["version"])
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def _rows_of(connection: sql.Connection, table: Mapping[str, Any]) -> str:
    """Parquet has no 128-bit integers, which sums have; DuckDB would write them as doubles."""
    columns = connection.execute(f"describe {table['staged']}").fetchall()
    narrowed = [sql.identifier(name) for name, kind, *_ in columns if kind.endswith("HUGEINT")]
    replaced = ", ".join(f"cast({name} as bigint) as {name}" for name in narrowed)
    return f"select * {f'replace ({replaced})' * bool(narrowed)} from {table['staged']}"


def _write_table(connection: sql.Connection, draft: Path, name: str, query: str, kind: str) -> dict[str, Any]:
    if re.search(r"[/\\]", name):
        raise AirlockError(f"the table name {name!r} cannot be a file name")
    path = draft / f"{name}.{kind}"
    copy = f"copy ({query}) to {sql.literal(str(path))} ({COPY_OPTIONS[kind]})"
    (rows,) = sql.first_row(connection, copy)
    sync(path)
    return {"file": path.name, "rows": rows, "sha256": sha256_of(path)}


def _write_kept_out(connection: sql.Connection, draft: Path, query: str) -> dict[str, Any]:
    """For people with a spreadsheet, so a cell that it would run as a formula gets an apostrophe in front."""
    cells = r"""regexp_replace(cast(columns(*) as varchar), '^\s*[=+@-]', '''\0')"""
    ordered = f"select {cells} from (select * from ({query}) order by all)"
    return _write_table(connection, draft, KEPT_OUT, ordered, "csv")


def _previous_manifest(folder: Path, name: str | None) -> dict[str, Any] | None:
    if name is None:
        return None
    try:
        return verify.read_manifest(folder / name)
    except (AirlockError, ValueError):
        return {"version": name}


def _write_text(path: Path, text: str) -> dict[str, Any]:
    path.write_text(text, encoding="utf-8", newline="\n")
    sync(path)
    return {"file": path.name, "sha256": sha256_of(path)}


def _manifest(
    connection: sql.Connection, project: Path, plan: Mapping[str, Any], outputs: list[dict[str, Any]]
) -> dict[str, Any]:
    def hashed(item: Mapping[str, Any]) -> dict[str, Any]:
        entry = dict(item)
        if "definition" in entry:
            entry["sha256"] = hashlib.sha256(entry.pop("definition").replace("\r\n", "\n").encode()).hexdigest()
        if "path" in entry:
            entry["sha256"] = sha256_of(Path(entry.pop("path")))
        if "content_query" in entry:
            (entry["content_hash"],) = sql.first_row(connection, entry.pop("content_query"))
        return entry

    rows = {output["file"]: output.get("rows") for output in outputs}
    manifest = {
        "format_version": FORMAT_VERSION,
        "dataset": plan["dataset"],
        "version": None,
        "fingerprint": None,
        "tables": [
            {
                "name": t["name"],
                "rows": rows[f"{t['name']}.csv"],
                "columns": t["columns"],
                "order_by": t["order_by"],
            }
            for t in plan["tables"]
        ],
        "outputs": outputs,
        "vars": _selection(project, plan["var_names"], plan["given_vars"]),
        **{part: [hashed(item) for item in plan[part]] for part in ("inputs", "steps", "rules")},
        "held_batches": plan["held_batches"],
        "waivers": plan["waivers"],
        "about": plan["about"],
        "tools": {
            "dbt-airlock": __version__,
            **{tool: metadata.version(tool) for tool in ("dbt-core", "dbt-duckdb", "duckdb")},
        },
    }
    manifest["fingerprint"] = fingerprint(manifest)
    manifest["version"] = version(manifest)
    return manifest


def _selection(project: Path, names: list[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """The vars that the dataset reads, as written: a secret behind `env_var` stays out."""
    settings = yaml.safe_load((project / "dbt_project.yml").read_bytes())
    declared = settings.get("vars") or {}
    scoped = declared.get(settings["name"])
    values = {**declared, **(scoped if isinstance(scoped, dict) else {}), **given}
    return {name: values[name] for name in sorted(names) if name in values}


def _settle(draft: Path, target: Path) -> None:
    if not target.exists():
        sync(draft)
        draft.rename(target)
        sync(target.parent)
    elif faults := verify.faults(target):
        raise AirlockError(f"{target} was altered ({faults[0]}). Move that folder away and build again.")
