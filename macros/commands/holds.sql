{# What the last build of a dataset left for someone to decide, and where the decisions are kept. #}
{% macro _open_holds(dataset_name) %}
    {% set package = airlock._dataset_named(dataset_name).tables[0].package_name %}
    {% set ledger = airlock._ledger_if_any() %}
    {% set report = airlock._last_real_report(ledger, dataset_name) if ledger else {} %}
    {% set query %}
        with decisive as (
            select distinct run_id, recorded_at, batch, table_name, rule, action from {{ ledger.quarantine }}
            where dataset = {{ airlock.literal(dataset_name) }} and action in ('hold_batch', 'dismissed')
        ),

        last_holds as (
            select distinct run_id, batch, table_name, rule from {{ ledger.quarantine_open }}
            where dataset = {{ airlock.literal(dataset_name) }} and action = 'hold_batch'
            union
            {# No rule sees a dismissed batch, so these are the rules that held it last. #}
            select run_id, batch, table_name, rule
            from (
                select decisive.*, rank() over (partition by table_name, batch order by recorded_at desc) as nth
                from decisive
                where action = 'hold_batch'
            ) as earlier
            where nth = 1 and exists (
                select 1 from decisive as latest
                where latest.action = 'dismissed' and latest.run_id = {{ airlock.literal(report.get('run_id', '')) }}
                    and latest.table_name = earlier.table_name and latest.batch = earlier.batch
            )
        )

        select held.batch, held.table_name, held.rule, holds.content
        from last_holds as held
        left join {{ ledger.holds }} as holds
            on {{ airlock._same_key('held', 'holds', ['run_id', 'table_name', 'batch']) }}
            and holds.dataset = {{ airlock.literal(dataset_name) }}
        order by 1, 2, 3
    {% endset %}
    {% set paths = {} %}
    {% for kind in ('waivers', 'dismissals') if airlock._decisions_seed(kind, package) %}
        {% do paths.update({kind: airlock._path_of(airlock._decisions_seed(kind, package))}) %}
    {% endfor %}
    {{ return({
        'releasable': (airlock._records(query) if ledger else []) + report.get('releasable', []),
        'dismissable': report.get('holds', []) + report.get('passed_over', []) | rejectattr('is_harmless') | list,
        'paths': paths}) }}
{% endmacro %}
