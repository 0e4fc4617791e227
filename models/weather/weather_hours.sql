with readings as (
    {{ airlock.passed(ref('raw_weather')) }}
)

select
    {{ airlock.add_hours('_batch', 'hour') }} as observed_at,
    *
from readings
