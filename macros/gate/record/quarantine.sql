{# Each rule's stored failures, with the rest of any batch that it holds. #}
{% macro _recording_failures(dataset, results) %}
    {% set statements = [] %}
    {% for rule, result in zip(dataset.rules, results) if result.counts %}
        {% set subject, stored = dataset.by_id[rule.subject_id], airlock._columns(rule.relation_name) %}
        {% set parts = [airlock._failing_rows(rule, subject, stored, airlock._recorded_action(rule, subject, stored))] %}
        {% if 'hold_batch' in result.counts and '_batch' in stored and not subject.is_unreadable %}
            {% do parts.append(airlock._other_held_rows(rule, subject, stored)) %}
        {% endif %}
        {% do statements.extend(airlock._storing_once(dataset, rule, parts | join('\nunion all\n'))) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{# Each dismissed batch with its reason, and its rows, as if a rule called `dismissal` had kept them out. #}
{% macro _recording_dismissals(dataset, holds) %}
    {% set statements = [] %}
    {% for node in dataset.nodes if node.dismissed %}
        {% set rule = {'name': 'dismissal', 'unique_id': 'dismissal.' ~ node.unique_id} %}
        {% set reasons = [] %}
        {% for hold in holds if hold.table_name == node.name and hold.batch in node.dismissed %}
            {% do reasons.append([hold.batch, 'it was dismissed: ' ~ hold.dismissal]) %}
        {% endfor %}
        {% set columns, nothing = airlock._columns(airlock._rows_of(node)), airlock._text('null') %}
        {% set rows %}
            select
                {{ airlock._naming(rule) }}, 'dismissed' as action, {{ airlock._whereabouts(node, ['_batch'], 'measurements') }},
                {{ nothing }} as column_name, {{ nothing }} as value, reason, true as is_cause, {{ nothing }} as row_json
            from ({{ airlock._text_rows(['_batch', 'reason'], reasons) }}) as failure
            union all
            select
                {{ airlock._naming(rule) }}, 'dismissed', {{ airlock._whereabouts(node, columns, 'rows') }},
                null, null, 'its batch was dismissed', false, {{ airlock._whole_row(node, columns) }}
            from {{ airlock._as(airlock._rows_of(node), 'failure') }}
            where {{ airlock._is_dismissed(node, 'failure') }}
        {% endset %}
        {% do statements.extend(airlock._storing_once(dataset, rule, rows)) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{# Statements that store those batches of `rows` which no earlier run has stored just so, and refer to the others. #}
{% macro _storing_once(dataset, rule, rows) %}
    {% set ledger, texts = dataset.ledger, [] %}
    {% for name in airlock._ledger_columns('quarantine_rows')[3:] %}
        {% do texts.append("coalesce('+' || %s, '-')" % airlock._text(airlock._quote(name))) %}
    {% endfor %}
    {% set contents = airlock._hashes(
        "select coalesce(batch, '') as name, %s as content from (%s) as listed" % (texts | join(' || '), rows)) %}
    {% set earlier %}
        select content, first_run_id from {{ ledger.quarantine_sets }}
        where run_id = first_run_id and rule_id = {{ airlock.literal(rule.unique_id) }}
            and coalesce(dataset, '') = {{ airlock.literal(dataset.name or '') }}
            and content in ({{ airlock.literals([''] + contents.values() | list) }})
    {% endset %}
    {% set first_runs = dict(airlock._fetch(earlier)) %}
    {% set sets, known = [], [] %}
    {% for batch, content in contents.items() %}
        {% do sets.append([rule.unique_id, batch, content, first_runs.get(content, invocation_id)]) %}
        {% do known.extend([batch] if content in first_runs else []) %}
    {% endfor %}
    {% set insert %}
        insert into {{ ledger.quarantine_rows }}
        select {{ ledger.stamp }}, listed.* from ({{ rows }}) as listed
        {{ "where coalesce(batch, '') not in (%s)" % airlock.literals(known) if known }}
    {% endset %}
    {{ return(([insert] if known | length < sets | length else []) + airlock._appending(ledger, 'quarantine_sets', sets)) }}
{% endmacro %}

{% macro _failing_rows(rule, subject, stored, action, with_row=true) %}
    {% set extras = {} %}
    {% for name in ('column', 'value', 'reason') %}
        {% do extras.update({name: airlock._text('failure._airlock_' ~ name if '_airlock_' ~ name in stored else 'null')}) %}
    {% endfor %}
    select
        {{ airlock._naming(rule) }},
        {{ airlock._text(action) }} as action,
        {{ airlock._whereabouts(subject, stored, rule.settings.get('returns')) }},
        {{ extras.column }} as column_name,
        {{ extras.value }} as value,
        coalesce({{ extras.reason }}, {{ airlock.literal(airlock._claim_of(rule)) }}) as reason,
        true as is_cause,
        {{ airlock._whole_row(subject, stored) if with_row else airlock._text('null') }} as row_json
    from {{ rule.relation_name }} as failure
    where {{ airlock._action_of(rule, 'failure') }} <> 'not_judged'
{% endmacro %}

{# A batch that is superseded has no other rows worth keeping. #}
{% macro _other_held_rows(rule, subject, stored) %}
    {% set columns = airlock._columns(airlock._rows_of(subject)) %}
    {% set identity = ['_row_id'] if '_row_id' in columns else columns | list %}
    select
        {{ airlock._naming(rule) }},
        case when {{ airlock._is_among_batches('failure', subject.closed) }} then 'dismissed' else 'hold_batch' end,
        {{ airlock._whereabouts(subject, columns, 'rows') }},
        null, null, 'its batch is held', false, {{ airlock._whole_row(subject, columns) }}
    from (
        select * from {{ airlock._as(airlock._rows_of(subject), 'held') }}
        where {{ airlock._has_failure(rule, 'hold_batch', airlock._same_batch('failure', 'held')) }}
            and not {{ airlock._is_among_batches('held', subject.superseded) }}
        {% if not identity | reject('in', stored) | list %}
            and not exists (
                select 1 from {{ rule.relation_name }} as cause where {{ airlock._same_key('cause', 'held', identity) }}
            )
        {% endif %}
    ) as failure
{% endmacro %}

{% macro _naming(rule) -%}
    {{ airlock._text(airlock.literal(rule.name)) }} as {{ airlock._quote('rule') }},
    {{ airlock._text(airlock.literal(rule.unique_id)) }} as rule_id
{%- endmacro %}

{# What became of the stored row `failure`, now that all rules have run. A fault of a whole file of updates is not
   mended by later rows, since rows may be missing from it. A batch that never came fails even once it is dismissed. #}
{% macro _recorded_action(rule, subject, stored) %}
    {# A test of another kind may have thresholds, below which its failures only warn, or pass. #}
    {% set milder = {'pass': "'tolerated'", 'warn': "'warn'" if rule.on_fail == 'stop'} if not rule.rule_type else {} %}
    {% set action = milder.get(rule.status) or airlock._action_of(rule, 'failure') %}
    {% if '_batch' not in stored or not (subject.closed or airlock._mode_of(subject) != 'append') %}
        {{ return(action) }}
    {% endif %}
    {% set is_upsert = airlock._mode_of(subject) == 'upsert' %}
    case
        when {{ action }} in ('stop', 'not_judged') then {{ action }}
        {% if not (is_upsert and rule.settings.get('returns') == 'files') %}
        when {{ airlock._is_among_batches('failure', subject.superseded) }} then 'superseded'
        {% endif %}
        {% if is_upsert and '_row_id' in stored %}
        when {{ action }} <> 'hold_batch' and {{ airlock._kept_out_in_this_run(subject, 'failure').superseded }}
            then 'superseded'
        {% endif %}
        when {{ action }} = 'hold_batch' and {{ airlock._is_among_batches('failure', subject.closed) }} then 'dismissed'
        else {{ action }}
    end
{% endmacro %}

{# Table, batch, file, line and key of the row `failure`, as far as its columns tell. #}
{% macro _whereabouts(subject, columns, returns) %}
    {% set key = airlock._as_list(subject.settings.get('key') or subject.settings.get('order_by')) %}
    {% set place = {'batch': 'null', 'file': 'null', 'line': 'null'} %}
    {% if '_batch' in columns %}
        {% do place.update(batch='failure._batch' if returns == 'measurements' else airlock._batch_name('failure._batch')) %}
    {% endif %}
    {% if '_row_id' in columns %}
        {% do place.update(file=airlock._file_of('failure._row_id'), line=airlock._line_of('failure._row_id')) %}
    {% elif returns == 'files' %}
        {% do place.update(file='failure.file', line='failure.line') %}
    {% endif %}
    {{ airlock._text(airlock.literal(subject.name)) }} as table_name,
    {{ airlock._text(place.batch) }} as batch,
    {{ airlock._text(place.file) }} as file,
    cast({{ place.line }} as {{ airlock._type('integer') }}) as line,
    {{ airlock._text(airlock._key_text(key, 'failure') if key and not key | reject('in', columns) | list else 'null') }}
        as row_key
{% endmacro %}
