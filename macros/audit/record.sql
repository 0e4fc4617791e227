{# Append this run's results, failures and measurements for a dataset. Returns an entry for each rule. #}
{% macro _record(dataset, outcomes) %}
    {% set entries, rows, examined = [], [], {} %}
    {% set compiled = {} %}
    {% set is_trial = airlock._trial_reason() is not none %}
    {% for test in dataset.rules %}
        {% set entry = airlock._record_rule(dataset, test, outcomes.get(test.unique_id), examined) %}
        {% set code = test.unique_id in outcomes and outcomes[test.unique_id].node.compiled_code | default('', true) %}
        {% do entries.append(entry) %}
        {% do compiled.update({local_md5(code): code} if code else {}) %}
        {% do rows.append([entry.name, entry.id, entry.type, entry.table, entry.action, entry.status, entry.failures,
                           entry.rows_examined, entry.message, is_trial, local_md5(code) if code else none]) %}
    {% endfor %}
    {% do airlock._append('results', dataset, rows) %}
    {% set known = dict.fromkeys(airlock._fetch('select sql_hash from ' ~ airlock.audit_table('rule_sql')) | map('first')) %}
    {% do airlock._append('rule_sql', dataset, compiled | items | rejectattr(0, 'in', known) | list) %}
    {% do airlock._record_batches(dataset, outcomes, entries) %}
    {{ return(entries) }}
{% endmacro %}

{% macro _record_rule(dataset, test, result, examined) %}
    {% set subject = airlock._subject(test) %}
    {% set settings = airlock._settings(test) %}
    {% set status = result.status | string if result else 'not_selected' %}
    {% set entry = {
        'name': test.name, 'id': test.unique_id, 'type': (test.get('test_metadata') or {}).get('name', 'singular'),
        'table': subject.name, 'action': airlock._on_fail(test), 'status': status,
        'claim': test.get('_airlock_claim') or settings.get('claim') or settings.get('reason') or test.description or test.name,
        'where': test.config.where if test.get('test_metadata') else none, 'mostly': settings.get('mostly', 1),
        'description': test.description, 'is_measured': settings.get('is_measured', false), 'measured_count': 0,
        'failures': 0, 'failed_batches': [], 'rows_examined': none, 'message': none,
        'blocks': status == 'fail', 'findings': [], 'measurements': []} %}
    {% if not test.config.enabled %}
        {% do entry.update({'status': 'error', 'blocks': 'on_fail' in settings or entry.action == 'stop',
            'message': 'it refers to a model or seed that is missing or disabled. If that is a baseline, run `airlock freeze`. '
                ~ 'If it is there now, build once with --no-partial-parse.'}) %}
    {% elif status == 'error' %}
        {% do entry.update({'message': airlock._cause(result.message), 'blocks': true}) %}
    {% elif status in ('pass', 'warn', 'fail') %}
        {# A rule that was skipped keeps an earlier run's stored rows, so only these are read. #}
        {% do entry.update({'failures': result.failures or 0, 'rows_examined': airlock._rows_examined(test, subject, examined)}) %}
        {% if test.config.store_failures and (result.failures or settings.get('mostly') != 1 or 'hold_batch' in settings.actions) %}
            {% do airlock._quarantine(dataset, test, subject, entry) %}
        {% endif %}
        {% if entry.rows_examined == 0 and status == 'pass' and not airlock._rule_type(test) %}
            {% do entry.update({'status': 'not_judged'}) %}
        {% endif %}
        {% do airlock._record_measurements(dataset, test, result.node.compiled_code) %}
    {% endif %}
    {{ return(entry) }}
{% endmacro %}

{% macro _rows_examined(test, subject, examined) %}
    {% if airlock._is_ephemeral(subject) %}
        {{ return(none) }}
    {% endif %}
    {% set where = test.get('test_metadata') and test.config.where %}
    {% set query = 'select count(*) from %s where %s' % (subject.relation_name, '1 = 0' if flags.EMPTY else where or '1 = 1') %}
    {% if query not in examined %}
        {% do examined.update({query: airlock._attempt(query).get('result', [none])[0]}) %}
    {% endif %}
    {{ return(examined[query]) }}
{% endmacro %}

{% macro _record_measurements(dataset, test, compiled_code) %}
    {% set measuring, marker, judging = compiled_code.rpartition(airlock._measured_marker()) %}
    {% if marker %}
        {% set insert %}
            insert into {{ airlock.audit_table('measurements') }}
            {{ measuring }}
            select {{ airlock._stamp(dataset) }}, {{ airlock.literals([test.name, test.unique_id]) }},
                _batch, column_name, label, measure, measured, min_allowed, max_allowed, outcome, not_judged
            from _airlock_measured
        {% endset %}
        {% do airlock._execute([insert]) %}
    {% endif %}
{% endmacro %}

{# The batches of each table that files were loaded into, or that a rule may hold batches of. #}
{% macro _record_batches(dataset, outcomes, entries) %}
    {% set holding = entries | selectattr('action', 'eq', 'hold_batch')
        | selectattr('status', 'in', ['pass', 'warn', 'fail', 'not_judged']) | map(attribute='table') | list %}
    {% for node in dataset.nodes if airlock._was_loaded(node, outcomes) or node.name in holding %}
        {% set insert %}
            insert into {{ airlock.audit_table('batches') }}
            select {{ airlock._stamp(dataset) }}, {{ airlock.literal(node.name) }}, batch, row_count, batch in (
                select batch from {{ airlock.audit_table('quarantine') }}
                where {{ airlock._of_this_run(dataset) }} and action = 'hold_batch' and batch is not null
            )
            from (
                select {{ airlock._batch_name('_batch') }} as batch, count(*) as row_count from {{ node.relation_name }} group by _batch
            ) as batches
        {% endset %}
        {% do airlock._execute([insert]) %}
    {% endfor %}
{% endmacro %}

{% macro _record_run(dataset, report) %}
    {% do airlock._append('runs', dataset, [[airlock._audit_format(), report.command, report.status, report.outcome,
                                             report.version, report.fingerprint, tojson(report)]]) %}
{% endmacro %}
