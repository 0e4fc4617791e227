{# The CTE `findings`: each figure with the `part` of the batch that it speaks of, and whether it `is_told` as a failure.
   A change in the whole batch shows in its segments too, and a change in one segment shows in those of other columns.
   So the whole batch is told if it can be, and else up to three segments of the column that changed the most. #}
{% macro _findings(by) %}
    {% set of_statistic = 'partition by place, column_name, statistic' %}
    {% set gravest_first = 'order by is_open desc, is_whole desc, weight desc, segment' %}
    weighed as (
        select
            figures.*, part, part_rows, inside, case when is_outside > is_accepted then 1 else 0 end as is_open,
            case when figures.segment = '' then 1 else 0 end as is_whole,
            {% if by %}
            coalesce(segment_column, '') as segment_column, segment_rows,
            coalesce(batch_rows - sum(segment_rows) over (
                partition by figures.place, column_name, statistic, segment_column
            ), 0) as unjudged_rows,
            power(figure - expected, 2) * case when statistic = 'share' then 1 else segment_rows end as weight,
            ' where ' || segment_column || ' is ' || coalesce(segment_value, case
                when label like '#%' then label else substr(label, 2, length(label) - 2)
            end) as own_part
            {% else %}
            '' as segment_column, 0 as segment_rows, 0 as unjudged_rows, 0 as weight, {{ airlock._text('null') }} as own_part
            {% endif %}
        from (select judged.*, max(is_outside) over (partition by series) as was_outside from judged) as figures
        left join located on figures.series = located.series and figures.place = located.place
        {% if by %}
        left join segment_sizes on figures.place = segment_sizes.place and figures.segment = segment_sizes.segment
        {% endif %}
    ),

    ranked as (
        select
            weighed.*, max(part) over ({{ of_statistic }}) as located_part,
            sum(is_open) over ({{ of_statistic }}, segment_column) as alike,
            row_number() over ({{ of_statistic }}, segment_column {{ gravest_first }}) as nth,
            first_value(segment_column) over ({{ of_statistic }} {{ gravest_first }}) as gravest_column
        from weighed
        where segment = '' or was_outside = 1
    ),

    findings as (
        select
            series, place, batch, column_name, statistic, segment, figure, amount, least_usual, most_usual, is_outside, own_part,
            case when is_open = 1 and nth <= 3 and segment_column = gravest_column then 1 else 0 end as is_told,
            coalesce(part, own_part) as part, coalesce(part_rows, segment_rows) as part_rows,
            case when alike = 1 and unjudged_rows = 0 then 1 else 0 end as is_alone, coalesce(inside, amount) as part_amount,
            case
                when statistic <> 'magnitude' or inside is null then figure - expected
                else inside - coalesce(max(case when own_part = located_part then expected end) over ({{ of_statistic }}), expected)
            end as change
        from ranked
    )
{% endmacro %}

{# A query for the held `batch` with which all `later_batches` agree, if there is one. A release of it lets them in. #}
{% macro _lasting_change() %}
    {% set in_order = 'over (partition by series order by place)' %}
    select batch, newest - place as later_batches
    from (
        select min(since) as place, max(newest) as newest
        from (
            select max(opening) as since, max(newest) as newest
            from (
                select
                    series, place, is_held, (select max(place) from batches) as newest,
                    case when lag(is_held) {{ in_order }} = 1 and abs(x - lag(x) {{ in_order }}) <= reach then 0 else place end as opening
                from judged
            ) as steps
            group by series
            having max(case when place = newest then is_held end) = 1
        ) as changes
    ) as earliest
    inner join batches using (place)
    where place < newest
{% endmacro %}
