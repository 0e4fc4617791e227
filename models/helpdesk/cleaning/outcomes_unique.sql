with numbered as (
    select
        *,
        -- By length first, so that O-99999 is lower than O-100000.
        row_number() over (
            partition by ticket_id, recorded_at, status
            order by length(outcome_id), outcome_id, _row_id
        ) as copy_number
    from {{ ref('outcomes_selected') }}
)

select
    outcome_id,
    ticket_id,
    recorded_at,
    status,
    resolution_code,
    csat,
    _row_id
from numbered
where copy_number = 1
