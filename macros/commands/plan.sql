{# The project's datasets, nodes and rules, with their SQL and what came of them if this run has built them.
   `dbt_airlock.run.plan` has the same shape as types. #}
{% macro _plan(outcomes={}, reports={}) %}
    {% set only, is_for_checks = (airlock._experiment() or {}).get('dataset'), airlock._compiles_checks() %}
    {% set memberships = {only: airlock._dataset_named(only).by_id} if only else airlock._memberships() %}
    {% set table = (airlock._experiment() or {}).get('table') %}
    {% set memberships = {only: airlock._lineage(airlock._read_to_learn(table), airlock._outline().tests_on)} if table else memberships %}
    {% set plan = {'database': target.database, 'datasets': {}, 'nodes': {}, 'rules': {}, 'reports': [reports]} %}
    {% set datasets, by_id = [], {} %}
    {% for name, ids in memberships.items() %}
        {% set dataset = airlock._dataset(name, airlock._lineage(ids), outcomes) %}
        {% do airlock._add_run_time_facts(dataset) %}
        {% do datasets.append(dataset) %}
        {% do plan.datasets.update({name or '': {
            'tables': dataset.tables | map(attribute='unique_id') | list,
            'members': dataset.by_id | list,
            'waivers': airlock._decisions_on(dataset, 'waivers'),
            'dismissals': airlock._decisions_on(dataset, 'dismissals'),
            'sql_mark': '' if is_for_checks else airlock._sql_mark(dataset.nodes) or '',
            'unguarded': {} if is_for_checks else airlock._coverage(dataset).unguarded}}) %}
        {% for node in dataset.nodes if node.unique_id not in by_id %}
            {% do by_id.update({node.unique_id: node}) %}
            {% do plan.nodes.update({node.unique_id: airlock._planned_node(node)}) %}
        {% endfor %}
        {% for rule in dataset.rules if rule.unique_id not in by_id %}
            {% do by_id.update({rule.unique_id: rule}) %}
            {% do plan.rules.update({rule.unique_id: airlock._planned_rule(rule)}) %}
        {% endfor %}
    {% endfor %}
    {% if is_for_checks and outcomes %}
        {% do airlock._add_check_queries(plan, datasets, by_id) %}
    {% endif %}
    {{ return(plan) }}
{% endmacro %}

{% macro _planned_step(node) %}
    {{ return({
        'id': node.unique_id, 'name': node.name, 'relation': node.relation_name or '', 'schema_name': node.schema,
        'parents': node.parents, 'selector': airlock._selector(node), 'settings': node.settings,
        'definition': node.get('raw_code', ''), 'sql': node.sql, 'status': node.status,
        'message': node.message if node.config.enabled else 'it refers to a model or seed that is missing or disabled'}) }}
{% endmacro %}

{% macro _planned_node(node) %}
    {{ return(dict(airlock._planned_step(node),
        kind=node.resource_type, alias=node.alias, rows=airlock._rows_of(node) or '', is_fetched=airlock._is_fetched(node),
        materialized=node.config.get('materialized'),
        load=airlock._load_request(node) if node.is_loaded else none)) }}
{% endmacro %}

{# dbt may store nothing for a test that is not Airlock's, so the runner has a place of its own for that. #}
{% macro _planned_rule(rule) %}
    {{ return(dict(dict(airlock._planned_step(rule), **airlock._declared_facts(rule)),
        relation=rule.relation_name if rule.is_rule and rule.relation_name else '_airlock_run.test_' ~ local_md5(rule.unique_id),
        is_airlocks=rule.is_rule, type=rule.rule_type, generic=rule.generic, namespace=rule.namespace,
        file=rule.original_file_path, subject=rule.subject_id, is_guard=airlock._keeps_rows_out(rule),
        counting=[rule.config.fail_calc, rule.config.warn_if, rule.config.error_if],
        limit=rule.config.limit if rule.config.limit is number else none,
        arguments=rule.get('arguments', {}), written=rule.written, measuring=rule.get('measuring'),
        source=airlock._test_source(rule) if rule.rule_type else none)) }}
{% endmacro %}

{# What selects just this node, if dbt can build it. #}
{% macro _selector(node) %}
    {% set is_built = node.resource_type != 'source' and node.config.enabled and not airlock._is_fetched(node) %}
    {{ return('fqn:%s,resource_type:%s' % (node.fqn | join('.'), node.resource_type) if is_built else none) }}
{% endmacro %}
