"""The options that say how files are written. Each is a setting of the contract, too."""

import re
from argparse import ArgumentParser, Namespace
from typing import Any

import yaml

from dbt_airlock.errors import AirlockError
from dbt_airlock.read.given_files import Reading
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.reading import read_group
from dbt_airlock.settings.schema import Layout, Spelling
from dbt_airlock.settings.types import settings_of

KINDS: dict[str, dict[str, Any]] = {
    "text": {"metavar": "TEXT"},
    "texts": {"action": "append", "metavar": "TEXT"},
    "flag": {"action": "store_true"},
    "whole_number": {"type": int, "metavar": "N"},
    "whole_numbers": {"action": "extend", "metavar": "N[,N]"},
}
OTHER_NAMES = {"date_formats": ["--date-format"]}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how the files are written (repeat an option to give a list)")
    for name, setting in settings_of(Layout, Spelling).items():
        kind = KINDS[setting.takes.name] | ({"type": numbers} if setting.takes.name == "whole_numbers" else {})
        # The manual shows a list as YAML has it, which an option would take for one word.
        unlisted = re.sub(r"`\[(.*?)\]`", r"\1", setting.means.text)
        meaning = unlisted.replace("`", "").replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", *OTHER_NAMES.get(name, []), help=meaning, **kind)
    group.add_argument(
        "--per-file", action="append", default=[], metavar="YAML", help='such as {"old-*.csv": {encoding: cp1252}}'
    )


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.strip("[]").split(",")]


def has_reading_options(given: Namespace) -> bool:
    values = [getattr(given, name) for name in settings_of(Layout, Spelling)]
    return bool(given.per_file) or any(value is not None and value is not False for value in values)


def reading_of(given: Namespace) -> Reading:
    stated = vars(given) | {"delimiter": given.delimiter and given.delimiter.replace("\\t", "\t")}
    globs: dict[str, Any] = {}
    for text in given.per_file:
        try:
            globs.update(yaml.safe_load(text).items())
        except (yaml.YAMLError, AttributeError):
            raise AirlockError("""--per-file takes YAML, such as '{"old-*.csv": {encoding: cp1252}}'""") from None
    return Reading(read_group(Layout, stated), read_group(Spelling, stated), PerFile(globs))
