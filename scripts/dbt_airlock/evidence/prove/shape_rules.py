"""Rules on shape. Those on files are tried on a made-up file; those on columns must be compiled again."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from dbt_airlock.errors import AirlockError
from dbt_airlock.read.load import load
from dbt_airlock.read.locate import Export, Inbox
from dbt_airlock.run.build import run_exactly, selectors_of
from dbt_airlock.run.declaration import Harm
from dbt_airlock.run.plan import Rule
from dbt_airlock.run.sandbox import Sandbox
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.schema import Layout
from dbt_airlock.sql import identifier

LONG_AGO = date(2001, 1, 1)
EXTRA = "unheard_of_column"

Tried = tuple[str, bool]


def try_files(sandbox: Sandbox, rule: Rule, harm: Harm) -> Iterator[Tried]:
    request = sandbox.plan.nodes[rule.subject].load
    if request is None:
        raise AirlockError(f"{rule.name} declares damage to a file, but its table is not loaded from files.")
    contract = replace(request.contract(), layout=Layout(), per_file=PerFile())
    # Of a period long past, so that the later ones are missing.
    name = f"{LONG_AGO:{(contract.feed.period or 'damaged').replace('%q', '1')}}.csv"
    header = [column.headers[0] for column in contract.columns]
    row = ["x" if column.kind == "text" else "" for column in contract.columns]
    if harm.how == "missing_file":
        files = {"no file for a period": (header, row)}
    elif harm.how == "file_without_column":
        gone = min(range(len(header)), key=lambda index: contract.columns[index].optional)
        files = {f"a file without {header[gone]}": ([*header[:gone], *header[gone + 1 :], EXTRA], ["1"] * len(header))}
    else:
        files = {"a ragged row": (header, [*row, "x"])}
        for index in [index for index, column in enumerate(contract.columns) if column.kind != "text"][:1]:
            files[f"text in {header[index]}"] = (header, [*row[:index], "not a value", *row[index + 1 :]])
    path = sandbox.scratch.folder / "damaged.csv"
    for description, rows in files.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        with sandbox.swapped({}):
            inbox = Inbox("files", [Export(name, path)])
            load(sandbox.connection, request.seed(contract, inbox), inbox.exports, from_scratch=True)
            is_caught = bool(sandbox.value(f"select count(*) from ({rule.failures()})"))
        yield description, is_caught


def try_columns(sandbox: Sandbox, rules: Sequence[Rule]) -> dict[str, list[Tried]]:
    """Changes the tables for good, so nothing can be tried in this sandbox afterwards."""
    harms = {rule.id: rule.declared.damage[0] for rule in rules}
    # Additions come first, since a table cannot lose its only column.
    for rule in sorted(rules, key=lambda rule: not _adds(harms[rule.id])):
        relation = sandbox.plan.nodes[rule.subject].relation
        for name in harms[rule.id].columns or [EXTRA]:
            change = "add column if not exists {} integer" if _adds(harms[rule.id]) else "drop column if exists {}"
            sandbox.connection.execute(f"alter table {relation} {change.format(identifier(name))}")
    with sandbox.lent_to_dbt() as dbt:
        described = run_exactly(dbt, "test", selectors_of(rules))
    tried = {}
    for rule in rules:
        has_run = described.rules[rule.id].status in ("warn", "fail")
        returned = sandbox.values(f"select column_name from {rule.relation}") if has_run else []
        how = "added" if _adds(harms[rule.id]) else "dropped"
        tried[rule.id] = [(f"a column {name} {how}", name in returned) for name in harms[rule.id].columns or [EXTRA]]
    return tried


def _adds(harm: Harm) -> bool:
    return harm.how == "add_columns"
