{# SQL that tells rows apart, and says where they came from. #}

{# The columns that tell a node's rows apart: `_row_id`, or else its declared key. #}
{% macro _key_of(node, columns) %}
    {% set declared = airlock._as_list(node.settings.get('key')) %}
    {{ return(['_row_id'] if '_row_id' in columns or not (columns or declared) else declared) }}
{% endmacro %}

{% macro _required_key(node, columns) %}
    {% set key = airlock._key_of(node, columns) %}
    {% if not key %}
        {% do airlock._refuse(node.name ~ ' has no _row_id, so its rows cannot be told apart. Select _row_id, '
            ~ 'or name its key in ' ~ node.name ~ "'s config: meta: {airlock: {key: [id]}}") %}
    {% endif %}
    {% for name in key if columns and airlock._unquoted(name) | lower not in columns | map('lower') %}
        {% do airlock._refuse('The key of %s names %s, which is not one of its columns (%s).'
            % (node.name, name, airlock._nearest(name, airlock._data_columns(columns)))) %}
    {% endfor %}
    {{ return(key) }}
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
    {% set parts = [] %}
    {% for name in names %}
        {% do parts.append("%s || coalesce(%s, 'null')" % (
            airlock.literal((', ' if not loop.first else '') ~ name ~ '='),
            airlock._text(airlock._column_list([name], alias)))) %}
    {% endfor %}
    {{ return(airlock._chain(parts, '||')) }}
{% endmacro %}

{% macro _batch_name(batch) -%}
    coalesce({{ airlock._text(batch) }}, '(no batch)')
{%- endmacro %}

{% macro _same_batch(left, right) -%}
    {{ airlock._batch_name(left ~ '._batch') }} = {{ airlock._batch_name(right ~ '._batch') }}
{%- endmacro %}

{% macro _file_of(row_id) -%}
    {% set text = airlock._text(row_id) -%}
    case when {{ airlock._is_row_id(text) }} then substr({{ text }}, 1, length({{ text }}) - 11) end
{%- endmacro %}

{% macro _line_of(row_id) -%}
    {% set text = airlock._text(row_id) -%}
    case
        when {{ airlock._is_row_id(text) }}
            then cast(substr({{ text }}, length({{ text }}) - 9) as {{ airlock._type('integer') }})
    end
{%- endmacro %}
