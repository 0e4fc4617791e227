"""Throwaway dbt projects, and real dbt to run them."""

import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest
import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt_airlock import cli
from dbt_airlock.contracts.scaffold import project as scaffold
from dbt_airlock.delivery.standing import report_paths

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT.parent / "shared" / "reference"
BIN = Path(sys.executable).parent
EXAMPLE_PARTS = ["macros", "example_macros", "models", "seeds", "tests", "analyses", "samples"]
INTAKE_RULES = ["airlock.matches_header", "airlock.parses"]

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason=f"the reference data is not at {REFERENCE}")


@dataclass
class Run:
    code: int
    out: str
    err: str = ""

    def json(self):
        return json.loads(self.out)


def airlock(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            code = cli.main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Run(code, out.getvalue(), err.getvalue())


def process(*command, cwd, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return Run(done.returncode, done.stdout)


def rule(kind, name=None, config=None, **arguments):
    body = {"name": name, "config": config, "arguments": arguments}
    return {f"airlock.{kind}": {key: value for key, value in body.items() if value}}


def warn(kind, name, **arguments):
    return rule(kind, name, on_fail="warn", **arguments)


def read_records(path):
    header, *rows = read_csv(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


class Project:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def blank(cls, path):
        """What `airlock init` makes, without a feed."""
        shutil.copytree(scaffold.TEMPLATE, path, dirs_exist_ok=True)
        shutil.copytree(ROOT / "macros", Path(path) / scaffold.VENDORED / "macros")
        shutil.copy(ROOT / "dbt_project.yml", Path(path) / scaffold.VENDORED)
        return cls(path)

    @classmethod
    def examples(cls, path):
        """A copy of this repository's own project."""
        for part in EXAMPLE_PARTS:
            shutil.copytree(ROOT / part, Path(path) / part)
        for name in ("dbt_project.yml", "profiles.yml"):
            shutil.copy(ROOT / name, path)
        return cls(path)

    def copy(self, path):
        shutil.copytree(
            self.path, path, dirs_exist_ok=True, symlinks=True, ignore=shutil.ignore_patterns("target", "logs")
        )
        return Project(path)

    def snapshot(self):
        """Every file that counts."""
        paths = [path for path in self.path.rglob("*") if path.is_file()]
        return {
            path: path.read_bytes() for path in paths if path.relative_to(self.path).parts[0] not in ("target", "logs")
        }

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = yaml.safe_dump(content, sort_keys=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if str(name).startswith(("inbox/", "seeds/")):
            # A build waits for a file that was written a moment ago.
            os.utime(path, (time.time() - 60,) * 2)
        return path

    def edit(self, name, old, new):
        text = (self.path / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def seed(self, name, columns, files=None, rules=(), intake=INTAKE_RULES, **settings):
        """A seed fed from inbox/NAME/. `columns` maps names to a type, or to (type, settings)."""
        described = []
        for column, spec in columns.items():
            data_type, own = (spec, {}) if isinstance(spec, str) else spec
            described.append({"name": column, "data_type": data_type, "config": {"meta": {"airlock": own}}})
        config = {"meta": {"airlock": {"files": f"inbox/{name}/*", **settings}}}
        seed = {"name": name, "config": config, "data_tests": [*intake, *rules], "columns": described}
        self.write(f"seeds/{name}.csv", ",".join(columns) + "\n")
        self.write(f"seeds/{name}.yml", {"seeds": [seed]})
        for file, content in (files or {}).items():
            self.write(f"inbox/{name}/{file}", content)

    def model(self, name, sql, rules=(), config=None, **settings):
        self.write(f"models/{name}.sql", sql)
        config = {"meta": {"airlock": settings}, **(config or {})}
        self.write(f"models/{name}.yml", {"models": [{"name": name, "config": config, "data_tests": list(rules)}]})

    def feed(self, name, columns, files, rules=(), intake=INTAKE_RULES, dataset=None, **settings):
        """A seed raw_NAME, published in file order as the dataset and table NAME."""
        self.seed(f"raw_{name}", columns, files, rules, intake, **settings)
        sql = f"{{{{ airlock.passed(ref('raw_{name}')) }}}}"
        self.model(name, sql, publish=name, order_by=["_row_id"], **(dataset or {}))

    def baseline(self, name, of, **declared):
        config = {"meta": {"airlock": {"baseline": {"of": of, **declared}}}}
        self.write(f"seeds/{name}.yml", {"seeds": [{"name": name, "config": config}]})

    def gather(self, dataset, *names):
        """A dataset that takes in these nodes and their rules."""
        reads = "".join(f"-- depends_on: {{{{ ref('{name}') }}}}\n" for name in names)
        self.model(f"all_of_{dataset}", reads + "select 1 as one", publish=dataset)

    def freeze(self, dataset, **variables):
        run = self.airlock("freeze", dataset, **variables)
        assert run.code == 0, run.err
        return run

    def dbt(self, *arguments, **variables):
        """dbt in this process, which saves its start-up time."""
        arguments = [*arguments, "--no-use-colors", "--log-level-file", "none"]
        arguments += ["--vars", json.dumps(variables, default=str)] if variables else []
        with contextlib.chdir(self.path), contextlib.redirect_stdout(io.StringIO()) as out:
            result = dbtRunner().invoke(arguments)
            DuckDBConnectionManager.close_all_connections()
        return Run(0 if result.success else 2 if result.exception else 1, f"{out.getvalue()}{result.exception or ''}")

    def build(self, *arguments, expect=0, **variables):
        """Without dbt's artifacts unless `--write-json` asks for them: they take an eighth of the time."""
        run = self.dbt("build", "--no-write-json", *arguments, **variables)
        assert run.code == expect, run.out
        return run

    def airlock(self, *arguments, **variables):
        with contextlib.chdir(self.path):
            return airlock(*arguments, *(["--vars", json.dumps(variables, default=str)] if variables else []))

    def query(self, sql):
        with duckdb.connect(self.path / "warehouse.duckdb") as connection:
            return connection.execute(sql).fetchall()

    def report(self, dataset):
        """Of the last run, even if that was a trial."""
        own, of_trial = report_paths(self.path, dataset)
        return json.loads((of_trial if of_trial.exists() else own).read_text(encoding="utf-8"))

    def rules(self, dataset):
        return {entry["name"]: entry for entry in self.report(dataset)["rules"]}

    def returned(self, rule_name, columns):
        """What a rule returned, from dbt's own store of failures."""
        return self.query(f'select {columns} from dbt_test__audit."{rule_name}" order by all')

    def latest(self, dataset):
        pointer = self.path / "deliveries" / dataset / "LATEST"
        return pointer.read_text().strip() if pointer.exists() else None

    def delivery(self, dataset):
        return self.path / "deliveries" / dataset / self.latest(dataset)

    def manifest(self, dataset):
        return json.loads((self.delivery(dataset) / "MANIFEST.json").read_text(encoding="utf-8"))

    def delivered(self, dataset, table=None):
        path = self.delivery(dataset) / f"{table or dataset}.parquet"
        return duckdb.execute("select * from read_parquet(?)", [str(path)]).fetchall()
