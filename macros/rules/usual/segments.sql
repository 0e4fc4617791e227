{# The statistics of segments, as the CTEs `segments`, `segment_sizes` and `segment_parts`. A segment is the rows that
   have one value in one of the columns `by`. The query `listed` has each one's `segment_column` and `label`, which is
   its value in brackets, or a digest of that. #}
{% macro _segment_statistics(relation, readings, by, listed, unparsed=none) %}
    {% set kept, sums, cells = {'_airlock_batch': airlock._text('_batch')}, [], [] %}
    {% for name, reading in readings.items() %}
        {% set value, nth = airlock.column(name), loop.index %}
        {% do kept.update({'_airlock_%s' % nth: airlock._as_number(value, reading) if reading == 'number' else value}) %}
        {% do sums.append('count(_airlock_%s) as present_%s' % (nth, nth)) %}
        {% do cells.append([airlock.literal(name), "'missing'", 'cast(row_count - present_%s as %s)' % (nth, airlock._type('double')), 'row_count']) %}
        {% if reading == 'number' %}
            {% set size = 'nullif(_airlock_%s, 0)' % nth %}
            {% do sums.append('count(%s) as sized_%s, sum(%s) / 1e6 as logs_%s' % (size, nth, airlock._log_of(size), nth)) %}
            {% do cells.append([airlock.literal(name), "'magnitude'", 'logs_%s' % nth, 'sized_%s' % nth]) %}
        {% endif %}
    {% endfor %}
    {% set bracketed = airlock._bracketed('segment_value') %}
    -- The same for each segment.
    segment_tallies as (
        select
            _airlock_batch as batch, segment_column, segment_value, count(*) as row_count,
            {{ sums | join(',\n') }}
        from ({{ airlock._by_segment(relation, kept, airlock._segment_values(by)) }}) as cells
        group by 1, 2, 3
    ),

    segments as (
        select
            listed.segment_column, label, max(segment_value) as segment_value,
            ' where [' || listed.segment_column || '] is ' || label as segment
        from ({{ listed }}) as listed
        left join (select distinct segment_column, segment_value from segment_tallies where segment_value is not null) as known
            on listed.segment_column = known.segment_column and label in ({{ bracketed }}, {{ airlock._digest(bracketed) }})
        group by listed.segment_column, label
    ),

    segment_sizes as (
        select place, segments.*, coalesce(own.row_count, 0) as segment_rows, different_rows.row_count as batch_rows
        from different_rows
        inner join batches using (place)
        cross join segments
        left join segment_tallies as own on batches.batch = own.batch
            and segments.segment_column = own.segment_column and segments.segment_value = own.segment_value
    ),

    segment_parts as (
        select
            place, segment, '' as column_name, 'share' as statistic,
            cast(segment_rows as {{ airlock._type('double') }}) as amount, cast(batch_rows as {{ airlock._type('double') }}) as total
        from segment_sizes
        union all
        select place, segment, column_name, statistic, amount, total
        from (
            {{ airlock._unpivoted(
                'segment_tallies inner join segments using (segment_column, segment_value) inner join batches using (batch)',
                {'place': 'place', 'segment': 'segment'}, ['column_name', 'statistic', 'amount', 'total'], cells) }}
        ) as of_columns
        where total > 0
        {% if unparsed %}
            and not exists (
                select 1 from read_tallies as whole
                where whole.place = of_columns.place and whole.column_name = of_columns.column_name and unparsed > 0
            )
        {% endif %}
    )
{% endmacro %}

{% macro _learnt_segments(by) %}
    select column_name as segment_column, label from learnt
    where statistic = 'segment' and column_name in ({{ airlock.literals(by) }})
{% endmacro %}

{# {column: SQL for its value as text}. #}
{% macro _segment_values(by) %}
    {% set values = {} %}
    {% for name in by %}
        {% do values.update({name: airlock._text(airlock.column(name))}) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}

{# A query with each row once for each of the `values`, as its `segment_column` and `segment_value`. #}
{% macro _by_segment(relation, kept, values) %}
    {% set cells = [] %}
    {% for name, value in values.items() %}
        {% do cells.append([airlock.literal(name), value]) %}
    {% endfor %}
    {{ airlock._unpivoted(relation, kept, ['segment_column', 'segment_value'], cells) }}
{% endmacro %}
