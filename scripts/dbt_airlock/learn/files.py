"""The files of a project that `learn` writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dbt_airlock.baseline.freeze import as_csv
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn.history import Described, History
from dbt_airlock.learn.rules import Learnt
from dbt_airlock.learn.seed import HEADER, seed_yaml
from dbt_airlock.learn.yaml_file import with_rules


@dataclass
class Edits:
    """The changes to a project's files, which are undone together."""

    folder: Path
    before: dict[Path, bytes | None] = field(default_factory=dict)

    @property
    def changed(self) -> list[Path]:
        return [path.relative_to(self.folder) for path, old in self.before.items() if path.read_bytes() != old]

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            for path, old in self.before.items():
                if old is None:
                    path.unlink(missing_ok=True)
                else:
                    replace_text(path, old.decode())
            raise

    def write(self, path: Path, text: str) -> None:
        old = path.read_bytes() if path.exists() else None
        self.before.setdefault(path, old)
        if old != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_text(path, text)

    def yaml_of(self, table: Described) -> tuple[Path, str]:
        """The file that describes a table, and its text. It may be one that is yet to be written."""
        if table.package:
            raise AirlockError(
                f"{table.name} belongs to the package {table.package}. Learn a model that selects from it."
            )
        path, section = self.folder / (table.described_in or table.path.with_suffix(".yml")), f"{table.kind}s"
        if not table.described_in and path.exists() and path not in self.before:
            raise AirlockError(f"{table.name} is not described in any YAML file. Add it to {path}, under `{section}`.")
        return path, path.read_bytes().decode() if path.exists() else f"{section}:\n  - name: {table.name}\n"


@dataclass
class Files:
    history: History
    edits: Edits

    @property
    def seed_name(self) -> str:
        return f"{self.history.stem}_usual"

    def write_seed(self, rows: Sequence[Sequence[str]]) -> None:
        node, places = self.history.node, self.history.sandbox.scratch.dbt.seed_folders
        beside = (self.edits.folder / self.history.facts.table.path).parent if node.kind == "seed" else places[0]
        found = [path for place in places for path in place.rglob(f"{self.seed_name}.csv")]
        path = found[0] if found else beside / f"{self.seed_name}.csv"
        if found and not path.read_bytes().removeprefix(b"\xef\xbb\xbf").startswith(",".join(HEADER[:4]).encode()):
            raise AirlockError(f"{path} is not a seed that `airlock learn` wrote, and would be overwritten. Rename it.")
        self.edits.write(path, as_csv([HEADER, *rows]))
        if not found and not path.with_suffix(".yml").exists():
            self.edits.write(path.with_suffix(".yml"), seed_yaml(self.seed_name, node.name))

    def write_rules(self, rules: Sequence[Learnt]) -> None:
        table = self.history.facts.table
        path, text = self.edits.yaml_of(table)
        lines = [line for rule in rules for line in rule.lines()]
        self.edits.write(path, with_rules(path, text, table.place, lines, list(self.history.facts.types)))

    def make_readers_wait(self) -> None:
        """dbt makes a model wait only for the tests whose every parent it depends on."""
        reference = f"ref('{self.seed_name}')"
        for reader in [] if self.history.why_it_cannot_hold else self.history.facts.readers:
            text = (self.edits.folder / reader).read_bytes().decode()
            if reference not in text:
                ending = "\r\n" if "\r\n" in text else "\n"
                self.edits.write(self.edits.folder / reader, f"-- depends_on: {{{{ {reference} }}}}{ending}{text}")
