"""The reference of rules, from each rule's signature and the comment above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import cleandoc
from pathlib import Path

FOLDERS = {
    "shape": "The shape of a file or table",
    "row": "Each row",
    "table": "A whole table or batch",
    "feed": "A feed over time",
    "history": "Against earlier batches",
    "splits": "Training sets",
    "baseline": "Against a baseline",
}
QUOTE = "'"
DOCUMENTED = re.compile(r"(?s){# ((?:(?!#}).)*)Example: ([^\n]*) #}\n{% test (\w+)\(model, (.*?)\) %}")


@dataclass(frozen=True)
class Documented:
    text: str
    example: str
    name: str
    signature: str

    @property
    def arguments(self) -> list[str]:
        return re.split(r",\s+", self.signature)

    @property
    def as_yaml(self) -> str:
        return f"- airlock.{self.name}:\n    arguments: {self.example}"


def rules_in(folder: Path) -> list[Documented]:
    sources = [path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.sql"))]
    return [Documented(*parts) for source in sources for parts in DOCUMENTED.findall(source)]


def sections(macros: Path) -> Iterator[str]:
    for folder, title in FOLDERS.items():
        yield f"## {title}"
        for rule in rules_in(macros / folder):
            yield f"### `{rule.name}`"
            yield cleandoc(rule.text).strip()
            yield f"```yaml\n{rule.as_yaml}\n```"
            yield f"Arguments: {', '.join(map(_as_shown, rule.arguments))}."


def _as_shown(argument: str) -> str:
    name, _, default = argument.partition("=")
    if not default:
        return f"**`{name}`**"
    return f"`{name}`" if default in ("none", "[]", "{}") else f"`{name}={default.strip(QUOTE)}`"
