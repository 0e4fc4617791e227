{# What came of each rule. #}
{% macro _results(dataset, steps) %}
    {% set examined = {} %}
    {% for step in steps %}
        {% do examined.update({(step.id, none): step.rows}) %}
    {% endfor %}
    {% set results = [] %}
    {% for rule in dataset.rules %}
        {% set subject = dataset.by_id[rule.subject_id] %}
        {% set result = {
            'id': rule.unique_id, 'table': subject.name, 'action': rule.on_fail, 'status': rule.status,
            'failures': rule.failures, 'rows_examined': none, 'message': rule.message,
            'counts': {}, 'waivers': []} %}
        {% if not rule.config.enabled %}
            {% do result.update(status='error', message='it refers to a model or seed that is missing or disabled. '
                ~ 'If that is a baseline, run `airlock freeze`. If it is there now, build once with --no-partial-parse.') %}
        {% elif rule.has_looked %}
            {% set where = rule.where %}
            {% if rule.rule_type and subject.dismissed %}
                {% set where = 'not %s and (%s\n)' % (airlock._is_dismissed(subject, 'examined'), where or '1 = 1') %}
            {% endif %}
            {% if (subject.unique_id, where) not in examined %}
                {% do examined.update({(subject.unique_id, where): airlock._rows_in_scope(subject, where)}) %}
            {% endif %}
            {% do result.update(rows_examined=0 if airlock._builds_no_rows() else examined[(subject.unique_id, where)]) %}
            {% set may_have_rows = rule.failures or rule.settings.get('mostly') != 1 or rule.settings.get('spare')
                or rule.settings.get('is_releasable') %}
            {% do result.update(airlock._stored_failures(rule, subject)) if rule.config.store_failures and may_have_rows %}
            {% if result.rows_examined == 0 and result.status == 'pass' and not rule.rule_type %}
                {% do result.update(status='not_judged') %}
            {% endif %}
        {% endif %}
        {% do results.append(result) %}
    {% endfor %}
    {{ return(results) }}
{% endmacro %}

{% macro _rows_in_scope(subject, where) %}
    {% if subject.is_ephemeral %}
        {{ return(none) }}
    {% endif %}
    {% set query = 'select count(*) from %s where %s'
        % (airlock._as(airlock._rows_of(subject), 'examined') if subject.dismissed else airlock._rows_of(subject), where or '1 = 1') %}
    {{ return(airlock._first_row(query, airlock._may_fail_to_read(subject)).get('result', [none])[0]) }}
{% endmacro %}

{# What a rule's stored rows add to its result: their `counts` by action, and what follows from those.
   A rule that was skipped keeps an earlier run's rows, so this is for one that has looked. #}
{% macro _stored_failures(rule, subject) %}
    {% set counts = dict(airlock._fetch('select %s, count(*) from %s as failure group by 1'
        % (airlock._action_of(rule, 'failure'), rule.relation_name))) %}
    {% set unjudged = counts.pop('not_judged', 0) %}
    {% set found = {'counts': counts} %}
    {% if rule.is_rule %}
        {% do found.update(failures=counts.values() | sum) %}
        {% if unjudged and not counts %}
            {% do found.update(status='not_judged') %}
        {% endif %}
        {% if airlock._mode_of(subject) != 'append' and counts %}
            {% do found.update(airlock._without_superseded(rule, subject)) %}
        {% endif %}
        {% if rule.settings.get('is_releasable') and counts %}
            {# A release accepts all its failures at once, by their `content`. #}
            {% do found.update(content=airlock._failures_content(rule.relation_name),
                               waivers=airlock._waivers_for(rule, subject) if 'waived' in counts else []) %}
        {% endif %}
        {% set fault = airlock._removal_fault(rule, subject, counts) %}
        {% if fault %}
            {% do found.update(status='error', message=fault) %}
        {% endif %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}

{# Failures in rows that later ones have replaced do not count against a rule. #}
{% macro _without_superseded(rule, subject) %}
    {% set action = airlock._recorded_action(rule, subject, airlock._column_names(rule.relation_name)) %}
    {% set query = "select count(*) from %s as failure where %s not in ('superseded', 'not_judged')" %}
    {% set failures = airlock._fetch(query % (rule.relation_name, action))[0][0] %}
    {{ return({'failures': failures} if failures else {'failures': 0, 'status': 'pass'}) }}
{% endmacro %}

{% macro _recording_results(dataset, results) %}
    {% set is_trial = airlock._trial_reason() is not none %}
    {% set rows = [] %}
    {% for rule, result in zip(dataset.rules, results) %}
        {% do rows.append([rule.name, rule.unique_id, rule.generic or 'singular', result.table, result.action,
                           result.status, result.failures, result.rows_examined, result.message,
                           is_trial or dataset.by_id[rule.subject_id].is_tried or false,
                           local_md5(rule.sql) if rule.sql else none]) %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'results', rows)) }}
{% endmacro %}

{# Every figure that a rule measured, passes too. #}
{% macro _recording_measurements(dataset) %}
    {% set statements = [] %}
    {% for rule in dataset.rules if rule.has_looked and rule.measuring %}
        {% set insert %}
            insert into {{ dataset.ledger.measurements }}
            select {{ dataset.ledger.stamp }}, {{ airlock.literals([rule.name, rule.unique_id]) }},
                _batch, column_name, label, measure, measured, min_allowed, max_allowed, outcome, not_judged
            from ({{ rule.measuring }}) as measured_now
        {% endset %}
        {% do statements.append(insert) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
