"""Erasing in deliveries. A version is never changed, so one that has the rows goes whole. The one that readers have
is first followed by a copy without them."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_airlock import sql
from dbt_airlock.delivery import verify, write
from dbt_airlock.delivery.folder import DeliveryFolder, inputs_of
from dbt_airlock.delivery.manifest import CARD, KINDS, MANIFEST, QUALITY_REPORT, file_of, fingerprint, version
from dbt_airlock.delivery.parts import NO_ROWS
from dbt_airlock.disk import as_json
from dbt_airlock.erasure.reports import without_quotes
from dbt_airlock.erasure.scope import Scope
from dbt_airlock.erasure.subject import Reach, Rows, Subject
from dbt_airlock.erasure.traces import holds


@dataclass(frozen=True)
class Deliveries:
    connection: sql.Connection
    folder: DeliveryFolder
    scope: Scope

    def _tables(self, name: str) -> dict[str, Rows]:
        return {
            path.stem: Rows(verify.rows_in(path), self.scope.seeds_of(path.stem))
            for path in sorted((self.folder.path / name).glob("*.parquet"))
        }

    def everything(self) -> list[Rows]:
        return [rows for name in self.folder.versions() for rows in self._tables(name).values()]

    def _changed_seeds(self, name: str, inbox: Collection[str]) -> set[str]:
        """Those of which a version took a file that is no longer among the checksums of the `inbox`."""
        inputs = verify.read_manifest(self.folder.path / name)["inputs"]
        return {entry["seed"] for entry in inputs if entry["sha256"] not in inbox}

    def in_doubt(self, name: str, subject: Subject, inbox: Collection[str]) -> list[str]:
        """A version's tables that may be made from the rows. The files in the inbox are known to be free of them."""
        changed = self._changed_seeds(name, inbox)
        return [
            table
            for table, rows in self._tables(name).items()
            if rows.seeds & changed and subject.reach(rows) is Reach.BLIND
        ]

    def counts(self, subject: Subject, inbox: Collection[str]) -> dict[str, int]:
        """For each version that has or may have anything of the subject, the most rows in any one table."""
        counts = {}
        for name in self.folder.versions():
            count = max(self._counts_in(name, subject).values(), default=0)
            if count or self.in_doubt(name, subject, inbox) or self._may_have_kept_out(name, subject, inbox):
                counts[name] = count
        return counts

    def _counts_in(self, name: str, subject: Subject) -> dict[Rows, int]:
        """For each of a version's tables that can be asked."""
        asked = [rows for rows in self._tables(name).values() if subject.reach(rows) is Reach.ASKED]
        queries = {rows: f"select count(*) from {rows.relation} where {subject.condition_on(rows)}" for rows in asked}
        return {rows: sql.first_row(self.connection, query)[0] for rows, query in queries.items()}

    def files_behind(self, subject: Subject) -> set[str]:
        """The checksums of the files that delivered rows may have come from. A version does not say which it was."""
        suspected, cleared = set(), set()
        for name in self.folder.versions():
            counts = self._counts_in(name, subject)
            for file in inputs_of(self.folder.path / name):
                of_seed = [count for rows, count in counts.items() if file.seed in rows.seeds]
                if any(of_seed) and (file.passed or file.is_copy):
                    suspected.add(file.sha256)
                elif of_seed and 0 < file.live == file.rows:
                    cleared.add(file.sha256)
        return suspected - cleared

    def _may_have_kept_out(self, name: str, subject: Subject, inbox: Collection[str]) -> bool:
        path = self.folder.path / name / f"{write.KEPT_OUT}.csv"
        if not path.is_file() or not self._changed_seeds(name, inbox):
            return False
        return holds(path, subject.telling) or not subject.telling

    def erase(self, subject: Subject, counts: dict[str, int], inbox: Collection[str]) -> str | None:
        """Returns the new version, if there is one."""
        folder, successor, pointer = self.folder, None, self.folder.pointer
        shutil.rmtree(folder.path / write.DRAFT, ignore_errors=True)
        if (latest := folder.latest) and latest in counts:
            successor = self._write_without(subject, latest, counts[latest], inbox)
            if rollback := folder.rollback:
                folder.keep_rollback(rollback.model_copy(update={"version": successor}))
            folder.move_to(successor, pointer)
        if rollback := folder.rollback:
            folder.keep_rollback(rollback.model_copy(update={"reason": subject.scrubbed(rollback.reason)}))
        folder.remove(list(counts))
        return successor

    def _write_without(self, subject: Subject, name: str, erased: int, inbox: Collection[str]) -> str:
        source, draft = self.folder.path / name, self.folder.path / write.DRAFT
        manifest = without_quotes(verify.read_manifest(source), subject)
        draft.mkdir()
        outputs = [output for table in manifest["tables"] for output in self._files_without(subject, name, table)]
        outputs.append(write.write_text(draft / QUALITY_REPORT, subject.scrubbed(_text_of(source))))
        for entry in manifest["inputs"]:
            if entry["sha256"] not in inbox:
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
        self.folder.add(draft, manifest, name)
        shutil.rmtree(draft, ignore_errors=True)
        return str(manifest["version"])

    def _files_without(self, subject: Subject, name: str, table: dict[str, Any]) -> list[dict[str, Any]]:
        """Gives the draft a table's files, and its entry in the manifest their rows. Untouched files are shared."""
        source, draft, rows = self.folder.path / name, self.folder.path / write.DRAFT, self._tables(name)[table["name"]]
        is_subject = subject.condition_on(rows) if subject.reach(rows) is Reach.ASKED else "false"
        had = {output["file"]: output for output in verify.read_manifest(source)["outputs"]}
        outputs, left = [], []
        for part in table.get("parts", [{"name": None, "rows": table["rows"]}]):
            path = source / file_of(table["name"], "parquet", part["name"])
            kept = f"from {verify.rows_in(path)} where not {is_subject}"
            (count,) = sql.first_row(self.connection, f"select count(*) {kept}")
            files = [had[file_of(table["name"], kind, part["name"])] for kind in KINDS]
            if count == part["rows"] and all(verify.is_whole(source, file) for file in files):
                outputs += [write.take_over(source, draft, file) for file in files]
                left.append(part)
            # The name of a part that loses all its rows may tell whose they were.
            elif count or not part["name"]:
                outputs += [
                    write.write_table(self.connection, draft, table["name"], kept, kind, part["name"]) for kind in KINDS
                ]
                left.append(part | {"rows": count, "content": ""})
        if not left:
            outputs += [write.write_table(self.connection, draft, table["name"], kept, kind, NO_ROWS) for kind in KINDS]
            left.append({"name": NO_ROWS, "rows": 0, "content": ""})
        table |= {"rows": sum(part["rows"] for part in left)} | ({"parts": left} if "parts" in table else {})
        return outputs


def _text_of(delivery: Path) -> str:
    return (delivery / QUALITY_REPORT).read_text(encoding="utf-8")


def _allow_for(erased: int, entry: dict[str, Any]) -> None:
    """So that the next build does not take the edited file for one that was cut."""
    for key in ("passed", "live"):
        entry[key] = max(0, (entry["rows"] if entry.get(key) is None else entry[key]) - erased)
