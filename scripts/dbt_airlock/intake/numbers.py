"""SQL that reads text as a number exactly, or not at all. A plain cast would round and guess."""

import re
from collections.abc import Iterable

from dbt_airlock.intake.contract import DECIMAL, Column
from dbt_airlock.settings.schema import Spelling
from dbt_airlock.sql import let, literal, matches

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
THOUSANDS_LOOKALIKE = r"[+-]?[1-9]\d{0,2}\.\d{3}"


def common_form(column: Column) -> str:
    """A pattern for the values that a plain cast does read exactly."""
    whole, places = _digits(column)
    fraction = rf"(?:\.\d{{1,{places}}})?" if places and column.spelling.point == "." else ""
    return rf"-?\d{{1,{whole}}}{fraction}" if whole else f"0{fraction}"


def read_number(text: str, column: Column) -> str:
    checks = [matches("number", NUMBER)]
    value = f"try_cast(number as {column.sql_type})"
    if column.kind == "double":
        is_long_whole = matches("number", r"[+-]?\d{16,}(\.0*)?")
        checks += [
            f"isfinite({value})",
            f"({value} <> 0 or {places('number')} <= 0)",
            f"(not {is_long_whole} or try_cast({value} as hugeint) = try_cast(number as hugeint))",
        ]
    else:
        scale = _digits(column)[1]
        checks.append(f"{places('number')} <= {scale}")
        if scale < 3 and not (column.spelling.decimal_mark or column.spelling.thousands_mark):
            checks.append(f"not {matches('number', THOUSANDS_LOOKALIKE)}")
        value = f"try_cast(try_cast(number as decimal(38, {scale})) as {column.sql_type})"
    return let("number", respelled(text, column.spelling), f"case when {' and '.join(checks)} then {value} end")


def respelled(text: str, spelling: Spelling) -> str:
    """`text` without its declared affixes and marks, and with a point for its decimal mark."""
    text = f"replace({text}, chr(8722), '-')"
    if spelling.strip_prefix:
        prefix = rf"^([+-]?){_any(spelling.strip_prefix)}\pZ*"
        text = rf"regexp_replace({text}, {literal(prefix)}, '\1')"
    if spelling.strip_suffix:
        suffix = rf"\pZ*{_any(spelling.strip_suffix)}$"
        text = f"regexp_replace({text}, {literal(suffix)}, '')"
    if spelling.thousands_mark:
        mark = r"\pZ" if spelling.thousands_mark == " " else f"[{spelling.thousands_mark}]"
        grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?:[{spelling.point}]\d*)?"
        ungrouped = f"regexp_replace(marked, {literal(mark)}, '', 'g')"
        text = let("marked", text, f"case when {matches('marked', grouped)} then {ungrouped} else marked end")
    if spelling.point == ",":
        text = f"translate({text}, ',.', '.,')"
    return text


def places(number: str) -> str:
    """The decimal places that a well-formed number needs: 1 for 2.50, 0 for 1.5e1."""
    digits = rf"regexp_replace({number}, '[eE].*|[^\d]', '', 'g')"
    significant = f"rtrim({digits}, '0')"
    written = rf"length(regexp_extract({number}, '\.(\d*)', 1))"
    exponent = f"coalesce(try_cast(regexp_extract({number}, '[eE](.*)', 1) as integer), 0)"
    spare_zeros = f"(length({digits}) - length({significant}))"
    return f"(case when {significant} = '' then 0 else {written} - {spare_zeros} - {exponent} end)"


def _digits(column: Column) -> tuple[int, int]:
    if decimal := DECIMAL.fullmatch(column.type):
        return int(decimal[1]) - int(decimal[2]), int(decimal[2])
    return (18, 0) if column.kind == "integer" else (15, 30)


def _any(texts: Iterable[str]) -> str:
    return f"(?:{'|'.join(re.escape(text) for text in sorted(texts, key=len, reverse=True))})"
