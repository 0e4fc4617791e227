select
    ticket_id,
    customer_id,
    created_at,
    channel,
    team,
    priority,
    segment,
    region,
    order_value,
    word_count,
    customer_tenure_days,
    prior_tickets_90d,
    created_hour,
    escalated_72h,
    _row_id
from {{ ref('ticket_features') }}
where window_has_ended
