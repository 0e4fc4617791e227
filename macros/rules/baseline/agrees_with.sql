{# Fails when a column drifts away from a second source, such as a nearby weather station. Only a second source can
   show a small, steady error. The rule averages the differences by day and then over `window_days`, and compares
   that with the usual difference in the baseline.

   - `to`, `field`: The second source's table, and its column if that has another name.
   - `time`, `match_on`: The column that gives each row's day, and the columns to join on if they are others.
   - `threshold`: How far the average may be from the usual difference.
   - `usual_where`: The rows from which that is frozen. The default is the baseline's `where`.
   - `since`: The first day to judge.

   Example: {baseline: ref('trusted'), column_name: temp, to: ref('station'), time: read_at, threshold: 0.75} #}
{% test agrees_with(model, column_name, to, time, baseline, threshold, field=none, match_on=none, window_days=14,
                    usual_where=none, since=none, on_fail='stop') %}
    {%- set name, second = airlock._unquoted(column_name), airlock._name_of(to, 'to') %}
    {%- set filtered = ' where ' ~ (usual_where | string).split() | join(' ') if usual_where else '' %}
    {%- set wanted = {'column': name, 'to': second, 'field': field or name, 'time': time, 'where': usual_where,
                     'match_on': airlock._as_list(match_on or time),
                     'label': '[%s.%s%s]' % (second, field or name, filtered)} %}
    {%- set claim = '%s stays within %s of its usual difference from %s, over %s days'
        % (name, threshold, second, window_days) %}
    {%- call airlock._measured_rule(claim, on_fail, kind='accuracy', reads=[name, time],
        needs={'differences': [wanted]}, looser={'threshold': 'higher', 'since': 'later'},
        damage={'how': 'shift_every_batch'},
        takes={'threshold': {'min': 0}, 'window_days': {'min': 1}}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline) %}
        {% if against.facts and (name | lower, 'usual_difference', wanted.label) not in against.facts %}
            {% do airlock._needs_freezing(baseline, 'has no usual difference from ' ~ wanted.label) %}
        {% endif %}
        {% set batch = airlock._batch_if('_batch' in airlock._columns(model), on_fail) %}
        {% set no_data = airlock.literal('%s has no data in the last %s days' % (second, window_days)) %}
        with {{ airlock._frozen(baseline) }},

        parts as ({{ airlock._daily_differences(model, to, name, wanted.field, time, wanted.match_on, batch) }}),

        days as (
            select day, {{ airlock._steady_sum('total') }} / nullif(sum(pairs), 0) as difference
            from parts
            group by day
        ),

        windows as (
            select day, avg(difference) over (
                order by day range between {{ window_days - 1 }} preceding and current row
            ) - (
                select max(figure) from frozen
                where statistic = 'usual_difference' and lower(column_name) = {{ airlock.literal(name | lower) }}
                    and label = {{ airlock.literal(wanted.label) }}
            ) as drift
            from days
        )

        select {{ airlock.measurement('difference', 'drift', min=-threshold, max=threshold, batch='batch',
            column=airlock.literal(name), label=airlock._day_text('day'),
            not_judged="case when drift is null then %s end" % no_data,
            reason=airlock._sentence([name ~ ' is ', airlock._rounded('drift'),
                ' off its usual difference from %s in the %s days to ' % (second, window_days),
                airlock._day_text('day'),
                '; it must be within %s' % threshold])) }}
        from parts inner join windows using (day)
        {% if since %}
        where 86400 * day >= {{ airlock._as_number(airlock.timestamp(since), 'time') }}
        {% endif %}
    {% endcall %}
{% endtest %}
