{# Fails for each row whose `time` is missing, or is not later than every time in the `splits` listed before its own.
   Use it so that a model is not trained on the future.

   Example: {splits: [ref('train'), ref('test')], time: ordered_on} #}
{% test splits_in_time_order(model, splits, time, on_fail='stop') %}
    {%- call airlock._splits_rule('the splits follow each other in ' ~ time, on_fail, splits, 'copy_between',
        kind='timeliness', reads=time, unknown=kwargs) %}
        {% set names = airlock._split_columns(model, splits) %}
        {% set moment = 'pooled.' ~ airlock.column(time) %}
        with pooled as ({{ airlock._split_rows(splits, names) }}),

        ends as (
            select
                _airlock_order,
                max(max({{ moment }})) over (
                    order by _airlock_order rows between unbounded preceding and 1 preceding
                ) as earlier_end
            from pooled
            group by _airlock_order
        ),

        _airlock_broken as (
            select
                {{ airlock._column_list(names, 'pooled') if names else 'pooled.*' }},
                {{ airlock.literal(time) }} as _airlock_column,
                {{ airlock._text(moment) }} as _airlock_value,
                'a row of ' || pooled._airlock_split || case
                    when {{ moment }} is null then ' has no time'
                    else ' is not after the splits before it, which end at ' || {{ airlock._text('ends.earlier_end') }}
                end as _airlock_reason
            from pooled
            inner join ends on pooled._airlock_order = ends._airlock_order
            where {{ moment }} is null or {{ moment }} <= ends.earlier_end
        )

    {% endcall %}
{% endtest %}
