{# Each rule's failures in words, by its id: the cause, how many, the first one, and what to do. #}
{% macro _findings(dataset, entries) %}
    {% set groups = airlock._records(airlock._failure_groups(dataset.ledger))
        if dataset.results | selectattr('counts') | list else [] %}
    {% set groups_of = dict(groups | groupby('rule_id', case_sensitive=true)) %}
    {# That a rule found nothing to judge is no news beside the file's own fault. #}
    {% set with_bad_files = entries.values() | selectattr('returns', 'eq', 'files') | selectattr('failures')
        | selectattr('action', 'ne', 'warn') | selectattr('rows_examined', 'eq', 0) | map(attribute='table') | list %}
    {% set findings = {} %}
    {% for rule in dataset.rules %}
        {% set entry, found = entries[rule.unique_id], [] %}
        {% if entry.status == 'error' %}
            {% do found.append({'action': 'stop', 'message': entry.name ~ ' could not run: ' ~ entry.message,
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

{# For each rule, action and reason: how many `failures`, and the first of them. #}
{% macro _failure_groups(ledger, most=50) %}
    select * from (
        select *, row_number() over (partition by rule_id order by failures desc, batch, reason) as place
        from (
            select
                rule_id, action, reason, batch, file, line, row_key, value, row_json,
                count(*) over (partition by rule_id, action, reason) as failures,
                row_number() over (
                    partition by rule_id, action, reason order by file, line, batch, row_key, row_json
                ) as nth
            from {{ ledger.quarantine }}
            where {{ ledger.here }} and is_cause and action not in ({{ airlock._closed_actions() }})
        ) as failures
        where nth = 1
    ) as firsts
    where place <= {{ most }}
    order by rule_id, place
{% endmacro %}

{# A finding that was let pass is still noted if it says what is not loaded. Any other would only repeat its advice.
   One that holds its file is shown for as long as the file is held, and nobody has decided on it. #}
{% macro _file_findings(ledger, rule, seed, only='1 = 1') %}
    with findings as (
        select *, {{ airlock._action_by_kind(rule.settings.by_kind) }} as declared
        from {{ airlock._beside(seed, 'findings') }}
        where kind in ({{ airlock.literals(rule.settings.by_kind) }}) and {{ only }}
    ),

    open_files as (
        select file as open_file, max(case when action = 'stop' then 2 when action = 'hold_batch' then 1 else 0 end) as gravity
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and rule_id = {{ airlock.literal(rule.unique_id) }} and is_cause
            and action not in ({{ airlock._closed_actions() }})
        group by file
    )

    select
        case when declared = 'stop' and gravity = 1 then 'hold_batch' else declared end as action,
        file || ': ' || message as message,
        remedy
    from findings
    left join open_files on file = open_file
    where (gravity > 0 and declared <> 'pass')
        or (gravity = 0 and declared in ('set_aside', 'warn'))
        or (
            declared = 'pass' and file not in ({{ airlock.literals([''] + seed.superseded) }})
            and kind in ('new', 'missing', 'renamed', 'optional_missing', 'no_rows', 'skipped', 'hidden', 'same_as_last')
        )
    order by file, line, 2
{% endmacro %}

{% macro _finding(rule, entry, group) %}
    {% if entry.returns in ('measurements', 'columns') %}
        {% set batches = ' in ' ~ airlock._plural(group.failures, 'batch') ~ ', first' if group.failures > 1 else '' %}
        {% set message = '%s%s: %s' % (entry.table, batches ~ ' ' ~ group.batch if group.batch else '', group.reason) %}
    {% else %}
        {% set place = ['%s line %s' % (group.file, group.line) if group.file, group.row_key] | select | list %}
        {% set value = ['%r' % group.value[:200]] if group.value is not none else [] %}
        {% set first = (place or [group.row_json | truncate(80)]) + value %}
        {% set count = '%s of %s rows' % (group.failures, entry.rows_examined)
            if entry.rows_examined and entry.returns == 'rows' else airlock._plural(group.failures, 'row') %}
        {% set message = '%s: %s: %s (first: %s)' % (entry.table, group.reason, count, first | join(', ')) %}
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
    {{ return([dict(finding, message='%s: %s %s' % (entry.table, entry.name, words))]) }}
{% endmacro %}

{% macro _remedy(rule, action) %}
    {% set own = rule.settings.get('remedy') %}
    {% if action == 'stop' %}
        {{ return('%s The rule is %s in %s.'
            % (own or 'Mend the data, or the rule if it is wrong.', rule.name, rule.original_file_path)) }}
    {% endif %}
    {{ return(none if action == 'tolerated' else own) }}
{% endmacro %}
