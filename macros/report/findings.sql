{# Each rule's failures in words, by its id: the cause, how many, the first one, and what to do. #}
{% macro _findings(dataset, entries) %}
    {% set groups = airlock._records(airlock._failure_groups(dataset.ledger, dataset.rules))
        if dataset.results | selectattr('counts') | list else [] %}
    {% set groups_of = dict(groups | groupby('rule_id', case_sensitive=true)) %}
    {# That a rule found nothing to judge is no news beside the file's own fault. #}
    {% set with_bad_files = entries.values() | selectattr('returns', 'eq', 'files') | selectattr('failures')
        | selectattr('action', 'ne', 'warn') | selectattr('rows_examined', 'eq', 0) | map(attribute='table') | list %}
    {% set findings = {} %}
    {% for rule in dataset.rules %}
        {% set entry, found = entries[rule.unique_id], [] %}
        {% if entry.status == 'error' %}
            {% do found.append({'action': 'stop', 'message': entry.label ~ ' could not run: ' ~ entry.message,
                                'remedy': 'The rule is in %s.' % rule.original_file_path}) %}
        {% elif rule.has_looked and entry.is_on_files %}
            {% do found.extend(airlock._records(airlock._file_findings(dataset.ledger, rule, dataset.by_id[rule.subject_id]))) %}
        {% elif rule.has_looked %}
            {% for group in groups_of.get(entry.id, []) %}
                {% do found.append(airlock._finding(rule, entry, group)) %}
            {% endfor %}
            {% if entry.status != 'not_judged' or entry.table not in with_bad_files %}
                {% do found.extend(airlock._other_findings(rule, entry)) %}
            {% endif %}
        {% endif %}
        {% do findings.update({rule.unique_id: found}) %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}

{% macro _finding(rule, entry, group) %}
    {% if entry.returns in ('measurements', 'columns') %}
        {% set message = '%s: %s%s' % ([entry.table, group.batch] | select | join(' '), group.reason,
            airlock._same_goes_for(group.failures - 1, 'batch', group.last_batch)) %}
    {% else %}
        {% set place = ['%s line %s' % (group.file, group.line) if group.file, group.row_key] | select | list %}
        {% set value = ['%r' % group.value[:200]] if group.value is not none else [] %}
        {% set first = (place or [group.row_json | truncate(80)]) + value %}
        {% set count = '{:,} of {}'.format(group.failures, airlock._plural(entry.rows_examined, 'row'))
            if entry.rows_examined and entry.returns == 'rows' else airlock._plural(group.failures, 'row') %}
        {% set reason = group.reason ~ (', or the like' if group.wordings > 1 else '') %}
        {% set also = '; also in ' ~ group.most_repeating if group.most_repeating else '' %}
        {% set message = '%s: %s: %s (first: %s%s)' % (entry.table, reason, count, first | join(', '), also) %}
    {% endif %}
    {{ return({'action': group.action, 'message': message, 'remedy': airlock._remedy(rule, group.action)}) }}
{% endmacro %}

{% macro _other_findings(rule, entry) %}
    {% set unjudged = entry.measurements | selectattr('outcome', 'eq', 'not_judged') | list %}
    {% set finding = {'action': 'not_judged', 'remedy': none} %}
    {% if unjudged %}
        {% set first = [unjudged[0].batch, unjudged[0].note] | select | join(': ') %}
        {% set words = 'left %s unjudged (first: %s)' % (airlock._plural(unjudged | length, 'measurement'), first) %}
    {% elif entry.status == 'not_judged' and not airlock._builds_no_rows() %}
        {% set words = 'found no values to judge, in one of its columns or in all' if entry.rows_examined
            else 'had no rows to judge' %}
    {% elif entry.failures and not rule.config.store_failures %}
        {% set words = 'got ' ~ airlock._plural(entry.failures, 'result') %}
        {% do finding.update(action='stop' if entry.status == 'fail' else 'warn',
                             remedy='To keep its rows in quarantine, give it `store_failures: true`.') %}
    {% else %}
        {{ return([]) }}
    {% endif %}
    {{ return([dict(finding, message='%s: %s %s' % (entry.table, entry.label, words))]) }}
{% endmacro %}

{% macro _remedy(rule, action) %}
    {% set own = rule.settings.get('remedy') %}
    {% if action == 'stop' %}
        {{ return('%s The rule is %s, in %s.'
            % (own or 'Mend the data, or the rule if it is wrong.', airlock._label_of(rule), rule.original_file_path)) }}
    {% endif %}
    {{ return(none if action == 'tolerated' else own) }}
{% endmacro %}
