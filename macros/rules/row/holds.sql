{# Rows for which `expression` is false, or is unknown (unless `unknown` is 'pass'). #}
{% test holds(model, expression, column_name=none, unknown='fail', reason=none, mostly=1, on_fail='stop') %}
    {% do airlock._check_choice('unknown', unknown, ['fail', 'pass']) %}
    {% set names = airlock._columns_in(expression, airlock._columns(model)) %}
    {% set claim = reason or (expression | string).split() | join(' ') ~ ' must hold' %}
    {% call airlock._broken_rows(model, claim, mostly, on_fail) %}
        select
            judged.*,
            {{ airlock._text(airlock.literal(names | join(', ') or none)) }} as _airlock_column,
            {{ airlock._key_text(names) if names else airlock._text('null') }} as _airlock_value,
            {{ airlock.literal(claim) }} as _airlock_reason
        from (select * from {{ model }}) as judged
        where
            not coalesce((
                {{ expression }}
            ), {{ 'true' if unknown == 'pass' else 'false' }})
            and not {{ airlock._is_unreadable(names) }}
    {% endcall %}
{% endtest %}
