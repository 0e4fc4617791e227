{# Runs that judge, but must not publish. #}

{% macro _is_check_only() %}
    {{ return(airlock._flag(var('airlock_check_only', false)) != false or airlock._experiment() is not none) }}
{% endmacro %}

{# What the `airlock` command wants of a build that it runs in scratch space; none in any other run. #}
{% macro _experiment() %}
    {{ return(var('airlock_experiment', none)) }}
{% endmacro %}

{# Whether this build has no rows, and is only there to give `airlock check` its SQL. #}
{% macro _compiles_checks() %}
    {{ return((airlock._experiment() or {}).get('checks', false)) }}
{% endmacro %}

{# Whether that command has copied this table from another engine. #}
{% macro _is_fetched(node) %}
    {{ return(node.unique_id in (airlock._experiment() or {}).get('fetched', [])) }}
{% endmacro %}

{% macro _other_files() %}
    {% set files = var('airlock_files', {}) %}
    {{ return(files if files is mapping else {files | string: none}) }}
{% endmacro %}

{# A name may start with its seed's, which matters to a file that the store keeps. #}
{% macro _forgotten_files() %}
    {% set names = airlock._forgotten_as_written() %}
    {% set seeds = airlock._tables_where('resource_type', ['seed']) | map(attribute='alias') | list if names %}
    {% for written in names | list if written.partition('/')[0] in seeds %}
        {% do names.append(written.partition('/')[2]) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{% macro _forgotten_as_written() %}
    {{ return(airlock._as_list(var('airlock_forget_files', none)) | map('string') | list) }}
{% endmacro %}

{# Why this run's data is not the real thing, if it is not. Its failures then leave `quarantine_open` alone. #}
{% macro _trial_reason() %}
    {% if airlock._builds_no_rows() %}
        {{ return('--empty builds no rows') }}
    {% elif airlock._builds_a_sample() %}
        {{ return('--sample leaves rows out') }}
    {% elif airlock._is_check_only() %}
        {{ return('airlock_check_only is set') }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
