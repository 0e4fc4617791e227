with tickets as (
    {{ airlock.passed(ref('raw_tickets')) }}
)

select * from tickets
where {{ helpdesk_in_period() }}
