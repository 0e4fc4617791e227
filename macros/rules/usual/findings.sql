{# The CTE `findings`: each figure with the `part` of the batch that it speaks of, and whether it `is_told` as a failure.
   A change in the whole batch shows in its segments too, and a change in one segment shows in those of other columns.
   So the whole batch is told if it can be, and else up to three segments of the column that changed the most. #}
{% macro _findings(by) %}
    {% set of_statistic = 'partition by place, column_name, statistic' %}
    {% if by %}
    segment_names as (
        select
            segment,
            ' where ' || segment_column || ' is ' || coalesce(segment_value, case
                when label like '#%' then label else substr(label, 2, length(label) - 2)
            end) as own_part
        from segments
    ),

    ranked as (
        select
            series, place, segment_rows, count(*) over ({{ of_statistic }}, segment_column) as alike,
            case when row_number() over ({{ of_statistic }}, segment_column order by weight desc, segment) <= 3
                and segment_column = first_value(segment_column) over ({{ of_statistic }} order by is_whole desc, weight desc, segment)
            then 1 else 0 end as is_told
        from (
            select
                series, place, column_name, statistic, segment, segment_rows, coalesce(segment_column, '') as segment_column,
                case when segment = '' then 1 else 0 end as is_whole,
                power(figure - expected, 2) * case when statistic = 'share' then 1 else segment_rows end as weight
            from judged
            left join segments using (segment)
            left join segment_sizes using (place, segment)
            where is_outside > is_accepted
        ) as weighed
    ),

    findings as (
        select
            own.*, own_part, coalesce(is_told, 0) as is_told, coalesce(part, own_part) as part,
            coalesce(part_rows, segment_rows) as part_rows, case when part is not null or alike = 1 then 1 else 0 end as is_alone,
            coalesce(inside, own.amount) as part_amount,
            case when own.statistic = 'magnitude' and inside is not null
                then inside - coalesce(there.expected, own.expected) else own.figure - own.expected end as change
        from (select * from judged where segment = '' or series in (select series from judged where is_outside = 1)) as own
        left join segment_names on own.segment = segment_names.segment
        left join ranked on own.series = ranked.series and own.place = ranked.place
        left join located on own.series = located.series and own.place = located.place
        left join (
            select place, column_name, segment_column, segment_value, expected
            from judged inner join segments using (segment)
            where statistic = 'magnitude' and is_outside = 1
        ) as there on own.place = there.place and own.column_name = there.column_name
            and located.segment_column = there.segment_column and located.segment_value = there.segment_value
    )
    {% else %}
    findings as (
        select
            own.*, {{ airlock._text('null') }} as own_part, is_outside * (1 - is_accepted) as is_told, part, part_rows,
            1 as is_alone, coalesce(inside, amount) as part_amount,
            case when statistic = 'magnitude' then coalesce(inside, figure) else figure end - expected as change
        from judged as own
        left join located on own.series = located.series and own.place = located.place
    )
    {% endif %}
{% endmacro %}

{# A query for the held `batch` with which all `later_batches` agree, if there is one. A release of it lets them in. #}
{% macro _lasting_change() %}
    {% set in_order = 'over (partition by series order by place)' %}
    {% set newest = '(select max(place) from batches)' %}
    select batch, {{ newest }} - place as later_batches
    from batches
    where place < {{ newest }} and place = (
        select min(since) from (
            select max(opening) as since
            from (
                select
                    series,
                    case when lag(is_held) {{ in_order }} = 1 and abs(x - lag(x) {{ in_order }}) <= reach then 0 else place end as opening
                from judged
                where series in (select series from judged where is_held = 1 and place = {{ newest }})
            ) as steps
            group by series
        ) as changes
    )
{% endmacro %}
