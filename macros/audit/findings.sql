{# Put each rule's failures into words: the cause, how many, the first one, and what to do. #}
{% macro _describe_failures(dataset, by_id, most=50) %}
    {% set query %}
        select * from (
            select *, row_number() over (partition by rule_id order by failures desc, batch, reason) as place from (
                select
                    rule_id, action, reason, batch, file, line, row_key, value, row_json,
                    count(*) over (partition by rule_id, action, reason) as failures,
                    row_number() over (partition by rule_id, action, reason order by file, line, batch, row_key, row_json) as nth
                from {{ airlock.audit_table('quarantine') }}
                where {{ airlock._of_this_run(dataset) }} and is_cause and action <> 'waived'
            ) as failures
            where nth = 1
        ) as firsts
        where place <= {{ most }}
        order by rule_id, place
    {% endset %}
    {% set groups = {} %}
    {% for group in airlock._records(query) %}
        {% do groups.setdefault(group.rule_id, []).append(group) %}
    {% endfor %}
    {% for test in dataset.rules %}
        {% set entry = by_id[test.unique_id] %}
        {% if entry.status == 'error' %}
            {% do entry.findings.append({'action': 'stop', 'message': entry.name ~ ' could not run: ' ~ entry.message, 'remedy': none}) %}
        {% elif entry.status in ('skipped', 'not_selected') %}
        {% elif airlock._settings(test).get('by_kind') %}
            {% do entry.findings.extend(airlock._file_findings(test)) %}
        {% else %}
            {% for group in groups.get(entry.id, []) %}
                {% do entry.findings.append(airlock._finding(test, entry, group)) %}
            {% endfor %}
            {% do entry.findings.extend(airlock._other_findings(test, entry)) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro _file_findings(test) %}
    {% set query %}
        select {{ airlock._action_by_kind(airlock._settings(test).by_kind) }} as action, file || ': ' || message as message, remedy
        from {{ airlock._beside(airlock._subject(test), 'findings') }}
        where kind in ({{ airlock.literals(airlock._settings(test).by_kind) }})
        order by file, line, 2
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}

{% macro _finding(test, entry, group) %}
    {% if entry.is_measured or entry.type in ('has_columns', 'never_columns', 'same_schema') %}
        {% set batches = ' in ' ~ airlock._plural(group.failures, 'batch') ~ ', first' if group.failures > 1 else '' %}
        {% set message = '%s%s: %s' % (entry.table, batches ~ ' ' ~ group.batch if group.batch else '', group.reason) %}
    {% else %}
        {% set place = ['%s line %s' % (group.file, group.line) if group.file, group.row_key] | select | list %}
        {% set first = (place or [group.row_json | truncate(80)]) + (['%r' % group.value[:200]] if group.value is not none else []) %}
        {% set among = ' of %s' % entry.rows_examined if entry.rows_examined and entry.type not in ('reconciles', 'singular') else '' %}
        {% set message = '%s: %s: %s%s %s (first: %s)' % (entry.table, group.reason, group.failures, among,
            'row' if group.failures == 1 and not among else 'rows', first | join(', ')) %}
    {% endif %}
    {{ return({'action': group.action, 'message': message, 'remedy': airlock._remedy(test, group.action)}) }}
{% endmacro %}

{% macro _other_findings(test, entry) %}
    {% set unjudged = entry.measurements | selectattr('outcome', 'eq', 'not_judged') | list %}
    {% if unjudged %}
        {% set first = [unjudged[0].batch, unjudged[0].note] | select | join(': ') %}
        {{ return([{'action': 'not_judged', 'remedy': none, 'message': '%s: %s left %s unjudged (first: %s)'
            % (entry.table, entry.name, airlock._plural(unjudged | length, 'measurement'), first)}]) }}
    {% elif entry.status == 'not_judged' and not flags.EMPTY %}
        {% set why = 'had no rows to judge' if not entry.rows_examined else 'found nothing that it could judge, or not all' %}
        {{ return([{'action': 'not_judged', 'remedy': none, 'message': '%s: %s %s' % (entry.table, entry.name, why)}]) }}
    {% elif entry.failures and not test.config.store_failures %}
        {% set action = 'stop' if entry.blocks else 'warn' %}
        {{ return([{'action': action, 'remedy': 'To keep its rows in quarantine, give it `store_failures: true`.',
            'message': '%s: %s got %s' % (entry.table, entry.name, airlock._plural(entry.failures, 'result'))}]) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}

{% macro _remedy(test, action) %}
    {% if action == 'tolerated' %}
        {{ return(none) }}
    {% endif %}
    {% set own = airlock._settings(test).get('remedy') %}
    {% if action == 'stop' %}
        {{ return('%s The rule is %s in %s.' % (own or 'Mend the data, or the rule if it is wrong.', test.name, test.original_file_path)) }}
    {% endif %}
    {{ return(own) }}
{% endmacro %}
