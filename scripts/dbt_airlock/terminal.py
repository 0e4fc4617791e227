"""Showing text safely, and telling a person at a terminal that long work goes on. A log is told nothing."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
QUIET_SECONDS = 2.0
TICK_SECONDS = 0.5


def is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def progress(step: str) -> None:
    if is_watched():
        print(f"{printable(step)} ...", file=sys.stderr, flush=True)


@contextmanager
def working(what: str) -> Iterator[Callable[[str], None]]:
    """Shows one line with the time so far, once the work has lasted a while. Call the result to name its next step."""
    if not is_watched():
        yield lambda _: None
        return
    from tqdm import tqdm

    line = tqdm(desc=printable(what), bar_format="{desc}{postfix} [{elapsed}]", delay=QUIET_SECONDS, leave=False)
    has_ended = threading.Event()

    def tick() -> None:
        while not has_ended.wait(TICK_SECONDS):
            line.update()

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield lambda step: line.set_postfix_str(printable(step), refresh=False)
    finally:
        has_ended.set()
        clock.join()
        line.close()


def printable(text: str) -> str:
    """Text from users' files must not drive the terminal."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
