"""The 14-column ticket table, made from a seed, with some rows bad in one of seven ways."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import duckdb
import xlsxwriter

BAD_KINDS = 7
FIRST_TICKET = 10_000_000
TICKETS = """
    select
        'T-' || case when bad = 0 then n - 1 else n end as ticket_id,
        case when hash(r, 1) % 100 > 0 then 'C-' || hash(r, 2) % 50000 end as customer_id,
        timestamp '2026-01-01' + to_seconds((hash(r, 3) % 15000000)::bigint + if(bad = 1, 40000000, 0)) as created_at,
        if(bad = 2, 'fax', ['email', 'chat', 'phone', 'web_form', 'unknown'][(hash(r, 4) % 5)::int + 1]) as channel,
        if(bad = 3, null, ['delivery', 'returns', 'payment', 'warranty', 'account'][(hash(r, 5) % 5)::int + 1]) as team,
        if(bad = 4, 9, 1 + hash(r, 6) % 3)::bigint as priority,
        ['home', 'trade', 'business', 'guest', 'unknown'][(hash(r, 7) % 5)::int + 1] as segment,
        ['north', 'south', 'east', 'west', 'unknown'][(hash(r, 8) % 5)::int + 1] as region,
        case when bad = 5 then 2500.5 when hash(r, 9) % 10 > 0 then (hash(r, 10) % 60000) / 100 end as order_value,
        if(bad = 6, 48210, 5 + hash(r, 11) % 400)::bigint as word_count,
        (hash(r, 12) % 2500)::bigint as customer_tenure_days,
        (hash(r, 13) % 15)::bigint as prior_tickets_90d,
        hour(created_at) as created_hour,
        (hash(r, 14) % 100 < 14)::bigint as escalated_72h{extras}
    from (
        select
            range as n, hash(concat({seed}, ':', n)) as r,
            if(n % {one_in} = {one_in} // 2, n // {one_in} % {kinds}, -1) as bad
        from range({start}, {start} + {rows})
    )"""
FREE_TEXT = "customer_id || if(word_count % 3 = 0, ', who says \"hello\"' || chr(10) || 'twice', '')"


@dataclass(frozen=True)
class Tickets:
    rows: int
    ending: str = "csv"
    one_in: int = 1000
    """So many rows have one that is bad."""
    extra_columns: int = 0
    is_quoted: bool = False
    """Every cell is in quotes, and a third of the rows have a comma, quotes and a line break in one."""
    start: int = FIRST_TICKET

    @property
    def name(self) -> str:
        shape = self.rows, self.one_in, self.extra_columns, int(self.is_quoted), self.start
        return f"tickets-{'-'.join(map(str, shape))}.{self.ending}"

    @property
    def extras(self) -> list[str]:
        return [f"extra_{number}" for number in range(self.extra_columns)]

    def query(self, seed: int) -> str:
        extras = "".join(f", (hash(r, '{name}') % 1000)::bigint as {name}" for name in self.extras)
        plain = TICKETS.format(**vars(self), kinds=BAD_KINDS, seed=seed, extras=extras)
        return f"select * replace ({FREE_TEXT} as customer_id) from ({plain})" if self.is_quoted else plain


@dataclass(frozen=True)
class Work:
    """One run of the benchmark."""

    folder: Path
    seed: int
    repeats: int

    def file(self, tickets: Tickets) -> Path:
        return self.files([tickets])[0]

    def files(self, tables: Sequence[Tickets]) -> list[Path]:
        """Each is made unless it is there."""
        paths = [self.folder / f"data/seed-{self.seed}" / tickets.name for tickets in tables]
        # A timed process would inherit this one's peak memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            for tickets, path in zip(tables, paths, strict=True):
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    draft = path.with_name(f"draft-{path.name}")
                    apart.submit(_write, tickets, self.seed, draft).result()
                    draft.rename(path)
        return paths


def _write(tickets: Tickets, seed: int, path: Path) -> None:
    duckdb.execute("set enable_progress_bar = false")
    if tickets.ending != "xlsx":
        duckdb.execute(f"copy ({tickets.query(seed)}) to '{path}' {'(force_quote *)' * tickets.is_quoted}")
        return
    rows = duckdb.execute(tickets.query(seed))
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([[name for name, *_ in rows.description], *rows.fetchall()]):
            sheet.write_row(number, 0, row)
