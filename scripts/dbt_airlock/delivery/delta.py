"""`delta`: a Delta Lake log over a table's delivered Parquet files, which follows LATEST.

Each commit is made on this machine and then written to the store, so that a bucket needs no second set of credentials.
The log has no values and no names of parts, so removing a file leaves no trace of its rows.
"""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery import verify
from dbt_airlock.delivery.versions import Versions
from dbt_airlock.disk import digest_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.store.base import LostRace

LOG = "_delta_log"
TYPES = {
    **{"boolean": "boolean", "tinyint": "byte", "smallint": "short", "integer": "integer", "bigint": "long"},
    **{"float": "float", "double": "double", "varchar": "string", "blob": "binary", "date": "date"},
    **{"timestamp": "timestamp_ntz", "timestamp with time zone": "timestamp"},
}
TRIES = 5


def _library() -> Any:
    try:
        import deltalake.transaction
    except ImportError:
        raise AirlockError("`delta: true` needs `pip install 'dbt-airlock[delta]'`") from None
    return deltalake


def schema_of(version: Path, table: str) -> Any:
    """Raises if Delta Lake cannot hold the table."""
    with sql.connect() as connection:
        rows = connection.sql(f"from {verify.rows_in(version / f'{table}.parquet')}")
        fields = [_field(name, kind) for name, kind in zip(rows.columns, rows.types, strict=True)]
    return _library().Schema.from_json(json.dumps({"type": "struct", "fields": fields}))


def _field(name: str, kind: Any) -> dict[str, Any]:
    return {"name": name, "type": _type(name, kind), "nullable": True, "metadata": {}}


def _type(column: str, kind: Any) -> Any:
    if kind.id == "list":
        return {"type": "array", "elementType": _type(column, kind.children[0][1]), "containsNull": True}
    if kind.id == "struct":
        return {"type": "struct", "fields": [_field(*child) for child in kind.children]}
    if kind.id == "decimal":
        return str(kind).lower()
    if kind.id not in TYPES:
        raise AirlockError(f"Delta Lake has no type for {column}, which is {kind}. Cast it in the model.")
    return TYPES[kind.id]


def _files_of(manifest: Mapping[str, Any], table: str) -> dict[str, Mapping[str, Any]]:
    """A table's Parquet files in a version, by their names in the Delta table."""
    own = [each for each in manifest["outputs"] if each["file"].partition("/")[0] == f"{table}.parquet"]
    return {f"{digest_of([each['file'], each['sha256']])[:32]}.parquet": each for each in own}


def follow(versions: Versions, tables: Collection[str] = ()) -> None:
    """Give these tables the files of LATEST, and any that has a log already."""
    for table in sorted({*tables, *versions.store.names(f"{versions.folder}/delta")}):
        if table.startswith("."):
            continue
        for _ in range(TRIES):
            with suppress(LostRace), tempfile.TemporaryDirectory(prefix="airlock-") as folder:
                latest = versions.latest
                if latest and versions.has(latest):
                    _commit(versions, table, latest, Path(folder))
                if versions.latest == latest:
                    break
        else:
            raise AirlockError(f"other jobs keep changing the Delta table {table}")


def _commit(versions: Versions, table: str, version: str, copy: Path) -> None:
    deltalake, store, top = _library(), versions.store, f"{versions.folder}/delta/{table}"
    known = _since_last_checkpoint(store.names(f"{top}/{LOG}"))
    log = store.fetch(f"{top}/{LOG}", known)
    (copy / LOG).mkdir()
    for name in known:
        shutil.copyfile(log / name, copy / LOG / name)
    wanted = _files_of(verify.read_manifest(versions.described(version)), table)
    try:
        before = deltalake.DeltaTable(copy) if known else None
        had = {Path(uri).name for uri in before.file_uris()} if before else set()
        if had == wanted.keys():
            return
        source = versions.whole(version)
        store.share(
            {f"{top}/{name}": f"{versions.folder}/{version}/{wanted[name]['file']}" for name in wanted.keys() - had}
        )
        schema = schema_of(source, table) if wanted or not before else before.schema()
        _write_commit(before, copy, schema, wanted, had, source)
    except deltalake.exceptions.DeltaError as error:
        raise AirlockError(f"the Delta table {table} could not be written: {error}") from None
    added = sorted({path.name for path in (copy / LOG).iterdir()} - set(known))
    for name in sorted(added, key=lambda name: not name.endswith(".json")):
        content = (copy / LOG / name).read_bytes()
        if name.endswith(".json"):
            with store.swapping(f"{top}/{LOG}/{name}", None, content):
                pass
        else:
            store.write(f"{top}/{LOG}/{name}", content)


def _write_commit(
    before: Any, copy: Path, schema: Any, wanted: Mapping[str, Mapping[str, Any]], had: set[str], source: Path
) -> None:
    deltalake, now = _library(), int(1000 * time.time())
    actions = deltalake.transaction
    is_anew = before is None or before.schema() != schema
    added = [
        actions.AddAction(
            name, (source / each["file"]).stat().st_size, {}, now, True, json.dumps({"numRecords": each["rows"]})
        )
        for name, each in wanted.items()
        if is_anew or name not in had
    ]
    if is_anew:
        actions.create_table_with_add_actions(str(copy), schema, added, mode="overwrite" if before else "error")
    else:
        removed = [actions.RemoveAction(name, True, now) for name in had - wanted.keys()]
        before.create_write_transaction([*added, *removed], "append", schema)
    # So that the next job fetches two files, however long the log is.
    deltalake.DeltaTable(copy).create_checkpoint()


def _since_last_checkpoint(names: Collection[str]) -> list[str]:
    numbered = [name for name in names if re.fullmatch(r"\d{20}\.(json|checkpoint\.parquet)", name)]
    start = max((name[:20] for name in numbered if name.endswith(".parquet")), default="")
    return [name for name in numbered if name >= start]


def remove_unused(versions: Versions) -> None:
    """The files that no version has any more. The commits that had them can no longer be read."""
    tables = versions.store.names(f"{versions.folder}/delta")
    manifests = [verify.read_manifest(versions.described(name)) for name in versions.versions()] if tables else []
    for table in tables:
        top = f"{versions.folder}/delta/{table}"
        used = {name for manifest in manifests for name in _files_of(manifest, table)}
        for name in versions.store.names(top):
            if name.endswith(".parquet") and name not in used:
                versions.store.remove(f"{top}/{name}")
