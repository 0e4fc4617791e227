"""Templates, and the words and escapes that they share. Users' text stays text in each."""

import json
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dbt_airlock.explain.report import RuleResult
from dbt_airlock.words import counted, some

MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )")
QUOTED_OR_CODE = re.compile(r"“[^”]*”|(?<![\w`])`([^`]+)`(?![\w`])")


class Markdown(str):
    """Text that is Markdown already."""


def one_line(value: object) -> str:
    return "".join(character if character.isprintable() else " " for character in " ".join(str(value).split()))


def escaped(value: object) -> str:
    return value if isinstance(value, Markdown) else MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(value))


def code(value: object) -> Markdown:
    """A code span. One with a pipe could end a table's cell, so that is escaped text instead."""
    text = one_line(value)
    return Markdown(escaped(text) if re.search(r"[`|]", text) or not text else f"`{text}`")


def fenced(text: str, language: str = "") -> Markdown:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return Markdown(f"{fence}{language}\n{text}\n{fence}")


def with_code(message: str) -> Markup:
    """A message as HTML, with what it has between backticks set as code. What it quotes stays as it is."""
    html = str(escape(message))
    return Markup(QUOTED_OR_CODE.sub(lambda found: f"<code>{found[1]}</code>" if found[1] else found[0], html))


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def tidy_sql(compiled: str) -> str:
    """Without the blank lines and deep indents that Jinja leaves."""
    lines = [line.rstrip() for line in compiled.splitlines() if line.strip()]
    return "\n".join(re.sub(r"(?<=\S) {2,}", " ", re.sub(r"^ {16,}", " " * 16, line)) for line in lines)


def percent(part: float, whole: float) -> str:
    """Never rounded to nothing, or to everything."""
    share = 100 * part / whole
    places = next((n for n in range(1, 12) if share in (0, 100) or 0 < round(share, n) < 100 or share > 100), 12)
    return f"{share:.{places}f}".removesuffix(".0") + "%"


def in_plain_words(rule: RuleResult) -> str:
    """A rule's own sentence, and where it applies."""
    words = rule.claim + (f", where {rule.where}" if rule.where else "")
    return words + (f", in at least {100 * rule.mostly:g}% of each batch" if rule.mostly < 1 else "")


def render(template: str, **values: Any) -> str:
    """Whatever a template prints is escaped for its format, unless it is marked as safe."""
    is_html = template.endswith(".html")
    environment = Environment(
        loader=PackageLoader("dbt_airlock"),
        autoescape=is_html,
        finalize=None if is_html else escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        code=code,
        codes=lambda values: Markdown(", ".join(map(code, values))),
        fenced=fenced,
        markdown=Markdown,
        as_written=lambda value: json.dumps(value, ensure_ascii=False, default=str),
        plain_name=lambda name: Markdown(re.sub(r"[^\w.-]", " ", name)[:100]),
        with_code=with_code,
        sentence=sentence,
        some=some,
        counted=counted,
        percent=percent,
        plainly=in_plain_words,
        number="{:,}".format,
    )
    return environment.get_template(template).render(**values)
