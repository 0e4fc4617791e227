"""Writing a version's folder. It gets its name only when whole, and is never changed after that."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dbt_airlock import __version__, sql
from dbt_airlock.delivery import delta, verify
from dbt_airlock.delivery.card import dataset_card
from dbt_airlock.delivery.manifest import (
    CARD,
    FORMAT_VERSION,
    KINDS,
    MANIFEST,
    QUALITY_REPORT,
    file_of,
    fingerprint,
    version,
)
from dbt_airlock.delivery.parts import among
from dbt_airlock.delivery.plan import InputFile, LeakageTest, Plan, PlannedTable
from dbt_airlock.delivery.versions import Versions
from dbt_airlock.disk import as_json, digest_of, link_or_copy, sha256_of, sync
from dbt_airlock.errors import AirlockError
from dbt_airlock.explain.report import Report
from dbt_airlock.read.contract import RESERVED_NAME

DRAFT = ".draft"
MOST_TWINS_TRIED = 5
KEPT_OUT = "KEPT-OUT"
QUALITY_OF_A_RULE = {"name", "table", "claim", "where", "mostly", "action", "status"}
QUALITY_OF_A_RULE |= {"failures", "failed_batches", "rows_examined"}
COPY_OPTIONS = {"csv": "format csv, header true, new_line '\\n'", "parquet": "format parquet"}


def deliver(connection: sql.Connection, versions: Versions, plan: Plan) -> dict[str, Any]:
    """Add the version that `plan` describes, and return its manifest."""
    folder = versions.path
    draft = folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        last = folder / str(plan.report.previous_version)
        outputs = [output for table in plan.tables for output in _write_files(connection, draft, table, last)]
        outputs.append(write_text(draft / QUALITY_REPORT, as_json(_quality(plan.report))))
        if plan.kept_out_query:
            outputs.append(_write_kept_out(connection, draft, plan.kept_out_query))
        for table in plan.tables:
            if table.delta:
                delta.schema_of(draft, table.name)
        for output in outputs:
            _share_if_stored(draft, output)
        previous = _previous_manifest(folder, plan.report.previous_version)
        manifest = _manifest(connection, plan, outputs, _leakage_test(plan, previous))
        card = dataset_card(manifest, plan.report.rules, previous)
        outputs.append(write_text(draft / CARD, card))
        write_text(draft / MANIFEST, as_json(manifest))
        versions.add(draft, manifest, plan.report.previous_version)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def _write_files(connection: sql.Connection, draft: Path, table: PlannedTable, last: Path) -> Iterator[dict[str, Any]]:
    rows = _rows_of(connection, table)
    if not table.parts:
        yield from (write_table(connection, draft, table.name, rows, kind) for kind in KINDS)
    # Parquet's groups of rows follow the blocks in which the rows come, and a sort starts those afresh.
    place = "row_number() over ()" if "rowid" in map(str.lower, table.names) else "rowid"
    afresh = f" order by {place}" * (sum(not part.outputs for part in table.parts) > 1)
    for part in table.parts:
        yield from (take_over(last, draft, output) for output in part.outputs)
        for kind in () if part.outputs else KINDS:
            query = f"{rows} where {among([part])}{afresh * (kind == 'parquet')}"
            # Or a column would be marked as required, or not, by the other parts.
            with sql.without_statistics(connection):
                output = write_table(connection, draft, table.name, query, kind, part.name)
            yield output


def take_over(source: Path, draft: Path, output: dict[str, Any]) -> dict[str, Any]:
    """Give the draft a file of another version."""
    path = draft / output["file"]
    path.parent.mkdir(exist_ok=True)
    link_or_copy(source / output["file"], path)
    return output


def _share_if_stored(draft: Path, output: dict[str, Any]) -> None:
    """Make a new file a hard link to an equal one of another version, where the disk has such links."""
    path, sha256 = draft / output["file"], output["sha256"]
    if path.stat().st_nlink > 1:
        return
    size = path.stat().st_size
    twins = [each for version in draft.parent.glob("[0-9a-f]*") if (each := version / output["file"]).is_file()]
    sized = {twin.stat().st_ino: twin for twin in twins if twin.stat().st_size == size}
    newest = sorted(sized.values(), key=lambda twin: -twin.stat().st_mtime_ns)[:MOST_TWINS_TRIED]
    if twin := next((twin for twin in newest if sha256_of(twin) == sha256), None):
        link = path.with_name(".link")
        with suppress(OSError):
            link.hardlink_to(twin)
            link.replace(path)


def _quality(report: Report) -> dict[str, Any]:
    """Without findings: they quote rows that were kept from readers."""
    rules = [rule.model_dump(include=QUALITY_OF_A_RULE) for rule in report.rules]
    return {"dataset": report.dataset, "outcome": report.outcome, "rules": rules}


def _rows_of(connection: sql.Connection, table: PlannedTable) -> str:
    """Parquet has no 128-bit integers, which sums have; DuckDB would write them as doubles."""
    columns = []
    for name, kind, *_ in connection.execute(f"describe {table.staged}").fetchall()[: len(table.columns)]:
        column = sql.identifier(name)
        columns.append(f"cast({column} as bigint) as {column}" if kind.endswith("HUGEINT") else column)
    return f"select {', '.join(columns)} from {table.staged}"


def write_table(
    connection: sql.Connection, draft: Path, name: str, query: str, kind: str, part: str | None = None
) -> dict[str, Any]:
    if re.search(r"[/\\]", name):
        raise AirlockError(f"the table name {name!r} cannot be a file name")
    path = draft / file_of(name, kind, part)
    path.parent.mkdir(exist_ok=True)
    options = COPY_OPTIONS[kind]
    if kind == "csv" and len(connection.execute(f"describe {query}").fetchall()) == 1:
        query, options = _without_blank_lines(connection, query, options)
    (rows,) = sql.first_row(connection, f"copy ({query}) to {sql.literal(str(path))} ({options})")
    sync(path)
    return {"file": file_of(name, kind, part), "rows": rows, "sha256": sha256_of(path)}


def _without_blank_lines(connection: sql.Connection, one_column: str, options: str) -> tuple[str, str]:
    """Readers of CSV skip a line that is empty or all white space. DuckDB quotes an empty text, but not spaces."""
    query = f"select coalesce(cast(columns(*) as varchar), '') from ({one_column})"
    spaces = rf"select count(*) from ({query}) as cells(cell) where regexp_full_match(cell, '\s+')"
    return query, f"{options}, force_quote *" if sql.first_row(connection, spaces)[0] else options


def _write_kept_out(connection: sql.Connection, draft: Path, query: str) -> dict[str, Any]:
    """For people with a spreadsheet, so a cell that it would run as a formula gets an apostrophe in front."""
    cells = r"""regexp_replace(cast(columns(*) as varchar), '^\s*[=+@-]', '''\0')"""
    ordered = f"select {cells} from (select * from ({query}) order by all)"
    return write_table(connection, draft, KEPT_OUT, ordered, "csv")


def _previous_manifest(folder: Path, name: str | None) -> dict[str, Any] | None:
    if name is None:
        return None
    try:
        return verify.read_manifest(folder / name)
    except (AirlockError, ValueError):
        return {"version": name}


def _leakage_test(plan: Plan, previous: Mapping[str, Any] | None) -> LeakageTest | None:
    """It holds for as long as the SQL is the same, so a version takes it over from the one before."""
    if not plan.sql_mark:
        return None
    tests = [LeakageTest.model_validate(previous["leakage"])] if previous and "leakage" in previous else []
    with suppress(OSError, ValidationError):
        kept = plan.target_folder / "airlock" / f"{plan.report.dataset}.leakage.json"
        tests.insert(0, LeakageTest.model_validate_json(kept.read_bytes()))
    return next((test for test in tests if test.sql == plan.sql_mark), LeakageTest(sql=plan.sql_mark))


def write_text(path: Path, text: str) -> dict[str, Any]:
    path.write_text(text, encoding="utf-8", newline="\n")
    sync(path)
    return {"file": path.name, "sha256": sha256_of(path)}


def _manifest(
    connection: sql.Connection, plan: Plan, outputs: list[dict[str, Any]], leakage: LeakageTest | None
) -> dict[str, Any]:
    rows = {output["file"]: output.get("rows") for output in outputs}
    in_parts = {
        each.staged: digest_of([part.content for part in each.parts])[:32] for each in plan.tables if each.parts
    }
    manifest = {
        "format_version": FORMAT_VERSION if any(table.parts for table in plan.tables) else 1,
        "dataset": plan.report.dataset,
        "version": None,
        "fingerprint": None,
        "tables": [_table(table, rows) for table in plan.tables],
        "outputs": outputs,
        "vars": dict(sorted(plan.vars.items())),
        "inputs": [_input(file) for file in plan.inputs],
        "steps": [
            {
                **step.account.model_dump(),
                "sha256": _hash_of_code(step.definition),
                "content_hash": step.content_hash
                or in_parts.get(step.relation)
                or _content_hash(connection, step.relation),
            }
            for step in plan.steps
        ],
        "rules": [
            {**rule.model_dump(exclude={"definition"}), "sha256": _hash_of_code(rule.definition)} for rule in plan.rules
        ],
        "held_batches": plan.report.held_batches,
        "waivers": [waiver.model_dump() for waiver in plan.report.waivers],
        "about": plan.about.model_dump(),
        **({"leakage": leakage.model_dump()} if leakage else {}),
        "tools": {
            "dbt-airlock": __version__,
            **{tool: metadata.version(tool) for tool in ("dbt-core", "dbt-duckdb", "duckdb")},
        },
    }
    manifest["fingerprint"] = fingerprint(manifest)
    manifest["version"] = version(manifest)
    return manifest


def _table(table: PlannedTable, rows: Mapping[str, int | None]) -> dict[str, Any]:
    count = sum(part.rows for part in table.parts) if table.parts else rows[file_of(table.name, "csv")]
    entry = {"name": table.name, "rows": count, **table.model_dump(include={"columns", "order_by"})}
    parts = [part.model_dump(include={"name", "rows", "content"}) for part in table.parts]
    return entry | {"partition_by": table.partition_by, "parts": parts} if parts else entry


def _input(file: InputFile) -> dict[str, Any]:
    return {**file.model_dump(exclude={"path"}), "sha256": sha256_of(file.path) if file.path else file.sha256}


def _hash_of_code(code: str) -> str:
    return hashlib.sha256(code.replace("\r\n", "\n").encode()).hexdigest()


def _content_hash(connection: sql.Connection, relation: str) -> str:
    """A quick hash of a table's rows, whatever their order. It holds for one version of DuckDB."""
    described = connection.execute(f"describe select * from {relation}").fetchall()
    columns = ", ".join(sql.identifier(name) for name, *_ in described if not RESERVED_NAME.fullmatch(name))
    query = f"select md5(concat(count(*), ':', sum(hash({columns or 1})))) from {relation}"
    return str(sql.first_row(connection, query)[0])
