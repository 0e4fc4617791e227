{# `airlock rollback` and `airlock prune`. #}

{% macro _ledger_for_upkeep(dataset_name) %}
    {% do airlock._dataset_named(dataset_name) %}
    {% if not airlock._delivers_files() %}
        {% do airlock._refuse('This command works on delivered files, and this target delivers none.') %}
    {% endif %}
    {% do airlock._keep_other_builds_out() %}
    {{ return(airlock._page_of_ledger(airlock._result_of(airlock._open_ledger()), dataset_name)) }}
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
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set tables = airlock._result_of(airlock._ask_python('read_version',
        {'dataset': dataset_name, 'version': version})) %}
    {% set places = airlock._places(ledger) %}
    {% for table in tables %}
        {% set place = airlock._published(places.get((dataset_name, table.name | lower), table.name)) %}
        {% do table.update(place=place.identifier, staged=airlock._staged(place.identifier), has_constraints=false,
            grants={}, like={'database': place.database, 'schema': place.schema, 'alias': place.identifier}) %}
    {% endfor %}
    {% set names = tables | map(attribute='place') | list %}
    {% set standing = airlock._records('select table_name, dataset from (%s) as standing'
        % airlock._standing_publications(ledger)) %}
    {% set others = standing | rejectattr('dataset', 'eq', dataset_name) | map(attribute='table_name') | map('lower') | list %}
    {% for name, is_own in airlock._fetch('select name, is_own from (%s) as occupants' % airlock._occupants(ledger, names))
           if not is_own or name | lower in others %}
        {% do airlock._result_of({'error': '%s is no longer a table of %s, so it is left alone. Nothing was rolled back.'
            % (airlock._as_typed(airlock._published(name)), dataset_name)}) %}
    {% endfor %}

    {# The rows name the run that made the version, so that its files count as delivered again. #}
    {% set made_by = airlock._fetch("select run_id from %s where %s and status = 'published' and version = %s "
        % (ledger.runs, of_dataset, airlock.literal(version)) ~ 'order by recorded_at desc limit 1') %}
    {% set as_of_that_run = dict(ledger, stamp=ledger.stamp | replace(invocation_id, made_by[0][0] if made_by else invocation_id)) %}
    {% set retired = [] %}
    {% for name in standing | selectattr('dataset', 'eq', dataset_name) | map(attribute='table_name')
           if name | lower not in names | map('lower') %}
        {% do retired.append(name) %}
    {% endfor %}
    {% set to_drop = airlock._fetch('select name from (%s) as occupants where is_own' % airlock._occupants(ledger, retired)) %}
    {% do airlock._stage_version(dataset_name, version, tables) %}
    {% set swap = airlock._swap({'name': dataset_name}, tables, to_drop | map('first') | list) %}
    {% do airlock._transact(airlock._dropping_staged(tables) if 'error' in swap else []) %}
    {% set statements = airlock._result_of(swap)
        + airlock._recording_publications(as_of_that_run, version, tables, retired)
        + airlock._appending(ledger, 'interventions', [['rollback', version, reason, none]]) %}
    {% set rollback = {'version': version, 'reason': reason, 'at': run_started_at.isoformat(), 'is_complete': false} %}
    {{ return(airlock._last_job('roll_back', {'dataset': dataset_name, 'rollback': rollback, 'statements': statements})) }}
{% endmacro %}

{# Copy a version's tables from its files to their `staged` names. #}
{% macro _stage_version(dataset_name, version, tables) %}
    {% do airlock._transact(airlock._new_schema(airlock._published('any'))) %}
    {% for table in tables %}
        {% do airlock._result_of(airlock._ask_python('stage_table', {
            'dataset': dataset_name, 'version': version, 'table': table.name,
            'database': table.staged.database, 'schema_name': table.staged.schema, 'name': table.staged.identifier})) %}
        {% do airlock._result_of(airlock._attempt(airlock._retyping(table))) %}
    {% endfor %}
{% endmacro %}

{% macro _end_rollback(dataset_name) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set statements = airlock._appending(ledger, 'interventions', [['rollback --end', none, none, none]]) %}
    {{ return(airlock._last_job('roll_back', {'dataset': dataset_name, 'rollback': none, 'statements': statements})) }}
{% endmacro %}

{% macro _prune(dataset_name, keep, is_dry_run) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set published = airlock._fetch("select version from %s where %s and status = 'published' order by recorded_at"
        % (ledger.runs, of_dataset)) %}
    {% set in_tables = airlock._fetch(
        'select version from (%s) as standing where %s' % (airlock._standing_publications(ledger), of_dataset)) %}
    {{ return(airlock._last_job('prune', {
        'dataset': dataset_name, 'keep': keep, 'is_dry_run': is_dry_run,
        'published': published | map('first') | list, 'in_tables': in_tables | map('first') | list})) }}
{% endmacro %}

{% macro _last_job(job, request) %}
    {% set result = airlock._result_of(airlock._ask_python(job, request)) %}
    {% do airlock._let_other_builds_in() %}
    {{ return(result) }}
{% endmacro %}
