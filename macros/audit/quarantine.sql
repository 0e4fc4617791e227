{# Append a test's stored failures to quarantine, with the rest of any batch that it holds, and count them. #}
{% macro _quarantine(dataset, test, subject, entry) %}
    {% set stored = airlock._columns(test.relation_name) %}
    {% set counts = dict(airlock._fetch('select %s, count(*) from %s as failure group by 1'
        % (airlock._action_of(test, 'failure'), test.relation_name))) %}
    {% set unjudged = counts.pop('not_judged', 0) %}
    {% if counts %}
        {% do airlock._execute([airlock._quarantine_insert(dataset, test, subject, stored, entry)]) %}
    {% endif %}
    {% if 'hold_batch' in counts and '_batch' in stored %}
        {% do airlock._execute([airlock._held_rows_insert(dataset, test, subject, stored)]) %}
    {% endif %}
    {% if 'on_fail' in airlock._settings(test) %}
        {% do entry.update({'failures': counts.values() | sum}) %}
        {% if unjudged and not counts %}
            {% do entry.update({'status': 'not_judged'}) %}
        {% endif %}
        {% do airlock._check_removal(test, subject, stored, counts, entry) %}
    {% endif %}
{% endmacro %}

{% macro _quarantine_insert(dataset, test, subject, stored, entry) %}
    {% set action = airlock._action_of(test, 'failure') %}
    {% set extras = {} %}
    {% for name in ('column', 'value', 'reason') %}
        {% do extras.update({name: 'failure._airlock_' ~ name if '_airlock_' ~ name in stored else 'null'}) %}
    {% endfor %}
    insert into {{ airlock.audit_table('quarantine') }}
    select
        {{ airlock._stamp(dataset) }}, {{ airlock.literals([test.name, test.unique_id]) }},
        {{ "'tolerated'" if entry.status == 'pass' and not airlock._rule_type(test) else action }},
        {{ airlock._whereabouts(test, subject, stored) }},
        {{ extras.column }}, {{ extras.value }}, coalesce({{ extras.reason }}, {{ airlock.literal(entry.claim) }}), true,
        {{ airlock._whole_row(subject, stored) }}
    from {{ test.relation_name }} as failure
    where {{ action }} <> 'not_judged'
{% endmacro %}

{% macro _held_rows_insert(dataset, test, subject, stored) %}
    {% set columns = airlock._columns(subject.relation_name) %}
    {% set identity = ['_row_id'] if '_row_id' in columns else columns | list %}
    insert into {{ airlock.audit_table('quarantine') }}
    select
        {{ airlock._stamp(dataset) }}, {{ airlock.literals([test.name, test.unique_id, 'hold_batch']) }},
        {{ airlock._whereabouts(none, subject, columns) }},
        null, null, 'its batch is held', false, {{ airlock._whole_row(subject, columns) }}
    from (
        select * from {{ subject.relation_name }} as held
        where {{ airlock._has_failure(test, 'hold_batch', airlock._same_batch('failure', 'held')) }}
        {% if not identity | reject('in', stored) | list %}
            and not exists (select 1 from {{ test.relation_name }} as cause where {{ airlock._same_key('cause', 'held', identity) }})
        {% endif %}
    ) as failure
{% endmacro %}

{# Table, batch, file, line and key of the row `failure`, as far as its columns tell. #}
{% macro _whereabouts(test, subject, columns) %}
    {% set settings = airlock._settings(subject) %}
    {% set key = airlock._as_list(settings.get('key') or settings.get('order_by')) %}
    {{ airlock.literal(subject.name) }},
    {% if '_batch' not in columns %} null
    {% elif 'min_allowed' in columns %} failure._batch
    {% else %} {{ airlock._batch_name('failure._batch') }} {% endif %},
    {% if '_row_id' in columns %} {{ airlock._file_of('failure._row_id') }}, {{ airlock._line_of('failure._row_id') }}
    {% elif test and airlock._rule_type(test) == 'matches_header' %} failure.file, failure.line
    {% else %} null, null {% endif %},
    {{ airlock._key_text(key, 'failure') if key and not key | reject('in', columns) | list else 'null' }}
{% endmacro %}

{% macro _whole_row(subject, columns) %}
    {% set has_cells = '_row_id' in columns and airlock._is_loaded_seed(subject) %}
    {{ airlock._row_json('failure', airlock._data_columns(columns), airlock._beside(subject, 'cells') if has_cells else none) }}
{% endmacro %}

{# `airlock.passed` must take out exactly what the rule returned: no row fewer, and none that quarantine lacks. #}
{% macro _check_removal(test, subject, stored, counts, entry) %}
    {% for action in ('set_aside', 'hold_batch') if action in counts %}
        {% set key = ['_batch'] if action == 'hold_batch' else airlock._key_of(subject, airlock._columns(subject.relation_name)) %}
        {% set absent = key | map('lower') | reject('in', stored | map('lower') | list) | list %}
        {% set fault = none %}
        {% if absent %}
            {% set fault = 'it must return %s, to say which rows of %s to keep out.' % (absent | join(', '), subject.name) %}
        {% elif not airlock._rule_type(test) or action == 'set_aside' and not airlock._is_loaded_seed(subject) %}
            {% set match = airlock._same_key('failure', 'judged', key) if action == 'set_aside'
                else airlock._same_batch('failure', 'judged') %}
            {% set query %}
                select
                    (select count(*) from {{ subject.relation_name }} as judged where {{ airlock._has_failure(test, action, match) }}),
                    (select count(*) from {{ test.relation_name }} as failure
                     where {{ airlock._action_of(test, 'failure') }} = '{{ action }}'
                        and not exists (select 1 from {{ subject.relation_name }} as judged where {{ match }}))
            {% endset %}
            {% set removed, strangers = airlock._fetch(query)[0] %}
            {% if strangers %}
                {% set fault = "%s of its rows are not in %s. Name the table that it judges: airlock.rule(rows_of='...')."
                    % (strangers, subject.name) %}
            {% elif action == 'set_aside' and removed > counts[action] %}
                {% set fault = '%s is not unique in %s, so setting %s aside would take out %s.'
                    % (key | join(', '), subject.name, airlock._plural(counts[action], 'row'), removed) %}
            {% endif %}
        {% endif %}
        {% if fault %}
            {% do entry.update({'status': 'error', 'message': fault, 'blocks': true}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}
