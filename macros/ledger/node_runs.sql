{# A node run is one run's work on one node: a row of `starts` and, unless the run was killed, one of `ends`. They are
   ordered by ticks, each greater than all before it, so that no two machines' clocks have to agree. #}

{% macro _next_tick(ledger) %}
    {% set query = 'select max(tick) from (select max(tick) as tick from %s union all select max(tick) from %s) as ticks' %}
    {{ return((airlock._fetch(query % (ledger.starts, ledger.ends))[0][0] or 0) + 1) }}
{% endmacro %}

{# Before any of these nodes is touched. #}
{% macro _record_starts(ledger, nodes) %}
    {% set tick, is_trial, survey = airlock._next_tick(ledger), airlock._trial_reason() is not none, airlock._survey() %}
    {% do survey.nodes.update(zip(nodes | map(attribute='unique_id'), nodes)) %}
    {% set rows = [] %}
    {% for node in nodes %}
        {% do rows.append([tick, target.schema, node.unique_id, airlock._code_hash(survey, node) if node.config else none,
                           is_trial, node.config is defined and airlock._keeps_history(node) and airlock._starts_anew(node)]) %}
    {% endfor %}
    {% set page = airlock._page_of_ledger(ledger, none) %}
    {% set sources = airlock._contents_of_sources(nodes) | items | list if airlock._manifest().sources and not is_trial else [] %}
    {% do airlock._transact(airlock._appending(page, 'starts', rows) + airlock._appending(page, 'sources', sources)) %}
{% endmacro %}

{# {node id: its row of `starts`} for this run. #}
{% macro _own_starts(ledger) %}
    {% set starts = airlock._records('select node_id, tick, is_anew from %s where %s'
        % (ledger.starts, airlock._page_of_ledger(ledger, none).here)) %}
    {{ return(dict(zip(starts | map(attribute='node_id'), starts))) }}
{% endmacro %}

{# Of a node that was built, or a rule that looked. #}
{% macro _done_statuses() %}
    {{ return(['success', 'pass', 'warn', 'fail']) }}
{% endmacro %}

{# {node id: its last run} in a target. The status is `unfinished` if that has no end, and `overlapped` if another
   was not over when it began. #}
{% macro _last_node_runs(ledger, ids, target_schema=target.schema, with_this_run=true) %}
    {% set query %}
        with node_runs as (
            select
                starts.node_id, starts.run_id, starts.tick as began, coalesce(ends.tick, starts.tick) as touched,
                code_hash, is_trial, relation, coalesce(status, 'unfinished') as status, failures, message, was_loaded,
                sql_hash, contents
            from {{ ledger.starts }} as starts
            left join {{ ledger.ends }} as ends on starts.run_id = ends.run_id and starts.node_id = ends.node_id
            where target_schema = {{ airlock.literal(target_schema) }}
                and starts.node_id in ({{ airlock.literals([''] + ids | list) }})
                and coalesce(status, '') <> 'not_selected'
                {{ 'and starts.run_id <> %s' % airlock.literal(invocation_id) if not with_this_run }}
        )

        select * from (
            select
                node_runs.*,
                row_number() over (partition by node_id order by touched desc, run_id) as nth,
                lead(touched) over (partition by node_id order by touched desc, run_id) as touched_before
            from node_runs
        ) as numbered
        where nth = 1
    {% endset %}
    {% set node_runs = {} %}
    {% for node_run in airlock._records(query) %}
        {% do node_run.update(contents=fromjson(node_run.contents or '{}')) %}
        {% do node_run.update({'status': 'overlapped'} if (node_run.touched_before or 0) >= node_run.began else {}) %}
        {% do node_runs.update({node_run.node_id: node_run}) %}
    {% endfor %}
    {{ return(node_runs) }}
{% endmacro %}
