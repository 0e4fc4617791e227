"""Regular expressions between the standard's dialect, ECMA-262, and DuckDB's, RE2.

Each piece is rewritten so that it matches the same text. A pattern with a piece that is not known here gives None.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from dbt_airlock import sql

ESCAPE = r"\\(?:u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|.)"
MEMBER = re.compile(rf"\[:\^?\w+:\]|{ESCAPE}|.", re.DOTALL)
BRACKETS = r"\[(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
GROUP_START = r"\(\?(?:P?<\w+>|.)"
COUNT = r"\{\d+,?\d*\}"
REPEATED_ANCHOR = rf"(?:[$^]|\\[bBAz])(?:[*+?]|{COUNT})"
"""Only RE2 has it."""
PIECE = re.compile("|".join([BRACKETS, GROUP_START, COUNT, REPEATED_ANCHOR, ESCAPE, "."]), re.DOTALL)
SAME_MEMBER = re.compile(r"\\[dDwWtnrfv]|\\x[0-9A-Fa-f]{2}|[^\\\0]")
SAME_PIECE = re.compile(rf"\\[bB]|\(\?:|{COUNT}|\[\\s\\S\]")
SYNTAX = r"^$\.*+?()[]{}|"


@dataclass(frozen=True)
class Rewriting:
    sets: Mapping[str, str]
    """What stands for a set of characters, and those characters as they are written between brackets."""
    pieces: Mapping[str, str]


def _rewriting(spaces: str, line_ends: str, sets: Mapping[str, str], pieces: Mapping[str, str]) -> Rewriting:
    """`\\s` and `.` are in both dialects, and take other characters in each."""
    differing = {r"\s": f"[{spaces}]", r"\S": f"[^{spaces}]", ".": f"[^{line_ends}]"}
    return Rewriting({r"\s": spaces, **sets}, {**differing, **pieces})


# The engines share no escape for a character above FF, so those stand as they are.
FROM_STANDARD = _rewriting(
    spaces=r"\t-\r \xa0" + "\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    line_ends=r"\n\r" + "\u2028\u2029",
    sets={},
    pieces={},
)
TO_STANDARD = _rewriting(
    spaces=r"\t\n\f\r ",
    line_ends=r"\n",
    sets={
        "[:alnum:]": "0-9A-Za-z",
        "[:alpha:]": "A-Za-z",
        "[:blank:]": r"\t ",
        "[:digit:]": "0-9",
        "[:lower:]": "a-z",
        "[:space:]": r"\t-\r ",
        "[:upper:]": "A-Z",
        "[:word:]": r"\w",
        "[:xdigit:]": "0-9A-Fa-f",
    },
    pieces={r"\A": "^", r"\z": "$"},
)


class _Unknown(Exception):
    pass


def from_standard(pattern: str) -> str | None:
    """For the rule `matches`, which goes from end to end, while the standard's patterns may match anywhere."""
    own = _rewritten(pattern, FROM_STANDARD)
    if own is None or not _compiles(own):
        return None
    is_anchored = own.startswith("^") and own.endswith("$") and "|" not in own and not own.endswith(r"\$")
    return own[1:-1] if is_anchored else rf"[\s\S]*(?:{own})[\s\S]*"


def to_standard(pattern: str) -> str | None:
    rewritten = _rewritten(pattern, TO_STANDARD) if _compiles(pattern) else None
    return None if rewritten is None else f"^(?:{rewritten})$"


def _compiles(pattern: str) -> bool:
    with sql.connect() as connection:
        try:
            connection.execute("select regexp_full_match('', ?)", [pattern])
        except duckdb.Error:
            return False
    return True


def _rewritten(pattern: str, rewriting: Rewriting) -> str | None:
    try:
        return "".join(_piece(piece, rewriting) for piece in PIECE.findall(pattern))
    except _Unknown:
        return None


def _piece(piece: str, rewriting: Rewriting) -> str:
    if piece in rewriting.pieces:
        return rewriting.pieces[piece]
    if SAME_PIECE.fullmatch(piece):
        return piece
    if piece.startswith("["):
        return _brackets(piece, rewriting)
    if re.fullmatch(r"\(\?P?<\w+>", piece):
        return "("
    return f"\\{piece}" if piece in ("{", "}", "]") else _character(piece, SYNTAX)


def _brackets(piece: str, rewriting: Rewriting) -> str:
    if piece in ("[", "[]", "[^]"):
        raise _Unknown
    written, follows_a_set = [], False
    for member in MEMBER.findall(piece[1:-1]):
        if member == "[" or (member == "-" and follows_a_set):
            written.append(f"\\{member}")
        else:
            written.append(rewriting.sets.get(member) or _character(member, f"{SYNTAX}-"))
        follows_a_set = member in rewriting.sets or member.lower() in (r"\d", r"\w")
    return f"[{''.join(written)}]"


def _character(piece: str, needs_escape: str) -> str:
    if SAME_MEMBER.fullmatch(piece):
        return piece
    if re.fullmatch(r"\\[\W_]", piece) and piece.isascii() and piece.isprintable():
        return piece if piece[1] in needs_escape else piece[1]
    if piece.startswith(r"\u") and len(piece) == 6 and not 0xD800 <= (code := int(piece[2:], 16)) <= 0xDFFF:
        return rf"\x{code:02x}" if code <= 0xFF else chr(code)
    raise _Unknown
