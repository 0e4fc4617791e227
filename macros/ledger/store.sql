{# The ledger's copy in the store, which outlives a DuckDB warehouse. #}

{# Refuses to go on without the store, and takes from it what other warehouses have recorded. Returns the version that
   each of these datasets has now: the run may publish only while that holds. Without an open `ledger`, one is made only
   if the store has any. #}
{% macro _meet_the_store(dataset_names=[], ledger=none) %}
    {% if not airlock._has_python() %}
        {{ return({}) }}
    {% endif %}
    {% set plain = [] %}
    {% for name in dataset_names if name and airlock._is_plain_name(name) %}
        {% do plain.append(name) %}
    {% endfor %}
    {% set met = airlock._ask_python('begin', {'datasets': plain}) %}
    {% set ledger = ledger or (met.get('result', {}).get('has_ledger') and airlock._open_ledger().get('result')) %}
    {% set error = met.get('error') or (ledger and airlock._keep_ledger(ledger, may_write=false)) %}
    {% if error %}
        {% do airlock._let_other_builds_in() %}
        {% do airlock._refuse(error) %}
    {% endif %}
    {{ return(met.result.versions) }}
{% endmacro %}

{# Give the ledger and its copy what each lacks. Returns why not, if that failed. #}
{% macro _keep_ledger(ledger, may_write=true) %}
    {% set request = {'places': airlock._relations_of_ledger(ledger), 'may_write': may_write} %}
    {{ return(airlock._ask_python('keep_ledger', request).get('error') if airlock._has_python() else none) }}
{% endmacro %}

{% macro _relations_of_ledger(ledger) %}
    {% set places = {} %}
    {% for name in airlock._ledger_tables() %}
        {% do places.update({name: ledger[name] | string}) %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}

{# A condition for the rows of runs on this very warehouse. Others say nothing of what its tables hold. #}
{% macro _is_of_this_warehouse(ledger) -%}
    (run_id in (select run_id from {{ ledger.starts }}) or run_id in (select run_id from {{ ledger.runs }} where format_version = 1))
{%- endmacro %}
