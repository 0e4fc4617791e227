{# Keeping builds from working on the same tables at once. #}

{# Whether a lock makes sure that no other build has touched this target's tables. #}
{% macro _is_only_build() %}
    {{ return(airlock._engine_locks_builds() or (airlock._has_python() and airlock._python_locks_builds())) }}
{% endmacro %}

{# dbt closes each connection between nodes, so only Python can hold a lock for a whole build. Where the engine can, it
   keeps out only those that would read what this one `writes`, or write what it `reads`. #}
{% macro _keep_other_builds_out(writes=[], reads=[]) %}
    {% if airlock._has_python() and not airlock._engine_locks_builds() %}
        {% set locked = airlock._ask_python('lock', {'writes': writes, 'reads': reads}) %}
        {% if 'error' in locked %}
            {% do airlock._refuse(locked.error) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro _let_other_builds_in() %}
    {% if airlock._has_python() and not airlock._engine_locks_builds() %}
        {% do airlock._ask_python('unlock') %}
    {% endif %}
{% endmacro %}
