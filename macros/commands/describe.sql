{# What `prove`, `backtest`, `calibrate` and `review` need to know of a build that they started in scratch space. #}
{% macro _describe_build(outcomes) %}
    {% set described = {'datasets': {}, 'nodes': {}, 'rules': {}} %}
    {% for dataset in airlock._datasets() %}
        {% do described.datasets.update({dataset.name or '': {
            'tables': dataset.tables | map(attribute='unique_id') | list,
            'unguarded': airlock._coverage(dataset, outcomes).unguarded,
            'nodes': dataset.nodes | map(attribute='unique_id') | list,
            'rules': dataset.rules | map(attribute='unique_id') | list}}) %}
        {% for node in dataset.nodes %}
            {% do described.nodes.update({node.unique_id: dict(airlock._describe_node(node, outcomes),
                kind=node.resource_type, materialized=node.config.get('materialized'), settings=airlock._settings(node),
                load=airlock._load_request(node) if airlock._is_loaded_seed(node) else none)}) %}
        {% endfor %}
        {% for test in dataset.rules %}
            {% do described.rules.update({test.unique_id: dict(airlock._describe_node(test, outcomes),
                type=airlock._rule_type(test), action=airlock._on_fail(test), subject=airlock._subject(test).unique_id,
                settings=airlock._settings(test), waivers=airlock._waivers_for(test), definition=test.raw_code,
                generic=(test.get('test_metadata') or {}).get('name'), arguments=test.get('_airlock_arguments', {}),
                written=(test.get('test_metadata') or {}).get('kwargs', {}), file=test.original_file_path,
                where=test.config.where if test.get('test_metadata') else none,
                counting=[test.config.fail_calc, test.config.warn_if, test.config.error_if])}) %}
        {% endfor %}
    {% endfor %}
    {{ return(described) }}
{% endmacro %}

{% macro _describe_node(node, outcomes) %}
    {% set result = outcomes.get(node.unique_id) %}
    {{ return({
        'id': node.unique_id, 'name': node.name, 'relation': node.relation_name, 'parents': airlock._parents(node),
        'selector': airlock._selectors([node.unique_id]) | first | default(none),
        'status': result.status | string if result else none,
        'message': airlock._cause(result.message) if result and result.status | string == 'error' else none,
        'sql': result.node.compiled_code | default(none) if result else none}) }}
{% endmacro %}

{# A rule's arguments as dbt rendered them, with the name of each table in place of its relation. #}
{% macro _plain_arguments(value) %}
    {% if value is none or value is string or value is number or value is boolean %}
        {{ return(value) }}
    {% elif value.identifier is defined and value.render is defined %}
        {{ return(airlock._parent_at(value).name) }}
    {% endif %}
    {% set plain = {} %}
    {% for key, item in (value.items() if value is mapping else zip(range(value | length), value) if value is sequence else []) %}
        {% do plain.update({key: airlock._plain_arguments(item)}) %}
    {% endfor %}
    {{ return(plain if value is mapping else plain.values() | list if value is sequence else value | string) }}
{% endmacro %}

{# What to select to build these datasets; all of them, and the rules outside any, if `name` is none. #}
{% macro _dataset_selectors(name) %}
    {% set ids = [] %}
    {% for dataset in ([airlock._dataset_named(name)] if name else airlock._datasets()) %}
        {% do ids.extend((dataset.nodes + dataset.rules) | map(attribute='unique_id')) %}
    {% endfor %}
    {{ return(airlock._selectors(airlock._lineage(ids))) }}
{% endmacro %}

{% macro _loaded_seed_names() %}
    {% set names = [] %}
    {% for node in graph.nodes.values() if airlock._is_loaded_seed(node) %}
        {% do names.append(node.name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
