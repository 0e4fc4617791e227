{# Every row that shares its key with another. A key with a missing part is `required`'s business. #}
{% test unique_key(model, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {% set names = airlock._named_columns(column_name, columns) %}
    {% set claim = names | join(', ') ~ ' must be unique' ~ (' together' if names | length > 1 else '') %}
    {% call airlock._broken_rows(model, claim, mostly, on_fail) %}
        select
            judged.*,
            {{ airlock.literal(names | join(', ')) }} as _airlock_column,
            {{ airlock._key_text(names, 'judged') if names | length > 1 else airlock._text(airlock._column_list(names, 'judged')) }}
                as _airlock_value,
            {{ airlock.literal(claim) }} as _airlock_reason
        from (select * from {{ model }}) as judged
        inner join (
            select {{ airlock._column_list(names) }} from {{ model }}
            where {{ airlock._may_repeat(model, airlock._column_list(names)) }}
            group by {{ airlock._column_list(names) }}
            having count(*) > 1
        ) as repeated
            on {% for name in names -%}
                judged.{{ airlock.column(name) }} = repeated.{{ airlock.column(name) }}{{ ' and ' if not loop.last }}
            {%- endfor %}
    {% endcall %}
{% endtest %}
