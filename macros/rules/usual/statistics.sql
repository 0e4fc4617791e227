{# The statistics of each batch, which both `airlock learn` and `as_usual` use. Each is an `amount` over a `total`.
   These CTEs end in `words`, for the texts of each batch, and `parts`. The table's own statistics have the column ''.
   The cells that the query `unparsed` counts are not taken for missing. #}
{% macro _batch_statistics_of(relation, subject, roles, readings, time, unparsed=none) %}
    batches as ({{ airlock._batches_in_order(relation, subject, time) }}),

    -- How often each value occurs in each batch.
    {{ airlock._value_counts(relation, readings, '_batch') }},
    {{ airlock._batch_words() }},

    -- The statistics of each batch, each as an amount and a total.
    {{ airlock._batch_parts(relation, roles, readings, unparsed) }}
{% endmacro %}

{% macro _batch_words() %}
    words as (
        select place, column_name, category, shape, n, sum(n) over (partition by place, column_name) as present
        from value_counts
        inner join batches using (batch)
        inner join (
            select column_name, category, {{ airlock._shape_of('category') }} as shape
            from value_counts
            where category is not null
            group by column_name, category
        ) as shapes using (column_name, category)
    )
{% endmacro %}

{% macro _shape_conditions() %}
    {{ return({'upper': "shape <> replace(shape, 'A', '') and shape = replace(shape, 'a', '')",
               'lower': "shape = replace(shape, 'A', '') and shape <> replace(shape, 'a', '')",
               'padded': "shape like '[ %' or shape like '% ]'"}) }}
{% endmacro %}

{# In whole millionths, which add up alike in any order. #}
{% macro _log_of(number) -%}
    round(1e6 * ln(abs({{ number }})))
{%- endmacro %}

{% macro _batch_parts(relation, roles, readings, unparsed) %}
    {% set figures = roles | items | selectattr(1, 'in', ['measure', 'category', 'text', 'flag']) | map('first') | map('string') | list %}
    {% set times = roles | items | selectattr(1, 'eq', 'event_time') | map('first') | map('string') | list %}
    {% set in_order = 'over (partition by column_name order by place)' %}
    tallies as (
        select
            place, column_name,
            sum(n) as row_count,
            sum(case when number is null and category is null then 0 else n end) as present,
            max(case when number is null and category is null then 0 else n end) as commonest,
            sum(case when number is not null then n end) as numbers,
            sum(case when number = 0 then n else 0 end) as zeros,
            sum(case when number < 0 then n else 0 end) as negatives,
            sum(n * {{ airlock._log_of('nullif(number, 0)') }}) / 1e6 as logs
        from value_counts inner join batches using (batch)
        group by place, column_name
    ),

    {% set missing = airlock._clamped('row_count - present - unparsed', 0, 'row_count') if unparsed else 'row_count - present' %}
    {% if unparsed %}
    read_tallies as (
        select tallies.*, coalesce(of_column.n, 0) + coalesce(of_row.n, 0) as unparsed
        from tallies
        inner join batches on tallies.place = batches.place
        left join ({{ unparsed }}) as of_column on batches.batch = of_column.batch and lower(column_name) = of_column.lower_name
        left join ({{ unparsed }}) as of_row on batches.batch = of_row.batch and of_row.lower_name = ''
    ),
    {% endif %}

    word_tallies as (
        select
            place, column_name, sum(n) as present
            {%- for name, condition in airlock._shape_conditions().items() %},
            sum(case when {{ condition }} then n else 0 end) as is_{{ name }}
            {%- endfor %}
        from (select place, column_name, shape, sum(n) as n from words group by 1, 2, 3) as by_shape
        group by place, column_name
    ),

    different_rows as (
        select
            place, count(*) as different, sum(_airlock_copies) as row_count,
            sum(case when _airlock_copies % 2 = 0 then _airlock_copies else 0 end) as doubled
        from (
            select {{ airlock._text('_batch') }} as _airlock_batch, count(*) as _airlock_copies
            from {{ relation }}
            group by _batch{{ ', ' if readings }}{{ airlock._column_list(readings) }}
        ) as once
        inner join batches on _airlock_batch = batch
        group by place
    ),

    sameness as (
        select place, max(row_count) as row_count, min(is_same) as is_same
        from (
            select
                place, row_count,
                case when present = lag(present) {{ in_order }} and commonest = lag(commonest) {{ in_order }}
                    and coalesce(logs, 0) = coalesce(lag(logs) {{ in_order }}, 0) then 1 else 0 end as is_same
            from tallies
            where column_name in ({{ airlock.literals([''] + figures) }})
        ) as compared
        group by place
    ),

    {% if times %}
    {{ airlock._middle_times(relation, times) }},
    {% endif %}

    parts as (
        select * from (
            {% if times %}
            {{ airlock._as_parts('middle_times', 'column_name', {
                'date': ['present * minute / 1440', 'present'],
                'lag': ['present * (minute - start / 60) / 1440', 'case when start is not null then present end']}) }}
            union all
            {% endif %}
            {{ airlock._as_parts('sameness', "''", {'stale': ['row_count * is_same', 'row_count']}) }}
            union all
            {{ airlock._as_parts('different_rows', "''", {
                'rows': ['row_count', '1'], 'repeats': ['row_count - different', 'row_count'],
                'doubled': ['doubled', 'row_count']}) }}
            union all
            {{ airlock._as_parts('read_tallies' if unparsed else 'tallies', 'column_name', {
                'missing': [missing, 'row_count'], 'commonest': ['commonest', 'present'],
                'zeros': ['zeros', 'numbers'], 'negatives': ['negatives', 'numbers'],
                'magnitude': ['logs', 'numbers - zeros']}) }}
            union all
            {{ airlock._as_parts('word_tallies', 'column_name', {
                'upper': ['is_upper', 'present'], 'lower': ['is_lower', 'present'], 'padded': ['is_padded', 'present']}) }}
        ) as every_part
        where total > 0
    )
{% endmacro %}

{# The CTE `middle_times`: each batch's median of each of these columns, as a `minute` since 1970. #}
{% macro _middle_times(relation, names) %}
    {% set of_batch = 'partition by _airlock_batch, _airlock_name' %}
    middle_times as (
        select place, start, column_name, max(present) as present, min(minute) as minute
        from (
            select
                _airlock_batch as batch, _airlock_name as column_name, cast(minute as {{ airlock._type('double') }}) as minute,
                sum(n) over ({{ of_batch }} order by minute) as up_to, sum(n) over ({{ of_batch }}) as present
            from (
                select _airlock_batch, _airlock_name, floor(_airlock_number / 60) as minute, count(*) as n
                from ({{ airlock._cells_of(relation, {'_airlock_batch': airlock._text('_batch')}, dict.fromkeys(names, 'time')) }}) as cells
                where _airlock_number is not null
                group by 1, 2, 3
            ) as minutes
        ) as running
        inner join batches using (batch)
        where 2 * up_to >= present
        group by place, start, column_name
    )
{% endmacro %}

{# `statistics` maps each name to SQL for its amount and its total. #}
{% macro _as_parts(tallies, column, statistics) %}
    {% set cells, as_double = [], 'cast(%%s as %s)' % airlock._type('double') %}
    {% for name, (amount, total) in statistics.items() %}
        {% do cells.append([airlock.literal(name), as_double % amount, as_double % total]) %}
    {% endfor %}
    select * from ({{ airlock._unpivoted(
        tallies, {'place': 'place', 'column_name': airlock._text(column)},
        ['statistic', 'amount', 'total'], cells) }}) as of_{{ tallies }}
{% endmacro %}

{# How `profile` is to read each column. Of a time, all that counts is whether it is there. #}
{% macro _usual_readings(relation, roles) %}
    {% set readings = {} %}
    {% for name, kind in airlock._kinds_of(relation, roles | map('string') | list).items() %}
        {% set role = roles[name] %}
        {% do airlock._check_choice('the role of ' ~ name, role, ['measure', 'id', 'category', 'text', 'flag', 'event_time', 'time', 'calendar']) %}
        {% set is_number = kind in ('number', 'double') and role != 'flag' %}
        {% do readings.update({name: [] if role in ('event_time', 'time', 'calendar') else 'number' if is_number else 'category'}) %}
    {% endfor %}
    {{ return(readings) }}
{% endmacro %}

{# A text with A for each run of capitals, 9 for digits, and a for other letters: `Flat 12b` is `Aa 9a`. #}
{% macro _shape_of(text) %}
    {% set letters = airlock._replaced(text, '(?:[a-z]|[^\\x01-\\xa0])+', 'a') %}
    {{ return(airlock._replaced(airlock._replaced(letters, '[A-Z]+', 'A'), '[0-9]+', '9')) }}
{% endmacro %}

{# The CTE `new_parts`, for `unseen`, `patterns` and `surge`. The amount is split by the `first_place` at which those
   values came, or became common. Coming in a batch whose place the query `doubted` returns counts for no later one. #}
{% macro _new_parts(doubted) %}
    {% set double = airlock._type('double') %}
    {% set is_common = 'n > 1 and 25 * n >= present' %}
    firsts as (
        select
            column_name, category, min(good_place) as value_came,
            min(min(good_place)) over (partition by column_name, shape) as shape_came,
            min(case when {{ is_common }} then good_place end) as became_common
        from (select words.*, case when place not in ({{ doubted }}) then place end as good_place from words) as sightings
        group by column_name, category, shape
    ),

    origins as (
        select
            place, column_name, cast(sum(n) as {{ double }}) as n, cast(max(present) as {{ double }}) as present,
            case when value_came < place then value_came else place end as value_place,
            case when shape_came < place then shape_came else place end as shape_place,
            case when not ({{ is_common }}) then null when became_common < place then became_common else place end as common_place
        from words
        inner join firsts using (column_name, category)
        group by 1, 2, 5, 6, 7
    ),

    new_parts as (
        {{ airlock._unpivoted(
            'origins', {'place': 'place', 'column_name': 'column_name', 'amount': 'n', 'total': 'present'},
            ['statistic', 'first_place'],
            [["'unseen'", 'value_place'], ["'patterns'", 'shape_place'], ["'surge'", 'common_place']]) }}
    )
{% endmacro %}

{# A query for each statistic's `figure`, from the amounts of `parts` that meet a condition. Sizes are on a log scale and
   shares on an arcsine scale, where their noise depends little on their level. Times are in days. #}
{% macro _scaled_figures(parts, condition='1 = 1', segment=none) %}
    select
        place, column_name, statistic, {{ segment or airlock._text("''") }} as segment, total,
        case
            when statistic = 'rows' then ln(amount)
            when statistic in ('magnitude', 'lag', 'date') then amount / total
            else asin(sqrt(amount / total))
        end as figure
    from (
        select
            place, column_name, statistic{{ ', ' ~ segment if segment }},
            max(total) as total, sum(case when {{ condition }} then amount else 0 end) as amount
        from {{ parts }}
        group by place, column_name, statistic{{ ', ' ~ segment if segment }}
    ) as summed
{% endmacro %}

{# The reverse: a count, a typical size, days or a share. #}
{% macro _unscaled(figure) -%}
    case
        when statistic in ('rows', 'magnitude') then exp({{ airlock._clamped(figure, -700, 700) }})
        when statistic in ('lag', 'date') then {{ figure }}
        else power(sin({{ airlock._clamped(figure, 0, 'pi() / 2') }}), 2)
    end
{%- endmacro %}
