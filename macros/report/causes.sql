{# Queries for the causes of failures, which a build and `airlock check` both run. #}

{# SQL for what the messages of one cause have in common: their words, with no figure, example or plural. #}
{% macro _cause_in(message) %}
    {{ return(airlock._replaced(message, '[(]first: .*|new name [(].*| (is|are|has|have) |[-0-9.,s]', '')) }}
{% endmacro %}

{# For each rule, action and cause: how many `failures`, the first of them, and whether their reasons differ
   (`wordings`). A batch has at most one measurement in each group, so a group of measurements counts batches.
   The first row with a repeated key may be sound, so `most_repeating` is the file that has the most of them. #}
{% macro _failure_groups(ledger, rules, most=50) %}
    {% set measured = rules | selectattr('settings.returns', 'in', ['measurements', 'columns']) | map(attribute='unique_id') %}
    {% set is_measured = 'rule_id in (%s)' % airlock.literals([''] + measured | list) %}
    {% set on_keys = rules | selectattr('settings.kind', 'eq', 'uniqueness') | map(attribute='unique_id') | list %}
    {% set same_reason = 'rule_id, action, column_name, reason, case when %s then batch end' % is_measured %}
    {% set same_cause = 'rule_id, action, column_name, cause, nth_in_batch' %}
    {% set in_order = 'file, line, batch, row_key, row_json' %}
    with reasons as (
        select
            rule_id, action, column_name, reason, batch, file, line, row_key, value, row_json,
            count(*) over (partition by {{ same_reason }}) as alike,
            row_number() over (partition by {{ same_reason }} order by {{ in_order }}) as nth_alike
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and is_cause and action not in ({{ airlock._closed_actions() }})
    ),

    causes as (
        select
            *,
            case
                when {{ is_measured }}
                    then row_number() over (partition by rule_id, action, column_name, cause, batch order by reason)
                else 1
            end as nth_in_batch
        from (select *, {{ airlock._cause_in('reason') }} as cause from reasons where nth_alike = 1) as firsts
    ),

    counted as (
        select
            *,
            cast(sum(case when {{ is_measured }} then 1 else alike end) over (partition by {{ same_cause }})
                as {{ airlock._type('integer') }}) as failures,
            count(*) over (partition by {{ same_cause }}) as wordings,
            max(batch) over (partition by {{ same_cause }}) as last_batch,
            row_number() over (partition by {{ same_cause }} order by {{ in_order }}, reason) as nth
        from causes
    ),

    repeating as (
        select
            rule_id as key_rule_id, action as key_action, file as most_repeating,
            row_number() over (partition by rule_id, action order by count(*) desc, file desc) as nth_file
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and is_cause and file is not null and rule_id in ({{ airlock.literals([''] + on_keys) }})
        group by rule_id, action, file
    )

    select * from (
        select
            counted.*, nullif(most_repeating, file) as most_repeating,
            row_number() over (partition by rule_id order by failures desc, batch, reason) as place
        from counted
        left join repeating on rule_id = key_rule_id and action = key_action and nth_file = 1
        where nth = 1
    ) as ranked
    where place <= {{ most }}
    order by rule_id, place
{% endmacro %}

{# Each fault that a rule found in whole files, with its `action`.
   A finding that was let pass is still noted if it says what is not loaded. Any other would only repeat its advice.
   One that holds its file is shown for as long as the file is held, and nobody has decided on it. #}
{% macro _file_findings(ledger, rule, seed, only='1 = 1') %}
    with findings as (
        select *, {{ airlock._action_by_kind(rule.settings.by_kind) }} as declared
        from {{ airlock._beside(seed, 'findings') }}
        where kind in ({{ airlock.literals(rule.settings.by_kind) }}) and {{ only }}
    ),

    open_files as (
        select
            file as open_file,
            max(case when action = 'stop' then 2 when action = 'hold_batch' then 1 else 0 end) as gravity
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and rule_id = {{ airlock.literal(rule.unique_id) }} and is_cause
            and action not in ({{ airlock._closed_actions() }})
        group by file
    )

    select
        file, kind, column_name, message, remedy, {{ airlock._cause_in('message') }} as cause,
        case when declared = 'stop' and gravity = 1 then 'hold_batch' else declared end as action
    from findings
    left join open_files on file = open_file
    where (gravity > 0 and declared <> 'pass')
        or (gravity = 0 and declared in ('set_aside', 'warn'))
        or (
            declared = 'pass' and file not in ({{ airlock.literals([''] + seed.superseded) }})
            and kind in ('new', 'missing', 'renamed', 'optional_missing', 'no_rows', 'skipped', 'hidden', 'same_as_last')
        )
    order by file, line, message
{% endmacro %}
