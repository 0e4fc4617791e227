{# Which rows a table's rules keep out, from their stored failures. #}

{# The rules that may keep a node's rows out, each with the batches that are `waived` for it. #}
{% macro _guards_of(node) %}
    {% set guards = [] %}
    {% for rule in airlock._rules_on(node) if airlock._keeps_rows_out(rule) %}
        {% do guards.append(dict(rule, **airlock._waiver_state(rule, node, true))) %}
    {% endfor %}
    {{ return(guards) }}
{% endmacro %}

{# Conditions on the row `alias` of `node`: it is `held` (or dismissed), `set_aside`, `superseded` or a `deletion`;
   `either` of those, or `neither`. #}
{% macro _kept_out(node, guards, alias, columns) %}
    {% set found = airlock._failure_tests(node, guards, alias, columns) %}
    {% set superseded = airlock._is_superseded(node, guards, alias, columns) %}
    {% do found.update({'superseded': superseded} if superseded else {}) %}
    {% do found.update({'deletion': '(%s._airlock_is_deletion = 1)' % alias} if airlock._has_deletions(node) else {}) %}
    {{ return({
        'held': found.get('held', '(1 = 0)'),
        'set_aside': found.get('set_aside', '(1 = 0)'),
        'superseded': found.get('superseded', '(1 = 0)'),
        'deletion': found.get('deletion', '(1 = 0)'),
        'either': '(%s)' % (found.values() | join(' or ') or '1 = 0'),
        'neither': 'not ' ~ found.values() | join(' and not ') if found else '1 = 1'}) }}
{% endmacro %}

{# `held` and `set_aside` alone, each only if one of these guards, or a dismissal, can do it. #}
{% macro _failure_tests(node, guards, alias, columns) %}
    {% set found = {} %}
    {% for fate, action in {'held': 'hold_batch', 'set_aside': 'set_aside'}.items() %}
        {% set acting = [] %}
        {% for rule in guards if action in rule.actions %}
            {% do acting.append(rule) %}
        {% endfor %}
        {% if acting and fate == 'held' %}
            {% set batch = airlock._batch_name('stored._batch') ~ ' as _batch' %}
            {% do found.update(held=airlock._is_in_query(
                airlock._batch_name(alias ~ '._batch'), airlock._stored_failures_with(acting, action, batch), '_batch')) %}
        {% elif acting %}
            {% set key = airlock._required_key(node, columns) %}
            {% set keys = airlock._stored_failures_with(acting, action, airlock._column_list(key, 'stored')) %}
            {% do found.update(set_aside=airlock._is_in_query(alias ~ '._row_id', keys, '_row_id') if key == ['_row_id']
                else 'exists (select 1 from (%s) as failure where %s)' % (keys, airlock._same_key('failure', alias, key))) %}
        {% endif %}
    {% endfor %}
    {% if airlock._dismissed_batches(node) %}
        {% do found.update(held='(%s or %s)' % (airlock._is_dismissed(node, alias), found.get('held', '1 = 0'))) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}

{% macro _stored_failures_with(rules, action, selected) -%}
    {%- for rule in rules %}
    select {{ selected }} from {{ rule.relation_name }} as stored
    where {{ airlock._action_of(rule, 'stored') }} = '{{ action }}'
    {{ 'union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{% macro _has_failure(rule, action, match) -%}
    exists (
        select 1 from {{ rule.relation_name }} as failure
        where {{ airlock._action_of(rule, 'failure') }} = '{{ action }}' and {{ match }}
    )
{%- endmacro %}

{# What happens to a stored failure. Generic rules say so row by row; other tests have one action.
   A waiver turns a hold into `waived`. #}
{% macro _action_of(rule, alias) %}
    {% set action = alias ~ '._airlock_action' if rule.rule_type else "'%s'" % rule.on_fail %}
    {% if not rule.waived %}
        {{ return(action) }}
    {% endif %}
    {% set is_waived = '%s in (%s)'
        % (airlock._batch_name(alias ~ '._batch'), airlock.literals(rule.waived | map(attribute='batch'))) %}
    {{ return("case when %s = 'hold_batch' and %s then 'waived' else %s end" % (action, is_waived, action)) }}
{% endmacro %}

{# The columns that a singular rule would have to return, for `airlock.passed` to tell which rows it means. #}
{% macro _lacking_columns(rule, subject, columns) %}
    {% set key = ['_batch'] if rule.on_fail == 'hold_batch' else airlock._key_of(subject, columns) %}
    {% set returned = airlock._column_names(rule.relation_name) | map('lower') | list %}
    {{ return(key | map('lower') | reject('in', returned) | list) }}
{% endmacro %}

{# `airlock.passed` must take out exactly what the rule returned: no row fewer, and none that quarantine lacks.
   Returns what is wrong, if anything. #}
{% macro _removal_fault(rule, subject, counts) %}
    {% for action in ('set_aside', 'hold_batch') if action in counts
           and (not rule.rule_type or (action == 'set_aside' and not subject.is_loaded)) %}
        {% set columns = airlock._columns(airlock._rows_of(subject)) %}
        {% set lacking = airlock._lacking_columns(rule, subject, columns) %}
        {% if lacking %}
            {% set batch = airlock._batch_expression(subject) if lacking == ['_batch'] %}
            {{ return('it must return %s, to say which rows of %s to keep out.'
                % (batch ~ ' as _batch' if batch else lacking | join(', '), subject.name)) }}
        {% endif %}
        {% set key = airlock._key_of(subject, columns) %}
        {% set match = airlock._same_key('failure', 'judged', key) if action == 'set_aside'
            else airlock._same_batch('failure', 'judged') %}
        {% set query %}
            select
                (
                    select count(*) from {{ airlock._as(airlock._rows_of(subject), 'judged') }}
                    where {{ airlock._has_failure(rule, action, match) }}
                ),
                (
                    select count(*) from {{ rule.relation_name }} as failure
                    where {{ airlock._action_of(rule, 'failure') }} = '{{ action }}'
                        and not exists (select 1 from {{ airlock._as(airlock._rows_of(subject), 'judged') }} where {{ match }})
                )
        {% endset %}
        {% set compared = airlock._first_row(query, not rule.rule_type or airlock._may_fail_to_read(subject)) %}
        {% if 'error' in compared %}
            {{ return('its rows cannot be matched with those of %s: %s' % (subject.name, compared.error)) }}
        {% endif %}
        {% set removed, strangers = compared.result %}
        {% if strangers %}
            {{ return("%s of its rows are not in %s. Name the table that it judges: airlock.rule(rows_of='...')."
                % (strangers, subject.name)) }}
        {% elif action == 'set_aside' and removed > counts[action] %}
            {{ return('%s is not unique in %s, so setting %s aside would take out %s.'
                % (key | join(', '), subject.name, airlock._plural(counts[action], 'row'), removed)) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
