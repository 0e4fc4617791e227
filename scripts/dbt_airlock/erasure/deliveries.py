"""Erasing in deliveries. A version is never changed, so one that has the rows goes whole. The one that readers have
is first followed by a copy without them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery import verify, write
from dbt_airlock.delivery.folder import DeliveryFolder
from dbt_airlock.delivery.manifest import CARD, MANIFEST, fingerprint, version
from dbt_airlock.disk import as_json
from dbt_airlock.erasure.inbox import InboxFile
from dbt_airlock.erasure.reports import holds, without_quotes
from dbt_airlock.erasure.subject import Subject


@dataclass(frozen=True)
class Deliveries:
    connection: sql.Connection
    folder: DeliveryFolder

    def _tables(self, name: str) -> dict[str, str]:
        paths = sorted((self.folder.path / name).glob("*.parquet"))
        return {path.stem: f"read_parquet({sql.path_literal(path)}, hive_partitioning = false)" for path in paths}

    def relations(self) -> list[str]:
        return [rows for name in self.folder.versions() for rows in self._tables(name).values()]

    def counts(self, subject: Subject) -> dict[str, int]:
        """For each version that has anything of the subject, the most rows in any one table."""
        counts = {}
        for name in self.folder.versions():
            queries = [
                f"select count(*) from {rows} where {subject.rows_in(self.connection, rows)}"
                for rows in self._tables(name).values()
            ]
            rows = max((sql.first_row(self.connection, query)[0] for query in queries), default=0)
            kept_out = self.folder.path / name / f"{write.KEPT_OUT}.csv"
            if rows or (kept_out.is_file() and (not subject.named or holds(kept_out, subject.values))):
                counts[name] = rows
        return counts

    def erase(self, subject: Subject, counts: dict[str, int], inbox: Sequence[InboxFile], now: str) -> str | None:
        """Returns the new version, if there is one."""
        folder, successor = self.folder, None
        shutil.rmtree(folder.path / write.DRAFT, ignore_errors=True)
        if (latest := folder.latest) and latest in counts:
            successor = self._write_without(subject, latest, counts[latest], inbox)
            if rollback := folder.rollback:
                folder.keep_rollback(rollback.model_copy(update={"version": successor}))
            folder.point(successor, now)
        for name in counts:
            folder.remove(name)
        return successor

    def _write_without(self, subject: Subject, name: str, erased: int, inbox: Sequence[InboxFile]) -> str:
        source, draft = self.folder.path / name, self.folder.path / write.DRAFT
        manifest = without_quotes(verify.read_manifest(source), subject)
        draft.mkdir()
        outputs = []
        for table in manifest["tables"]:
            rows = self._tables(name)[table["name"]]
            kept = f"select * from {rows} where not {subject.rows_in(self.connection, rows)}"
            outputs += [
                write.write_table(self.connection, draft, table["name"], kept, kind) for kind in write.COPY_OPTIONS
            ]
            table["rows"] = outputs[-1]["rows"]
        outputs.append(write.write_text(draft / write.QUALITY_REPORT, subject.scrubbed(_text_of(source))))
        present = {(file.seed, file.name, file.sha256) for file in inbox}
        for entry in manifest["inputs"]:
            if (entry["seed"], entry["file"], entry["sha256"]) not in present:
                _allow_for(erased, entry)
        manifest |= {"outputs": outputs, "erasure": {"from_version": name, "rows": erased}}
        manifest["fingerprint"] = fingerprint(manifest)
        manifest["version"] = version(manifest)
        card = (
            f"# {manifest['dataset']}\n\nVersion `{manifest['version']}` is version `{name}` without the rows that "
            f"were erased from it.\nThe inputs and steps in {MANIFEST} are those of that version. "
            "The next build delivers a full card again.\n"
        )
        outputs.append(write.write_text(draft / CARD, card))
        write.write_text(draft / MANIFEST, as_json(manifest))
        write.settle(draft, self.folder.path / manifest["version"])
        shutil.rmtree(draft, ignore_errors=True)
        return str(manifest["version"])


def _text_of(delivery: Path) -> str:
    return (delivery / write.QUALITY_REPORT).read_text(encoding="utf-8")


def _allow_for(erased: int, entry: dict[str, Any]) -> None:
    """So that the next build does not take the edited file for one that was cut."""
    for key in ("passed", "live"):
        entry[key] = max(0, (entry["rows"] if entry.get(key) is None else entry[key]) - erased)
