{# `airlock rollback`, `airlock prune` and `airlock store`. #}

{% macro _ledger_for_upkeep(dataset_name) %}
    {% do airlock._dataset_named(dataset_name) %}
    {% if not airlock._delivers_files() %}
        {% do airlock._refuse('This command works on delivered files, and this target delivers none.') %}
    {% endif %}
    {% do airlock._keep_other_builds_out() %}
    {% set ledger = airlock._result_of(airlock._open_ledger()) %}
    {% do airlock._meet_the_store([], ledger) %}
    {% do airlock._keep_histories([dataset_name], ledger) %}
    {{ return(airlock._page_of_ledger(ledger, dataset_name)) }}
{% endmacro %}

{# Give the deliveries of these datasets, or of all, what the ledger knows of their versions' times. #}
{% macro _keep_histories(names=none, ledger=none) %}
    {% set ledger = ledger or airlock._result_of(airlock._open_ledger()) %}
    {% for name in (names or airlock._dataset_names()) if airlock._delivers_files() and airlock._is_plain_name(name) %}
        {% do airlock._result_of(airlock._ask_python('keep_history',
            {'dataset': name, 'history': airlock._history_of(ledger, name)})) %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro _result_of(reply) %}
    {% if 'error' in reply %}
        {% do airlock._let_other_builds_in() %}
        {% do airlock._refuse(reply.error) %}
    {% endif %}
    {{ return(reply.result) }}
{% endmacro %}

{# Put a delivered version's tables back, and make LATEST name it. #}
{% macro _roll_back(dataset_name, version, reason) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set statements = airlock._result_of(airlock._restoring(ledger, dataset_name, version))
        + airlock._appending(ledger, 'interventions', [['rollback', version, reason, none]]) %}
    {% set rollback = {'version': version, 'reason': reason, 'at': run_started_at.isoformat(), 'is_complete': false} %}
    {{ return(airlock._last_job(ledger, 'roll_back', {'dataset': dataset_name, 'rollback': rollback, 'statements': statements})) }}
{% endmacro %}

{% macro _end_rollback(dataset_name) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set statements = airlock._appending(ledger, 'interventions', [['rollback --end', none, none, none]]) %}
    {{ return(airlock._last_job(ledger, 'roll_back', {'dataset': dataset_name, 'rollback': none, 'statements': statements})) }}
{% endmacro %}

{% macro _prune(dataset_name, keep, is_dry_run) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set published = airlock._fetch("select version from %s where %s and status = 'published' order by recorded_at"
        % (ledger.runs, of_dataset)) %}
    {% set in_tables = airlock._fetch(
        'select version from (%s) as standing where %s' % (airlock._standing_publications(ledger), of_dataset)) %}
    {{ return(airlock._last_job(ledger, 'prune', {
        'dataset': dataset_name, 'keep': keep, 'is_dry_run': is_dry_run,
        'published': published | map('first') | list, 'in_tables': in_tables | map('first') | list})) }}
{% endmacro %}

{% macro _last_job(ledger, job, request) %}
    {% set result = airlock._result_of(airlock._ask_python(job, request)) %}
    {% set unkept = airlock._keep_ledger(ledger) if not request.is_dry_run %}
    {% do airlock._let_other_builds_in() %}
    {% do airlock._refuse(unkept) if unkept %}
    {{ return(result) }}
{% endmacro %}

{# The ledger's tables in today's format. The store is not set up yet, so this does not come through `_answer`. #}
{% macro _ledger_to_move() %}
    {% do airlock._reply(airlock._relations_of_ledger(airlock._result_of(airlock._open_ledger()))) %}
{% endmacro %}
