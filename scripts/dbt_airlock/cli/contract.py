"""Write a dataset's or a feed's contract in the Open Data Contract Standard, and as a page for the sender."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

import yaml

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.contracts.standard.page import page_of
from dbt_airlock.contracts.standard.subject import Subject
from dbt_airlock.contracts.standard.writing import Writing
from dbt_airlock.disk import replace_text
from dbt_airlock.errors import AirlockError

MARK = "Written by `airlock contract`, which replaces this file."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a dataset, or a feed's seed")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write; default: contracts/ in the project")
    parser.add_argument(
        "--contract-version", metavar="TEXT", help="the version to state; default: the project's, or 1.0.0"
    )
    parser.add_argument("--with-baselines", action="store_true", help="include the figures that its rules compare with")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    writing = Writing(dbt.ask("_contract_of", given.name, answer=Subject), given.with_baselines)
    version = given.contract_version or str(dbt.settings.get("version", "1.0.0"))
    document = writing.document(f"{dbt.settings.get('name')}.{given.name}", version)

    folder, stem = given.out or dbt.folder / "contracts", re.sub(r"[^\w-]", "_", given.name)
    texts = {
        folder / f"{stem}.odcs.yaml": f"# {MARK}\n{yaml.safe_dump(document, sort_keys=False, allow_unicode=True)}",
        folder / f"{stem}.md": page_of(writing.subject, MARK, version),
    }
    for path in texts:
        if path.exists() and MARK.encode() not in path.read_bytes()[:200]:
            raise AirlockError(f"{path} was not written by this command, so it is left alone. Give another --out.")
    for path, text in texts.items():
        replace_text(path, text)
    contract, page = texts
    lines = [f"Wrote {contract} and {page}.", *(f"  NOTE  {note}" for note in writing.untranslated)]
    show(given, {"contract": contract, "page": page, "untranslated": writing.untranslated}, "\n".join(lines))
    return 0
