{% set day = 86400 %}
{% set window = 60 * var('helpdesk_window_minutes') %}
{% set exported_at = airlock.timestamp(var('helpdesk_exported_at')) %}

with tickets as (
    select
        *,
        {{ airlock.seconds_between(exported_at, 'created_at') }} as created_second
    from {{ ref('tickets_clean') }}
),

first_escalations as (
    select
        ticket_id,
        min(recorded_at) as escalated_at
    from {{ ref('outcomes_clean') }}
    where status = 'escalated'
    group by ticket_id
),

with_history as (
    select
        *,
        -- The frame ends with all tickets of this very moment, and none of those came before.
        count(customer_id) over (
            partition by customer_id order by created_second
            range between {{ day * var('helpdesk_history_days') }} preceding and current row
        ) - count(customer_id) over (partition by customer_id, created_at) as prior_tickets
    from tickets
)

select
    tickets.ticket_id,
    tickets.customer_id,
    tickets.created_at,
    tickets.channel,
    tickets.team,
    tickets.priority,
    tickets.segment,
    tickets.region,
    tickets.order_value,
    tickets.word_count,
    cast(floor({{ airlock.seconds_between('tickets.joined_on', 'tickets.created_at') }} / {{ day }}) as integer)
        as customer_tenure_days,
    tickets.prior_tickets as prior_tickets_90d,
    {{ airlock.hour_of('tickets.created_at') }} as created_hour,
    case
        when {{ airlock.seconds_between('tickets.created_at', 'first_escalations.escalated_at') }} <= {{ window }}
            then 1
        else 0
    end as escalated_72h,
    tickets.created_second + {{ window }} <= 0 as window_has_ended,
    tickets._row_id
from with_history as tickets
left join first_escalations on tickets.ticket_id = first_escalations.ticket_id
