{# `dbt retry` calls itself a build, but makes no selection. #}
{% macro _is_retry() %}
    {{ return(not selected_resources or modules.re.match('dbt (-\\S+ )*retry\\b', flags.INVOCATION_COMMAND) is not none) }}
{% endmacro %}

{# Why this run's data is not the real thing, if it is not. Its failures then leave `quarantine_open` alone. #}
{% macro _trial_reason() %}
    {% if flags.EMPTY %}
        {{ return('--empty builds no rows') }}
    {% elif invocation_args_dict.get('sample') %}
        {{ return('--sample leaves rows out') }}
    {% elif var('airlock_check_only', false) | string | lower not in ('false', '0', 'none') %}
        {{ return('airlock_check_only is set') }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# Why this run cannot publish the dataset whatever its rules say, if it cannot. #}
{% macro _cannot_publish(dataset, outcomes) %}
    {% if dataset.name is none %}
        {{ return('no model with meta.airlock.publish depends on them') }}
    {% elif flags.WHICH != 'build' %}
        {{ return('only `dbt build` publishes') }}
    {% elif airlock._is_retry() %}
        {{ return('a retry runs only part of a build') }}
    {% elif airlock._trial_reason() %}
        {{ return(airlock._trial_reason()) }}
    {% endif %}
    {% set left_out = [] %}
    {% for node in dataset.nodes + dataset.rules
           if node.resource_type != 'source' and not airlock._is_ephemeral(node) and node.config.enabled
           and node.unique_id not in selected_resources and node.unique_id not in outcomes %}
        {% do left_out.append(node.name) %}
    {% endfor %}
    {{ return('the selection leaves out ' ~ airlock._some(left_out) if left_out else none) }}
{% endmacro %}

{% macro _was_built(node, outcomes) %}
    {{ return(node.unique_id in outcomes and outcomes[node.unique_id].status | string == 'success') }}
{% endmacro %}
