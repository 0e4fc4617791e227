{# The two ways from Jinja to Airlock's Python. #}

{# The dbt-duckdb plugin's entry in the profile, if it has one. #}
{% macro _profile_plugin() %}
    {{ return((target.plugins or []) | selectattr('module', 'eq', 'dbt_airlock.plugin') | first | default(none)) }}
{% endmacro %}

{# The plugin's cursor answers a request that is bound to a statement. #}
{% macro _ask_profile_plugin(request) %}
    {% set reply = [] %}
    {% do adapter.add_query('select ? as airlock_' ~ request.job, auto_begin=false,
        bindings=[{'airlock': request, 'reply': reply}]) %}
    {{ return(reply[0]) }}
{% endmacro %}

{# What the Python package adds to Jinja on every adapter, if it is installed. #}
{% macro _python_module() %}
    {{ return(modules.get('airlock')) }}
{% endmacro %}

{# Hand a value to the `airlock` command that started this dbt run, in its own process. #}
{% macro _reply(value) %}
    {% if not airlock._python_module() %}
        {% do airlock._refuse('This answers the `airlock` command, and needs the dbt-airlock Python package.') %}
    {% endif %}
    {% do airlock._python_module().reply(value) %}
{% endmacro %}

{# Tell `airlock status` which datasets this build has yet to finish. `every` lists the project's datasets. #}
{% macro _note_unfinished(names, every=none) %}
    {% if airlock._python_module() %}
        {% do airlock._python_module().note_unfinished(names, every) %}
    {% endif %}
{% endmacro %}

{# Have dbt exit 1 though nothing failed. False if only a failing statement can. #}
{% macro _exits_with_1() %}
    {{ return(airlock._can_explain() and airlock._python_module().exit_with_1()) }}
{% endmacro %}

{% macro _can_explain() %}
    {{ return('explain' in (airlock._python_module() or {})) }}
{% endmacro %}

{# Have Python put facts into words. Returns {'result': ...} or {'error': message}. #}
{% macro _explain(job, subject, facts) %}
    {{ return(airlock._python_module().explain(job, subject, facts)) }}
{% endmacro %}
