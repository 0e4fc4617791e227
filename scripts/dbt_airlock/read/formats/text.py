"""A file's lines, in the one encoding that its contract states. A fault says which encoding to state."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from dbt_airlock.errors import Offer, UnreadableFile
from dbt_airlock.read.table import MAX_RECORD_CHARACTERS

ASK = "Ask the sender for UTF-8."
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """With their ends. One that is over the limit comes in pieces, of which the first is over the limit too."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            line = file.readline(MAX_RECORD_CHARACTERS + 2).removeprefix("\ufeff")
            while line:
                if "\0" in line:
                    cause = f"the file holds a NUL character, so it is not {encoding} text"
                    offers = _wide_encoding(path, encoding)
                    raise UnreadableFile(cause, "" if offers else ASK, offers=offers)
                # DOS ended a text file with Ctrl-Z.
                if line != "\x1a":
                    yield line
                line = file.readline(MAX_RECORD_CHARACTERS + 1)
    except UnicodeError:
        raise undecodable(path, encoding) from None


def too_long(line: int) -> UnreadableFile:
    cause = f"the row on line {line} is over the limit of {MAX_RECORD_CHARACTERS:,} characters"
    return UnreadableFile(cause, "Look for an unclosed quote there.", line)


def refuse_if_it_would_garble(path: Path, encoding: str) -> None:
    """An encoding of one byte for each letter reads any file, and would turn é into Ã©."""
    is_one_byte = (
        len(bytes(range(256)).decode(encoding, "replace")) == 256 and "utf" not in codecs.lookup(encoding).name
    )
    if is_one_byte:
        good, bad = _first_lines_beyond_ascii(path, until_bad=True)
        if good and not bad:
            cause = f"the file is UTF-8, and {encoding} would garble line {good[0]}"
            raise UnreadableFile(cause, "", good[0], [("To read it", {"encoding": "utf-8"})])
    if codecs.lookup(encoding).name == "iso8859-1":
        for number, line in enumerate(lines_of(path, encoding), start=1):
            if re.search("[\x80-\x9f]", line):
                cause = f"line {number} holds bytes that are no letters in {encoding}, but such as € or “ in cp1252"
                raise UnreadableFile(cause, "", number, [("To read those", {"encoding": "cp1252"})])


def undecodable(path: Path, encoding: str) -> UnreadableFile:
    cause = f"the text is not valid {encoding}"
    if offers := _wide_encoding(path, encoding):
        return UnreadableFile(cause, "", offers=offers)
    good, bad = _first_lines_beyond_ascii(path, until_bad=False)
    if not bad:
        is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
        if is_utf8:
            return UnreadableFile("the file is cut off in the middle of a character", "Ask the sender for it again.")
        return UnreadableFile(cause, "", offers=[("If it is UTF-8", {"encoding": "utf-8"})])
    number, line = bad
    if good and good[0] != number:
        return UnreadableFile(
            f"the file mixes encodings: line {good[0]} is UTF-8, and line {number} is not", ASK, number
        )
    if not codecs.lookup(encoding).name.startswith("utf-8"):
        return UnreadableFile(cause, f"{ASK} Or state its real `encoding`.")
    reading = line.decode("cp1252", "replace").strip()
    start = max(0, next((index for index, letter in enumerate(reading) if not letter.isascii()), 0) - 30)
    offer = (f"If that line should read {reading[start : start + 60]!r}", {"encoding": "cp1252"})
    return UnreadableFile(f"{cause} on line {number}", "If not, ask the sender for UTF-8.", number, [offer])


def _wide_encoding(path: Path, stated: str) -> list[Offer]:
    with path.open("rb") as file:
        start = file.read(4)
    found = next((name for mark, name in BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
    by_zeros = {(False, True, False, True): "utf-16-le", (True, False, True, False): "utf-16-be"}
    found = found or by_zeros.get(tuple(byte == 0 for byte in start))  # type: ignore[arg-type]
    return [(f"If it is {found}, as its first bytes suggest", {"encoding": found})] if found and found != stated else []


NumberedLine = tuple[int, bytes]


def _first_lines_beyond_ascii(path: Path, until_bad: bool) -> tuple[NumberedLine | None, NumberedLine | None]:
    """The first that is UTF-8, and the first that is not."""
    good = bad = None
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), b""), start=1):
            if line.isascii():
                continue
            try:
                if not decoder.decode(line).isascii():
                    good = good or (number, line)
            except UnicodeError:
                decoder.reset()
                bad = bad or (number, line)
            if bad and (good or until_bad):
                break
    return good, bad
