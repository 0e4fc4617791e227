"""Rules on shape. Those on files are tried on a made-up file; those on columns must be compiled again."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dbt_airlock.evidence.lab import Lab
from dbt_airlock.intake.contract import Layout, read_contract
from dbt_airlock.intake.load import load
from dbt_airlock.intake.locate import Export
from dbt_airlock.intake.store import Seed
from dbt_airlock.project.build import Rule
from dbt_airlock.sql import identifier

ON_FILES = ("matches_header", "parses")
ON_COLUMNS = ("has_columns", "never_columns", "same_schema")
EXTRA = "unheard_of_column"

Tried = tuple[str, bool]


def try_files(lab: Lab, rule: Rule) -> Iterator[Tried]:
    request = lab.build.nodes[rule.subject].load or {}
    contract = replace(read_contract(request["settings"], request["columns"]), layout=Layout())
    header = [column.headers[0] for column in contract.columns]
    row = ["x" if column.kind == "text" else "" for column in contract.columns]
    if rule.type == "matches_header":
        gone = min(range(len(header)), key=lambda index: contract.columns[index].optional)
        files = {f"a file without {header[gone]}": ([*header[:gone], *header[gone + 1 :], EXTRA], ["1"] * len(header))}
    else:
        files = {"a ragged row": (header, [*row, "x"])}
        for index in [index for index, column in enumerate(contract.columns) if column.kind != "text"][:1]:
            files[f"text in {header[index]}"] = (header, [*row[:index], "not a value", *row[index + 1 :]])
    path = lab.scratch.folder / "damaged.csv"
    for description, rows in files.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        with lab.experiment():
            seed = Seed(
                request["database"], request["schema"], request["name"], contract, request["contract_path"], "files"
            )
            load(lab.connection, seed, [Export(path.name, path)], from_scratch=True)
            is_caught = bool(lab.value(f"select count(*) from ({lab.failures(rule)})"))
        yield description, is_caught


def try_columns(lab: Lab, rules: Sequence[Rule]) -> dict[str, list[Tried]]:
    """Adds the columns for good, so nothing can be tried in this lab afterwards."""
    added = {rule.id: rule.listed("columns") if rule.type == "never_columns" else [EXTRA] for rule in rules}
    for rule in rules:
        for name in added[rule.id]:
            relation = lab.build.nodes[rule.subject].relation
            lab.connection.execute(f"alter table {relation} add column if not exists {identifier(name)} integer")
    lab.connection.close()
    selectors = [rule.selector or "" for rule in rules]
    (described,) = lab.scratch.dbt.run("test", "--indirect-selection", "empty", "--select", *selectors).answers()
    lab.connection = lab.scratch.connect()
    tried = {}
    for rule in rules:
        has_run = described["rules"][rule.id]["status"] in ("warn", "fail")
        returned = {name for (name,) in lab.rows(f"select column_name from {rule.relation}")} if has_run else set()
        tried[rule.id] = [(f"a column {name} added", name in returned) for name in added[rule.id]]
    return tried
