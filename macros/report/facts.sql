{# What Python needs beside a report in order to explain it. `dbt_airlock.explain.facts` has the same shape as types. #}
{% macro _facts(dataset, readers, problems) %}
    {% set ledger = dataset.ledger %}
    {% set had_batches %}
        select distinct batch from {{ ledger.batches }}
        where run_id = {{ airlock.literal(readers.run_id) }} and dataset = {{ airlock.literal(dataset.name) }} and not is_held
    {% endset %}
    {% set had_files = "select seed, file, sha256, row_count from (%s) as had where origin = 'files'" % readers.files %}
    {% set facts = dict(dataset,
        problems=problems, coverage=airlock._coverage(dataset), file_faults={}, kinds={},
        is_trial=airlock._trial_reason() is not none, is_check_only=airlock._is_check_only(),
        builds_no_rows=airlock._builds_no_rows() or false, delivers_files=airlock._delivers_files(),
        previous_fingerprint=readers.fingerprint,
        earlier_failures=airlock._last_real_report(ledger, dataset.name).get('failures', []),
        had_batches=airlock._fetch(had_batches) | map('first') | list if dataset.holds and readers.run_id else [],
        had_files=airlock._records(had_files) if dataset.files and (readers.version or readers.run_id) else [],
        lasting=airlock._records("select batch, measured as later from %s where %s and measure = 'lasting' and label is null"
            % (ledger.measurements, ledger.here)) if dataset.holds else [],
        causes=airlock._records(airlock._failure_groups(ledger, dataset.rules)) if dataset.failures else [],
        measurements=airlock._records(airlock._reported_measurements(ledger))
            if dataset.rules | selectattr('measuring') | list else []) %}
    {% for rule in dataset.rules if rule.has_looked and rule.settings.get('by_kind') and (dataset.remarks or rule.failures) %}
        {% do facts.file_faults.update(
            {rule.unique_id: airlock._records(airlock._file_findings(ledger, rule, dataset.by_id[rule.subject_id]))}) %}
        {% if rule.rule_type == 'matches_header' %}
            {% do facts.kinds.update({rule.unique_id: airlock._fetch(
                'select distinct _batch, file, _airlock_action, kind from %s' % rule.relation_name)}) %}
        {% endif %}
    {% endfor %}
    {{ return(facts) }}
{% endmacro %}

{# `columns`: for each rule, those whose values it judges. `unguarded`: for each published table, those that no rule does. #}
{% macro _coverage(dataset) %}
    {% set judged = dataset.rules | selectattr('has_looked') | rejectattr('settings.reads', 'eq', [])
        | map(attribute='subject_id') | list %}
    {% set published, names = dataset.tables | selectattr('was_built') | map(attribute='unique_id') | list, {} %}
    {% for node in dataset.nodes if node.unique_id in judged + published and not node.is_ephemeral %}
        {% do names.update({node.unique_id: airlock._data_columns(airlock._column_names(node.relation_name))}) %}
    {% endfor %}
    {{ return(airlock._explain('coverage', dataset, names).result) }}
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
