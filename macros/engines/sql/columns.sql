{# A relation's columns, and SQL about them. #}

{# {name: contract type}. Empty while parsing, and while compiling a project that was never built. #}
{% macro _columns(relation) %}
    {% set columns = {} %}
    {% if not execute %}
        {{ return(columns) }}
    {% endif %}
    {% for name in modules.re.findall('__dbt__cte__(\\w+)', relation | string) %}
        {% do airlock._refuse_ephemeral(name) %}
    {% endfor %}
    {% if airlock._may_read_tables() %}
        {% set described = airlock._describe(airlock._with_batches(relation)) %}
    {% else %}
        {% set found = adapter.get_columns_in_relation(
            airlock._relation_of(airlock._subject()) if relation is string else relation) %}
        {% set described = zip(found | map(attribute='name'), found | map(attribute='dtype')) %}
    {% endif %}
    {% set types = {} %}
    {% for name, type in described %}
        {% if type not in types %}
            {% do types.update({type: airlock._contract_type(type)}) %}
        {% endif %}
        {% do columns.update({name: types[type]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro _refuse_ephemeral(name) %}
    {% do airlock._refuse('%s is ephemeral, and a rule needs a table or a view. Give it `materialized: view`, ' % name
        ~ 'or put the rule on a model that selects from it.') %}
{% endmacro %}

{% macro _column_names(relation) %}
    {{ return(airlock._driver_columns(airlock._with_batches(relation)) | map('first') | list) }}
{% endmacro %}

{# The columns that are the user's, not Airlock's bookkeeping. A join may have numbered a second `_row_id`. #}
{% macro _data_columns(columns) %}
    {% set bookkeeping = '(_row_id|_batch)([_:]\\d+)?|_airlock_.*' %}
    {% set names = [] %}
    {% for name in columns if not (name.startswith('_') and modules.re.fullmatch(bookkeeping, name)) %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# The same as {name: type}. #}
{% macro _data_types(columns) %}
    {{ return(dict(columns | items | selectattr(0, 'in', dict.fromkeys(airlock._data_columns(columns))))) }}
{% endmacro %}

{# A column's name, quoted. #}
{% macro column(name) %}
    {{ return(airlock._quote(airlock._unquoted(name))) }}
{% endmacro %}

{# dbt has already quoted the name of a column that has `quote: true`. #}
{% macro _unquoted(name) %}
    {% set name = name | string %}
    {{ return(name[1:-1] if name | length > 2 and name[0] == name[-1] == '"' else name) }}
{% endmacro %}

{% macro _column_list(names, alias=none) %}
    {%- for name in names %}{{ alias ~ '.' if alias }}{{ airlock.column(name) }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{# The columns that a SQL expression mentions. #}
{% macro _columns_in(expression, columns) %}
    {% set code = modules.re.sub("'[^']*'|--[^\\n]*", '', expression | string) | lower %}
    {% set words = dict.fromkeys(modules.re.findall('\\w+', code)) %}
    {% set names = [] %}
    {% for name in airlock._data_columns(columns)
           if name | lower in words or (not name.isidentifier() and name | lower in code) %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
