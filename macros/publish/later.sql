{# Publishes what several earlier commands built and judged: one dataset, or all.
   dbt run-operation airlock.publish --args '{dataset: NAME}' #}
{% macro publish(dataset=none) %}
    {% do airlock._refuse_mistaken_vars() %}
    {% set memberships = airlock._memberships() %}
    {% set names = [airlock._dataset_named(dataset | string).name] if dataset is not none
        else memberships | select | list %}
    {% if not names %}
        {% do airlock._refuse('There is no dataset, since no model has meta.airlock.publish.') %}
    {% endif %}
    {% set own_turns, members = [], {} %}
    {% for name in names %}
        {% do own_turns.append({'unique_id': 'publish.' ~ name}) %}
        {% do members.update(memberships[name]) %}
    {% endfor %}
    {% do airlock._note_unfinished(names, memberships | select | list) %}
    {% do airlock._close_transaction() %}
    {% do airlock._keep_other_builds_out(own_turns | map(attribute='unique_id') | list, members | list) %}
    {% set ledger = airlock._result_of(airlock._open_ledger()) %}
    {% do airlock._record_starts(ledger, own_turns) %}

    {% set datasets = [] %}
    {% for name in names %}
        {% do datasets.append(airlock._as_it_stands(ledger, name, memberships[name])) %}
    {% endfor %}
    {% set failing = airlock._needing_attention(airlock._judge(ledger, datasets), names) %}
    {% if failing %}
        {% do airlock._refuse("See Airlock's verdict on %s." % failing | join(', ')) %}
    {% endif %}
{% endmacro %}

{# A dataset with the outcomes of earlier runs, and why some are `stale`. Those, and all after them, count as not run. #}
{% macro _as_it_stands(ledger, name, ids) %}
    {% set bare = airlock._dataset(name, ids) %}
    {% set unit_tests = dict(airlock._unit_tests() | items | selectattr(1, 'in', ids)) %}
    {% set survey, turns = airlock._survey([bare]), airlock._last_turns(ledger, ids | list + unit_tests | list) %}
    {% set stale, void = {}, [] %}
    {% for node in bare.nodes + bare.rules if node.resource_type != 'source' and node.config.enabled %}
        {% set is_after_void = node.parents | select('in', void) | list %}
        {% if is_after_void or node.is_ephemeral %}
            {% set why = 'has not run yet' if not node.is_ephemeral and node.unique_id not in turns else none %}
        {% else %}
            {% set why = airlock._staleness(survey, node, turns) %}
        {% endif %}
        {% do stale.setdefault(why, []).append(node.name) if why %}
        {% do void.append(node.unique_id) if why or is_after_void %}
    {% endfor %}

    {% set hashes = turns.values() | map(attribute='sql_hash') | list %}
    {% set texts = dict(airlock._fetch('select sql_hash, compiled_sql from %s where sql_hash in (%s)'
        % (ledger.rule_sql, airlock.literals([''] + hashes | select | list)))) %}
    {% set outcomes = {} %}
    {% for id, turn in turns.items() if id not in void and unit_tests.get(id) not in void %}
        {% do outcomes.update({id: {
            'name': bare.by_id[id].name if id in ids else id.split('.') | last,
            'run_id': turn.run_id, 'status': turn.status, 'failures': turn.failures or 0, 'message': turn.message,
            'sql': texts.get(turn.sql_hash),
            'was_loaded': true if turn.was_loaded else false, 'unit_test_of': unit_tests.get(id)}}) %}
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
