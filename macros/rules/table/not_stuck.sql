{# One row for each column (and batch) with fewer than `min_distinct` different values. #}
{% test not_stuck(model, column_name=none, columns=none, min_distinct=2, by_batch=false, on_fail='stop') %}
    {% do airlock._check_number('min_distinct', min_distinct, 1) %}
    {% set names = airlock._named_columns(column_name, columns) %}
    {% call airlock.measured_rule('%s must take at least %s different values' % (names | join(', '), min_distinct), on_fail) %}
        with counted as (
            select
                {{ airlock._batch_if(by_batch, on_fail) }} as _airlock_batch, count(*) as row_count
                {%- for name in names %}, count(distinct {{ airlock.column(name) }}) as distinct_{{ loop.index }}{% endfor %}
            from {{ model }}
            group by 1
        )

        {% for name in names %}
        select {{ airlock.measurement('distinct_values', 'distinct_%s' % loop.index, min=min_distinct, batch='_airlock_batch',
            column=airlock.literal(name), not_judged="case when row_count < %s then 'Too few rows to judge' end" % min_distinct,
            reason=airlock._sentence([name ~ ' is stuck: it has ', 'distinct_%s' % loop.index,
                ' of the %s different values that it must' % min_distinct])) }}
        from counted
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endcall %}
{% endtest %}
