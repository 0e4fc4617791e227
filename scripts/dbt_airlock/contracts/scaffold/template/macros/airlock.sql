{# dbt uses a package's seed loader only when the project hands over to it. #}
{% materialization seed, default %}
    {{ return(airlock.materialization_seed_default()) }}
{% endmaterialization %}

{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ airlock.plain_schema_name(custom_schema_name) }}
{%- endmacro %}
