"""SQL that reads text as a number exactly, or not at all. A plain cast would round and guess."""

import re
from collections.abc import Iterable

from dbt_airlock.read.contract import DECIMAL, Column
from dbt_airlock.settings.schema import Spelling
from dbt_airlock.sql import let, literal, matches

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
DOUBLE_DIGITS = 15
NOISE, NOISY_DIGITS, NOISE_FREE_PLACES = 1e-9, 12, 6
"""Taking one large float from another leaves noise in far fewer than 15 digits."""
LONG_NUMBER_EXPONENT = 11
SPREADSHEET_EXPONENT = r"-?\d\.\d\d+E\+\d\d"
THOUSANDS_LOOKALIKE = r"[+-]?[1-9]\d{0,2}\.\d{3}"


def is_common(cell: str, column: Column) -> str:
    """Whether a plain cast reads the cell exactly."""
    whole, places = _digits(column)
    fraction = rf"(?:\.\d{{1,{places}}})?" if places and column.spelling.point == "." else ""
    is_plain = matches(cell, rf"-?\d{{1,{whole}}}{fraction}" if whole else f"0{fraction}")
    if column.kind != "double":
        return is_plain
    comes_back = f"cast(try_cast({cell} as double) as varchar) = {cell}"
    return f"case when strlen({cell}) > {DOUBLE_DIGITS} then {is_plain} and {comes_back} is true else {is_plain} end"


def read_number(text: str, column: Column) -> str:
    checks = [matches("number", NUMBER)]
    value = f"try_cast(number as {column.sql_type})"
    if column.kind == "double":
        checks += [f"isfinite({value})", f"({value} <> 0 or {places('number')} <= 0)", _keeps_digits("number", value)]
    else:
        checks += [f"{places('number')} <= {column.scale}", f"not {has_lost_digits('number')}"]
        if column.scale < 3 and not (column.spelling.decimal_mark or column.spelling.thousands_mark):
            checks.append(f"not {matches('number', THOUSANDS_LOOKALIKE)}")
        value = f"try_cast(try_cast(number as decimal(38, {column.scale})) as {column.sql_type})"
    return let("number", respelled(text, column.spelling), f"case when {' and '.join(checks)} then {value} end")


def from_float(text: str, column: Column) -> str:
    """A stored float's text for an integer or a decimal, without what arithmetic has left in its last digits.

    `formats.shown` does the same for a workbook's numbers."""
    value = f"cast({text} as double)"
    rounded = f"round({value}, {column.scale})"
    is_noisy = f"length({significant(text)}) >= {NOISY_DIGITS} and abs({value} - {rounded}) < {NOISE}"
    meant = f"case when {is_noisy} then {rounded} else {value} end" if column.scale <= NOISE_FREE_PLACES else value
    return f"""case
        when abs({value}) >= 1e{DOUBLE_DIGITS} then {text}
        when ends_with({text}, '.0') then left({text}, -2)
        when strlen({text}) < {NOISY_DIGITS} or {places(text)} <= {column.scale} then {text}
        else printf('%.{DOUBLE_DIGITS}g', {meant}) end"""


def significant(number: str) -> str:
    return rf"trim(regexp_replace({number}, '[eE].*|\D', '', 'g'), '0')"


def _keeps_digits(number: str, double: str) -> str:
    """Whether the double gives the digits back: in its shortest form, or written to as many digits as they are."""
    digits = significant(number)
    in_full = f"printf('%.' || least(length({digits}) - 1, 400) || 'e', {double})"
    shortest = f"cast({double} as varchar)"
    return (
        f"case when length({digits}) <= {DOUBLE_DIGITS} then true "
        f"else {digits} in ({significant(shortest)}, {significant(in_full)}) end"
    )


def has_lost_digits(number: str) -> str:
    """Whether an exponent stands for last digits that a spreadsheet has dropped, as in 5.01235E+12.

    A short form of a small round number, such as R's 1e+05, has lost nothing."""
    is_suspect = f"({_exponent(number)} >= {LONG_NUMBER_EXPONENT} or {matches(number, SPREADSHEET_EXPONENT)})"
    return f"({is_suspect} and {_exponent(number)} > {_written_places(number)})"


def respelled(text: str, spelling: Spelling) -> str:
    """`text` without its declared affixes and marks, and with a point for its decimal mark."""
    text = _signed(f"replace({text}, chr(8722), '-')", spelling)
    if spelling.strip_prefix:
        prefix = rf"^([+-]?){_any(spelling.strip_prefix)}\pZ*"
        text = rf"regexp_replace({text}, {literal(prefix)}, '\1')"
    if spelling.strip_suffix:
        suffix = rf"\pZ*{_any(spelling.strip_suffix)}$"
        text = f"regexp_replace({text}, {literal(suffix)}, '')"
    if spelling.strip_prefix or spelling.strip_suffix:
        # The currency may stand outside the sign, as in $(3.50).
        text = _signed(text, spelling)
    if spelling.thousands_mark:
        mark = r"\pZ" if spelling.thousands_mark == " " else f"[{spelling.thousands_mark}]"
        in_threes, in_lakhs = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+", r"[1-9]\d?(?:,\d\d)+,\d{3}"
        grouped = rf"[+-]?(?:{in_threes}{f'|{in_lakhs}' * (spelling.thousands_mark == ',')})(?:[{spelling.point}]\d*)?"
        ungrouped = f"regexp_replace(marked, {literal(mark)}, '', 'g')"
        text = let("marked", text, f"case when {matches('marked', grouped)} then {ungrouped} else marked end")
    if spelling.point == ",":
        text = f"translate({text}, ',.', '.,')"
    return text


def _signed(text: str, spelling: Spelling) -> str:
    for sign, forms in (("-", spelling.negative), ("+", spelling.positive)):
        for form in forms:
            before, after = (re.escape(part.strip()) for part in form.split("#"))
            pattern = rf"^{before}\pZ*(.*?)\pZ*{after}$"
            text = rf"regexp_replace({text}, {literal(pattern)}, '{sign}\1')"
    return text


def places(number: str) -> str:
    """The decimal places that a well-formed number needs: 1 for 2.50, 0 for 1.5e1."""
    digits = rf"regexp_replace({number}, '[eE].*|[^\d]', '', 'g')"
    needed = f"rtrim({digits}, '0')"
    spare_zeros = f"(length({digits}) - length({needed}))"
    return f"(case when {needed} = '' then 0 else {_written_places(number)} - {spare_zeros} - {_exponent(number)} end)"


def _written_places(number: str) -> str:
    return rf"length(regexp_extract({number}, '\.(\d*)', 1))"


def _exponent(number: str) -> str:
    return f"coalesce(try_cast(regexp_extract({number}, '[eE](.*)', 1) as integer), 0)"


def _digits(column: Column) -> tuple[int, int]:
    if decimal := DECIMAL.fullmatch(column.type):
        return int(decimal[1]) - int(decimal[2]), int(decimal[2])
    return (18, 0) if column.kind == "integer" else (DOUBLE_DIGITS, 30)


def _any(texts: Iterable[str]) -> str:
    return f"(?:{'|'.join(re.escape(text) for text in sorted(texts, key=len, reverse=True))})"
