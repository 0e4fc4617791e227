{# The rows of a query, as lists of plain values. #}
{% macro _fetch(query) %}
    {% set cursor = adapter.add_query(query, auto_begin=false)[1] %}
    {{ return(cursor.fetchall() | map('list') | list) }}
{% endmacro %}

{# The rows of a query, as dicts. #}
{% macro _records(query) %}
    {% set cursor = adapter.add_query(query, auto_begin=false)[1] %}
    {% set names = cursor.description | map('first') | list %}
    {% set records = [] %}
    {% for row in cursor.fetchall() %}
        {% do records.append(dict(zip(names, row))) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}

{# The first row of a statement that holds a user's SQL, as {'result': row}; or {'error': message}, where
   the plugin is there to catch it. #}
{% macro _attempt(query) %}
    {% if airlock._has_plugin() %}
        {{ return(airlock._ask_plugin('attempt', {'query': query})) }}
    {% endif %}
    {% set cursor = adapter.add_query(query, auto_begin=true)[1] %}
    {{ return({'result': (cursor.fetchall() or [[]])[0] | list if cursor.description else []}) }}
{% endmacro %}

{% macro _execute(statements) %}
    {% for query in statements %}
        {% do adapter.add_query(query, auto_begin=true) %}
    {% endfor %}
{% endmacro %}

{# {name: contract type}. Empty while parsing, and while compiling a project that was never built. #}
{% macro _columns(relation) %}
    {% set columns = {} %}
    {% if not execute %}
        {{ return(columns) }}
    {% elif flags.WHICH in ('build', 'test', 'run', 'seed', 'snapshot', 'run-operation') %}
        {% for name, type in airlock._describe(relation) %}
            {% do columns.update({name: airlock._contract_type(type)}) %}
        {% endfor %}
    {% else %}
        {% set named = airlock._relation_of(airlock._subject()) if relation is string else relation %}
        {% for column in adapter.get_columns_in_relation(named) %}
            {% do columns.update({column.name: airlock._contract_type(column.dtype)}) %}
        {% endfor %}
    {% endif %}
    {{ return(columns) }}
{% endmacro %}

{# The columns that are the user's, not Airlock's bookkeeping. A join may have numbered a second `_row_id`. #}
{% macro _data_columns(columns) %}
    {% set names = [] %}
    {% for name in columns if not (name.startswith('_') and modules.re.fullmatch('(_row_id|_batch)([_:]\\d+)?|_airlock_.*', name)) %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{% macro _column_list(names, alias=none) %}
    {%- for name in names %}{{ alias ~ '.' if alias }}{{ airlock.column(name) }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{# Two rows agree on these columns, taking missing values as equal. A row with no id is no other. #}
{% macro _same_key(left, right, names) %}
    {%- for name in names -%}
        {%- set sides = (left ~ '.' ~ airlock.column(name), right ~ '.' ~ airlock.column(name)) -%}
        {{ '%s = %s' % sides if name == '_row_id' else airlock._not_distinct(*sides) }}
        {{- ' and ' if not loop.last }}
    {%- endfor -%}
{% endmacro %}

{# A row's key for people to read, such as "order_id=7, item=2". #}
{% macro _key_text(names, alias=none) %}
    {%- for name in names -%}
        {{ airlock.literal((', ' if not loop.first else '') ~ name ~ '=') }}
        || coalesce({{ airlock._text(airlock._column_list([name], alias)) }}, 'null'){{ ' || ' if not loop.last }}
    {%- endfor -%}
{% endmacro %}

{% macro _text(expression) %}
    {{ return('cast(%s as %s)' % (expression, airlock._type('text'))) }}
{% endmacro %}

{% macro _file_of(row_id) -%}
    {% set text = airlock._text(row_id) -%}
    case when {{ airlock._is_row_id(text) }} then substr({{ text }}, 1, length({{ text }}) - 11) end
{%- endmacro %}

{% macro _line_of(row_id) -%}
    {% set text = airlock._text(row_id) -%}
    case when {{ airlock._is_row_id(text) }} then cast(substr({{ text }}, length({{ text }}) - 9) as {{ airlock._type('integer') }}) end
{%- endmacro %}
