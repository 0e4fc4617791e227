{% macro duckdb__has_plugin() %}
    {{ return('dbt_airlock.plugin' in (target.plugins or []) | map(attribute='module')) }}
{% endmacro %}

{% macro duckdb__plugin_message() %}
    {{ return('Loading files needs the dbt-airlock Python package, and this in the target of profiles.yml: '
        ~ 'plugins: [{module: dbt_airlock.plugin}]') }}
{% endmacro %}

{% macro duckdb__ask_plugin(request) %}
    {% set reply = [] %}
    {% do adapter.add_query('select ? as airlock_' ~ request.airlock, auto_begin=false, bindings=[dict(request, reply=reply)]) %}
    {{ return(reply[0]) }}
{% endmacro %}

{# A target with a schema of its own must not move production's LATEST. #}
{% macro duckdb__output_folder() %}
    {% set plugin = target.plugins | selectattr('module', 'eq', 'dbt_airlock.plugin') | first %}
    {{ return((plugin.config or {}).get('output', '' if target.schema == 'main' else 'targets/' ~ target.name)) }}
{% endmacro %}
