"""Printing findings for people or for programs."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from dbt_airlock.terminal import printable


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def say(text: str, is_error: bool = False) -> None:
    """Print text from users' files without letting it drive the terminal."""
    stream = sys.stderr if is_error else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def show(arguments: Namespace, findings: dict[str, Any], text: str) -> None:
    say(json.dumps(findings, indent=2, default=str) if arguments.json else text)


def as_table(rows: Sequence[Sequence[object]], indent: str = "  ") -> list[str]:
    """Lines with the first column aligned to the left, and the others to the right."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [
        indent + "  ".join([str(first).ljust(widths[0]), *map(str.rjust, map(str, others), widths[1:])]).rstrip()
        for first, *others in rows
    ]
