{# What the gate decided on a dataset, and from what. `dbt_airlock.explain.report` has the same shape as types. The
   Python package, where it is installed, adds the parts that are only for people. #}
{% macro _report(dataset, readers, problems, waivers) %}
    {% set because, ledger = airlock._cannot_publish(dataset), dataset.ledger %}
    {% set blocking = problems | selectattr('reason', 'eq', 'failed_rules') | map(attribute='subject') | list %}
    {% set rules, releasable = [], problems | map(attribute='hold') | select | list %}
    {% for rule, result in zip(dataset.rules, dataset.results) %}
        {% do rules.append(dict(airlock._declared_facts(rule), blocks=result.id in blocking, **result)) %}
        {% if 'content' in result and rule.status == 'fail' %}
            {% do releasable.append(
                {'table_name': result.table, 'batch': result.table, 'rule': rule.name, 'content': result.content}) %}
        {% endif %}
    {% endfor %}
    {% set noted = rules | selectattr('status', 'in', ['warn', 'not_judged', 'error']) | list %}
    {% set report = {
        'format_version': airlock._ledger_format(), 'dataset': dataset.name,
        'status': 'checked' if because else 'stopped' if problems else 'rolled_back' if readers.rollback else 'published',
        'outcome': 'stop' if problems else 'warn' if noted else 'pass', 'not_published_because': because,
        'needs_attention': true if problems or airlock._leaves_something_open(dataset) else false,
        'command': 'publish' if 'stale' in dataset else 'retry' if airlock._is_retry() else airlock._command(),
        'run_id': invocation_id, 'recorded_at': run_started_at.isoformat(),
        'version': readers.version, 'previous_version': readers.version, 'fingerprint': readers.fingerprint,
        'gone_version': readers.gone_version, 'rollback': readers.rollback, 'output': readers.output,
        'published_schema': airlock._schema_for('published'),
        'quarantine': airlock._as_typed(ledger.quarantine if airlock._trial_reason() else ledger.quarantine_open),
        'problems': problems | map(attribute='message') | select | list, 'faults': [], 'rules': rules,
        'steps': dataset.steps | rejectattr('error') | list, 'holds': dataset.holds, 'passed_over': dataset.passed_over,
        'releasable': releasable, 'waivers': dataset.results | sum(attribute='waivers', start=[]) + waivers} %}
    {% if not airlock._can_explain() %}
        {{ return(report) }}
    {% endif %}
    {% do dataset.update(facts=airlock._facts(dataset, readers, problems)) %}
    {% set explained = airlock._explain('report', report, dataset.facts) %}
    {{ return(explained.result or dict(report, faults=['the report could not be made: ' ~ explained.error])) }}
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
