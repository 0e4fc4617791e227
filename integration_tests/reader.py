"""The loader on its own, with no dbt: files and a contract go in, and rows and findings come out."""

import copy
import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from dbt_airlock import sql
from dbt_airlock.read.contract import WrittenColumn, read_contract
from dbt_airlock.read.feed.past import Delivered, Past
from dbt_airlock.read.load import load
from dbt_airlock.read.locate import Export
from dbt_airlock.read.remarks import Remark
from dbt_airlock.read.store import Seed
from harness import REFERENCE, airlock

CASES = REFERENCE.parent / "cases"
ONLY_NOTED = ("skipped", "hidden", "new")
OFFER = r"set (`.*?`) (in the seed's|in the column's|for the column)"

needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason=f"the example files are not at {CASES}")


def case(name):
    return {name: (CASES / name).read_bytes()}


def save(folder, files):
    """`files` maps names to contents; text or bytes alone is a.csv."""
    paths = []
    for name, content in (files if isinstance(files, dict) else {"a.csv": files}).items():
        paths.append(Path(folder, name))
        paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
    return paths


@dataclass
class Read:
    files: object
    columns: dict
    settings: dict
    rows: list
    findings: list
    skipped: dict
    lines: list

    @property
    def faults(self):
        return [found for found in self.findings if found.kind not in ONLY_NOTED]

    @property
    def kinds(self):
        return [found.kind for found in self.faults]

    @property
    def words(self):
        return "\n".join(f"{found.file}: {found.message} {found.remedy or ''}" for found in self.findings)

    @property
    def clean_rows(self):
        assert self.faults == [], self.words
        return self.rows

    def offers(self):
        """Each alternative of the first remedy that offers a setting: its column, its settings, and the seed's."""
        for found in self.faults:
            offers = []
            for lines, place in re.findall(OFFER, found.remedy or ""):
                for choice in re.split("(?<=`),? or (?=`)", lines):
                    settings = yaml.safe_load("\n".join(re.findall("`([^`]+)`", choice)))
                    if place != "in the seed's":
                        offers.append((found.column_name, settings, {}))
                    elif f"With that, set {lines}" in found.remedy:
                        offers[-1][2].update(settings)
                    else:
                        offers.append((None, {}, settings))
            if offers:
                return offers
        return []

    def remedied(self, choice=0):
        """Read again, with a remedy applied as it is printed."""
        assert self.offers(), self.words
        name, offered, for_seed = self.offers()[choice]
        columns = copy.deepcopy(self.columns)
        if name is not None:
            data_type, own = columns[name]
            columns[name] = offered.pop("data_type", data_type), own | offered
        return read(self.files, columns, **self.settings | for_seed)


def checksums(files):
    return [(name, hashlib.sha256(content.encode()).hexdigest()) for name, content in (files or {}).items()]


def read(files, columns, /, delivered=None, dismissed=None, **settings):
    """`columns` maps names to a type, or to (type, settings). `delivered` and `dismissed` are files of the past."""
    had = tuple(Delivered(file=name, sha256=sha256, profile=None) for name, sha256 in checksums(delivered))
    past = Past(had, dismissed=frozenset(checksums(dismissed)))
    columns = {name: (spec, {}) if isinstance(spec, str) else spec for name, spec in columns.items()}
    written = [WrittenColumn(name=name, data_type=kind, settings=own) for name, (kind, own) in columns.items()]
    seed = Seed("memory", "main", "raw", read_contract(settings, written), "raw.yml", "files", past)
    with tempfile.TemporaryDirectory() as folder, sql.connect() as connection:
        load(connection, seed, [Export(path.name, path) for path in save(folder, files)])
        rows = connection.execute("select * exclude (_row_id, _batch) from raw order by _row_id").fetchall()
        findings = [Remark(*row) for row in connection.execute("from raw__findings").fetchall()]
        skipped = connection.execute("select file, skipped from raw__files").fetchall()
        lines = [int(row_id[-10:]) for (row_id,) in connection.execute("select _row_id from raw order by 1").fetchall()]
    return Read(files, columns, settings, rows, findings, {file: json.loads(counts) for file, counts in skipped}, lines)


@dataclass
class Drafted:
    files: object
    code: int
    words: str
    columns: dict
    settings: dict

    @property
    def types(self):
        assert self.code == 0, self.words
        return {name: kind for name, (kind, _) in self.columns.items()}

    def read(self, files=None):
        assert self.code == 0, self.words
        return read(files or self.files, self.columns, **self.settings)


def draft(files, *options):
    """What `airlock init` makes of some files."""
    with tempfile.TemporaryDirectory() as folder:
        run = airlock("init", Path(folder, "made"), "--name", "feed", *options, "--from", *save(folder, files))
        if run.code:
            return Drafted(files, run.code, run.err, {}, {})
        (seed,) = yaml.safe_load(Path(folder, "made/seeds/raw_feed.yml").read_bytes())["seeds"]
    columns = {
        each["name"]: (each["data_type"], each["config"]["meta"]["airlock"] if "config" in each else {})
        for each in seed["columns"]
    }
    return Drafted(files, 0, run.out, columns, seed["config"]["meta"]["airlock"])
