{# Fails when the `splits` together are not exactly the table that has the rule. Use it because a wrong boundary can
   lose or double a day. Rows are compared on `key`, or else on every column.

   Example: {splits: [ref('train'), ref('test')]} #}
{% test splits_cover(model, splits, key=none, on_fail='stop') %}
    {%- call airlock._splits_rule('the splits together are exactly the table', on_fail, splits, 'lose_or_repeat_in',
        kind='completeness', reads=[], unknown=kwargs) %}
        {% set own = airlock._data_columns(airlock._columns(model)) %}
        {% for split in splits if own and not key and airlock._runs_rules() %}
            {% if airlock._data_columns(airlock._columns(split)) | sort != own | sort %}
                {% do airlock._refuse(split.identifier
                    ~ ' has other columns than the table. If that is meant, name the `key` to compare on.') %}
            {% endif %}
        {% endfor %}
        {% set names = airlock._split_columns(model, splits) %}
        {% set columns = airlock._column_list(names) if names else '*' %}
        with pooled as (
            select {{ columns }}, {{ airlock._text('null') }} as _airlock_split, 0 as _airlock_order from {{ model }}
            union all
            {{ airlock._split_rows(splits, names) }}
        ),

        _airlock_broken as (
            select
                {{ columns }},
                coalesce(
                    'a row of ' || _airlock_split || ' is in the splits more often than in the table',
                    'a row of the table is in no split'
                ) as _airlock_reason
            from (
                select
                    pooled.*,
                    sum(case when _airlock_order = 0 then -1 else 1 end)
                        over (partition by {{ airlock._column_list(airlock._as_list(key) or own) or 1 }})
                        as _airlock_surplus
                from pooled
            ) as weighed
            where (_airlock_order = 0 and _airlock_surplus < 0) or (_airlock_order > 0 and _airlock_surplus > 0)
        )

    {% endcall %}
{% endtest %}
