{# Every run's failures. A rule's failures in one batch are stored by the first run that finds just those, and later
   runs refer to them. #}
{% macro _all_failures(ledger) %}
    select * from {{ ledger.quarantine_rows.include(database=false) }}
    union all
    select
        again.run_id, again.recorded_at, again.dataset,
        {{ airlock._column_list(airlock._ledger_columns('quarantine_rows')[3:], 'stored') }}
    from {{ ledger.quarantine_sets.include(database=false) }} as again
    inner join {{ ledger.quarantine_rows.include(database=false) }} as stored
        on again.first_run_id = stored.run_id
        and again.rule_id = stored.rule_id
        and again.batch = coalesce(stored.batch, '')
        and coalesce(again.dataset, '') = coalesce(stored.dataset, '')
    where again.run_id <> again.first_run_id
{% endmacro %}

{# The actions of failures that nobody has to look at any more. #}
{% macro _closed_actions() %}'waived', 'dismissed', 'superseded'{% endmacro %}

{# What each rule found the last time that it looked at the real files, if the rule still exists. #}
{% macro _open_failures(ledger) %}
    with last_looks as (
        select dataset, rule_id, max(recorded_at) as last_listed,
            max(case when status in ('pass', 'warn', 'fail', 'not_judged') then recorded_at end) as last_looked
        from {{ ledger.results.include(database=false) }}
        where not is_trial
        group by dataset, rule_id
    ),

    current_rules as (
        select * from (
            select last_looks.*, max(last_listed) over (partition by dataset) as last_run from last_looks
        ) as listed
        where last_listed = last_run
    )

    select quarantine.*
    from {{ ledger.quarantine.include(database=false) }} as quarantine
    inner join current_rules
        on quarantine.rule_id = current_rules.rule_id
        and quarantine.recorded_at = current_rules.last_looked
        and coalesce(quarantine.dataset, '') = coalesce(current_rules.dataset, '')
    where quarantine.action not in ('tolerated', {{ airlock._closed_actions() }})
{% endmacro %}
