{# One row if the newest time up to `as_of` is more than `max_age` before it, or there is none. Later times do not
   count, or one mistyped year would keep a table fresh for good. #}
{% test fresh(model, column_name, as_of, max_age, by_batch=false, on_fail='stop') %}
    {% set name = airlock._unquoted(column_name) %}
    {% set batch = airlock._batch_if(by_batch, on_fail) %}
    {% call airlock.measured_rule('the newest %s must be at most %s before %s' % (name, max_age, as_of), on_fail) %}
        select {{ airlock.measurement('age_seconds', airlock.seconds_between('newest', airlock.timestamp(as_of)),
            max=airlock._seconds_in('max_age', max_age), batch='batch', column=airlock.literal(name),
            reason=airlock._sentence(['the newest %s is ' % name, 'newest', '; it must be at most %s before %s' % (max_age, as_of)])) }}
        from (
            select
                {{ batch }} as batch,
                max(case when {{ airlock.column(name) }} <= {{ airlock.timestamp(as_of) }} then {{ airlock.column(name) }} end) as newest
            from {{ model }}
            {{ 'group by 1' if by_batch or on_fail == 'hold_batch' }}
        ) as ages
    {% endcall %}
{% endtest %}
