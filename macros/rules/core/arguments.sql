{# A column's name, quoted. #}
{% macro column(name) %}
    {{ return(airlock._quote(airlock._unquoted(name))) }}
{% endmacro %}

{% macro literals(values) %}
    {%- for value in values %}{{ airlock.literal(value) }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{# dbt has already quoted the name of a column that has `quote: true`. #}
{% macro _unquoted(name) %}
    {% set name = name | string %}
    {{ return(name[1:-1] if name | length > 2 and name[0] == name[-1] == '"' else name) }}
{% endmacro %}

{% macro _as_list(value) %}
    {{ return([] if value is none else value | list if value is sequence and value is not string else [value]) }}
{% endmacro %}

{# The columns of a rule that may stand under one column or under its table. #}
{% macro _named_columns(column_name, columns) %}
    {% set names = [] %}
    {% for name in airlock._as_list(column_name) + airlock._as_list(columns) %}
        {% do names.append(airlock._unquoted(name)) %}
    {% endfor %}
    {% if not names %}
        {{ exceptions.raise_compiler_error('This rule needs `columns`, or a place under a column.') }}
    {% endif %}
    {{ return(names) }}
{% endmacro %}

{# A column's kind (text, number, date, ...), or none where the table is not built yet. #}
{% macro _kind_of(columns, name) %}
    {% for candidate, type in columns.items() if candidate | lower == airlock._unquoted(name) | lower %}
        {{ return(none if type == 'any' else 'number' if type == 'integer' or type.startswith('decimal') else type) }}
    {% endfor %}
    {% if columns and flags.WHICH in ('build', 'test') %}
        {{ exceptions.raise_compiler_error(
            'There is no column %s. The columns are %s.' % (name, airlock._data_columns(columns) | join(', '))) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# A value from YAML as a literal for a column of this kind. The engine's own cast would round or drop an offset. #}
{% macro _typed_literal(value, kind) %}
    {% if value is none %}
        {{ exceptions.raise_compiler_error("An empty or null value has no place here: missing values are `required`'s.") }}
    {% elif kind == 'text' and value is not string %}
        {{ exceptions.raise_compiler_error(
            'The column is text, but YAML read %s as something else. Put it in quotes, or change the type.' % value) }}
    {% elif kind in ('number', 'double') %}
        {% if not modules.re.fullmatch('-?\\d+\\.?\\d*([eE][+-]?\\d+)?', value | string) %}
            {{ exceptions.raise_compiler_error('The column is a number, and %r is not.' % value) }}
        {% endif %}
        {{ return(value | string) }}
    {% elif kind in ('date', 'timestamp', 'timestamptz') %}
        {{ return(airlock.timestamp(value, kind)) }}
    {% endif %}
    {{ return(airlock.literal(value)) }}
{% endmacro %}

{# A date or time from YAML or a var, as a timestamp. One with an offset is turned to UTC. #}
{% macro timestamp(value, compared_with='timestamp') %}
    {% set moment = modules.datetime.datetime.fromisoformat(value | string) %}
    {% set moment = moment.astimezone(modules.pytz.utc).replace(tzinfo=none) if moment.tzinfo else moment %}
    {{ return(airlock._moment(moment, compared_with)) }}
{% endmacro %}

{# "between 1 and 3", "at least 1" or "at most 3". #}
{% macro _range_words(min, max) %}
    {% if min is none and max is none %}
        {{ exceptions.raise_compiler_error('This rule needs `min`, `max` or both.') }}
    {% elif min is number and max is number and min > max %}
        {{ exceptions.raise_compiler_error('min (%s) is above max (%s).' % (min, max)) }}
    {% endif %}
    {{ return('at most %s' % max if min is none else 'at least %s' % min if max is none else 'between %s and %s' % (min, max)) }}
{% endmacro %}

{# The name of the table that a rule's argument refers to. While parsing, ref() does not give it yet. #}
{% macro _name_of(relation, argument) %}
    {% if execute %}
        {{ return(airlock._parent_at(relation).name) }}
    {% endif %}
    {% set names = modules.re.findall('[\'"]([^\'"]+)[\'"]', model.test_metadata.kwargs[argument] | string) %}
    {{ return(names | last if names else argument) }}
{% endmacro %}

{% macro _check_number(name, value, least, most=none) %}
    {% if value is not number or value is boolean or value < least or (most is not none and value > most) %}
        {{ exceptions.raise_compiler_error('%s is a number, %s, not %r.' % (name, airlock._range_words(least, most), value)) }}
    {% endif %}
{% endmacro %}

{% macro _seconds_in(name, duration) %}
    {% set units = {'second': 1, 'minute': 60, 'hour': 3600, 'day': 86400, 'week': 604800} %}
    {% set found = modules.re.fullmatch('(\\d+) *(%s)s?' % units | join('|'), duration | string) %}
    {% if not found %}
        {{ exceptions.raise_compiler_error('%s is a length of time such as "15 minutes" or "2 days", not %r.' % (name, duration)) }}
    {% endif %}
    {{ return(found[1] | int * units[found[2]]) }}
{% endmacro %}

{# The columns that a SQL expression mentions. #}
{% macro _columns_in(expression, columns) %}
    {% set code = modules.re.sub("'[^']*'|--[^\\n]*", '', expression | string) | lower %}
    {% set words = dict.fromkeys(modules.re.findall('\\w+', code)) %}
    {% set names = [] %}
    {% for name in airlock._data_columns(columns) if name | lower in words or (not name.isidentifier() and name | lower in code) %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
