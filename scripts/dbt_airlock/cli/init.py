"""Make a dbt project that guards these files, or add a feed to one."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.reading import add_reading_options, has_reading_options, reading_of
from dbt_airlock.contracts.scaffold import project
from dbt_airlock.contracts.scaffold.contract_yaml import model_yaml, seed_yaml
from dbt_airlock.contracts.scaffold.draft import draft_contract
from dbt_airlock.contracts.standard import feed_yaml
from dbt_airlock.contracts.standard.document import read_document
from dbt_airlock.contracts.standard.reading import feed_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.settings.schema import MODES
from dbt_airlock.templating import one_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the project's folder, new or existing")
    parser.add_argument("--name", required=True, help="the name of the dataset and of its table")
    parser.add_argument(
        "--from",
        dest="files",
        default=[],
        type=Path,
        action="extend",
        nargs="+",
        metavar="FILE",
        help="the files to draft the contract from, which are copied into the inbox",
    )
    for option, meaning in (("--key", "together identify a row"), ("--required", "may not be missing")):
        parser.add_argument(
            option, action="extend", nargs="+", default=[], metavar="COLUMN", help=f"columns that {meaning}"
        )
    parser.add_argument("--mode", choices=MODES, help="how the files add up; default: append")
    parser.add_argument("--period", metavar="PATTERN", help="the date in a file's name, such as %%Y-%%m")
    parser.add_argument("--workflow", action="store_true", help="add a GitHub Actions workflow for pull requests")
    add_json_option(parser)
    group = parser.add_argument_group("from a contract, in place of a draft")
    group.add_argument("--contract", type=Path, metavar="FILE", help="a contract in the Open Data Contract Standard")
    group.add_argument("--table", help="which of that contract's tables the files hold")
    group.add_argument(
        "--trust", action="store_true", help="take that contract's baselines, and its SQL, which every build will run"
    )
    add_reading_options(parser)


def run(given: Namespace) -> int:
    project.check_name(given.name)
    path = given.folder / "seeds" / f"raw_{given.name}.yml"
    texts, origin, findings = _from_contract(given) if given.contract else _from_files(given)
    project.create(given.folder, given.name, given.files, texts, given.workflow)
    learning = f"airlock learn {given.name} && " if given.files else ""
    first = "Next:" if given.files else f"Next: put files in {given.folder / 'inbox' / given.name}, and"
    lines = [
        f"Drafted {path} from {origin}: {', '.join(f'{name} {kind}' for name, kind in findings['columns'].items())}.",
        *(f"  NOTE  {note}" for note in findings["notes"]),
        f"{first} cd {shlex.quote(str(given.folder))} && {learning}dbt build",
    ]
    show(given, {"contract": path, **findings}, "\n".join(lines))
    return 0


def _from_files(given: Namespace) -> tuple[project.FeedTexts, str, dict[str, Any]]:
    if not given.files or given.table or given.trust:
        raise AirlockError("init needs --from FILE or --contract FILE, and --table and --trust need --contract.")
    draft = draft_contract(given.files, reading_of(given), given.key, given.required, given.mode, given.period)
    headers = [column.header for column in draft.columns]
    texts = project.FeedTexts(
        headers, seed_yaml(given.name, draft), model_yaml(given.name, draft.key, draft.feed.mode, {})
    )
    types = {column.name: column.type for column in draft.columns}
    return texts, f"{draft.rows} rows", {"rows": draft.rows, "columns": types, "notes": draft.notes}


def _from_contract(given: Namespace) -> tuple[project.FeedTexts, str, dict[str, Any]]:
    if given.key or given.required or given.mode or given.period or has_reading_options(given):
        raise AirlockError("--contract takes no options on keys, modes or reading. Add those to the YAML afterwards.")
    feed = feed_of(read_document(given.contract), given.table, given.name)
    if feed.to_trust and not given.trust:
        listed = "".join(f"\n  {one_line(text)}" for text in dict.fromkeys(feed.to_trust))
        raise AirlockError(
            f"every build would run these parts of {given.contract}. If you trust them, give --trust:{listed}"
        )
    texts = project.FeedTexts(
        [str(column.settings["header"]) for column in feed.columns],
        feed_yaml.seed_yaml(given.name, feed, given.contract.name),
        model_yaml(
            given.name, feed.settings.get("key", []), feed.settings.get("mode", "append"), feed.dataset_settings
        ),
        list(feed.baselines),
        feed_yaml.baseline_files(given.name, feed),
    )
    notes = [f"Not taken: {one_line(part)}." for part in feed.untranslated]
    return texts, str(given.contract), {"columns": {each.name: each.type for each in feed.columns}, "notes": notes}
