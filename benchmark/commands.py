"""The commands that work on a whole history, at two sizes ten times apart."""

from collections.abc import Iterator

from benchmark import projects
from benchmark.data import FIRST_TICKET, Tickets, Work
from benchmark.timing import BIN, Cost, Row, build, run

FILES, FEWER_ROWS = 20, 5000
HEADER = ("Command", f"{FILES * FEWER_ROWS:,} rows", f"{10 * FILES * FEWER_ROWS:,} rows", "Ratio")


def _costs(work: Work, rows: int) -> dict[str, Cost]:
    folder = work.folder / "commands"
    projects.airlock_project(folder, [folder / "inbox/*"], projects.ticket_rules("set_aside"))
    files = work.files([Tickets(rows, start=FIRST_TICKET + rows * number) for number in range(FILES)])
    versions = []
    for arriving in (files[:-1], files[-1:]):
        projects.send(folder, arriving)
        build(folder, expect=0, keep_warehouse=True)
        versions.append((folder / "deliveries/tickets/current").resolve())

    def airlock(*words: object, expect: int | None = 0) -> Cost:
        return run([BIN / "airlock", *words], folder, expect)

    costs = {
        "report": airlock("report"),
        "diff --rows": airlock("diff", "--rows", *versions, expect=None),
        "prove": airlock("prove", "tickets"),
    }
    # A row is erased only once it has left the inbox.
    last = folder / "inbox" / files[-1].name
    header, first, *others = last.read_text().splitlines(keepends=True)
    last.unlink()
    last.write_text("".join([header, *others]))
    condition = f"ticket_id = '{first.partition(',')[0]}'"
    costs["erase"] = airlock("erase", "tickets", "--where", condition, "--reason", "A benchmark", "--yes")
    return costs | {"learn": airlock("learn", "tickets")}


def rows(work: Work, only: str) -> Iterator[Row]:
    small, large = _costs(work, FEWER_ROWS), _costs(work, 10 * FEWER_ROWS)
    for name in small:
        if only in name:
            yield f"`{name}`", small[name].time, large[name].time, f"{large[name].wall / small[name].wall:.1f}"
