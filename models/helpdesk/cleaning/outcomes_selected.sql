with outcomes as (
    {{ airlock.passed(ref('raw_outcomes')) }}
)

select outcomes.* from outcomes
where outcomes.ticket_id in (select tickets.ticket_id from {{ ref('tickets_selected') }} as tickets)
