{# CTEs that end in `located`: for each figure that holds its batch, the part of the batch in which the change lies, if
   the other rows are as usual. A part is a segment, or the rows from one line on. #}
{% macro _where_it_changed(relation, readings, by) %}
    {% set has_lines = '_row_id' in airlock._columns(relation) %}
    {% set kept, values = {'_airlock_batch': airlock._text('_batch'), '_airlock_row': airlock._text('_row_id' if has_lines else 'null')}, {} %}
    {% for name, value in airlock._segment_values(by).items() %}
        {% do kept.update({'_airlock_%s' % loop.index: value}) %}
        {% do values.update({name: '_airlock_%s' % loop.index}) %}
    {% endfor %}
    {% set held_rows = '(select * from %s where %s in (select batch from to_locate)) as held_rows' % (relation, airlock._text('_batch')) %}
    {% set same_figure = 'partition by series, place' %}
    {% set from_here = '(%s order by _airlock_row desc rows unbounded preceding)' % same_figure %}
    {% set nothing = airlock._text('null') %}
    -- Where in its batch a change lies. Each cell gets a score, whose mean over the batch is the statistic.
    to_locate as (select * from judged where is_held = 1 and segment = '' and column_name <> ''),

    scored as (
        select
            series, place, {{ kept | join(', ') }},
            cast(case
                when statistic = 'missing' then case when number is null and category is null then 1 else 0 end
                when statistic = 'magnitude' then {{ airlock._log_of('nullif(number, 0)') }}
                when number is null and category is null then null
                when statistic = 'zeros' and number = 0 then 1
                when statistic = 'negatives' and number < 0 then 1
                {% for name, condition in airlock._shape_conditions().items() %}
                when statistic = '{{ name }}' and ({{ condition }}) then 1
                {% endfor %}
                when statistic = 'unseen' and coalesce(value_came, place) >= place then 1
                when statistic = 'patterns' and coalesce(shape_came, place) >= place then 1
                else 0
            end as {{ airlock._type('double') }}) as score
        from (
            select {{ kept | join(', ') }}, _airlock_batch as batch, _airlock_name as column_name,
                _airlock_number as number, _airlock_category as category
            from ({{ airlock._cells_of(held_rows, kept, readings) }}) as unnamed
        ) as cells
        inner join to_locate using (batch, column_name)
        left join firsts using (column_name, category)
    ),

    splits as (
        select
            series, place, {{ nothing }} as segment_column, {{ nothing }} as segment_value, _airlock_row as first_row,
            count(*) over {{ from_here }} as part_rows, count(score) over {{ from_here }} as n, sum(score) over {{ from_here }} as amount
        from scored
        where _airlock_row is not null
        {% if by %}
        union all
        select series, place, segment_column, segment_value, null, count(*), count(score), sum(score)
        from ({{ airlock._by_segment('scored', {'series': 'series', 'place': 'place', 'score': 'score'}, values) }}) as by_segment
        where segment_value is not null
        group by series, place, segment_column, segment_value
        {% endif %}
    ),

    contrasts as (
        select
            series, place, segment_column, segment_value, first_row, part_rows,
            amount / n / unit as inside, (all_amount - amount) / (all_n - n) / unit as outside,
            row_number() over ({{ same_figure }} order by
                power(amount / n - all_amount / all_n, 2) * n / (all_n - n) desc,
                coalesce(first_row, ''), segment_column, segment_value) as nth
        from splits
        inner join (
            select series, place, count(score) as all_n, sum(score) as all_amount from scored group by series, place
        ) as wholes using (series, place)
        inner join (
            select series, place, column_name, case when statistic = 'magnitude' then 1e6 else 1 end as unit, figure, expected from to_locate
        ) as units using (series, place)
        where n > 0 and all_n - n >= 5 and (n >= 3 or (unit > 1 and first_row is null))
            and coalesce(segment_column, '') <> column_name
            and (amount / n - all_amount / all_n) * (figure - expected) > 0
    ),

    located as (
        select
            series, place, part_rows, inside, segment_column, segment_value,
            coalesce(
                ' where ' || segment_column || ' is ' || segment_value,
                ' from line ' || {{ airlock._text(airlock._line_of('first_row')) }}
                    || coalesce(' of ' || nullif({{ airlock._file_of('first_row') }}, batch), '') || ' on'
            ) as part
        from contrasts
        inner join to_locate using (series, place)
        where nth = 1 and case
            when statistic = 'magnitude' then 3 * abs(outside - expected) <= abs(figure - expected) and outside between low and high
            when figure > expected then inside >= 0.8 and outside <= most_usual
            else inside <= 0.2 and outside >= least_usual
        end
    )
{% endmacro %}
