{# Checking a rule's arguments. While dbt parses, a wrong one raises nothing and the macros go on as best they can. #}

{# Names a misspelt argument and a missing one, from the rule's own signature. #}
{% macro _check_argument_names(unknown) %}
    {% if not execute %}
        {{ return(none) }}
    {% endif %}
    {% set test = airlock._this_node() %}
    {# A test of the user's may wrap this rule, and has a signature of its own. #}
    {% set source = airlock._test_source(test)
        if 'macro.airlock.test_' ~ test.generic in test.depends_on.macros else '' %}
    {% set signature = modules.re.findall('(?s)\\(model,(.*?)\\) %}', source) | first | default('') %}
    {% set parameters = modules.re.findall('(?:^|,)\\s*(\\w+)(=?)', signature) %}
    {% for name in unknown %}
        {% do airlock._refuse('This rule has no argument %r (%s).'
            % (name, airlock._nearest(name, parameters | map('first') | list))) %}
    {% endfor %}
    {% for name, has_default in parameters if not has_default and name not in airlock._given_arguments() %}
        {% do airlock._refuse('This rule needs the argument `%s`.' % name) %}
    {% endfor %}
{% endmacro %}

{# `takes` has, for some of the arguments, a list of the choices, or the `min` and the `max` of a number. #}
{% macro _check_arguments(takes) %}
    {% for name, value in (airlock._given_arguments() if execute and takes else {}).items() if name in takes %}
        {% if takes[name] is mapping %}
            {% do airlock._check_number(name, value, takes[name].min, takes[name].get('max')) %}
        {% else %}
            {% do airlock._check_choice(name, value, takes[name]) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro _check_choice(name, value, choices) %}
    {% if value not in choices %}
        {% do airlock._refuse('%s is one of %s here, not %r.' % (name, choices | join(', '), value)) %}
    {% endif %}
{% endmacro %}

{% macro _check_number(name, value, least, most=none) %}
    {% if value is not number or value is boolean or value < least or (most is not none and value > most) %}
        {% do airlock._refuse('%s is a number, %s, not %r.' % (name, airlock._range_words(least, most), value)) %}
    {% endif %}
{% endmacro %}

{% macro _as_mapping(name, value) %}
    {% if value is not mapping %}
        {% do airlock._refuse('%s maps names to values, and cannot be %r.' % (name, value)) %}
    {% endif %}
    {{ return(value if value is mapping else {}) }}
{% endmacro %}

{# The columns that a rule names, under one column or under its table. #}
{% macro _listed_columns(column_name, columns) %}
    {% set names = [] %}
    {% for name in airlock._as_list(column_name) + airlock._as_list(columns) %}
        {% do names.append(airlock._unquoted(name)) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# The same, for a rule that needs at least one. #}
{% macro _named_columns(column_name, columns) %}
    {% set names = airlock._listed_columns(column_name, columns) %}
    {% if not names %}
        {% do airlock._refuse('This rule needs `columns`, or a place under a column.') %}
    {% endif %}
    {{ return(names) }}
{% endmacro %}

{# The kind (text, number, date, ...) of each of these columns, or none where the table is not built yet. #}
{% macro _kinds_of(relation, names) %}
    {% set columns = airlock._columns(relation) %}
    {% set types = dict(zip(columns | map('lower'), columns.values())) %}
    {% set kinds = {} %}
    {% for name in names %}
        {% set type = types.get(name | lower, 'any') %}
        {% if name | lower not in types and columns and airlock._runs_rules() %}
            {% do airlock._refuse(
                'There is no column %s (%s).' % (name, airlock._nearest(name, airlock._data_columns(columns)))) %}
        {% endif %}
        {% set is_exact_number = type == 'integer' or type.startswith('decimal') %}
        {% do kinds.update({name: none if type == 'any' else 'number' if is_exact_number else type}) %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}

{% macro _kind_of(relation, name) %}
    {{ return(airlock._kinds_of(relation, [airlock._unquoted(name)]).values() | first) }}
{% endmacro %}

{# A value from YAML as a literal for a column of this kind. The engine's own cast would round or drop an offset. #}
{% macro _typed_literal(value, kind) %}
    {% if value is none %}
        {% do airlock._refuse("An empty or null value has no place here: missing values are `required`'s.") %}
    {% elif kind == 'text' and value is not string %}
        {% do airlock._refuse(
            'The column is text, but YAML read %s as something else. Put it in quotes, or change the type.' % value) %}
    {% elif kind == 'time' and value is not string %}
        {% do airlock._refuse('The column is a time, but YAML read a number, %s. Put the time in quotes.' % value) %}
    {% elif kind in ('number', 'double') %}
        {% if not modules.re.fullmatch('-?\\d+\\.?\\d*([eE][+-]?\\d+)?', value | string) %}
            {% do airlock._refuse('The column is a number, and %r is not.' % value) %}
        {% endif %}
        {{ return(value | string) }}
    {% elif kind in ('date', 'timestamp', 'timestamptz') %}
        {{ return(airlock.timestamp(value, kind)) }}
    {% endif %}
    {{ return(airlock.literal(value)) }}
{% endmacro %}

{# "between 1 and 3", "at least 1" or "at most 3". #}
{% macro _range_words(min, max) %}
    {% if min is none and max is none %}
        {% do airlock._refuse('This rule needs `min`, `max` or both.') %}
    {% elif min is number and max is number and min > max %}
        {% do airlock._refuse('min (%s) is above max (%s).' % (min, max)) %}
    {% endif %}
    {{ return('at most ' ~ max if min is none else 'at least ' ~ min if max is none else 'between %s and %s' % (min, max)) }}
{% endmacro %}

{# The name of the table that a rule's argument refers to. #}
{% macro _name_of(relation, argument) %}
    {{ return(airlock._names_of(relation, argument) | last if relation else argument) }}
{% endmacro %}

{% macro _seconds_in(name, duration) %}
    {% set units = {'second': 1, 'minute': 60, 'hour': 3600, 'day': 86400, 'week': 604800} %}
    {% set found = modules.re.fullmatch('(\\d+) *(%s)s?' % units | join('|'), duration | string) %}
    {% if not found %}
        {% do airlock._refuse('%s is a length of time such as "15 minutes" or "2 days", not %r.' % (name, duration)) %}
    {% endif %}
    {{ return(found[1] | int * units[found[2]] if found else 0) }}
{% endmacro %}

{% macro _check_is_time(relation, name) %}
    {% if airlock._kind_of(relation, name) in ('number', 'double', 'boolean', 'time') %}
        {% do airlock._refuse('%s is not a date or timestamp. Make one of it in a model, and put the rule there.' % name) %}
    {% endif %}
{% endmacro %}

{% macro _on_one_line(expression) %}
    {{ return((expression | string).split() | join(' ')) }}
{% endmacro %}

{# What follows `from` for those rows of another table that meet a condition, if there is one. #}
{% macro _rows_where(relation, condition) %}
    {{ return('(select * from %s where %s) as chosen' % (relation, airlock._enclosed(condition)) if condition else relation) }}
{% endmacro %}

{% macro _refuse_superseded(relation, argument) %}
    {% if airlock._mode_of(airlock._parent_at(relation)) != 'append' %}
        {% do airlock._refuse('%s also holds superseded rows. Look in a model that selects it through airlock.passed.'
            % airlock._name_of(relation, argument)) %}
    {% endif %}
{% endmacro %}
