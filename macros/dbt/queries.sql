{# Running SQL on dbt's connection. Rows come from the cursor, since run_query would guess their types again. #}

{% macro _cursor(query) %}
    {{ return(adapter.add_query(query, auto_begin=false)[1]) }}
{% endmacro %}

{# The rows of a query, as lists of plain values. #}
{% macro _fetch(query) %}
    {{ return(airlock._cursor(query).fetchall() | map('list') | list) }}
{% endmacro %}

{# The rows of a query, as dicts. #}
{% macro _records(query) %}
    {% set cursor = airlock._cursor(query) %}
    {% set names = cursor.description | map('first') | list %}
    {% set records = [] %}
    {% for row in cursor.fetchall() %}
        {% do records.append(dict(zip(names, row))) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}

{# The driver's description of each column of a relation. #}
{% macro _driver_columns(relation) %}
    {{ return(airlock._cursor('select * from %s limit 0' % relation).description) }}
{% endmacro %}

{% macro _driver_connection() %}
    {{ return(adapter.add_query('select 1', auto_begin=false)[0].handle) }}
{% endmacro %}

{# Run statements in the current node's transaction, which dbt commits. #}
{% macro _execute(statements) %}
    {% for statement in statements %}
        {% do adapter.add_query(statement, auto_begin=true) %}
    {% endfor %}
{% endmacro %}

{# Leave no transaction open, whatever an earlier hook did. #}
{% macro _close_transaction() %}
    {% do airlock._execute(['select 1']) %}
    {% do adapter.commit() %}
{% endmacro %}

{# Tell dbt that a relation which it may have listed is no longer there. #}
{% macro _forget_relation(relation) %}
    {% set listed = load_cached_relation(relation) %}
    {% if listed %}
        {% do adapter.cache_dropped(listed) %}
    {% endif %}
{% endmacro %}
