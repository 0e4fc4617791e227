{# Every dataset: its published `tables`, the `nodes` behind them in order, and the `rules` on those.
   Airlock's rules outside every dataset come last, under the name none. #}
{% macro _datasets() %}
    {% do airlock._restore_dropped_tests() %}
    {% set tables = {} %}
    {% set tests_on = {} %}
    {% set joint_tests = [] %}
    {% for node in graph.nodes.values() | sort(attribute='unique_id') %}
        {% set settings = airlock._settings(node) %}
        {% if node.resource_type != 'test' %}
            {% if settings.get('publish') %}
                {% do tables.setdefault(settings.publish | string, []).append(node) %}
            {% endif %}
        {% elif not airlock._subject(node) %}
        {% elif node.get('test_metadata') or airlock._parents(node) | length == 1
                or settings.get('on_fail') in ('set_aside', 'hold_batch') and airlock._parents(node) %}
            {% do tests_on.setdefault(airlock._subject(node).unique_id, []).append(node.unique_id) %}
        {% else %}
            {% do joint_tests.append(node) %}
        {% endif %}
    {% endfor %}

    {% set members = {} %}
    {% for name, published in tables.items() %}
        {% do members.update({name: airlock._lineage(published | map(attribute='unique_id'), tests_on)}) %}
    {% endfor %}
    {% set joined = {} %}
    {% for test in joint_tests %}
        {% for name in airlock._owners(test, members) %}
            {% do joined.setdefault(name, []).append(test.unique_id) %}
        {% endfor %}
    {% endfor %}

    {% set datasets = [] %}
    {% set claimed = {} %}
    {% for name in tables | sort %}
        {% set ids = airlock._lineage(members[name] | list + joined.get(name, []), tests_on) %}
        {% do claimed.update(ids) %}
        {% do datasets.append(airlock._dataset(name, tables[name], ids)) %}
    {% endfor %}
    {% set loose = {} %}
    {% for id, test in graph.nodes.items() if test.resource_type == 'test' and id not in claimed %}
        {% if 'on_fail' in airlock._settings(test) and airlock._subject(test) %}
            {% do loose.update(dict.fromkeys([id] + airlock._parents(test))) %}
        {% endif %}
    {% endfor %}
    {{ return(datasets + [airlock._dataset(none, [], loose)]) }}
{% endmacro %}

{# A singular test on several tables belongs to the datasets that hold them all, so that a table which two
   datasets share does not tie their fates together; failing that, to each that holds any. #}
{% macro _owners(test, members) %}
    {% set parents = airlock._parents(test) %}
    {% set holding_all, holding_any = [], [] %}
    {% for name, ids in members.items() %}
        {% set held = parents | select('in', ids) | list %}
        {% if held %}
            {% do (holding_all if held == parents else holding_any).append(name) %}
        {% endif %}
    {% endfor %}
    {{ return(holding_all or holding_any) }}
{% endmacro %}

{# dbt drops a test that refers to a missing node, with a warning at first and in silence later. Such a rule
   has not passed, so it goes back into the graph, where it stays marked as disabled. #}
{% macro _restore_dropped_tests() %}
    {% for id, versions in builtins.ref.manifest.disabled.items() if id.startswith('test.') and id not in graph.nodes %}
        {% if 'enabled' not in versions[0].unrendered_config %}
            {% do graph.nodes.update({id: versions[0].to_dict(omit_none=false)}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro _dataset(name, tables, ids) %}
    {% set ranked = [] %}
    {% for id in ids %}
        {% do ranked.append([airlock._lineage([id]) | length, id]) %}
    {% endfor %}
    {% set nodes, rules = [], [] %}
    {% for rank, id in ranked | sort %}
        {% set node = airlock._node(id) %}
        {% do (rules if node.resource_type == 'test' else nodes).append(node) %}
    {% endfor %}
    {{ return({'name': name, 'tables': tables, 'nodes': nodes, 'rules': rules}) }}
{% endmacro %}

{# A setting of the whole dataset, which any one of its published tables may state. #}
{% macro _dataset_setting(dataset, key, default) %}
    {% for table in dataset.tables if key in airlock._settings(table) %}
        {{ return(airlock._settings(table)[key]) }}
    {% endfor %}
    {{ return(default) }}
{% endmacro %}
