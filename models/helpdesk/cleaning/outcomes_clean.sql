select outcomes.* from {{ ref('outcomes_unique') }} as outcomes
where outcomes.ticket_id in (select tickets.ticket_id from {{ ref('tickets_clean') }} as tickets)
