{# Values as SQL, in which users' text stays text. #}

{% macro literal(value) %}
    {{ return(airlock.literals([value])) }}
{% endmacro %}

{% macro literals(values) %}
    {% set escapes = airlock._text_escapes() %}
    {% set written = [] %}
    {% for value in values %}
        {% if value is none %}
            {% do written.append('null') %}
        {% elif value is boolean or value is number %}
            {% do written.append(value | string | lower) %}
        {% else %}
            {% do written.append("'" ~ (value | string).translate(escapes) ~ "'") %}
        {% endif %}
    {% endfor %}
    {{ return(written | join(', ')) }}
{% endmacro %}

{# A date or time from YAML or a var, as a timestamp. One with an offset is turned to UTC. #}
{% macro timestamp(value, compared_with='timestamp') %}
    {% set moment = airlock._moment_of(value) %}
    {{ return(airlock._moment(moment, compared_with) if moment else 'null') }}
{% endmacro %}

{% macro _moment_of(value) %}
    {% if not modules.re.match('\\d{4}-?(\\d\\d-?\\d\\d|W\\d\\d)', value | string) %}
        {% do airlock._refuse('%r is not a date or time such as "2026-05-24 09:30".' % value) %}
        {{ return(none) }}
    {% endif %}
    {% set moment = modules.datetime.datetime.fromisoformat(value | string) %}
    {{ return(moment.astimezone(modules.pytz.utc).replace(tzinfo=none) if moment.tzinfo else moment) }}
{% endmacro %}

{% macro _text(expression) %}
    {{ return('cast(%s as %s)' % (expression, airlock._type('text'))) }}
{% endmacro %}

{# A query for these rows of text, under these names. There may be none. #}
{% macro _text_rows(names, rows) %}
    {% set written = [] %}
    {% for row in rows or [[none] * names | length] %}
        {% do written.append('(%s)' % airlock.literals(row)) %}
    {% endfor %}
    select {% for name in names %}{{ airlock._text('column%s' % loop.index) }} as {{ name }}{{ ', ' if not loop.last }}
    {%- endfor %}
    from {{ airlock._values_table(written | join(', '), names | length) }}
    {{ 'where 1 = 0' if not rows }}
{% endmacro %}

{# Expressions with an operator between. In groups, since engines limit how deep an expression goes. #}
{% macro _chain(parts, operator) %}
    {% set groups = parts | batch(50) | map('join', ' %s ' % operator) | list %}
    {{ return(groups | first if groups | length == 1 else '(%s)' % groups | join(') %s (' % operator)) }}
{% endmacro %}

{# A value that JSON can hold: a date as text, and a ref() or source() as its name. #}
{% macro _plain(value) %}
    {% if value is undefined %}
        {{ return(none) }}
    {% elif value is none or value is string or value is number or value is boolean %}
        {{ return(value) }}
    {% elif value.identifier is defined and value.render is defined %}
        {{ return(airlock._parent_at(value).name if execute else none) }}
    {% elif value is mapping %}
        {{ return(dict(zip(value | map('string'), airlock._plain(value.values() | list)))) }}
    {% elif value is not sequence %}
        {{ return(value | string) }}
    {% endif %}
    {% set items = [] %}
    {% for item in value %}
        {% do items.append(item if item is string or item is number or item is none else airlock._plain(item)) %}
    {% endfor %}
    {{ return(items) }}
{% endmacro %}

{# A number, or the bound that it is beyond. A bound may be null. #}
{% macro _clamped(number, low, high) -%}
    case when {{ number }} < {{ low }} then {{ low }} when {{ number }} > {{ high }} then {{ high }} else {{ number }} end
{%- endmacro %}
