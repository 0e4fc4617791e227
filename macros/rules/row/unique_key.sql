{# Every row that shares its key with another. Missing parts count as equal, unless the whole key is missing. #}
{% test unique_key(model, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {% set names = airlock._listed_columns(column_name, columns) %}
    {% set is_compound = names | length > 1 %}
    {% set rule = airlock._declare(names | join(', ') ~ (' are unique together' if is_compound else ' is unique'), on_fail,
        mostly=mostly, kind='uniqueness', reads=names, key=names, looser={'columns': 'longer'}, damage={'how': 'repeat'},
        unknown=kwargs) %}
    {% if execute %}
        {% set key = airlock._column_list(airlock._kinds_of(model, airlock._named_columns(column_name, columns))) %}
        {% set has_key = airlock._has_any_value(names) %}
        {% call airlock._broken_rows(model, rule, blind='not exists (select 1 from %s where %s)' % (model, has_key)) %}
            select
                judged.*,
                {{ airlock.literal(names | join(', ')) }} as _airlock_column,
                {{ airlock._key_text(names) if is_compound else airlock._text(key) }} as _airlock_value,
                {{ airlock.literal(names | join(', ') ~ ' must be unique' ~ (' together' if is_compound else '')) }}
                    as _airlock_reason
            from (
                select candidates.*, count(*) over (partition by {{ key }}) as _airlock_copies
                from (select * from {{ model }} where {{ has_key }} and {{ airlock._may_repeat(model, key) }}) as candidates
                {% if is_compound %}
                where not {{ airlock._is_unreadable(names) }}
                {% endif %}
            ) as judged
            where _airlock_copies > 1
        {% endcall %}
    {% endif %}
{% endtest %}
