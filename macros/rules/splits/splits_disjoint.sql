{# Fails for each row whose `key` is in more than one of the `splits`. Use it so that a model is not scored on cases
   that it was trained on. Missing parts of a key count as equal.

   Example: {splits: [ref('train'), ref('test')], key: [order_id]} #}
{% test splits_disjoint(model, splits, key, on_fail='stop') %}
    {%- set key = airlock._listed_columns(none, key) %}
    {%- call airlock._splits_rule('no ' ~ key | join(', ') ~ ' is in two splits', on_fail, splits, 'copy_between',
        kind='uniqueness', reads=key, unknown=kwargs) %}
        {% set names = airlock._split_columns(model, splits) %}
        {% set has_key = airlock._has_any_value(airlock._named_columns(none, key)) %}
        with pooled as (select * from ({{ airlock._split_rows(splits, names) }}) as split_rows where {{ has_key }}),

        _airlock_broken as (
            select
                {{ airlock._column_list(names, 'pooled') if names else 'pooled.*' }},
                {{ airlock.literal(key | join(', ')) }} as _airlock_column,
                {{ airlock._key_text(key, 'pooled') }} as _airlock_value,
                'a row of ' || pooled._airlock_split || ' has a key that is in ' || shared._airlock_splits
                    as _airlock_reason
            from pooled
            inner join (
                select {{ airlock._column_list(key) }}, {{ airlock._listed('_airlock_split', ' and ') }} as _airlock_splits
                from pooled
                group by {{ airlock._column_list(key) }}
                having min(_airlock_order) < max(_airlock_order)
            ) as shared on {{ airlock._same_key('pooled', 'shared', key) }}
        )

    {% endcall %}
{% endtest %}
