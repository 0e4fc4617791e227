{# The ids of each dataset's members by its name: its published tables, all that they depend on, and the tests on
   those. Airlock's rules outside every dataset come last, under the name none. #}
{% macro _memberships() %}
    {% set outline = airlock._outline() %}
    {% set members = {} %}
    {% for name in outline.published | sort %}
        {% do members.update({name: airlock._lineage(outline.published[name], outline.tests_on)}) %}
    {% endfor %}
    {% set joined = {} %}
    {% for id, parents in outline.joint_tests.items() %}
        {% for name in airlock._owners(parents, members) %}
            {% do joined.setdefault(name, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {% for name, ids in joined.items() %}
        {% do members.update({name: airlock._lineage(members[name] | list + ids, outline.tests_on)}) %}
    {% endfor %}

    {% set claimed, loose = {}, {} %}
    {% for ids in members.values() %}
        {% do claimed.update(ids) %}
    {% endfor %}
    {% for id, parents in outline.rules.items() if id not in claimed %}
        {% do loose.update(dict.fromkeys([id] + parents)) %}
    {% endfor %}
    {% do members.update({none: loose}) %}
    {{ return(members) }}
{% endmacro %}

{# A joint test belongs to the datasets that hold them all, so that a table which two
   datasets share does not tie their fates together; failing that, to each that holds any. #}
{% macro _owners(parents, members) %}
    {% set holding_all, holding_any = [], [] %}
    {% for name, ids in members.items() %}
        {% set held = parents | select('in', ids) | list %}
        {% if held %}
            {% do (holding_all if held == parents else holding_any).append(name) %}
        {% endif %}
    {% endfor %}
    {{ return(holding_all or holding_any) }}
{% endmacro %}

{# The memberships that any of these nodes has a part in. Outside every dataset only the rules count. #}
{% macro _memberships_of(ids, memberships) %}
    {% set touched, unit_tests = {}, airlock._unit_tests() %}
    {% for name, members in memberships.items() %}
        {% for id in ids if unit_tests.get(id, id) in members and (name is not none or id.startswith('test.')) %}
            {% do touched.update({name: members}) %}
            {% break %}
        {% endfor %}
    {% endfor %}
    {{ return(touched) }}
{% endmacro %}

{# A dataset: its published `tables`, its `nodes` with parents first, and the `rules` on those. Each has what came of
   it in this run, and each node has the `guards` that may keep its rows out. #}
{% macro _dataset(name, ids, outcomes={}) %}
    {% set not_run = {'status': 'not_selected', 'failures': 0, 'message': none, 'sql': none, 'was_loaded': false} %}
    {% set by_id = {} %}
    {% for id in ids %}
        {% set node = dict(airlock._node(id), **outcomes.get(id, not_run)) %}
        {% do node.update(was_built=node.status == 'success', has_looked=node.status in ('pass', 'warn', 'fail'),
                          is_loaded=airlock._is_loaded_seed(node), guards=[], waivers=[], waived=[], superseded=[],
                          dismissals=[] if node.resource_type == 'test' else airlock._dismissals_on(node)) %}
        {% do node.update(was_loaded=node.was_loaded and node.is_loaded) %}
        {% do by_id.update({id: node}) %}
    {% endfor %}
    {% set ordered = airlock._parents_first(by_id) %}
    {% set nodes = ordered | rejectattr('resource_type', 'eq', 'test') | list %}
    {% set rules = ordered | selectattr('resource_type', 'eq', 'test') | list %}
    {% for rule in rules if airlock._keeps_rows_out(rule) %}
        {% do rule.update(airlock._waiver_state(rule, by_id[rule.subject_id], rule.failures > 0)) %}
        {% do by_id[rule.subject_id].guards.append(rule) %}
    {% endfor %}
    {% for node in nodes %}
        {% do node.update(guarded_above=airlock._guarded_above(node, by_id)) %}
    {% endfor %}

    {% set tables, unit_tests = [], [] %}
    {% for node in nodes | sort(attribute='unique_id') if node.settings and name in airlock._datasets_of(node.settings) %}
        {% do tables.append(node) %}
    {% endfor %}
    {% for id, outcome in outcomes.items() if outcome.unit_test_of in by_id %}
        {% do unit_tests.append(dict(outcome, unique_id=id, resource_type='unit_test')) %}
    {% endfor %}
    {{ return({'name': name, 'tables': tables, 'nodes': nodes, 'rules': rules, 'unit_tests': unit_tests, 'by_id': by_id,
               'keeps_history': nodes | selectattr('config.materialized', 'in', ['incremental', 'snapshot']) | list}) }}
{% endmacro %}

{# {id of a table upstream that has guards or dismissals: whether its rows may come here through a model that keeps its history}. #}
{% macro _guarded_above(node, by_id) %}
    {% set above = {} %}
    {% for parent_id in node.parents if parent_id in by_id %}
        {% set parent = by_id[parent_id] %}
        {% for id, is_kept in parent.guarded_above | items | list + ([(parent_id, false)] if parent.guards or parent.dismissals else []) %}
            {% do above.update({id: is_kept or above.get(id) or airlock._keeps_history(node)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(above) }}
{% endmacro %}

{# The nodes of {id: node}, each after its parents, and otherwise in the order of their ids. #}
{% macro _parents_first(by_id) %}
    {% set waiting_for, children = {}, {} %}
    {% for id, node in by_id.items() %}
        {% do waiting_for.update({id: node.parents | select('in', by_id) | unique(case_sensitive=true) | list}) %}
        {% for parent in waiting_for[id] %}
            {% do children.setdefault(parent, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {% set ready = waiting_for | items | rejectattr(1) | map('first') | sort(case_sensitive=true, reverse=true) %}
    {% set ordered = [] %}
    {% for _ in by_id %}
        {% set id = ready.pop() %}
        {% do ordered.append(by_id[id]) %}
        {% for child in children.get(id, []) | sort(case_sensitive=true, reverse=true) %}
            {% do waiting_for[child].remove(id) %}
            {% do ready.extend([] if waiting_for[child] else [child]) %}
        {% endfor %}
    {% endfor %}
    {{ return(ordered) }}
{% endmacro %}

{# A setting of the whole dataset, which any one of its published tables may state. #}
{% macro _dataset_setting(dataset, key) %}
    {% set known = airlock._known_settings()[key] %}
    {% for table in dataset.tables if key in table.settings and airlock._fits(table.settings[key], known.takes) %}
        {{ return(table.settings[key]) }}
    {% endfor %}
    {{ return(known.default) }}
{% endmacro %}

{# Whether this run publishes the dataset if all is well, or is a trial of the very files that would be published. #}
{% macro _stands_for_a_publication(dataset) %}
    {% set is_plain_trial = airlock._trial_reason() == 'airlock_check_only is set' and airlock._experiment() is none %}
    {{ return(dataset.name and (not airlock._cannot_publish(dataset) or (is_plain_trial and not airlock._other_files()))) }}
{% endmacro %}

{# Why this run cannot publish the dataset whatever its rules say, if it cannot. #}
{% macro _cannot_publish(dataset) %}
    {% if dataset.name is none %}
        {{ return('no model with meta.airlock.publish depends on them') }}
    {% elif airlock._trial_reason() or 'stale' in dataset %}
        {{ return(airlock._trial_reason()) }}
    {% elif airlock._is_retry() %}
        {{ return('a retry runs only part of a build, so follow it with `dbt run-operation airlock.publish`') }}
    {% elif airlock._command() != 'build' %}
        {{ return('only `dbt build` and `dbt run-operation airlock.publish` publish') }}
    {% endif %}
    {% set left_out = (dataset.nodes + dataset.rules)
        | selectattr('status', 'eq', 'not_selected')
        | rejectattr('unique_id', 'in', airlock._selection())
        | rejectattr('resource_type', 'eq', 'source') | rejectattr('is_ephemeral') | selectattr('config.enabled')
        | map(attribute='name') | list %}
    {{ return('the selection leaves out ' ~ airlock._some(left_out) if left_out else none) }}
{% endmacro %}
