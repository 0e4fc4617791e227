{# Recording a run. Each part reads what it needs and returns statements, which are then run as one transaction. #}

{% macro _record(dataset) %}
    {% do airlock._add_run_time_facts(dataset) %}
    {% do airlock._mark_tried_nodes(dataset) if dataset.nodes | rejectattr('was_built') | list %}
    {% set steps = airlock._steps(dataset) %}
    {% set results = airlock._results(dataset, steps) %}
    {% set has_failures = results | selectattr('counts') | list or dataset.nodes | selectattr('dismissed') | list %}
    {% set holds = airlock._holds(dataset, results) if has_failures else [] %}
    {% set failures = airlock._recording_failures(dataset, results) + airlock._recording_dismissals(dataset, holds)
        + airlock._recording_holds(dataset.ledger, holds) if has_failures else [] %}
    {% do airlock._transact(
        airlock._recording_nodes(dataset)
        + airlock._recording_edges(dataset, steps)
        + airlock._recording_builds(dataset.ledger, dataset.nodes + dataset.unit_tests)
        + airlock._recording_steps(dataset, steps)
        + airlock._recording_results(dataset, results)
        + failures
        + airlock._recording_measurements(dataset)
        + airlock._recording_batches(dataset, steps)
        + airlock._recording_files(dataset)) %}
    {{ return({'steps': steps, 'results': results, 'holds': holds, 'has_failures': has_failures}) }}
{% endmacro %}

{# A node `is_tried` while it holds an earlier trial's data, or was built from one that does. #}
{% macro _mark_tried_nodes(dataset) %}
    {% set tried = airlock._last_built_by_trial(
        dataset.ledger, dataset.nodes | rejectattr('was_built') | map(attribute='unique_id')) %}
    {% for node in dataset.nodes if tried %}
        {% if (node.was_built or node.is_ephemeral) and node.parents | select('in', tried) | list %}
            {% do tried.append(node.unique_id) %}
        {% endif %}
        {% do node.update(is_tried=node.unique_id in tried) %}
    {% endfor %}
{% endmacro %}

{% macro _recording_nodes(dataset) %}
    {% set published = dataset.tables | map(attribute='unique_id') | list %}
    {% set rows = [] %}
    {% for node in dataset.nodes %}
        {% do rows.append([
            node.unique_id, node.name, node.resource_type, node.config.get('materialized'), node.schema, node.alias,
            node.unique_id in published, node.is_loaded, node.is_loaded and 'files' in node.settings,
            none, none, false, not node.is_ephemeral and node.resource_type != 'source',
            airlock._mode_of(node) | string,
            airlock._max_shrink(node) if node.is_loaded or node.unique_id in published else none]) %}
    {% endfor %}
    {% for rule in dataset.rules %}
        {# Another package's test that only warns may be dropped by dbt without stopping anything. #}
        {% do rows.append([
            rule.unique_id, rule.name, 'test', none, none, none, false, false, false, rule.subject_id, rule.rule_type,
            airlock._keeps_rows_out(rule), rule.config.enabled or rule.is_rule or rule.on_fail == 'stop', none, none]) %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'nodes', rows)) }}
{% endmacro %}

{% macro _recording_builds(ledger, nodes) %}
    {% set is_trial = airlock._trial_reason() is not none %}
    {% set rows = [] %}
    {% for node in nodes if node.status != 'not_selected' %}
        {% do rows.append([node.unique_id, node.name, node.resource_type, node.status, node.message or none,
                           is_trial or node.is_tried or false, node.was_loaded or false]) %}
    {% endfor %}
    {{ return(airlock._appending(ledger, 'builds', rows)) }}
{% endmacro %}

{# The batches of each table that files were loaded into, or that a rule may hold batches or has set rows aside of. #}
{% macro _recording_batches(dataset, steps) %}
    {% set ledger = dataset.ledger %}
    {% set statements = [] %}
    {% set thinned = steps | selectattr('set_aside') | map(attribute='id') | list %}
    {% for node in dataset.nodes if node.was_loaded or (airlock._may_hold_batches(node) and not node.is_unreadable)
           or node.dismissed or (node.unique_id in thinned and '_batch' in airlock._column_names(airlock._rows_of(node))) %}
        {% do statements.append('insert into %s select %s, counted.* from (%s) as counted'
            % (ledger.batches, ledger.stamp, airlock._batches_seen(ledger, node))) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{% macro _batches_seen(ledger, node) %}
    select
        {{ airlock._text(airlock.literal(node.name)) }} as table_name, batch, row_count,
        batch in (
            select batch from {{ ledger.quarantine }}
            where {{ ledger.here }} and action in ('hold_batch', 'dismissed') and batch is not null
        ) as is_held
    from (
        select {{ airlock._batch_name('_batch') }} as batch, count(*) as row_count
        from {{ airlock._rows_of(node) }}
        group by _batch
    ) as batches
{% endmacro %}

{# The decision, and each problem that led to it. #}
{% macro _recording_run(dataset, report, problems) %}
    {% set rows = [] %}
    {% for problem in problems %}
        {% do rows.append([problem.reason, problem.subject, problem.message]) %}
    {% endfor %}
    {% set run = [airlock._ledger_format(), report.command, report.status, report.outcome, report.version,
                  report.fingerprint, tojson(report)] %}
    {{ return(airlock._appending(dataset.ledger, 'problems', rows) + airlock._appending(dataset.ledger, 'runs', [run])) }}
{% endmacro %}
