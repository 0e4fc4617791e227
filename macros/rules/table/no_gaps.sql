{# One row for the table (or each batch, and each group) in which two times in a row are more than `every` apart.
   A gap between batches counts against the later one. `time_zone` says that the times are local to it. #}
{% test no_gaps(model, column_name, every, group_by=none, time_zone=none, by_batch=false, on_fail='stop') %}
    {% set name = airlock._unquoted(column_name) %}
    {% set rule = airlock._declare_measured('%s has no gap of more than %s' % (name, every), on_fail,
        kind='completeness', reads=[name], looser={'every': 'higher'}, damage={'how': 'gap'}, unknown=kwargs) %}
    {% if execute %}
        {% do airlock._check_is_time(model, name) %}
        {# The day on which the clocks go back is 25 hours long. #}
        {% set limit = airlock._seconds_in('every', every) + (3600 if 'day' in every or 'week' in every else 0) %}
        {% set gap = airlock.seconds_between('earlier', 'moment') %}
        {% if time_zone %}
            {% set gap = 'least(%s, %s)' % (gap, airlock.seconds_between(
                airlock._in_utc('earlier', time_zone), airlock._in_utc('moment', time_zone))) %}
        {% endif %}
        {% set series = 'label, batch' if airlock._judged_mode() == 'snapshot' else 'label' %}
        {% call airlock._outside_limits(rule) %}
            with moments as (
                select distinct
                    {{ airlock._batch_if(by_batch, on_fail) }} as batch,
                    {{ airlock._group_label(group_by) }} as label,
                    {{ airlock.column(name) }} as moment
                from {{ model }}
                where {{ airlock.column(name) }} is not null
            ),

            steps as (
                select batch, label, earlier, {{ gap }} as gap, case when first_moment = last_moment then 1 end as is_alone
                from (
                    select
                        moments.*,
                        lag(moment) over (partition by {{ series }} order by moment, batch) as earlier,
                        min(moment) over (partition by {{ series }}) as first_moment,
                        max(moment) over (partition by {{ series }}) as last_moment
                    from moments
                ) as pairs
            )

            select {{ airlock.measurement('gap_seconds', 'coalesce(max(gap), 0)', max=limit, batch='batch', label='label',
                column=airlock.literal(name),
                not_judged="case when max(is_alone) = 1 then 'a gap needs two different times, and there is one' end",
                reason=airlock._sentence([
                    name ~ ' has gaps of more than ' ~ every, "coalesce(' in ' || label, '')", ': ',
                    'count(case when gap > %s then 1 end)' % limit,
                    ', the first after ', 'min(case when gap > %s then earlier end)' % limit])) }}
            from steps
            group by batch, label
        {% endcall %}
    {% endif %}
{% endtest %}
