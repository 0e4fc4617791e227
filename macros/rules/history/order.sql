{# A query for the batches of `relation`, which has rows of `subject`: each `batch`, its `place` from 1 on, and its
   `day` since 1970 and `hour`. Files go by their period, or else by the numbers in their names. A period, or a date for
   a name, is the batch's `start`, in seconds. Without one, the day and the hour are the mean of the column `time`.
   Where rows still come in, the newest batch `is_filling`. So are the two before it while later ones have under a
   tenth of an average batch's rows, since those may be strays with a wrong date. #}
{% macro _batches_in_order(relation, subject, time=none) %}
    {% if '_batch' not in airlock._columns(relation) and airlock._runs_rules() %}
        {% do airlock._refuse(airlock._no_batches(subject, 'and this rule compares batches')) %}
    {% endif %}
    {% set epoch, double, integer = airlock.timestamp('1970-01-01'), airlock._type('double'), airlock._type('integer') %}
    {% set date = '[12]\\d{3}-(0[1-9]|1[0-2])(-(0[1-9]|[12]\\d|3[01])([ T]([01]\\d|2[0-3])(:[0-5]\\d(:[0-5]\\d.*)?)?)?)?' %}
    {% set seconds = airlock.seconds_between(epoch, airlock.column(time)) if time else 'null' %}
    {# Shorter names come first, but for times that differ only in the digits of their seconds. #}
    {% set in_order = 'order by order_key, coalesce(number, 0), '
        ~ 'case when start is not null and length(batch) > 19 then 19 else length(batch) end, batch' %}
    select
        batch, start, number as as_number,
        row_number() over ({{ in_order }}) as place,
        {% if airlock._may_be_filling(subject) %}
        case
            when count(*) over () - row_number() over ({{ in_order }}) > 2 then 0
            when 10 * (sum(n) over () - sum(n) over ({{ in_order }})) < avg(n) over () then 1
            else 0
        end as is_filling,
        {% else %}
        0 as is_filling,
        {% endif %}
        cast(floor(coalesce(start, seconds) / 86400) as {{ integer }}) as day,
        (cast(floor(coalesce(start, seconds) / 3600) as {{ integer }}) % 24 + 24) % 24 as hour
    from (
        select
            batch, n, order_key, seconds, number,
            {#- 2026-07 is a week, and no month, beside 2026-13. #}
            case when length(stamp) > 7 or count(stamp) over () = count(*) over ()
                then cast({{ airlock.seconds_between(epoch, "(stamp || substr('0000-01-01 00:00:00', length(stamp) + 1))") }} as {{ double }})
            end as start
        from (
            select
                batch, n, coalesce(order_key, '') as order_key, seconds,
                case when {{ airlock._full_match('batch', '\\d{1,30}(\\.\\d+)?') }} then cast(batch as {{ double }}) end as number,
                replace(substr(coalesce(period, case when {{ airlock._full_match('batch', date) }} then batch end), 1, 19), 'T', ' ') as stamp
            from (
                select {{ airlock._text('_batch') }} as batch, count(*) as n, round(avg(cast({{ seconds }} as {{ double }}))) as seconds
                from {{ relation }}
                where _batch is not null
                group by 1
            ) as named
            left join (
                select file, min(order_key) as order_key, min(period) as period
                from ({{ airlock._files_as_batches(subject) }}) as files
                group by file
            ) as files on batch = file
        ) as stamped
    ) as started
{% endmacro %}

{% macro _files_as_batches(subject) %}
    {% for seed in airlock._loaded_seeds_of(subject) if not seed.settings.get('batch') %}
    {{ 'union all' if not loop.first }}
    select file, order_key, period from {{ airlock._beside(seed, 'files') }}
    {% else %}
    {{ airlock._text_rows(['file', 'order_key', 'period'], []) }}
    {% endfor %}
{% endmacro %}

{# A query for the rows of the current rule's table, each with the `_airlock_place` of its batch. #}
{% macro _placed_rows(model) %}
    select unplaced.*, in_order.place as _airlock_place
    from {{ airlock._as(model, 'unplaced') }}
    left join ({{ airlock._batches_in_order(model, airlock._subject()) }}) as in_order
        on {{ airlock._text('unplaced._batch') }} = in_order.batch
{% endmacro %}

{# SQL for whether there is no earlier batch to compare with. #}
{% macro _has_one_batch(model) %}
    {{ return('(select count(distinct _batch) from %s) < 2' % model) }}
{% endmacro %}

{# The batches that a waiver lets past the current rule. #}
{% macro _released_batches() %}
    {{ return(airlock._waiver_state(airlock._this_node(), airlock._subject(), true).waived | map(attribute='batch') | list) }}
{% endmacro %}
