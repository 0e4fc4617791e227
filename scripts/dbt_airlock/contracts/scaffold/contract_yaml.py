"""A draft contract as the YAML that a user goes on to edit. What was only observed is left in comments."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import yaml

from dbt_airlock.contracts.scaffold.draft import Draft, DraftColumn
from dbt_airlock.contracts.scaffold.observed import limits_of
from dbt_airlock.rule_names import rule_name
from dbt_airlock.settings.schema import Layout, Spelling
from dbt_airlock.templating import one_line

ABOUT_OFFERS = (
    " The commented rules show what these files held, not what\n"
    "# is right: switch one on once you have set limits that you would defend."
)
OFFER = re.compile(r"(?m)^(?: *# data_tests:\n)? *# +- airlock\.\w+: \{name: (?P<name>[^,]+),.*\n")
WIDTH = 100
CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(")
"""dbt runs an argument that starts so, though it has no braces."""


@dataclass(frozen=True)
class Reference:
    """A ref() that dbt is to resolve."""

    name: str


def written(value: Any) -> str:
    """One line of YAML that dbt reads back as `value`, though it passes every string through Jinja."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{as_key(key)}: {written(inner)}' for key, inner in value.items())}}}"
    if isinstance(value, Reference):
        return f"ref('{value.name}')"
    if value is None:
        return "null"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, float):
        return yaml.safe_dump(value).split()[0]
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII) and yaml.safe_load(value) == value:
        return value
    inert = re.sub(r"[{}]", r"{{ '\g<0>' }}", value) if re.search(r"\{[{%#]|[#%}]\}", value) else value
    inert = f"{{{{ '' }}}}{inert}" if CALL.match(value) else inert
    return yaml.safe_dump(inert, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")


def as_meant(text: str, escapes_as: str = r"\1") -> str:
    """Undoes what `written` does to keep a text from Jinja."""
    return re.sub(r"\{\{ '([{}]?)' \}\}", escapes_as, text)


def argument_lines(key: str, value: Any) -> Iterator[str]:
    if key == "column_name" and isinstance(value, str):
        # dbt passes every argument through Jinja but this one.
        yield f"{key}: {as_key(value)}"
    elif isinstance(value, Mapping) and value:
        yield f"{as_key(key)}:"
        yield from (f"  {as_key(name)}: {written(own)}" for name, own in value.items())
    elif isinstance(value, list) and len(written(value)) > WIDTH:
        yield f"{as_key(key)}:"
        yield from (f"  - {written(item)}" for item in value)
    else:
        yield f"{as_key(key)}: {written(value)}"


def as_key(key: str) -> str:
    """dbt passes no key through Jinja."""
    is_plain = re.fullmatch(r"[a-z_]\w*", key, re.ASCII) and yaml.safe_load(key) == key
    return key if is_plain else json.dumps(key, ensure_ascii=False)


def seed_yaml(name: str, draft: Draft) -> str:
    lines = [
        f"# The contract for the files in inbox/{name}/.{ABOUT_OFFERS}",
        "seeds:",
        f"  - name: raw_{name}",
        "    config:",
        "      meta:",
        "        airlock:",
        f"          files: inbox/{name}/*",
        *(f"          {line}" for line in _settings(draft)),
        "    data_tests:",
        *(f"      {line}" for line in _table_rules(f"raw_{name}", draft)),
        "    columns:",
        *(f"      {line}" for column in draft.columns for line in _column(f"raw_{name}", column, draft)),
    ]
    return "\n".join(lines) + "\n"


def model_yaml(name: str, key: Sequence[str], mode: str, settings: Mapping[str, Any]) -> str:
    order = written(key) if key else "[_row_id]  # as in the files"
    stated = "".join(f"\n          {setting}: {written(value)}" for setting, value in settings.items())
    stated += "\n          partition_by: _batch  # so that a build writes only the new files' rows" * (mode == "append")
    return f"""\
models:
  - name: {written(name)}
    description: The rows of inbox/{name}/ that passed their rules.
    config:
      materialized: view
      meta:
        airlock:
          publish: {written(name)}
          order_by: {order}{stated}
          # For the dataset card:
          # source: who sends the files
          # licence: what readers may do with them
          # limitations: [what readers should not rely on]
"""


def _settings(draft: Draft) -> Iterator[str]:
    if draft.feed.mode != "append":
        yield f"mode: {draft.feed.mode}"
    if draft.feed.period:
        yield f"period: {written(draft.feed.period)}"
    if draft.key:
        yield f"key: {written(draft.key)}"
    if draft.newest_by:
        yield "# If this column says when a row was changed, let it decide which row of a key is the newest:"
        yield f"# newest_by: {written(draft.newest_by)}"
    for stated, default in ((draft.reading.layout, Layout()), (draft.reading.spelling, Spelling())):
        for setting in fields(stated):
            if (value := getattr(stated, setting.name)) != getattr(default, setting.name):
                is_one_line = setting.name == "header_line" and len(value) == 1
                yield f"{setting.name}: {written(value[0] if is_one_line else value)}"
    if draft.reading.per_file.globs:
        yield f"per_file: {written(draft.reading.per_file.globs)}"


def _rule(kind: str, name: str | None, arguments: Mapping[str, Any]) -> str:
    body = {key: value for key, value in {"name": name, "arguments": arguments}.items() if value}
    return f"- airlock.{kind}: {written(body)}" if body else f"- airlock.{kind}"


def _table_rules(seed: str, draft: Draft) -> Iterator[str]:
    # So that one bad file does not keep the others from being published.
    action = {"on_fail": "hold_batch"} if draft.files > 1 or draft.feed.mode == "snapshot" else {}

    def on_columns(kind: str, columns: Sequence[str], *words: str) -> str:
        return _rule(kind, rule_name(seed, *words), {"columns": columns, **action})

    yield _rule("matches_header", None, action)
    if any(column.survey.has_decimal_points for column in draft.columns):
        yield _rule("parses", None, {"on_decimal_point": "pass", **action}) + "  # these files write 12 as 12.0"
    else:
        yield _rule("parses", None, action)
    required = list(dict.fromkeys([*draft.key, *draft.required]))
    if required:
        yield on_columns("required", required, "required")
    if draft.key:
        yield on_columns("unique_key", list(draft.key), "key")
    complete = [column for column in draft.columns if column.survey.present == draft.rows]
    if others := [column.name for column in complete if column.name not in required]:
        yield "# " + on_columns("required", others, "filled")
    for column in [] if draft.key else complete:
        if column.survey.distinct == draft.rows > 1 and column.survey.kind in ("text", "integer"):
            yield "# " + on_columns("unique_key", [column.name], column.name, "unique")


def _as_lines(reading: Mapping[str, Any]) -> list[str]:
    return [f"{key}: {written(value)}" for key, value in reading.items() if key != "data_type"]


def _config(column: DraftColumn) -> Iterator[str]:
    """A block that would hold only offers is commented out with them, and an empty one is left out."""
    settings = {"header": column.header != column.name and column.header, "aliases": column.aliases}
    stated = [f"{key}: {written(value)}" for key, value in {**settings, "optional": column.optional}.items() if value]
    stated += _as_lines(column.reading)
    offered = []
    if column.offered_aliases:
        offered.append(f"aliases: {written(column.offered_aliases)}  # if the column was only renamed")
    if column.hint and not column.hint.taken:
        yield f"# {one_line(column.hint.without_values)}"
        for number, choice in enumerate(column.hint.choices):
            own = _as_lines(choice)
            offered += ["# or:", *own] if number and own else own
    block = ["config:", "  meta:", "    airlock:"]
    if stated:
        yield from [*block, *(f"      {line}" for line in stated), *(f"      # {line}" for line in offered)]
    elif offered:
        yield from (f"# {line}" for line in [*block, *(f"      {line}" for line in offered)])


def _column(seed: str, column: DraftColumn, draft: Draft) -> Iterator[str]:
    found = column.survey
    yield f"- name: {written(column.name)}"
    yield f"  data_type: {column.type}"
    yield from (f"  {line}" for line in _config(column))
    if column.name in draft.key or column.type != found.type:
        return
    if limits := limits_of(column.name, found):
        name, (low, high) = written(rule_name(seed, column.name, "range")), limits
        yield "  # data_tests:"
        yield f"  #   - airlock.in_range: {{name: {name}, arguments: {{min: {low}, max: {high}}}}}"
    elif column.name in draft.listed:
        yield "  # data_tests:"
        yield "  #   " + _rule("one_of", rule_name(seed, column.name, "list"), {"values": sorted(found.examples)})


def without_offers(text: str, seed: str, columns: Sequence[str]) -> str:
    """A seed's YAML without the rules that `seed_yaml` left in comments, known by their names."""
    names = [rule_name(seed, column, word) for column in columns for word in ("unique", "range", "list")]
    offers = {written(name) for name in [rule_name(seed, "filled"), *names]}
    return OFFER.sub(lambda found: "" if found["name"] in offers else found[0], text).replace(ABOUT_OFFERS, "")
