{% macro duckdb__has_plugin() %}
    {{ return('dbt_airlock.plugin' in (target.plugins or []) | map(attribute='module')) }}
{% endmacro %}

{% macro duckdb__ask_plugin(action, request) %}
    {% set reply = [] %}
    {% set envelope = dict(request, airlock=action, protocol=1, reply=reply, output=airlock._output_folder(),
                           project_dir=invocation_args_dict.project_dir) %}
    {% do adapter.add_query('select ? as airlock_' ~ action, auto_begin=false, bindings=[envelope]) %}
    {{ return(reply[0]) }}
{% endmacro %}

{# Where reports/ and deliveries/ go. A target with a schema of its own must not move production's LATEST. #}
{% macro _output_folder() %}
    {% set plugin = target.plugins | selectattr('module', 'eq', 'dbt_airlock.plugin') | first %}
    {{ return((plugin.config or {}).get('output', '' if target.schema == 'main' else 'targets/' ~ target.name)) }}
{% endmacro %}
