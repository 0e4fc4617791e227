{# This run's rows of the ledger, and what earlier runs left. #}

{# This run's place in the ledger for a dataset: the tables, the `stamp` that starts each of its rows, and the
   condition `here` that finds them again. #}
{% macro _page_of_ledger(ledger, dataset_name) %}
    {% set run_id, began = airlock.literal(invocation_id), airlock.timestamp(run_started_at) %}
    {{ return(dict(ledger,
        stamp='%s, %s, %s' % (run_id, began, airlock.literal(dataset_name)),
        here="recorded_at = %s and run_id = %s and coalesce(dataset, '') = %s"
            % (began, run_id, airlock.literal(dataset_name or '')))) }}
{% endmacro %}

{# The statement that appends these rows, in a list that is empty if they are. #}
{% macro _appending(ledger, table, rows) %}
    {% set values = [] %}
    {% for row in rows %}
        {% do values.append('(%s, %s)' % (ledger.stamp, airlock.literals(row))) %}
    {% endfor %}
    {{ return(['insert into %s values %s' % (ledger[table], values | join(',\n'))] if rows else []) }}
{% endmacro %}

{# Those of these nodes that a trial built last, and so still hold its data. #}
{% macro _last_built_by_trial(ledger, ids) %}
    {% set ids = ids | list %}
    {% set query %}
        select distinct node_id from (
            select node_id, is_trial, rank() over (partition by node_id order by recorded_at desc) as nth
            from {{ ledger.builds }}
            where status = 'success' and node_id in ({{ airlock.literals(ids) }})
                and {{ airlock._is_of_this_warehouse(ledger) }}
        ) as successes
        where nth = 1 and is_trial
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list if ids else []) }}
{% endmacro %}

{# The report of the last build that set out to publish; empty if there is none. #}
{% macro _last_real_report(ledger, dataset_name) %}
    {% set query %}
        select report from {{ ledger.runs }}
        where dataset = {{ airlock.literal(dataset_name or '') }} and status <> 'checked'
        order by recorded_at desc
        limit 1
    {% endset %}
    {{ return(fromjson(airlock._fetch(query) | map('first') | first | default('{}'))) }}
{% endmacro %}
