{# CTEs that end in `located`: for each figure that holds its batch, the part of the batch in which the change lies, if
   the other rows are as usual. A part is a segment, or the rows from one line on. #}
{% macro _where_it_changed(relation, readings, by) %}
    {% set row = airlock._text('_row_id' if '_row_id' in airlock._columns(relation) else 'null') %}
    {% set kept, values = {'_airlock_batch': airlock._text('_batch')}, {} %}
    {% for name, value in dict({'': row}, **airlock._segment_values(by)).items() %}
        {% do kept.update({'_airlock_%s' % loop.index: value}) %}
        {% do values.update({name: '_airlock_%s' % loop.index}) %}
    {% endfor %}
    {% set held_rows = '(select * from %s where %s in (select batch from judged where is_held = 1)) as held_rows'
        % (relation, airlock._text('_batch')) %}
    {% set figure = ['series', 'place', 'batch', 'column_name', 'statistic', 'figure', 'expected', 'low', 'high'] %}
    {% set of_column = 'partition by series, place, segment_column' %}
    -- Where in its batch a change lies. Each cell gets a score, whose mean over the batch is the statistic.
    scored as (
        select
            {{ (figure + values.values() | list) | join(', ') }},
            cast(case
                when statistic = 'missing' then case when number is null and category is null then 1 else 0 end
                when statistic = 'magnitude' then {{ airlock._log_of('nullif(number, 0)') }}
                when number is null and category is null then null
                when statistic = 'zeros' and number = 0 then 1
                when statistic = 'negatives' and number < 0 then 1
                {% for name, condition in airlock._shape_conditions().items() %}
                when statistic = '{{ name }}' and ({{ condition }}) then 1
                {% endfor %}
                when statistic = 'unseen' and value_came >= place then 1
                when statistic = 'patterns' and shape_came >= place then 1
                else 0
            end as {{ airlock._type('double') }}) as score
        from (
            select {{ values.values() | join(', ') }}, _airlock_batch as batch, _airlock_name as column_name,
                _airlock_number as number, _airlock_category as category
            from ({{ airlock._cells_of(held_rows, kept, readings) }}) as unnamed
        ) as cells
        inner join (select * from judged where is_held = 1 and segment = '') as held using (batch, column_name)
        left join (
            select column_name, category, shape, min(place) as value_came, min(min(place)) over (partition by column_name, shape) as shape_came
            from words
            group by column_name, category, shape
        ) as known using (column_name, category)
    ),

    -- A row's id stands for the part from its line on.
    splits as (
        select
            {{ figure | join(', ') }}, segment_column, segment_value, case when statistic = 'magnitude' then 1e6 else 1 end as unit,
            {% for name, own in {'part_rows': 'count(*)', 'n': 'count(score)', 'amount': 'sum(score)'}.items() %}
            case when segment_column = '' then sum({{ own }}) over ({{ of_column }} order by segment_value desc) else {{ own }} end as {{ name }},
            {% endfor %}
            sum(count(score)) over ({{ of_column }}) as all_n, sum(sum(score)) over ({{ of_column }}) as all_amount
        from ({{ airlock._by_segment('scored', dict(zip(figure + ['score'], figure + ['score'])), values) }}) as by_segment
        group by {{ figure | join(', ') }}, segment_column, segment_value
    ),

    contrasts as (
        select
            splits.*, amount / n / unit as inside, (all_amount - amount) / (all_n - n) / unit as outside,
            row_number() over (partition by series, place order by
                power(amount / n - all_amount / all_n, 2) * n / (all_n - n) desc, segment_column desc, segment_value) as nth
        from splits
        where segment_value is not null and segment_column <> column_name and all_n - n >= 5
            and n >= case when statistic = 'magnitude' and segment_column <> '' then 1 else 3 end
            and (amount * all_n - all_amount * n) * (figure - expected) > 0
    ),

    located as (
        select
            series, place, part_rows, inside,
            case
                when segment_column <> '' then ' where ' || segment_column || ' is ' || segment_value
                else ' from line ' || {{ airlock._text(airlock._line_of('segment_value')) }}
                    || coalesce(' of ' || nullif({{ airlock._file_of('segment_value') }}, batch), '') || ' on'
            end as part
        from contrasts
        where nth = 1 and case
            when statistic = 'magnitude' then 3 * abs(outside - expected) <= abs(figure - expected) and outside between low and high
            when figure > expected then inside >= 0.8 and asin(sqrt(outside)) <= high
            else inside <= 0.2 and asin(sqrt(outside)) >= low
        end
    )
{% endmacro %}

{# In its place where the plan would outgrow the engine's memory. #}
{% macro _nowhere() %}
    located as (select 0 as series, 0 as place, 0 as part_rows, 0e0 as inside, '' as part where 1 = 0)
{% endmacro %}
