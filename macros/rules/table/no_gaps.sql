{# Fails when two consecutive times or numbers are further apart than `every`. Use it to find missing rows. A gap
   between batches counts against the later one.

   - `every`: A length of time such as `15 minutes`, a period of the calendar such as `1 month`, or a number. Days
     and weeks get one hour more, for the day on which the clocks go back.
   - `time_zone`: The zone to which the times are local.
   - `except_for`: Days to leave out of the calendar, as `[sunday, 2026-12-25]`.

   Example: {column_name: read_at, every: 1 day, time_zone: Europe/Berlin} #}
{% test no_gaps(model, column_name, every, group_by=none, time_zone=none, by_batch=false, on_fail='stop', except_for=none) %}
    {%- set name = airlock._unquoted(column_name) %}
    {%- set claim = '%s has no gap of more than %s%s'
        % (name, every, ', except for ' ~ airlock._some(airlock._as_list(except_for)) if except_for else '') %}
    {%- call airlock._measured_rule(claim, on_fail, kind='completeness', reads=[name],
        by_batch=by_batch, scope='feed',
        looser={'every': 'higher', 'except_for': 'longer', 'group_by': 'coarser'}, damage={'how': 'gap'}, unknown=kwargs) %}
        {% set scale = airlock._gap_scale(model, name, every, time_zone, airlock._excused_days(except_for)) %}
        {% if scale.measure != 'gap_seconds' and (except_for or time_zone) %}
            {% do airlock._refuse('except_for and time_zone need an `every` in weeks or less, such as "1 day".') %}
        {% endif %}
        {% set series = 'label, batch' if airlock._judged_mode() == 'snapshot' else 'label' %}
        with moments as (
            select distinct
                {{ airlock._batch_if(by_batch, on_fail) }} as batch,
                {{ airlock._group_label(model, group_by) }} as label,
                {{ airlock.column(name) }} as moment
            from {{ model }}
            where {{ airlock.column(name) }} is not null
        ),

        steps as (
            select batch, label, earlier, {{ scale.gap }} as gap, case when first_moment = last_moment then 1 end as is_alone
            from (
                select
                    moments.*,
                    lag(moment) over (partition by {{ series }} order by moment, batch) as earlier,
                    min(moment) over (partition by {{ series }}) as first_moment,
                    max(moment) over (partition by {{ series }}) as last_moment
                from moments
                where {{ scale.get('counts', '1 = 1') }}
            ) as pairs
        )

        select {{ airlock.measurement(scale.measure, 'coalesce(max(gap), 0)', max=scale.limit, batch='batch', label='label',
            column=airlock.literal(name),
            not_judged="case when max(is_alone) = 1 then 'a gap needs two different %s, and there is one' end"
                % ('numbers' if scale.measure == 'gap' else 'times'),
            reason=airlock._sentence([
                name ~ ' has gaps of more than ' ~ every, "coalesce(' in ' || label, '')", ': ',
                'count(case when gap > %s then 1 end)' % scale.limit,
                ', the first after ', 'min(case when gap > %s then earlier end)' % scale.limit])) }}
        from steps
        group by batch, label
    {% endcall %}
{% endtest %}

{# The name of the `measure`, its `limit`, and SQL for the `gap` from `earlier` to `moment` and for whether a moment `counts`. #}
{% macro _gap_scale(model, name, every, time_zone, excused) %}
    {% if every is number %}
        {% do airlock._check_number('every', every, 1) %}
        {% if airlock._kind_of(model, name) not in ('number', none) %}
            {% do airlock._refuse('%s is no whole or decimal number. For times, give `every` a unit, as in "15 minutes".' % name) %}
        {% endif %}
        {{ return({'measure': 'gap', 'limit': every, 'gap': 'moment - earlier'}) }}
    {% endif %}
    {% do airlock._check_is_time(model, name) %}
    {% set periods = modules.re.fullmatch('(\\d+) *(month|quarter|year)s?', every | string) %}
    {% if periods %}
        {% set later, earlier = airlock._period_of('null', airlock._month_number('moment'), periods[2]),
            airlock._period_of('null', airlock._month_number('earlier'), periods[2]) %}
        {{ return({'measure': 'gap_%ss' % periods[2], 'limit': periods[1] | int, 'gap': '%s - %s' % (later, earlier)}) }}
    {% endif %}
    {% set gap = airlock.seconds_between('earlier', 'moment') %}
    {% if time_zone %}
        {% set gap = 'least(%s, %s)' % (gap, airlock.seconds_between(
            airlock._in_utc('earlier', time_zone), airlock._in_utc('moment', time_zone))) %}
    {% endif %}
    {# The day on which the clocks go back is 25 hours long. #}
    {% set limit = airlock._seconds_in('every', every) + (3600 if 'day' in every or 'week' in every else 0) %}
    {% set scale = {'measure': 'gap_seconds', 'limit': limit, 'gap': gap} %}
    {% if excused.weekdays or excused.days %}
        {% set day, earlier_day = airlock._day_number('moment'), airlock._day_number('earlier') %}
        {% do scale.update(
            gap='%s - 86400 * (%s - %s)' % (gap, airlock._excused_up_to(day, excused), airlock._excused_up_to(earlier_day, excused)),
            counts='%s = %s' % (airlock._excused_up_to(day, excused), airlock._excused_up_to('(%s - 1)' % day, excused))) %}
    {% endif %}
    {{ return(scale) }}
{% endmacro %}
