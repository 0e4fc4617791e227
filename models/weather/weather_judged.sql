select * from {{ ref('weather_hours') }}
where year >= 2013
