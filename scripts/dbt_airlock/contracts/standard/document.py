"""The parts of the standard that Airlock reads. Whatever else a document has is kept, so that it can be listed."""

import itertools
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from dbt_airlock.contracts.standard.portable import OWN
from dbt_airlock.errors import AirlockError

MOST_BYTES = 5_000_000


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Custom(Part):
    property: str
    value: Any = None


class Customised(Part):
    custom_properties: list[Custom] = []

    def own_settings(self) -> dict[str, Any]:
        values = [each.value for each in self.custom_properties if each.property == OWN]
        return {key: value for own in values if isinstance(own, dict) for key, value in own.items()}


class OwnBaseline(Part):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    csv: str
    frozen: dict[str, Any] | None = None
    """How it was frozen. None for the bands that `learn` wrote."""


class OwnRule(Part):
    model_config = ConfigDict(extra="forbid")

    rule: str = Field(pattern=r"^[a-z][a-z_]*$")
    arguments: dict[str, Any] = {}
    where: str | None = None
    baselines: dict[str, OwnBaseline] = {}
    """By the argument that refers to each."""


class Check(Part):
    """Its operator, such as mustBe, is among the extras."""

    name: str | None = None
    description: str | None = None
    type: str = "library"
    metric: str | None = None
    rule: str | None = None
    """What version 3.0 has for `metric`."""
    arguments: dict[str, Any] = {}
    unit: str | None = None
    severity: str | None = None
    engine: str | None = None
    implementation: Any = None


class Property(Customised):
    name: str
    physical_name: str | None = None
    description: str | None = None
    logical_type: str | None = None
    logical_type_options: dict[str, Any] = {}
    physical_type: str | None = None
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    primary_key_position: int = -1
    enum: list[dict[str, Any]] = []
    quality: list[Check] = []


class Object(Customised):
    name: str
    description: str | None = None
    logical_type: str | None = None
    physical_type: str | None = None
    properties: list[Property] = []
    quality: list[Check] = []


class Document(Customised):
    api_version: str = Field(pattern=r"^v?3\.")
    kind: Literal["DataContract"]
    id: str = ""
    name: str = ""
    version: str = ""
    status: str = ""
    objects: list[Object] = Field(alias="schema", min_length=1)


class Loader(yaml.SafeLoader):
    """Unlike PyYAML's own, it leaves 010, 12:30 and NO as they are written."""

    yaml_implicit_resolvers = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML itself would keep the last of two keys, and lose the rules under the first."""
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise yaml.YAMLError(f"{repeated[0]} is given twice, from line {node.start_mark.line + 1} on")
        return super().construct_mapping(node, deep)


for tag, pattern in {
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?(0|[1-9]\d*)\.\d*([eE][-+]\d+)?",
    "null": "~|null|Null|NULL|",
    "merge": "<<",
}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)


def read_document(path: Path) -> Document:
    too_large = AirlockError(f"{path} is over {MOST_BYTES:,} bytes, with its aliases written out.")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    try:
        # By way of JSON, so that aliases cannot grow without end.
        pieces = json.JSONEncoder(default=str).iterencode(yaml.load(path.read_bytes(), Loader))
        pieces, counted = itertools.tee(pieces)
        if any(size > MOST_BYTES for size in itertools.accumulate(map(len, counted))):
            raise too_large
        return Document.model_validate(json.loads("".join(pieces)))
    except ValidationError as error:
        raise AirlockError(f"{path} is no contract of the Open Data Contract Standard 3: {mistake_in(error)}") from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise AirlockError(f"{path} cannot be read as YAML: {' '.join(str(error).split())}") from None


def mistake_in(error: ValidationError) -> str:
    mistake = error.errors()[0]
    return f"{'.'.join(map(str, mistake['loc'])) or 'the document'}: {mistake['msg']}"
