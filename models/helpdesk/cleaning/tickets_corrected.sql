with customers as (
    {{ airlock.passed(ref('raw_customers')) }}
),

tickets as (
    select
        *,
        case coalesce(lower(trim(channel)), '')
            when '' then 'unknown'
            when 'webform' then 'web_form'
            else lower(trim(channel))
        end as clean_channel
    from {{ ref('tickets_unique') }}
)

select
    tickets.ticket_id,
    tickets.customer_id,
    tickets.created_at,
    tickets.clean_channel as channel,
    tickets.channel as channel_raw,
    tickets.team,
    tickets.priority,
    case
        when tickets.customer_id is null then 'guest'
        when customers.customer_id is null then 'unknown'
        else lower(customers.segment)
    end as segment,
    customers.segment as segment_raw,
    coalesce(customers.region, 'unknown') as region,
    customers.region as region_raw,
    cast(case
        when tickets.order_value = -1 then null
        when
            tickets.clean_channel = 'web_form'
            and tickets.created_at < {{ airlock.timestamp(var('helpdesk_cents_until')) }}
            then round(tickets.order_value * 0.01, 2)
        else tickets.order_value
    end as decimal(12, 2)) as order_value,
    tickets.order_value as order_value_raw,
    tickets.word_count,
    customers.joined_on,
    tickets._row_id
from tickets
left join customers on tickets.customer_id = customers.customer_id
