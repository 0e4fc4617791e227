{# The one profile that both freezing and judging use. It writes these CTEs, each by batch, season and column:
     value_counts  how often each `number` or `category` occurs (neither: missing)
     running       the numbers in order, with how many values are `up_to` each
     summaries     rows, present values, minimum, maximum, mean
     medians
   `columns` maps each name to how it is read: number, time, category, or a list of the only values to tell apart. #}
{% macro profile(relation, columns, batch='null', season="''") %}
    {{ airlock._value_counts(relation, columns, batch, season) | trim }},

    running as (
        select
            batch, season, column_name, number, n,
            sum(n) over (partition by batch, season, column_name order by number) as up_to,
            sum(n) over (partition by batch, season, column_name) as present
        from value_counts
        where number is not null
    ),

    summaries as (
        select
            batch, season, column_name,
            sum(n) as row_count,
            sum(case when number is null and category is null then 0 else n end) as present,
            min(number) as minimum,
            max(number) as maximum,
            {{ airlock._steady_sum('number * n') }} / nullif(sum(case when number is not null then n end), 0) as mean
        from value_counts
        group by batch, season, column_name
    ),

    medians as (
        select
            batch, season, column_name,
            min(case when 2 * up_to >= present then number end) / 2
                + min(case when 2 * up_to > present then number end) / 2 as median
        from running
        group by batch, season, column_name
    )
{% endmacro %}

{% macro _value_counts(relation, columns, batch, season="''") %}
    value_counts as (
        select _airlock_batch as batch, _airlock_season as season, _airlock_name as column_name,
            _airlock_number as number, _airlock_category as category, count(*) as n
        from ({{ airlock._cells_of(relation, {'_airlock_batch': airlock._text(batch), '_airlock_season': season}, columns) }}) as cells
        {{ 'where 1 = 0' if not columns }}
        group by 1, 2, 3, 4, 5
    )
{% endmacro %}

{# A query with a row for each cell of these columns, beside the {name: expression} of `kept`. #}
{% macro _cells_of(relation, kept, columns) %}
    {% set cells = [] %}
    {% for name, reading in columns.items() %}
        {% set value = airlock.column(name) %}
        {% do cells.append([airlock.literal(name), airlock._as_number(value, reading), airlock._as_category(value, reading)]) %}
    {% endfor %}
    {% set no_cells = [["''", airlock._as_number('null', none), airlock._text('null')]] %}
    {{ airlock._unpivoted(relation, kept, ['_airlock_name', '_airlock_number', '_airlock_category'], cells or no_cells) }}
{% endmacro %}

{# NaN and infinity count as missing. A time is its seconds since 1970. #}
{% macro _as_number(value, reading) %}
    {%- set number = 'cast(%s as %s)' % (value if reading == 'number' else 'null', airlock._type('double')) -%}
    {%- if reading == 'time' -%}
        {{ airlock.seconds_between(airlock.timestamp('1970-01-01'), value) }}
    {%- elif reading == 'number' -%}
        case when {{ airlock._is_finite(number) }} then {{ number }} end
    {%- else -%}
        {{ number }}
    {%- endif -%}
{% endmacro %}

{% macro _as_category(value, reading) %}
    {%- if reading == 'category' -%}
        {{ airlock._bracketed(value) }}
    {%- elif reading is string -%}
        {{ airlock._text('null') }}
    {%- else -%}
        case
            when {{ airlock._text(value) }} in ({{ airlock.literals(reading or [none]) }})
                then {{ airlock._bracketed(value) }}
            when {{ value }} is not null then 'other'
        end
    {%- endif -%}
{% endmacro %}

{# In a seed, users' text stands in brackets: dbt would take `007` for a number and `null` for nothing,
   and a spreadsheet `=1+1` for a formula. #}
{% macro _bracketed(value) -%}
    '[' || {{ airlock._text(value) }} || ']'
{%- endmacro %}

{# What stands in a baseline for a bracketed value that may not be written into git. #}
{% macro _digest(label) -%}
    '#' || substr({{ airlock._md5(label) }}, 1, 12)
{%- endmacro %}

{% macro _season_key(expression) %}
    {{ return("coalesce(%s, '[]')" % airlock._bracketed(airlock._enclosed(expression)) if expression else "''") }}
{% endmacro %}

{# Each number of `value_counts` with the bin of the CTE `edges` (season, column_name, label, edge) that it falls in.
   Bins are (low, high]. #}
{% macro _binned_numbers() %}
    select counts.batch, counts.season, counts.column_name, bins.label, bins.edge, counts.number, counts.n
    from value_counts as counts
    inner join (
        select edges.*, lag(edge) over (partition by season, column_name order by label) as low from edges
    ) as bins
        on counts.season = bins.season and counts.column_name = bins.column_name
    where counts.number is not null
        and (bins.low is null or counts.number > bins.low) and (bins.edge is null or counts.number <= bins.edge)
{% endmacro %}

{# How many values of each summary are the special value `value`, which may be 'missing'. #}
{% macro _special_counts(value) %}
    select
        batch, season, column_name, {{ airlock.literal('[%s]' % value) }} as label, sum(n) as row_count,
        sum(case when
            {% if value == 'missing' %} number is null and category is null
            {% else %} category = {{ airlock.literal('[%s]' % value) }}
                {% if modules.re.fullmatch('-?\\d+\\.?\\d*', value) %} or number = {{ value }} {% endif %}
            {% endif %} then n else 0 end) as hits
    from value_counts
    group by batch, season, column_name
{% endmacro %}

{# The mean of `column` minus `field` of the second source, for each batch and day that the table has rows in. #}
{% macro _daily_differences(relation, second, column, field, time, match_on, batch='null') %}
    select
        {{ airlock._text(batch) }} as batch,
        floor({{ airlock._as_number('own.' ~ airlock.column(time), 'time') }} / 86400) as day,
        {{ airlock._steady_sum('_airlock_difference') }} as total,
        count(_airlock_difference) as pairs
    from (
        {% set difference = 'own.%s - other.%s' % (airlock.column(column), airlock.column(field)) %}
        select own.*, {{ airlock._as_number(difference, 'number') }} as _airlock_difference
        from (select * from {{ relation }}) as own
        left join (select * from {{ second }}) as other
            on {% for name in match_on -%}
                own.{{ airlock.column(name) }} = other.{{ airlock.column(name) }}{{ ' and ' if not loop.last }}
            {%- endfor %}
    ) as own
    where own.{{ airlock.column(time) }} is not null
    group by 1, 2
{% endmacro %}
