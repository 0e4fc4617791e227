{# SQL that may fail through no fault of Airlock's. Jinja cannot catch an error, so Python does where it is there:
   one dataset's failure must not end the hook for the next. Each returns {'result': ...} or {'error': message}. #}

{% macro _first_row(query, may_fail) %}
    {% if may_fail and airlock._has_python() %}
        {{ return(airlock._ask_python('first_row', {'query': query})) }}
    {% endif %}
    {{ return({'result': airlock._fetch(query)[0]}) }}
{% endmacro %}

{% macro _attempt(statements) %}
    {% if airlock._has_python() %}
        {{ return(airlock._ask_python('transact', {'statements': statements})) }}
    {% endif %}
    {% do airlock._transact(statements) %}
    {{ return({'result': none}) }}
{% endmacro %}

{# A view, or a source that may be one, runs its own SQL when it is read. #}
{% macro _may_fail_to_read(node) %}
    {{ return(node.config.get('materialized') not in ('table', 'seed', 'incremental', 'snapshot')) }}
{% endmacro %}

{# Run statements, all or none. The transaction is Airlock's own, so it holds where dbt's are switched off. #}
{% macro _transact(statements) %}
    {% for statement in (airlock._as_transaction(statements) if statements else []) %}
        {% do airlock._cursor(statement) %}
    {% endfor %}
{% endmacro %}
