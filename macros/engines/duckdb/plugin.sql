{% macro duckdb__has_python() %}{{ return(airlock._profile_plugin() is not none) }}{% endmacro %}
{% macro duckdb__ask_python(request) %}{{ return(airlock._ask_profile_plugin(request)) }}{% endmacro %}
{% macro duckdb__delivers_files() %}{{ return(airlock._has_python()) }}{% endmacro %}

{% macro duckdb__how_to_get_python() %}
    {{ return('Loading files needs the dbt-airlock Python package, and this in the target of profiles.yml: '
        ~ 'plugins: [{module: dbt_airlock.plugin}]') }}
{% endmacro %}
