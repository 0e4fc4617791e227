{# What this run found for a dataset, before the gate decides. `dbt_airlock.report` has the same shape as types. #}
{% macro _report(dataset, readers) %}
    {% set ledger = dataset.ledger %}
    {% set entries = {} %}
    {% for rule, result in zip(dataset.rules, dataset.results) %}
        {% do entries.update({rule.unique_id: dict(airlock._declared_facts(rule),
            table=result.table, status=result.status, failures=result.failures, rows_examined=result.rows_examined,
            message=result.message, blocks=false, measured_count=0, measurements=[], failed_batches=[])}) %}
    {% endfor %}
    {% set has_measured = dataset.rules | selectattr('measuring') | list %}
    {% for row in (airlock._records(airlock._reported_measurements(ledger)) if has_measured else []) %}
        {% set entry = entries[row.pop('rule_id')] %}
        {% do entry.update(measured_count=row.pop('measured_count')) %}
        {% do entry.measurements.append(row) %}
    {% endfor %}

    {% set report = {
        'format_version': airlock._ledger_format(), 'dataset': dataset.name, 'status': 'checked', 'outcome': none,
        'not_published_because': airlock._cannot_publish(dataset),
        'command': 'publish' if 'stale' in dataset else 'retry' if airlock._is_retry() else airlock._command(),
        'run_id': invocation_id, 'recorded_at': run_started_at.isoformat(),
        'version': readers.version, 'previous_version': readers.version, 'fingerprint': readers.fingerprint,
        'gone_version': readers.gone_version, 'published_schema': airlock._published('any').schema,
        'tables': [], 'delivery': none, 'output': readers.output,
        'quarantine': airlock._as_typed(ledger.quarantine if airlock._trial_reason() else ledger.quarantine_open),
        'rollback': readers.rollback, 'passed_over': airlock._passed_over(dataset),
        'problems': [], 'faults': [], 'retired_tables': [], 'rules': entries.values() | list} %}
    {% do report.update(airlock._batch_report(dataset, entries, readers)) %}
    {% do report.update(airlock._waiver_report(dataset, entries)) %}
    {% set findings, coverage = airlock._findings(dataset, entries), airlock._coverage(dataset) %}
    {% for id, entry in entries.items() %}
        {% do entry.update(findings=findings[id], columns=coverage.columns.get(id, [])) %}
    {% endfor %}
    {% do report.update(
        unguarded_columns=coverage.unguarded,
        steps=airlock._step_report(dataset, entries),
        files=airlock._file_report(dataset),
        changed_files=airlock._changed_files(ledger, readers)) %}
    {{ return(report) }}
{% endmacro %}

{# What a rule says of itself. Other packages' tests and singular ones say little. #}
{% macro _declared_facts(rule) %}
    {% set declared = rule.settings %}
    {{ return({
        'name': rule.name, 'label': airlock._label_of(rule), 'id': rule.unique_id,
        'type': rule.generic or 'singular', 'action': rule.on_fail,
        'claim': airlock._claim_of(rule), 'description': rule.description, 'where': rule.where,
        'mostly': declared.get('mostly', 1),
        'kind': declared.get('kind') or airlock._stock_test_kind(rule.generic),
        'returns': declared.get('returns') or ('rows' if rule.generic else 'other_rows'),
        'is_measured': declared.get('returns') == 'measurements',
        'is_on_files': declared.get('by_kind', {}) | length > 0,
        'remembers': declared.get('remembers', false),
        'uses_baseline': declared.get('needs') is not none}) }}
{% endmacro %}

{% macro _claim_of(rule) %}
    {{ return(rule.settings.get('claim') or rule.description or rule.name) }}
{% endmacro %}

{# What a message calls a rule. dbt names one that has no `name` after all its arguments, which is too long to read. #}
{% macro _label_of(rule) %}
    {% set made_up = '%s_(source_)?%s_' % (rule.namespace, rule.generic) if rule.namespace
        else '(source_)?%s_.*__' % rule.generic %}
    {% if not rule.generic or not modules.re.match(made_up, rule.name) %}
        {{ return(rule.name) }}
    {% endif %}
    {% set column = rule.written.get('column_name') %}
    {{ return('%s on %s' % (rule.generic, column) if column else rule.generic) }}
{% endmacro %}

{# The first of each rule's measurements of each outcome. The ledger has them all. #}
{% macro _reported_measurements(ledger, passes=100, others=2000) %}
    select
        rule_id, batch, column_name, label, measure, measured, min_allowed, max_allowed, outcome, note, measured_count
    from (
        select
            *,
            row_number() over (partition by rule_id, outcome order by batch, column_name, label, measure) as nth,
            count(*) over (partition by rule_id) as measured_count
        from {{ ledger.measurements }}
        where {{ ledger.here }}
    ) as numbered
    where nth <= case when outcome = 'pass' then {{ passes }} else {{ others }} end
    order by rule_id, batch, column_name, label nulls first, measure
{% endmacro %}

{% macro _step_report(dataset, entries) %}
    {% set dropped = {} %}
    {% for rule in dataset.rules %}
        {% for reason in entries[rule.unique_id].measurements if reason.measure == 'dropped' %}
            {% do dropped.setdefault(rule.subject_id, {}).update({reason.label: reason.measured | int}) %}
        {% endfor %}
    {% endfor %}
    {% set steps = [] %}
    {% for step in dataset.steps if not step.error %}
        {% do steps.append({
            'name': step.name, 'id': step.id, 'rows': step.rows, 'kept': step.rows - step.held - step.set_aside - step.superseded,
            'set_aside': step.set_aside, 'held': step.held, 'superseded': step.superseded,
            'dropped': dropped.get(step.id, {}), 'counts': step.counts}) %}
    {% endfor %}
    {{ return(steps) }}
{% endmacro %}
