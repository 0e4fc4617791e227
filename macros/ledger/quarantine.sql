{# Each rule's stored failures, with the rest of any batch that it holds. #}
{% macro _recording_failures(dataset, results) %}
    {% set statements = [] %}
    {% for rule, result in zip(dataset.rules, results) if result.counts %}
        {% set subject, stored = dataset.by_id[rule.subject_id], airlock._columns(rule.relation_name) %}
        {% do statements.append(airlock._failures_insert(dataset.ledger, rule, subject, stored)) %}
        {% if 'hold_batch' in result.counts and '_batch' in stored and not subject.is_unreadable %}
            {% do statements.append(airlock._held_rows_insert(dataset.ledger, rule, subject, stored)) %}
        {% endif %}
    {% endfor %}
    {{ return(statements + airlock._recording_holds(dataset, results)) }}
{% endmacro %}

{% macro _failures_insert(ledger, rule, subject, stored) %}
    {% set action = airlock._action_of(rule, 'failure') %}
    {% set extras = {} %}
    {% for name in ('column', 'value', 'reason') %}
        {% do extras.update({name: 'failure._airlock_' ~ name if '_airlock_' ~ name in stored else 'null'}) %}
    {% endfor %}
    insert into {{ ledger.quarantine }}
    select
        {{ ledger.stamp }}, {{ airlock.literals([rule.name, rule.unique_id]) }},
        {{ "'tolerated'" if rule.status == 'pass' and not rule.rule_type else action }},
        {{ airlock._whereabouts(subject, stored, rule.settings.get('returns')) }},
        {{ extras.column }}, {{ extras.value }},
        coalesce({{ extras.reason }}, {{ airlock.literal(airlock._claim_of(rule)) }}),
        true, {{ airlock._whole_row(subject, stored) }}
    from {{ rule.relation_name }} as failure
    where {{ action }} <> 'not_judged'
{% endmacro %}

{% macro _held_rows_insert(ledger, rule, subject, stored) %}
    {% set columns = airlock._columns(subject.relation_name) %}
    {% set identity = ['_row_id'] if '_row_id' in columns else columns | list %}
    insert into {{ ledger.quarantine }}
    select
        {{ ledger.stamp }}, {{ airlock.literals([rule.name, rule.unique_id, 'hold_batch']) }},
        {{ airlock._whereabouts(subject, columns, 'rows') }},
        null, null, 'its batch is held', false, {{ airlock._whole_row(subject, columns) }}
    from (
        select * from {{ subject.relation_name }} as held
        where {{ airlock._has_failure(rule, 'hold_batch', airlock._same_batch('failure', 'held')) }}
        {% if not identity | reject('in', stored) | list %}
            and not exists (
                select 1 from {{ rule.relation_name }} as cause where {{ airlock._same_key('cause', 'held', identity) }}
            )
        {% endif %}
    ) as failure
{% endmacro %}

{# A hash of the rows of each held batch, for a waiver to name. #}
{% macro _recording_holds(dataset, results) %}
    {% set held = {} %}
    {% for rule, result in zip(dataset.rules, results) if 'hold_batch' in result.counts and result.status != 'error' %}
        {% set batches = airlock._fetch("select distinct %s from %s as failure where %s = 'hold_batch'" % (
            airlock._batch_name('failure._batch'), rule.relation_name, airlock._action_of(rule, 'failure'))) %}
        {% do held.setdefault(rule.subject_id, {}).update(dict.fromkeys(batches | map('first'))) %}
    {% endfor %}
    {% set rows = [] %}
    {% for id, batches in held.items() if not dataset.by_id[id].is_unreadable %}
        {% for batch, content in airlock._batch_contents(dataset.by_id[id], batches).items() %}
            {% do rows.append([dataset.by_id[id].name, batch, content]) %}
        {% endfor %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'holds', rows)) }}
{% endmacro %}

{# Table, batch, file, line and key of the row `failure`, as far as its columns tell. #}
{% macro _whereabouts(subject, columns, returns) %}
    {% set key = airlock._as_list(subject.settings.get('key') or subject.settings.get('order_by')) %}
    {{ airlock.literal(subject.name) }},
    {% if '_batch' not in columns %} null,
    {% elif returns == 'measurements' %} failure._batch,
    {% else %} {{ airlock._batch_name('failure._batch') }},
    {% endif %}
    {% if '_row_id' in columns %} {{ airlock._file_of('failure._row_id') }}, {{ airlock._line_of('failure._row_id') }},
    {% elif returns == 'files' %} failure.file, failure.line,
    {% else %} null, null,
    {% endif %}
    {{ airlock._key_text(key, 'failure') if key and not key | reject('in', columns) | list else 'null' }}
{% endmacro %}

{% macro _whole_row(subject, columns) %}
    {% set cells = airlock._beside(subject, 'cells')
        if '_row_id' in columns and airlock._is_loaded_seed(subject) else none %}
    {{ airlock._row_json('failure', airlock._data_types(columns), cells) }}
{% endmacro %}
