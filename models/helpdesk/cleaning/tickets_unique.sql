select
    ticket_id,
    customer_id,
    created_at,
    channel,
    team,
    priority,
    order_value,
    word_count,
    first_reply_minutes,
    priority_now,
    closed_at,
    min(_row_id) as _row_id
from {{ ref('tickets_selected') }}
group by
    ticket_id, customer_id, created_at, channel, team, priority,
    order_value, word_count, first_reply_minutes, priority_now, closed_at
