{# The end of each run of a node. #}

{# Each node run that this run began gets its end, with all that a later run needs in order to rely on it. #}
{% macro _record_ends(ledger, datasets, outcomes) %}
    {% set page, starts, survey = airlock._page_of_ledger(ledger, none), airlock._own_starts(ledger),
        airlock._survey(datasets) %}
    {% set rows_since = airlock._record_row_states(page, datasets, starts) %}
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
