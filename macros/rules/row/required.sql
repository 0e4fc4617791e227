{# Fails for each row in which a column is missing or has only spaces. Use it on every column that must be filled,
   because other rules pass over missing values.

   Example: {columns: [order_id, amount]} #}
{% test required(model, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- call(rule) airlock._rule(names | join(', ') ~ (' are' if names | length > 1 else ' is') ~ ' present', on_fail,
        mostly=mostly, kind='completeness', reads=names, looser={'columns': 'shorter'}, damage={'how': 'missing'},
        unknown=kwargs) %}
        {% set kinds = airlock._kinds_of(model, airlock._named_columns(column_name, columns)) %}
        {% set is_unreadable, faults = airlock._each_is_unreadable(names) %}
        {% set is_missing, gaps = [], [] %}
        {% for name in names %}
            {% do is_missing.append(
                airlock._is_blank(name) if kinds[name] == 'text' else airlock.column(name) ~ ' is null') %}
            {% do gaps.append(
                'case\nwhen %s\nand not %s\nthen %s\nend' % (is_missing[-1], is_unreadable[name], airlock.literal(name))) %}
        {% endfor %}
        {% call airlock._broken_rows(model, rule) %}
            select
                gaps.*,
                {{ airlock._text('null') }} as _airlock_value,
                _airlock_column || ' must be present' as _airlock_reason
            from (
                select
                    judged.*,
                    {{ airlock._joined(gaps, ', ') }} as _airlock_column
                from (
                    select * from {{ model }}
                    where {{ airlock._any(is_missing) }}
                ) as judged
                {{ faults }}
            ) as gaps
            where _airlock_column <> ''
        {% endcall %}
    {% endcall %}
{% endtest %}

{% macro _is_blank(name) -%}
    {% set text = airlock._text(airlock.column(name)) -%}
    case when {{ text }} like ' %' then trim({{ text }}) = '' else coalesce({{ text }}, '') = '' end
{%- endmacro %}
