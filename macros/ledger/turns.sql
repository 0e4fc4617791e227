{# A turn is one run's work on one node: a row of `starts` and, unless the run was killed, one of `ends`. Turns are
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

{# Each turn that this run began gets its end, with all that a later run needs in order to rely on it. #}
{% macro _record_ends(ledger, datasets, outcomes) %}
    {% set page, starts, survey = airlock._page_of_ledger(ledger, none), airlock._own_starts(ledger),
        airlock._survey(datasets) %}
    {% set rows_since = airlock._watch_passages(page, datasets, starts) %}
    {% do airlock._mark_changing_sources(page, survey) if airlock._manifest().sources %}
    {% set tick, rows, texts = airlock._next_tick(ledger), [], {} %}
    {% for id in starts | sort %}
        {% set outcome = outcomes.get(id, {'status': 'not_selected' if airlock._is_retry() else 'skipped'}) %}
        {% set node = airlock._surveyed(survey, id) if id in outcomes and not outcome.unit_test_of else none %}
        {% set is_relied_on = node and outcome.status in airlock._done_statuses() and not airlock._trial_reason() %}
        {% set contents = airlock._contents_read(survey, dict(node, failures=outcome.failures)) if is_relied_on else {} %}
        {% set sql_hash = local_md5(outcome.sql) if outcome.get('sql') else none %}
        {% do texts.update({sql_hash: outcome.sql} if sql_hash else {}) %}
        {% do rows.append([tick, id, node.relation_name if node else none, outcome.status, outcome.get('failures'),
                           outcome.get('message'), outcome.get('was_loaded', false), sql_hash, none,
                           tojson(contents), tojson(rows_since.get(id, {}))]) %}
    {% endfor %}
    {% do airlock._transact(airlock._appending(page, 'ends', rows) + airlock._recording_sql(page, texts)) %}
{% endmacro %}

{# No hash stands for what this run's nodes saw of a source that was loaded meanwhile. #}
{% macro _mark_changing_sources(page, survey) %}
    {% set sources = survey.nodes.values() | selectattr('resource_type', 'eq', 'source') | list %}
    {% set before = dict(airlock._fetch('select relation, content from %s where %s' % (page.sources, page.here)))
        if sources else {} %}
    {% for source in sources if before.get(source.relation_name)
           and before[source.relation_name] != airlock._content_now(survey, source) %}
        {% do survey.contents.update({source.relation_name: 'changing'}) %}
    {% endfor %}
{% endmacro %}

{# `texts` maps hashes to SQL. #}
{% macro _recording_sql(page, texts) %}
    {% set known = airlock._fetch('select sql_hash from %s where sql_hash in (%s)'
        % (page.rule_sql, airlock.literals([''] + texts | list))) | map('first') | list %}
    {{ return(airlock._appending(page, 'rule_sql', texts | items | rejectattr(0, 'in', known) | list)) }}
{% endmacro %}

{# Of a node that was built, or a rule that looked. #}
{% macro _done_statuses() %}
    {{ return(['success', 'pass', 'warn', 'fail']) }}
{% endmacro %}

{# {node id: its last turn} in a target. The status is `unfinished` if the turn has no end, and `overlapped` if another
   was not over when it began. #}
{% macro _last_turns(ledger, ids, target_schema=target.schema, with_this_run=true) %}
    {% set query %}
        with turns as (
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
                turns.*,
                row_number() over (partition by node_id order by touched desc, run_id) as nth,
                lead(touched) over (partition by node_id order by touched desc, run_id) as touched_before
            from turns
        ) as numbered
        where nth = 1
    {% endset %}
    {% set turns = {} %}
    {% for turn in airlock._records(query) %}
        {% do turn.update(contents=fromjson(turn.contents or '{}')) %}
        {% do turn.update({'status': 'overlapped'} if (turn.touched_before or 0) >= turn.began else {}) %}
        {% do turns.update({turn.node_id: turn}) %}
    {% endfor %}
    {{ return(turns) }}
{% endmacro %}
