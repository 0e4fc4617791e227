{# What is wrong, one entry for each rule and place, and for each problem:
     failures         each is `new` or `continuing` since the last real build, and `needs_attention` or not
     resolved         those of that build that are gone
     needs_attention  whether any does
     releasable       what `airlock release` could overrule, other than held batches
   No entry quotes a value, other than the name of a file or batch. #}
{% macro _failure_report(dataset, report, problems) %}
    {% set before = airlock._last_failures(dataset) %}
    {% set found = airlock._rule_failures(dataset, report) + airlock._other_failures(report, problems) %}
    {% set failures = {} %}
    {% for failure in found %}
        {% set key = local_md5(tojson([failure.source, failure.action, failure.batch, failure.columns, failure.kinds,
                                       failure.pop('content', none)])) %}
        {% set earlier = before.get(key) %}
        {% do failures.update({key: dict(failure, key=key, state='continuing' if earlier else 'new',
                                         since=earlier.since if earlier else report.recorded_at)}) %}
    {% endfor %}

    {# What a rule found stands until that rule looks again. #}
    {% set blind = report.rules | selectattr('status', 'in', ['skipped', 'not_selected', 'error']) | map(attribute='id') | list %}
    {% set unloaded = dataset.nodes | selectattr('is_loaded') | rejectattr('was_loaded') | map(attribute='name') | list %}
    {% set needed = problems + failures.values() | selectattr('needs_attention') | list %}
    {% set resolved = [] %}
    {% for key, failure in before.items() if key not in failures %}
        {% if failure.source in blind or (failure.action == 'passed_over' and failure.table in unloaded) %}
            {% do failures.update({key: dict(failure, state='continuing')}) %}
            {% do needed.extend([failure] if failure.needs_attention and airlock._is_retry() else []) %}
        {% else %}
            {% do resolved.append(dict(failure, state='resolved')) %}
        {% endif %}
    {% endfor %}
    {{ return({
        'failures': failures.values() | list, 'resolved': resolved, 'needs_attention': true if needed else false,
        'releasable': problems | map(attribute='hold') | select | list + airlock._releasable_rules(dataset)}) }}
{% endmacro %}

{# The report of the last build that set out to publish; empty if there is none. #}
{% macro _last_real_report(ledger, dataset_name) %}
    {% set query %}
        select report from {{ ledger.runs }}
        where dataset = {{ airlock.literal(dataset_name or '') }} and status <> 'checked'
        order by recorded_at desc
        limit 1
    {% endset %}
    {{ return(fromjson(airlock._fetch(query) | map('first') | first | default('{}'))) }}
{% endmacro %}

{% macro _last_failures(dataset) %}
    {% set failures = airlock._last_real_report(dataset.ledger, dataset.name).get('failures', []) %}
    {{ return(dict(zip(failures | map(attribute='key'), failures))) }}
{% endmacro %}

{% macro _failure(source, action, needs_attention, summary, table=none, rule=none, batch=none, columns=[], count=none) %}
    {{ return({'source': source, 'action': action, 'needs_attention': needs_attention, 'summary': summary,
               'table': table, 'rule': rule, 'batch': batch, 'columns': columns, 'count': count,
               'kinds': [], 'is_releasable': false}) }}
{% endmacro %}

{# Failures that keep no batch out are counted by file, since there may be one in every batch. #}
{% macro _rule_failures(dataset, report) %}
    {% set query %}
        select
            rule_id, action,
            case
                when action in ('stop', 'hold_batch') then coalesce(batch, file)
                else coalesce(file, loaded_file)
            end,
            column_name, count(*)
        from {{ dataset.ledger.quarantine }}
        left join (select distinct file as loaded_file from {{ dataset.ledger.files }} where {{ dataset.ledger.here }}) as loaded
            on batch = loaded_file
        where {{ dataset.ledger.here }} and is_cause and action in ('stop', 'hold_batch', 'set_aside', 'warn')
        group by 1, 2, 3, 4
        order by 1, 2, 3, 4
    {% endset %}
    {% set entries = dict(zip(report.rules | map(attribute='id'), report.rules)) %}
    {% set grave = ['stop'] + (['hold_batch'] if airlock._dataset_setting(dataset, 'held') == 'fail' else []) %}
    {% set failures = {} %}
    {% for id, action, batch, names, count in (airlock._fetch(query) if dataset.results | selectattr('counts') | list else []) %}
        {% set rule = entries[id] %}
        {# A file that never came is not routine, even where held batches are. #}
        {% set is_missing = action == 'hold_batch' and dataset.by_id[id].rule_type == 'arrives' %}
        {% set failure = failures.setdefault((id, action, batch), airlock._failure(
            id, action, action in grave or is_missing, 'expected that ' ~ rule.claim, rule.table, rule.name, batch, [], 0)) %}
        {% do failure.update(kinds=['missing_period'] if is_missing else []) %}
        {# A file's header may be a row of data, so only the contract's names are repeated. #}
        {% set known = dataset.by_id[dataset.by_id[id].subject_id].columns if rule.returns == 'files' else none %}
        {% set columns = failure.columns + (names.split(', ') if names and (known is none or names in known) else []) %}
        {% do failure.update(count=failure.count + count, columns=columns | unique | sort) %}
    {% endfor %}
    {% for id, failed in failures.values() | groupby('source') %}
        {% do airlock._add_particulars(dataset.by_id[id], failed) %}
    {% endfor %}
    {% set told = failures.values() | selectattr('action', 'eq', 'stop') | map(attribute='source') | list %}
    {% for rule in report.rules if rule.blocks and rule.id not in told %}
        {% set summary = 'the rule could not run' if rule.status == 'error' else 'expected that ' ~ rule.claim %}
        {% do failures.update({rule.id: airlock._failure(
            rule.id ~ rule.status, 'stop', true, summary, rule.table, rule.name, count=rule.failures or none)}) %}
    {% endfor %}
    {{ return(failures.values() | list) }}
{% endmacro %}

{# The `kinds` of a file's faults. And where a release would accept all failures at once, their `content`, so that
   nobody accepts more than they were told of. #}
{% macro _add_particulars(rule, failures) %}
    {% if rule.rule_type == 'matches_header' %}
        {% set kinds = {} %}
        {% for batch, file, action, kind in airlock._fetch(
               'select distinct _batch, file, _airlock_action, kind from %s' % rule.relation_name) %}
            {% do kinds.setdefault((batch if action in ('stop', 'hold_batch') else file, action), []).append(kind) %}
        {% endfor %}
        {% for failure in failures %}
            {% do failure.update(kinds=kinds.get((failure.batch, failure.action), []) | unique | sort) %}
        {% endfor %}
    {% elif rule.settings.get('is_releasable') %}
        {% set content = airlock._failures_content(rule.relation_name) %}
        {% for failure in failures %}
            {% do failure.update(is_releasable=true, content=content) %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{# An engine's own error may quote a value, so it stays in the report's `problems`. #}
{% macro _other_failures(report, problems) %}
    {% set unquoted = {'failed_builds': "%s could not be built. dbt's output says why.", 'uncounted_tables': '%s could not be counted.',
                       'publishing_failed': '%s could not be published.'} %}
    {% set failures = [] %}
    {% for problem in problems if problem.message %}
        {% set summary = unquoted[problem.reason] % problem.subject if problem.reason in unquoted else problem.message %}
        {% do failures.append(airlock._failure('%s:%s' % (problem.reason, problem.subject or problem.message), 'stop', true,
            summary, batch=problem.names | join(', ') or none)) %}
        {% do failures[-1].update(is_releasable=problem.hold is not none) %}
    {% endfor %}
    {% for file in report.passed_over if not file.is_harmless and not file.dismissal %}
        {% do failures.append(airlock._failure('%s:%s' % (file.kind, file.table_name), 'passed_over', true,
            '%s. %s' % (file.message, file.remedy), file.table_name, batch=file.batch)) %}
    {% endfor %}
    {{ return(failures) }}
{% endmacro %}

{% macro _releasable_rules(dataset) %}
    {% set holds = [] %}
    {% for rule in dataset.rules if rule.settings.get('is_releasable') and rule.status == 'fail' %}
        {% set table = dataset.by_id[rule.subject_id].name %}
        {% do holds.append({'table_name': table, 'batch': table, 'rule': rule.name,
                            'content': airlock._failures_content(rule.relation_name)}) %}
    {% endfor %}
    {{ return(holds) }}
{% endmacro %}
