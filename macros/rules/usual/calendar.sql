{# A query for the `label`s of each of the `batches`: its places in the day, the week, the month and the year.
   `airlock learn` finds out which of them matter. #}
{% macro _calendar_labels() %}
    {% set hour = airlock._text('hour') %}
    {% set labels = [
        "'hour ' || " ~ hour,
        "case when weekday > 5 then 'weekend hour ' || %s end" % hour,
        "'weekday ' || " ~ airlock._text('weekday'),
        "'month ' || " ~ airlock._month_of('day'),
        "'day ' || substr(%s, 9, 2)" % airlock._day_text('day'),
        "case when %s <> %s then 'last day' end" % (airlock._month_of('day'), airlock._month_of('(day + 1)')),
        "case when weekday <= 5 and %s <> %s then 'last working day' end"
            % (airlock._month_of('day'), airlock._month_of('(day + case when weekday = 5 then 3 else 1 end)')),
        "case when weekday <= 5 and %s <> %s then 'first working day' end"
            % (airlock._month_of('day'), airlock._month_of('(day - case when weekday = 1 then 3 else 1 end)'))] %}
    select place, label
    from (
        {{ airlock._unpivoted('(select place, day, hour, (day % 7 + 10) % 7 + 1 as weekday from batches) as dated',
            {'place': 'place'}, ['label'], labels | batch(1) | list) }}
    ) as labelled
    where label is not null
{% endmacro %}

{% macro _month_of(day) -%}
    substr({{ airlock._day_text(day) }}, 6, 2)
{%- endmacro %}

{# The CTEs `calendar`, for what is special about each batch, and `swings`, for what its labels add to each level. #}
{% macro _usual_calendar(released, taught_until) %}
    calendar as (
        select
            place, batch, is_filling,
            case when batch in ({{ airlock.literals([''] + released) }}) then 1 else 0 end as is_released,
            case when place < max(case when batch = {{ airlock.literal((taught_until or '') | string) }} then place end) over ()
                then 1 else 0 end as is_taught
        from batches
    ),

    swings as (
        select place, column_name, statistic as name, sum(round(1e4 * usual)) / 1e4 as swing
        from ({{ airlock._calendar_labels() }}) as labels
        inner join learnt using (label)
        group by place, column_name, statistic
    )
{% endmacro %}
