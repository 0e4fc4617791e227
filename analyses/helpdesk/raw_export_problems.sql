-- How many rows of the raw ticket export would break the contract if nothing were cleaned.
select
    count(ticket_id) - count(distinct ticket_id) as repeated_ids,
    count(case
        when ticket_id is null or created_at is null or team is null or priority is null or word_count is null
            then 1
    end) as missing_required,
    count(case when coalesce(channel, '') not in ('email', 'chat', 'phone', 'web_form') then 1 end)
        as bad_channels,
    count(*) - count(channel) as missing_channels,
    count(case when order_value not between 0 and {{ var('helpdesk_max_order_value') }} then 1 end)
        as order_values_out_of_range,
    count(case when word_count not between 0 and {{ var('helpdesk_max_words') }} then 1 end)
        as word_counts_out_of_range,
    count(case when not {{ helpdesk_in_period() }} then 1 end) as dates_out_of_range
from {{ ref('raw_tickets') }}
