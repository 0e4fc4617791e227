"""Settings that would read a file, written as the user is to type them."""

import glob
import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from dbt_airlock.errors import Offer
from dbt_airlock.read.remarks import Remark
from dbt_airlock.settings.per_file import PerFile
from dbt_airlock.settings.schema import COUNTED_TIMES

BARE_WORDS = re.compile(
    "|".join([*COUNTED_TIMES, "fill", "missing", "text", "time(stamp)?", "double", "cp1252", r"utf-\d+(-[lb]e)?"])
)
MOST_FILES_NAMED = 10


def yaml_line(key: str, value: Any) -> str:
    return f"{key}: {_as_yaml(value)}"


def quoted(settings: Mapping[str, Any]) -> str:
    return " and ".join(f"`{yaml_line(key, value)}`" for key, value in settings.items())


def either(choices: Sequence[Mapping[str, Any]]) -> str:
    return (", or " if any(len(settings) > 1 for settings in choices) else " or ").join(map(quoted, choices))


def _as_yaml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_key(key)}: {_as_yaml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, str):
        # dbt passes each value through Jinja.
        inert = re.sub(r"\{(?=[{%#])", "{{ '{' }}", value)
        return value if BARE_WORDS.fullmatch(value) else json.dumps(inert, ensure_ascii=False)
    return json.dumps(value)


def _as_key(key: str) -> str:
    return key if re.fullmatch("[a-z_]{4,}", key) else json.dumps(key, ensure_ascii=False)


def for_some_files(settings: Mapping[str, Any], names: Sequence[str], per_file: PerFile) -> dict[str, Any]:
    """The whole of `per_file`, with these settings added for these files."""
    globs = dict(per_file.globs)
    for name in map(glob.escape, names):
        globs[name] = {**globs.get(name, {}), **settings}
    return {"per_file": globs}


def with_offers_for_a_contract(
    findings: Sequence[Remark], files: Collection[str], per_file: PerFile, contract_path: str
) -> Iterator[Remark]:
    """A setting is offered for the whole seed only if every file wants it."""
    wanting: dict[str, dict[str, None]] = {}
    for finding in findings:
        for _, settings in finding.offers:
            wanting.setdefault(quoted(settings), {})[finding.file] = None
    for finding in findings:
        sentences = []
        for condition, settings in finding.offers:
            names = list(wanting[quoted(settings)])
            if finding.column_name or len(names) < len(files) or per_file.of(finding.file):
                is_few = len(names) <= MOST_FILES_NAMED
                settings = for_some_files(settings, names if is_few else [finding.file], per_file)
            sentences.append(f"{condition}, set {quoted(settings)} in the seed's meta.airlock in {contract_path}.")
        sentences += [finding.remedy] if finding.remedy else []
        yield finding._replace(remedy=" ".join(sentences) or None, offers=())


def as_options(offers: Sequence[Offer], only_for: str | None, per_file: PerFile) -> list[str]:
    """Sentences for the command line. `only_for` names the file, where there are others."""
    sentences = []
    for condition, settings in offers:
        settings = for_some_files(settings, [only_for], per_file) if only_for else settings
        options = " ".join(f"--{key.replace('_', '-')} {_as_argument(value)}" for key, value in settings.items())
        sentences.append(f"{condition}, give `{options}` (in a contract, {quoted(settings)}).")
    return sentences


def _as_argument(value: Any) -> str:
    if isinstance(value, Mapping):
        return shlex.quote(json.dumps(value, ensure_ascii=False))
    return shlex.quote(",".join(map(str, value)) if isinstance(value, list) else str(value))
