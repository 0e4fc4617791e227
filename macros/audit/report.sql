{# What this run found for a dataset, before the gate decides. #}
{% macro _report(dataset, outcomes, previous) %}
    {% set report = {
        'format_version': airlock._audit_format(), 'dataset': dataset.name, 'status': 'checked', 'outcome': none,
        'not_published_because': airlock._cannot_publish(dataset, outcomes),
        'command': 'retry' if airlock._is_retry() else flags.WHICH, 'run_id': invocation_id,
        'recorded_at': run_started_at.isoformat(),
        'version': previous.version, 'previous_version': previous.version, 'fingerprint': previous.fingerprint,
        'published_schema': airlock._published('any').schema, 'tables': [], 'delivery': none,
        'quarantine': airlock.audit_table('quarantine' if airlock._trial_reason() else 'quarantine_open')
            .include(database=false).quote(schema=false, identifier=false) | string,
        'problems': previous.problems, 'faults': [], 'changed_files': [], 'retired_tables': [], 'rules': dataset.judged} %}
    {% set by_id = {} %}
    {% for entry in dataset.judged %}
        {% do by_id.update({entry.id: entry}) %}
    {% endfor %}
    {% for row in airlock._records(airlock._reported_measurements(dataset)) %}
        {% set entry = by_id[row.pop('rule_id')] %}
        {% do entry.update({'measured_count': row.pop('measured_count')}) %}
        {% do entry.measurements.append(row) %}
    {% endfor %}
    {% do report.update(airlock._batch_report(dataset, by_id, previous)) %}
    {% do report.update(airlock._waiver_report(dataset, by_id)) %}
    {% do airlock._describe_failures(dataset, by_id) %}
    {% set coverage = airlock._coverage(dataset, outcomes) %}
    {% for entry in dataset.judged %}
        {% do entry.update({'columns': coverage.columns.get(entry.id, [])}) %}
    {% endfor %}
    {% do report.update({'unguarded_columns': coverage.unguarded}) %}
    {% do report.update({'steps': airlock._steps(dataset, outcomes, by_id, report.problems),
                         'files': airlock._file_report(dataset, outcomes, by_id)}) %}
    {% for file in report.files if file.origin == 'files' %}
        {% set was = previous.files.get(file.seed, {}).get(file.file) %}
        {% if was and was.sha256 != file.sha256 %}
            {% do report.changed_files.append({'file': file.file, 'rows': file.row_count, 'rows_before': was.rows}) %}
        {% endif %}
    {% endfor %}
    {{ return(report) }}
{% endmacro %}

{# The first of each rule's measurements of each outcome. The audit table has them all. #}
{% macro _reported_measurements(dataset, passes=100, others=2000) %}
    select rule_id, batch, column_name, label, measure, measured, min_allowed, max_allowed, outcome, note, measured_count
    from (
        select *, row_number() over (partition by rule_id, outcome order by batch, column_name, label, measure) as nth,
            count(*) over (partition by rule_id) as measured_count
        from {{ airlock.audit_table('measurements') }}
        where {{ airlock._of_this_run(dataset) }}
    ) as numbered
    where nth <= case when outcome = 'pass' then {{ passes }} else {{ others }} end
    order by rule_id, batch, column_name, label nulls first, measure
{% endmacro %}

{% macro _batch_report(dataset, by_id, previous) %}
    {% set held = {} %}
    {% set query %}
        select rule_id, table_name, batch, max(case when action = 'hold_batch' then 1 else 0 end)
        from {{ airlock.audit_table('quarantine') }}
        where {{ airlock._of_this_run(dataset) }} and batch is not null and action <> 'tolerated'
        group by 1, 2, 3 order by 3
    {% endset %}
    {% for rule_id, table, batch, is_held in airlock._fetch(query) %}
        {% do by_id[rule_id].failed_batches.append(batch) %}
        {% if is_held %}
            {% do held.setdefault(table, {}).update({batch: none}) %}
        {% endif %}
    {% endfor %}
    {% set names, withdrawn, newest = {}, {}, [] %}
    {% for node in dataset.nodes if node.name in held %}
        {% do names.update(held[node.name]) %}
        {% do withdrawn.update(dict.fromkeys(held[node.name] | select('in', previous.batches))) %}
        {% set holds = [] %}
        {% for batch, content in airlock._batch_contents(node, held[node.name] | list).items() %}
            {% do holds.append([node.name, batch, content]) %}
        {% endfor %}
        {% do airlock._append('holds', dataset, holds) %}
        {# Compared here, since engines order text by their own locales. #}
        {% set last = airlock._fetch('select distinct %s from %s' % (airlock._batch_name('_batch'), node.relation_name))
            | map('first') | max(case_sensitive=true) %}
        {% do newest.append((held[node.name] | max(case_sensitive=true)) >= (last or '')) %}
    {% endfor %}
    {{ return({'held_batches': names | sort(case_sensitive=true), 'withdrawn_batches': withdrawn | sort(case_sensitive=true),
               'newest_batch_held': true in newest}) }}
{% endmacro %}

{# Each file that this run loaded, with pass, warn or stop, the reasons, and how it departs from the contract. #}
{% macro _file_report(dataset, outcomes, by_id) %}
    {% set files = {} %}
    {% set is_judged = not by_id.values() | selectattr('type', 'in', ['matches_header', 'parses'])
        | selectattr('status', 'in', ['skipped', 'not_selected', 'error']) | list %}
    {% for seed in dataset.nodes if airlock._was_loaded(seed, outcomes) %}
        {% for file in airlock._records('select file, origin, sha256, row_count from %s order by file' % airlock._beside(seed, 'files')) %}
            {% do files.update({(seed.name, file.file): dict(
                file, seed=seed.name, verdict='pass' if is_judged else none, reasons=[], changes=[])}) %}
        {% endfor %}
        {% for change in airlock._records(
            'select file, kind, column_name, message from %s order by file, line, message' % airlock._beside(seed, 'findings')) %}
            {% do files[(seed.name, change.pop('file'))].changes.append(change) %}
        {% endfor %}
    {% endfor %}
    {% set by_name = {} %}
    {% for file in files.values() %}
        {% do by_name.setdefault(file.file, []).append(file) %}
    {% endfor %}
    {% set query %}
        select coalesce(file, batch), table_name, rule, action, min(reason), count(*)
        from {{ airlock.audit_table('quarantine') }}
        where {{ airlock._of_this_run(dataset) }} and is_cause and action not in ('tolerated', 'waived')
        group by 1, 2, 3, 4 order by 1, 3, 4
    {% endset %}
    {% for name, table, rule, action, reason, failures in airlock._fetch(query) %}
        {% for file in ([files[(table, name)]] if (table, name) in files else by_name.get(name, [])) %}
            {% do file.reasons.append({'rule': rule, 'action': action, 'reason': reason, 'failures': failures}) %}
            {% do file.update({'verdict': 'stop' if action in ('stop', 'hold_batch') or file.verdict == 'stop' else 'warn'}) %}
        {% endfor %}
    {% endfor %}
    {{ return(files.values() | list) }}
{% endmacro %}
