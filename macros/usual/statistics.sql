{# The statistics of each batch, which both `airlock learn` and `as_usual` use. From the CTE `batches` it writes `parts`.
   A statistic is `amount` over `total`. For `unseen`, `patterns` and `surge` the amount is split by the `first_place` at
   which those values came, or became common; for the others that is the batch's own place. The table's own statistics have the column ''. #}
{% macro _batch_parts(relation, roles) %}
    {% set double, readings = airlock._type('double'), airlock._usual_readings(relation, roles) %}
    {% set shapes = {'upper': "shape <> replace(shape, 'A', '') and shape = replace(shape, 'a', '')",
                     'lower': "shape = replace(shape, 'A', '') and shape <> replace(shape, 'a', '')",
                     'padded': "shape like '[ %' or shape like '% ]'"} %}
    {{ airlock.profile(relation, readings, '_batch') }},

    texts as (
        select
            place, column_name, category, n,
            case when n > 1 and 25 * n >= sum(n) over (partition by place, column_name) then place end as common_at
        from value_counts inner join batches using (batch)
        where category is not null
    ),

    words as (
        select shaped.*, min(first_place) over (partition by column_name, shape) as shape_place
        from (
            select
                column_name, category, {{ airlock._shape_of('category') }} as shape,
                min(place) as first_place, min(common_at) as first_common
            from texts
            group by column_name, category
        ) as shaped
    ),

    word_counts as (
        select
            place, column_name, shape, first_place, shape_place,
            case when common_at is not null then first_common end as common_place,
            sum(n) as n
        from texts inner join words using (column_name, category)
        group by 1, 2, 3, 4, 5, 6
    ),

    tallies as (
        select
            place, column_name,
            sum(n) as row_count,
            sum(case when number is null and category is null then 0 else n end) as present,
            max(case when number is null and category is null then 0 else n end) as commonest,
            sum(case when number is not null then n end) as numbers,
            sum(case when number = 0 then n else 0 end) as zeros,
            sum(case when number < 0 then n else 0 end) as negatives,
            {#- In whole millionths, which add up alike in any order. #}
            sum(case when number <> 0 then n * round(1e6 * ln(abs(number))) end) / 1e6 as logs
        from value_counts inner join batches using (batch)
        group by place, column_name
    ),

    word_tallies as (
        select
            place, column_name, sum(n) as present
            {%- for name, condition in shapes.items() %},
            sum(case when {{ condition }} then n else 0 end) as is_{{ name }}
            {%- endfor %}
        from word_counts
        group by place, column_name
    ),

    different_rows as (
        select place, count(*) as different, sum(_airlock_copies) as row_count
        from (
            select {{ airlock._text('_batch') }} as _airlock_batch, count(*) as _airlock_copies
            from {{ relation }}
            group by _batch{{ ', ' if readings }}{{ airlock._column_list(readings) }}
        ) as once
        inner join batches on _airlock_batch = batch
        group by place
    ),

    parts as (
        select * from (
            {{ airlock._as_parts('different_rows', "''", {
                'rows': ['row_count', '1'], 'repeats': ['row_count - different', 'row_count']}) }}
            union all
            {{ airlock._as_parts('tallies', 'column_name', {
                'missing': ['row_count - present', 'row_count'], 'commonest': ['commonest', 'present'],
                'zeros': ['zeros', 'numbers'], 'negatives': ['negatives', 'numbers'],
                'magnitude': ['logs', 'numbers - zeros']}) }}
            union all
            {{ airlock._as_parts('word_tallies', 'column_name', {
                'upper': ['is_upper', 'present'], 'lower': ['is_lower', 'present'], 'padded': ['is_padded', 'present'],
                'unseen': ['0', 'present'], 'patterns': ['0', 'present'], 'surge': ['0', 'present']}) }}
            {% for statistic, origin in {'unseen': 'first_place', 'patterns': 'shape_place', 'surge': 'common_place'}.items() %}
            union all
            select place, column_name, {{ origin }}, '{{ statistic }}', cast(sum(n) as {{ double }}), cast(max(present) as {{ double }})
            from word_counts inner join word_tallies using (place, column_name)
            group by place, column_name, {{ origin }}
            {% endfor %}
        ) as every_part
        where total > 0
    )
{% endmacro %}

{# `statistics` maps each name to SQL for its amount and its total. #}
{% macro _as_parts(tallies, column, statistics) %}
    {% set cells, as_double = [], 'cast(%%s as %s)' % airlock._type('double') %}
    {% for name, (amount, total) in statistics.items() %}
        {% do cells.append([airlock.literal(name), as_double % amount, as_double % total]) %}
    {% endfor %}
    select * from ({{ airlock._unpivoted(
        tallies, {'place': 'place', 'column_name': airlock._text(column), 'first_place': 'place'},
        ['statistic', 'amount', 'total'], cells) }}) as of_{{ tallies }}
{% endmacro %}

{# How `profile` is to read each column. Of a time, all that counts is whether it is there. #}
{% macro _usual_readings(relation, roles) %}
    {% set readings = {} %}
    {% for name, kind in airlock._kinds_of(relation, roles | map('string') | list).items() %}
        {% set role = roles[name] %}
        {% do airlock._check_choice('the role of ' ~ name, role, ['measure', 'id', 'category', 'text', 'flag', 'time', 'calendar']) %}
        {% set is_number = kind in ('number', 'double') and role != 'flag' %}
        {% do readings.update({name: [] if role in ('time', 'calendar') else 'number' if is_number else 'category'}) %}
    {% endfor %}
    {{ return(readings) }}
{% endmacro %}

{# A text with A for each run of capitals, 9 for digits, and a for other letters: `Flat 12b` is `Aa 9a`. #}
{% macro _shape_of(text) %}
    {% set letters = airlock._replaced(text, '(?:[a-z]|[^\\x01-\\xa0])+', 'a') %}
    {{ return(airlock._replaced(airlock._replaced(letters, '[A-Z]+', 'A'), '[0-9]+', '9')) }}
{% endmacro %}

{# A query for each statistic's `figure`, from those of `parts` that meet a condition. Sizes are on a log scale and
   shares on an arcsine scale, where their noise depends little on their level. #}
{% macro _scaled_figures(parts, condition) %}
    select
        place, column_name, statistic, max(total) as total,
        case statistic
            when 'rows' then ln(sum(amount))
            when 'magnitude' then sum(amount) / max(total)
            else asin(sqrt(sum(amount) / max(total)))
        end as figure
    from {{ parts }}
    where {{ condition }}
    group by place, column_name, statistic
{% endmacro %}

{# The reverse: a count, a typical size or a share. #}
{% macro _unscaled(figure) -%}
    case
        when statistic in ('rows', 'magnitude') then exp({{ airlock._clamped(figure, -700, 700) }})
        else power(sin({{ airlock._clamped(figure, 0, 'pi() / 2') }}), 2)
    end
{%- endmacro %}
