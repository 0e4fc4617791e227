{# Rows in which any of `columns` is missing or is only spaces. #}
{% test required(model, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {% set names = airlock._named_columns(column_name, columns) %}
    {% set types = airlock._columns(model) %}
    {% set is_missing, gaps = {}, [] %}
    {% set is_unreadable, faults = airlock._each_is_unreadable(names) %}
    {% for name in names %}
        {% set value = airlock.column(name) %}
        {% set is_text = airlock._kind_of(types, name) == 'text' %}
        {% do is_missing.update({name: "(%s is null or %s = '' or (%s like ' %%' and trim(%s) = ''))" % ((airlock._text(value),) * 4)
            if is_text else value ~ ' is null'}) %}
        {% do gaps.append('case when %s and not %s then %s end' % (is_missing[name], is_unreadable[name], airlock.literal(name))) %}
    {% endfor %}
    {% call airlock._broken_rows(model, names | join(', ') ~ ' must be present', mostly, on_fail) %}
        select gaps.*, {{ airlock._text('null') }} as _airlock_value, _airlock_column || ' must be present' as _airlock_reason
        from (
            select
                judged.*,
                {{ airlock._joined(gaps, ', ') }} as _airlock_column
            from (select * from (select * from {{ model }}) as every_row where {{ is_missing.values() | join(' or ') }}) as judged
            {{ faults }}
        ) as gaps
        where _airlock_column <> ''
    {% endcall %}
{% endtest %}
