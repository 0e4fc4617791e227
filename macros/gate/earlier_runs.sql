{# A dataset as earlier runs left it. #}

{# A dataset with the outcomes of earlier runs, and why some are `stale`. Those, and all after them, count as not run. #}
{% macro _as_it_stands(ledger, name, ids) %}
    {% set bare = airlock._dataset(name, ids) %}
    {% set unit_tests = dict(airlock._unit_tests() | items | selectattr(1, 'in', ids)) %}
    {% set survey, node_runs = airlock._survey([bare]), airlock._last_node_runs(ledger, ids | list + unit_tests | list) %}
    {% set stale, void = {}, [] %}
    {% for node in bare.nodes + bare.rules if node.resource_type != 'source' and node.config.enabled %}
        {% set is_after_void = node.parents | select('in', void) | list %}
        {% if is_after_void or node.is_ephemeral %}
            {% set why = 'has not run yet' if not node.is_ephemeral and node.unique_id not in node_runs else none %}
        {% else %}
            {% set why = airlock._staleness(survey, node, node_runs) %}
        {% endif %}
        {% do stale.setdefault(why, []).append(node.name) if why %}
        {% do void.append(node.unique_id) if why or is_after_void %}
    {% endfor %}

    {% set hashes = node_runs.values() | map(attribute='sql_hash') | list %}
    {% set texts = dict(airlock._fetch('select sql_hash, compiled_sql from %s where sql_hash in (%s)'
        % (ledger.rule_sql, airlock.literals([''] + hashes | select | list)))) %}
    {% set outcomes = {} %}
    {% for id, node_run in node_runs.items() if id not in void and unit_tests.get(id) not in void %}
        {% do outcomes.update({id: {
            'name': bare.by_id[id].name if id in ids else id.split('.') | last,
            'run_id': node_run.run_id, 'status': node_run.status, 'failures': node_run.failures or 0, 'message': node_run.message,
            'sql': texts.get(node_run.sql_hash),
            'was_loaded': true if node_run.was_loaded else false, 'unit_test_of': unit_tests.get(id)}}) %}
    {% endfor %}
    {{ return(dict(airlock._dataset(name, ids, outcomes), stale=stale, contents=survey.contents)) }}
{% endmacro %}

{% macro _stale_problems(dataset) %}
    {% set problems = [] %}
    {% for why, names in dataset.get('stale', {}).items() %}
        {% set others = ' The same goes for %s.' % airlock._some(names[1:], 5) if names[1:] else '' %}
        {% set remedy = ' Run all of these again, and what comes after them.' if loop.last else '' %}
        {% do problems.append(airlock._problem('stale', names[0], '%s %s.%s%s' % (names[0], why, others, remedy))) %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}
