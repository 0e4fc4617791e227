-- depends_on: {{ ref('weather_baseline') }}
{{ airlock.passed(ref('weather_judged')) }}
