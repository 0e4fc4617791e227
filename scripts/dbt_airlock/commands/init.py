"""Make a dbt project that guards these files, or add a feed to one."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dbt_airlock.commands.output import add_json_option, show
from dbt_airlock.commands.reading import add_reading_options, reading_of
from dbt_airlock.learn import FEWEST_BATCHES
from dbt_airlock.scaffold import project
from dbt_airlock.scaffold.draft import draft_contract
from dbt_airlock.settings.schema import MODES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--name", required=True, help="of the dataset and its table")
    parser.add_argument("--from", dest="files", required=True, type=Path, action="extend", nargs="+", metavar="FILE")
    for option, meaning in (("--key", "together identify a row"), ("--required", "may not be missing")):
        parser.add_argument(
            option, action="extend", nargs="+", default=[], metavar="COLUMN", help=f"columns that {meaning}"
        )
    parser.add_argument("--mode", choices=MODES, help="how the files add up; default: append")
    parser.add_argument("--period", metavar="PATTERN", help="the date in a file's name, such as %%Y-%%m")
    parser.add_argument("--workflow", action="store_true", help="add a GitHub Actions workflow for pull requests")
    add_json_option(parser)
    add_reading_options(parser)


def run(given: Namespace) -> int:
    project.check_name(given.name)
    draft = draft_contract(given.files, reading_of(given), given.key, given.required, given.mode, given.period)
    project.create(given.folder, given.name, given.files, draft, given.workflow)
    contract = given.folder / "seeds" / f"raw_{given.name}.yml"
    types = {column.name: column.survey.type for column in draft.columns}
    learning = f"airlock learn {given.name} && " if len(given.files) >= FEWEST_BATCHES else ""
    lines = [
        f"Drafted {contract} from {draft.rows} rows: {', '.join(f'{name} {kind}' for name, kind in types.items())}.",
        *(f"  NOTE  {note}" for note in draft.notes),
        f"Next: cd {shlex.quote(str(given.folder))} && {learning}dbt build",
    ]
    show(given, {"contract": contract, "rows": draft.rows, "columns": types, "notes": draft.notes}, "\n".join(lines))
    return 0
