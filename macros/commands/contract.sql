{# What `airlock contract` needs to know of a dataset, or of a feed's seed. `dbt_airlock.contracts.standard.subject` has the same
   shape as types. Rules are as written, so nothing has to be built but a published table, for its columns. #}
{% macro _contract_of(name) %}
    {% set datasets, feeds = airlock._dataset_names(), airlock._loaded_seed_names() %}
    {% if name not in datasets + feeds %}
        {% do airlock._refuse('There is no dataset or feed %r (%s).' % (name, airlock._nearest(name, datasets + feeds))) %}
    {% endif %}
    {% set ids = airlock._memberships()[name] if name in datasets
        else airlock._lineage([airlock._node_named(name).unique_id], airlock._outline().tests_on) %}
    {% set dataset = airlock._dataset(name, ids) %}
    {% set shown = dataset.nodes | selectattr('is_loaded') | list + dataset.tables | rejectattr('is_loaded') | list
        if name in datasets else dataset.nodes | selectattr('name', 'eq', name) | list %}
    {% set tables, rules = [], [] %}
    {% for node in shown %}
        {% do tables.append({
            'name': node.name, 'description': node.description, 'is_feed': node.is_loaded, 'settings': node.settings,
            'columns': airlock._contract_columns(node)}) %}
    {% endfor %}
    {% for rule in dataset.rules if name in datasets or rule.subject_id == shown[0].unique_id %}
        {% do rules.append({
            'name': rule.name, 'table': dataset.by_id[rule.subject_id].name, 'test': rule.generic, 'namespace': rule.namespace,
            'arguments': dict(rule.written | items | rejectattr(0, 'eq', 'model')), 'where': rule.where, 'action': rule.on_fail,
            'claim': rule.settings.get('claim'), 'kind': rule.settings.get('kind') or airlock._stock_test_kind(rule.generic),
            'mostly': rule.settings.get('mostly', 1), 'is_enabled': rule.config.enabled,
            'has_thresholds': not rule.is_rule and rule.config.error_if | replace(' ', '') != '!=0'}) %}
    {% endfor %}
    {% set baselines = {} %}
    {% for seed in dataset.nodes if seed.resource_type == 'seed' and airlock._is_own_seed(seed) %}
        {% set of = seed.settings.get('learnt_from') or (seed.settings.get('baseline') or {}).get('of') %}
        {% do baselines.update({seed.name: {'of': of, 'path': airlock._path_of(seed), 'settings': seed.settings}} if of else {}) %}
    {% endfor %}
    {{ return(airlock._plain({'name': name, 'tables': tables, 'rules': rules, 'baselines': baselines})) }}
{% endmacro %}

{% macro _contract_columns(node) %}
    {% set described, types = {}, {} %}
    {% for name, column in node.columns.items() %}
        {% do described.update({name | lower: column}) %}
        {% do types.update({name: column.data_type or 'text'}) %}
    {% endfor %}
    {% if not node.is_loaded and node.alias | lower not in airlock._relations_beside(airlock._relation_of(node)) %}
        {% do airlock._refuse('%s has not been built, so its columns are not known. Run `dbt build` first.' % node.name) %}
    {% endif %}
    {% set columns = [] %}
    {% for name, type in (types if node.is_loaded else airlock._data_types(airlock._columns(node.relation_name))).items() %}
        {% set column = described.get(name | lower) %}
        {% do columns.append({'name': name, 'type': type, 'description': column.description if column else '',
                              'settings': airlock._settings(column) if column and node.is_loaded else {}}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
