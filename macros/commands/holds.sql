{# What the last build of a dataset left for someone to decide, and where the decisions are kept. #}
{% macro _open_holds(dataset_name) %}
    {% set package = airlock._dataset_named(dataset_name).tables[0].package_name %}
    {% set ledger = airlock._ledger_if_any() %}
    {% set report = airlock._last_real_report(ledger, dataset_name) if ledger else {} %}
    {% set query %}
        with last_holds as (
            select distinct run_id, dataset, batch, table_name, rule from {{ ledger.quarantine_open }}
            where dataset = {{ airlock.literal(dataset_name) }} and action = 'hold_batch'
            union
            select run_id, dataset, batch, table_name, rule from {{ ledger.quarantine }}
            where dataset = {{ airlock.literal(dataset_name) }} and action = 'dismissed'
                and run_id = {{ airlock.literal(report.get('run_id', '')) }}
        )

        select held.batch, held.table_name, held.rule, holds.content
        from last_holds as held
        left join {{ ledger.holds }} as holds
            on {{ airlock._same_key('held', 'holds', ['run_id', 'dataset', 'table_name', 'batch']) }}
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
