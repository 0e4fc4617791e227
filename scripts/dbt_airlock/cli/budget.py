"""The budget of false alarms, for the commands that choose limits."""

import re
from argparse import ArgumentParser, ArgumentTypeError


def add_budget_option(parser: ArgumentParser, default: float | None = None) -> None:
    meaning = "the share of good batches that may be held" + (f" (default: {100 * default:g}%%)" if default else "")
    parser.add_argument(
        "--false-alarms", required=not default, default=default, type=_share, metavar="2%", help=meaning
    )


def _share(text: str) -> float:
    if found := re.fullmatch(r"(\d*\.?\d+) ?(%?)", text):
        share = float(found[1]) / (100 if found[2] else 1)
        if 0 < share < 1:
            return share
    raise ArgumentTypeError(f"{text!r} is not a share such as 2% or 0.02")
