{# What `prove`, `backtest`, `calibrate`, `freeze` and `review` need to know of a build that they started in scratch
   space. `dbt_airlock.project.build` has the same shape as types. #}
{% macro _describe_build(datasets, reports) %}
    {% set described = {'datasets': {}, 'nodes': {}, 'rules': {}, 'reports': reports} %}
    {% for dataset in datasets %}
        {% if not reports %}
            {% do airlock._read_notes(dataset) %}
        {% endif %}
        {% do described.datasets.update({dataset.name or '': {
            'tables': dataset.tables | map(attribute='unique_id') | list,
            'nodes': dataset.nodes | map(attribute='unique_id') | list,
            'rules': dataset.rules | map(attribute='unique_id') | list,
            'waivers': airlock._decisions_on(dataset, 'waivers'),
            'dismissals': airlock._decisions_on(dataset, 'dismissals'),
            'unguarded': airlock._coverage(dataset).unguarded}}) %}
        {% for node in dataset.nodes %}
            {% do described.nodes.update({node.unique_id: dict(airlock._describe_node(node),
                kind=node.resource_type, materialized=node.config.get('materialized'), settings=node.settings,
                load=airlock._load_request(node) if node.is_loaded else none)}) %}
        {% endfor %}
        {% for rule in dataset.rules %}
            {% do described.rules.update({rule.unique_id: dict(airlock._describe_node(rule),
                type=rule.rule_type, generic=rule.generic, namespace=rule.namespace, action=rule.on_fail,
                subject=rule.subject_id, declared=rule.settings if rule.is_rule else {},
                definition=rule.raw_code, source=airlock._test_source(rule) if rule.rule_type else none,
                arguments=rule.get('arguments', {}), written=rule.written, measuring=rule.get('measuring'),
                file=rule.original_file_path, where=rule.where,
                counting=[rule.config.fail_calc, rule.config.warn_if, rule.config.error_if])}) %}
        {% endfor %}
    {% endfor %}
    {{ return(described) }}
{% endmacro %}

{% macro _describe_node(node) %}
    {{ return({
        'id': node.unique_id, 'name': node.name, 'relation': node.relation_name or '', 'parents': node.parents,
        'selector': 'fqn:%s,resource_type:%s' % (node.fqn | join('.'), node.resource_type),
        'status': node.status, 'message': node.message, 'sql': node.sql}) }}
{% endmacro %}
