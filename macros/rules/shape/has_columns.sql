{# One row for each column that is missing, extra or of another type. `columns` maps names to types; without
   it, the columns described in the table's YAML count. #}
{% test has_columns(model, columns=none, on_fail='stop') %}
    {% do airlock._declare('the table has exactly the agreed columns and types', on_fail, returns='columns',
        kind='validity', reads=[], damage={'how': 'add_columns'}, unknown=kwargs) %}
    {% if execute %}
        {% set agreed = columns if columns is mapping else dict.fromkeys(airlock._listed_columns(none, columns)) %}
        {% for name, described in (airlock._subject().columns.items() if columns is none else []) %}
            {% do agreed.update({name: described.data_type}) %}
        {% endfor %}
        {{ airlock._column_faults(airlock._schema_faults(airlock._columns(model), agreed), on_fail) }}
    {% endif %}
{% endtest %}

{% macro _schema_faults(actual, agreed) %}
    {% set faults = {} %}
    {% set unmatched = {} %}
    {% for name in airlock._data_columns(actual) %}
        {% do unmatched.update({name | lower: name}) %}
    {% endfor %}
    {% for name in airlock._data_columns(agreed) %}
        {% set found = unmatched.pop(name | lower, none) %}
        {% if not found %}
            {% do faults.update({name: 'is missing'}) %}
        {% elif agreed[name] and not airlock._type_fits(airlock._contract_type(agreed[name]), actual[found]) %}
            {% do faults.update({name: 'is %s, not %s' % (actual[found], agreed[name])}) %}
        {% endif %}
    {% endfor %}
    {% do faults.update(dict.fromkeys(unmatched.values(), 'is not one of the agreed columns')) %}
    {{ return(faults) }}
{% endmacro %}

{% macro _column_faults(faults, on_fail) %}
    {% set rows = [] %}
    {% for name, fault in faults.items() %}
        {% do rows.append([name, 'column %s %s' % (name, fault)]) %}
    {% endfor %}
    select column_name, column_name as _airlock_column, reason as _airlock_reason, '{{ on_fail }}' as _airlock_action
    from ({{ airlock._text_rows(['column_name', 'reason'], rows) }}) as faults
{% endmacro %}
