{# Fails when the newest time in a column is more than `max_age` before `as_of`, or there is none. Use it to catch an
   old export. You state `as_of`, so that a build gives the same result whenever it runs. Later times are ignored, or
   one mistyped year would keep a table fresh for good.

   Example: {column_name: read_at, as_of: "2026-03-30", max_age: 2 days} #}
{% test fresh(model, column_name, as_of, max_age, by_batch=false, on_fail='stop', group_by=none) %}
    {%- set name, limit = airlock._unquoted(column_name), 'at most %s before %s' % (max_age, as_of) %}
    {%- call airlock._measured_rule('the newest %s is %s%s' % (name, limit, airlock._for_each(group_by)), on_fail,
        kind='timeliness', reads=[name], looser={'max_age': 'higher', 'group_by': 'coarser'},
        by_batch=by_batch, scope='feed', damage={'how': 'too_old', 'value': as_of}, unknown=kwargs) %}
        {% set time, now = airlock.column(name), airlock.timestamp(as_of) %}
        {% do airlock._check_is_time(model, name) %}
        select {{ airlock.measurement('age_seconds', airlock.seconds_between('newest', now),
            max=airlock._seconds_in('max_age', max_age), batch='batch', label='label', column=airlock.literal(name),
            reason=airlock._sentence(['the newest %s is ' % name, 'newest', '', "coalesce(' for ' || label, '')",
                '; it must be ' ~ limit])) }}
        from (
            select
                {{ airlock._batch_if(by_batch, on_fail) }} as batch,
                {{ airlock._group_label(model, group_by) }} as label,
                max(case when {{ time }} <= {{ now }} then {{ time }} end) as newest
            from {{ model }}
            {{ 'group by 1, 2' if group_by or airlock._is_by_batch(by_batch, on_fail) }}
            {% if group_by %}
            union all
            select batch, null, null from ({{ airlock._emptied_batches(model, false) }}) as emptied
            {% endif %}
        ) as ages
    {% endcall %}
{% endtest %}
