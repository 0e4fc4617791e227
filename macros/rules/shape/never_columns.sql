{# One row for each of `columns` that the table has. #}
{% test never_columns(model, columns, on_fail='stop') %}
    {% set names = airlock._named_columns(none, columns.split(',') | map('trim') | list if columns is string else columns) %}
    {% do airlock._declare('the table must never have ' ~ names | join(', '), on_fail, ['stop', 'warn']) %}
    {% set actual = airlock._columns(model) | map('lower') | list %}
    {% set faults = {} %}
    {% for name in names if name | lower in actual %}
        {% do faults.update({name: 'must never be in this table'}) %}
    {% endfor %}
    {{ airlock._column_faults(faults, on_fail) }}
{% endtest %}
