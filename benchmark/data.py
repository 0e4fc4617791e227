"""The 14-column ticket table, with one row in a thousand bad in one of seven ways."""

from pathlib import Path

import duckdb

BAD_KINDS = 7
TICKETS = """
    select
        'T-' || case when bad = 0 then n - 1 else n end as ticket_id,
        case when hash(n, 1) % 100 > 0 then 'C-' || hash(n, 2) % 50000 end as customer_id,
        timestamp '2026-01-01' + to_seconds((hash(n, 3) % 15000000)::bigint + if(bad = 1, 40000000, 0)) as created_at,
        if(bad = 2, 'fax', ['email', 'chat', 'phone', 'web_form', 'unknown'][(hash(n, 4) % 5)::int + 1]) as channel,
        if(bad = 3, null, ['delivery', 'returns', 'payment', 'warranty', 'account'][(hash(n, 5) % 5)::int + 1]) as team,
        if(bad = 4, 9, 1 + hash(n, 6) % 3) as priority,
        ['home', 'trade', 'business', 'guest', 'unknown'][(hash(n, 7) % 5)::int + 1] as segment,
        ['north', 'south', 'east', 'west', 'unknown'][(hash(n, 8) % 5)::int + 1] as region,
        case when bad = 5 then 2500.5 when hash(n, 9) % 10 > 0 then (hash(n, 10) % 60000) / 100 end as order_value,
        if(bad = 6, 48210, 5 + hash(n, 11) % 400) as word_count,
        hash(n, 12) % 2500 as customer_tenure_days,
        hash(n, 13) % 15 as prior_tickets_90d,
        hour(created_at) as created_hour,
        (hash(n, 14) % 100 < 14)::int as escalated_72h
    from (select range as n, if(n % 1000 = 500, n // 1000 % {kinds}, -1) as bad from range({start}, {stop}))"""


def write_tickets(path: Path, rows: int, start: int = 10_000_000) -> Path:
    """Makes the file unless it is there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        query = TICKETS.format(kinds=BAD_KINDS, start=start, stop=start + rows)
        duckdb.execute(f"copy ({query}) to '{path}.draft' (format csv)")
        Path(f"{path}.draft").rename(path)
    return path
