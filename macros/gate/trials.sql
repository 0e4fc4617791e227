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

{% macro _other_files() %}
    {% set files = var('airlock_files', {}) %}
    {{ return(files if files is mapping else {files | string: none}) }}
{% endmacro %}

{% macro _forgotten_files() %}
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

{# Whether this run publishes the dataset if all is well, or is a trial of the very files that would be published. #}
{% macro _stands_for_a_publication(dataset) %}
    {% set is_plain_trial = airlock._trial_reason() == 'airlock_check_only is set' and airlock._experiment() is none %}
    {{ return(dataset.name and (not airlock._cannot_publish(dataset) or (is_plain_trial and not airlock._other_files()))) }}
{% endmacro %}

{# Why this run cannot publish the dataset whatever its rules say, if it cannot. #}
{% macro _cannot_publish(dataset) %}
    {% if dataset.name is none %}
        {{ return('no model with meta.airlock.publish depends on them') }}
    {% elif airlock._trial_reason() or 'stale' in dataset %}
        {{ return(airlock._trial_reason()) }}
    {% elif airlock._is_retry() %}
        {{ return('a retry runs only part of a build, so follow it with `dbt run-operation airlock.publish`') }}
    {% elif airlock._command() != 'build' %}
        {{ return('only `dbt build` and `dbt run-operation airlock.publish` publish') }}
    {% endif %}
    {% set left_out = (dataset.nodes + dataset.rules)
        | selectattr('status', 'eq', 'not_selected')
        | rejectattr('unique_id', 'in', airlock._selection())
        | rejectattr('resource_type', 'eq', 'source') | rejectattr('is_ephemeral') | selectattr('config.enabled')
        | map(attribute='name') | list %}
    {{ return('the selection leaves out ' ~ airlock._some(left_out) if left_out else none) }}
{% endmacro %}
