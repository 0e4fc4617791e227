{# The names of Airlock's two schemas. #}

{% macro _published(name) %}
    {{ return(airlock._in_schema('published', name)) }}
{% endmacro %}

{% macro _in_schema(kind, name) %}
    {{ return(api.Relation.create(target.get('database'), airlock._schema_for(kind), name, type='table')) }}
{% endmacro %}

{# The name of the schema `audit` or `published`. A project's macro may put everything among the models, as
   generate_schema_name_for_env does outside production. Airlock then adds the name itself. #}
{% macro _schema_for(kind) %}
    {% set stated, node = var('airlock_schemas', none), airlock._hook_node() %}
    {% set wanted = (stated.get(kind) or kind) | string if stated is mapping else kind %}
    {% set named = generate_schema_name(wanted, node) | trim %}
    {% set is_ignored = named != wanted and named == generate_schema_name(none, node) | trim %}
    {{ return(named ~ '_' ~ wanted if is_ignored else named) }}
{% endmacro %}

{# A relation as people would type it. #}
{% macro _as_typed(relation) %}
    {{ return(relation.schema ~ '.' ~ relation.identifier) }}
{% endmacro %}

{# For generate_schema_name: plain `audit` and `published` on DuckDB's default schema, dbt's prefix elsewhere. #}
{% macro plain_schema_name(custom_schema_name) %}
    {%- if custom_schema_name is none -%}
        {{ target.schema }}
    {%- else -%}
        {{ target.schema ~ '_' if target.schema != 'main' }}{{ custom_schema_name | trim }}
    {%- endif -%}
{% endmacro %}
