{# The rules that now hold batches, each with the content that it saw, and where the waivers seed is. #}
{% macro _open_holds(dataset_name) %}
    {% set seed = airlock._waivers_seed(airlock._dataset_named(dataset_name).tables[0].package_name) %}
    {% set ledger = airlock._ledger_if_any() %}
    {% set query %}
        select distinct held.batch, held.table_name, held.rule, holds.content
        from {{ ledger.quarantine_open }} as held
        left join {{ ledger.holds }} as holds
            on {{ airlock._same_key('held', 'holds', ['run_id', 'dataset', 'table_name', 'batch']) }}
        where held.dataset = {{ airlock.literal(dataset_name) }} and held.action = 'hold_batch'
        order by 1, 2, 3
    {% endset %}
    {{ return({
        'holds': airlock._records(query) if ledger else [],
        'path': airlock._path_of(seed) if seed else none}) }}
{% endmacro %}
