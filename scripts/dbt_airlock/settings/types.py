"""What a setting can take, and what the schema says of one."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, StrictStr


@dataclass(frozen=True)
class Takes:
    name: str
    words: str


@dataclass(frozen=True)
class Means:
    text: str
    looser: Literal["higher", "longer"] | tuple[str, ...] | None = None
    """Which way it lets more through, in the words of a rule's declaration."""
    is_for_people: bool = False
    """It changes no verdict and no row."""


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# Strict, because YAML has already lost the spelling of null, no and 007 unless they were in quotes.
Text = Annotated[StrictStr, Takes("text", "text")]
Texts = Annotated[tuple[StrictStr, ...], BeforeValidator(_listed), Takes("texts", "text")]
Flag = Annotated[StrictBool, Takes("flag", "true or false")]
_Count = Annotated[StrictInt, Field(ge=0)]
WholeNumber = Annotated[_Count, Takes("whole_number", "a whole number")]
WholeNumbers = Annotated[
    tuple[_Count, ...], BeforeValidator(_listed), Takes("whole_numbers", "a whole number or a list of them")
]
Share = Annotated[float, Field(ge=0, le=1, strict=True), Takes("share", "a share from 0 to 1")]
FailOrWarn = Annotated[Literal["fail", "warn"], Takes("fail_or_warn", "fail or warn")]
NameMap = Annotated[dict[str, Any], Takes("mapping", "names with a value for each")]
Anything = Annotated[Any, Takes("anything", "anything")]


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any
    takes: Takes
    means: Means


@cache
def settings_of(*groups: type) -> dict[str, Setting]:
    """The settings of these groups of the schema, by name."""
    return {
        field.name: Setting(field.name, field.default, _note(field.type, Takes), _note(field.type, Means))
        for group in groups
        for field in fields(group)
    }


def _note(annotation: Any, kind: type[Any]) -> Any:
    """The first note of this kind anywhere in an annotation."""
    if isinstance(annotation, kind):
        return annotation
    return next(filter(None, (_note(part, kind) for part in get_args(annotation))), None)
