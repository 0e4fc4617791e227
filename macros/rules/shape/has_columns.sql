{# Fails when a table's columns or their types are not those listed. Use it where readers depend on them.

   - `columns`: Names with their types, or a list of names. The default is the columns in the table's YAML.
   - `extra`: With `pass`, other columns are allowed.
   - `ordered`: The columns must also come in the listed order.

   Example: {columns: {order_id: text, amount: "decimal(18,2)"}, extra: pass} #}
{% test has_columns(model, columns=none, on_fail='stop', extra='fail', ordered=false) %}
    {%- set agreed = dict(columns) if columns is mapping else dict.fromkeys(airlock._listed_columns(none, columns)) %}
    {%- for name, described in (airlock._subject().columns.items() if execute and columns is none else []) %}
        {%- do agreed.update({name: described.data_type}) %}
    {%- endfor %}
    {%- set claim = 'the table has %s the agreed columns and types%s'
        % ('at least' if extra == 'pass' else 'exactly', ', in their order' if ordered else '') %}
    {%- call(rule) airlock._rule(claim, on_fail, returns='columns', kind='validity', reads=[],
        looser={'extra': ['fail', 'pass'], 'ordered': [true, false], 'columns': 'shorter' if extra == 'pass' else none},
        takes={'extra': ['fail', 'pass'], 'ordered': [true, false]}, unknown=kwargs,
        damage={'how': 'lose_columns', 'columns': (agreed | map('string') | list)[:1]} if extra == 'pass' else {'how': 'add_columns'}) %}
        {% if extra == 'pass' and not agreed %}
            {% do airlock._refuse('This rule needs `columns`, or columns in the YAML of its table.') %}
        {% endif %}
        {% set actual = airlock._columns(model) %}
        {% set faults = airlock._schema_faults(actual, agreed, extra == 'pass') %}
        {{ airlock._column_faults(dict(airlock._order_faults(actual, agreed) if ordered else {}, **faults), on_fail) }}
    {% endcall %}
{% endtest %}

{# Among the columns that are both agreed and there, so that one fault does not put all later columns out of place. #}
{% macro _order_faults(actual, agreed) %}
    {% set has = airlock._data_columns(actual) | map('lower') | list %}
    {% set due = airlock._data_columns(agreed) | map('lower') | select('in', has) | list %}
    {% set faults = {} %}
    {% for name in has | select('in', due) %}
        {% do faults.update({} if name == due[loop.index0] else {name: 'stands where %s should' % due[loop.index0]}) %}
    {% endfor %}
    {{ return(faults) }}
{% endmacro %}

{% macro _schema_faults(actual, agreed, allows_more=false) %}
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
    {% do faults.update(dict.fromkeys([] if allows_more else unmatched.values(), 'is not one of the agreed columns')) %}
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
