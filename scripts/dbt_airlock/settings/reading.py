"""From YAML to the schema's types, with mistakes in words."""

import difflib
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from dbt_airlock.errors import AirlockError
from dbt_airlock.settings.types import settings_of

Group = TypeVar("Group")


def refuse_unknown(written: Mapping[str, Any], known: Collection[str], owner: str = "meta.airlock") -> None:
    for name in written:
        if name not in known:
            near = difflib.get_close_matches(str(name), list(known), n=1)
            hint = f"did you mean {near[0]}?" if near else f"the choices are {', '.join(known)}"
            raise AirlockError(f"{owner} has no setting {name!r} ({hint})")


def read_group(group: type[Group], written: Mapping[str, Any]) -> Group:
    """Those of the written settings that belong to a group. One that is null has its default."""
    kind: type = group
    settings = settings_of(kind)
    stated = {name: value for name, value in written.items() if name in settings and value is not None}
    try:
        read: Group = _adapter(kind).validate_python(stated)
    except ValidationError as error:
        mistake = error.errors()[0]
        setting = settings[str(mistake["loc"][0])]
        remedy = ": put it in quotes" if mistake["type"] == "string_type" else ""
        raise AirlockError(
            f"{setting.name} takes {setting.takes.words}, and YAML read {mistake['input']!r}{remedy}"
        ) from None
    return read


@cache
def _adapter(group: type) -> TypeAdapter[Any]:
    return TypeAdapter(group)
