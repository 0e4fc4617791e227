{# Rows whose `key` is in more than one split, from each of those splits. #}
{% test splits_disjoint(model, splits, key, on_fail='stop') %}
    {% set key = airlock._named_columns(none, key) %}
    {% set claim = 'no ' ~ key | join(', ') ~ ' may be in two splits' %}
    {% do airlock._declare(claim, on_fail, ['stop', 'warn']) %}
    {% set names = airlock._split_columns(model, splits) %}
    with pooled as ({{ airlock._split_rows(splits, names) }}),

    _airlock_broken as (
        select
            {{ airlock._column_list(names, 'pooled') if names else 'pooled.*' }},
            {{ airlock.literal(key | join(', ')) }} as _airlock_column,
            {{ airlock._key_text(key, 'pooled') }} as _airlock_value,
            'a row of ' || pooled._airlock_split || ' has a key that is in ' || shared._airlock_splits as _airlock_reason
        from pooled
        inner join (
            select {{ airlock._column_list(key) }}, {{ airlock._listed('_airlock_split', ' and ') }} as _airlock_splits
            from pooled
            group by {{ airlock._column_list(key) }}
            having min(_airlock_order) < max(_airlock_order)
        ) as shared
            on {% for name in key -%}
                pooled.{{ airlock.column(name) }} = shared.{{ airlock.column(name) }}{{ ' and ' if not loop.last }}
            {%- endfor %}
    )

    {{ airlock._with_action('pooled', airlock.literal(on_fail)) }}
{% endtest %}
