{# Fails when a table has any of these columns. Use it where a `select *` could leak personal data or a label.

   Example: {columns: [email]} #}
{% test never_columns(model, columns, on_fail='stop') %}
    {%- set listed = columns.split(',') | map('trim') | list if columns is string else columns %}
    {%- set names = airlock._listed_columns(none, listed) %}
    {%- call(rule) airlock._rule('the table never has ' ~ names | join(', '), on_fail, returns='columns', kind='validity',
        reads=[], looser={'columns': 'shorter'}, damage={'how': 'add_columns', 'columns': names}, unknown=kwargs) %}
        {% set actual = dict.fromkeys(airlock._columns(model) | map('lower')) %}
        {% set faults = {} %}
        {% for name in airlock._named_columns(none, names) if name | lower in actual %}
            {% do faults.update({name: 'must never be in this table'}) %}
        {% endfor %}
        {{ airlock._column_faults(faults, on_fail) }}
    {% endcall %}
{% endtest %}
