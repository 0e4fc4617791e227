{# All that goes into a delivery. Nothing that is delivered may depend on the time or the machine. #}
{% macro _delivery_plan(dataset, report, tables) %}
    {% set inputs, steps, rules = dataset.files | list, [], [] %}
    {% for step in report.steps %}
        {% set node = dataset.by_id[step.id] %}
        {% set copied = tables | selectattr('id', 'eq', step.id) | map(attribute='staged') | list %}
        {% set content = (dataset.contents.get(node.relation_name) or airlock._content(node.relation_name, false))
            if airlock._delivers_files() and not airlock._profile_plugin() else none %}
        {% do steps.append({'account': step, 'definition': airlock._definition(node),
                            'content_hash': local_md5(content) if content else none,
                            'relation': copied[0] if copied else node.relation_name}) %}
        {% if node.resource_type == 'seed' and not node.was_loaded %}
            {% do inputs.append({'seed': node.name, 'file': node.name ~ '.csv', 'origin': 'seed', 'row_count': step.rows,
                                 'skipped': '{}', 'path': airlock._path_of(node)}) %}
        {% endif %}
    {% endfor %}
    {% for rule in dataset.rules %}
        {% do rules.append({'name': rule.name, 'table': dataset.by_id[rule.subject_id].name, 'action': rule.on_fail,
                            'definition': rule.on_fail ~ rule.sql}) %}
    {% endfor %}
    {% set written = airlock._written_vars() %}
    {% set read = airlock._vars_read(dataset.nodes + dataset.rules) if airlock._delivers_files() else [] %}
    {% set with_kept_out = airlock._dataset_setting(dataset, 'deliver_kept_out') %}
    {{ return({
        'report': report, 'tables': tables, 'inputs': inputs, 'steps': steps, 'rules': rules,
        'about': airlock._about(dataset),
        'sql_mark': airlock._sql_mark(dataset.nodes) if airlock._delivers_files() else none,
        'target_folder': airlock._target_folder(),
        'kept_out_query': airlock._kept_out_query(dataset.ledger) if with_kept_out else none,
        'vars': dict(written | items | selectattr(0, 'in', read))}) }}
{% endmacro %}

{# What the project's YAML says of the dataset, for its card. #}
{% macro _about(dataset) %}
    {% set splits = dataset.rules | map(attribute='settings.splits') | select | first | default([]) %}
    {% set about = {'tables': {}, 'steps': {}, 'splits': splits} %}
    {% for key in ('source', 'licence', 'limitations') %}
        {% do about.update({key: airlock._as_list(airlock._dataset_setting(dataset, key)) | map('string') | list}) %}
    {% endfor %}
    {% for node in dataset.nodes %}
        {% do about.steps.update({node.name: node.description}) %}
    {% endfor %}
    {% for table in dataset.tables %}
        {% set columns = {} %}
        {# A column that is described upstream keeps that description. #}
        {% for id in airlock._lineage([table.unique_id]) %}
            {% for column in dataset.by_id[id].columns.values() if column.description %}
                {% do columns.setdefault(column.name | lower, column.description) %}
            {% endfor %}
        {% endfor %}
        {% do about.tables.update({table.alias: {'description': table.description, 'columns': columns}}) %}
    {% endfor %}
    {{ return(about) }}
{% endmacro %}

{% macro _kept_out_query(ledger) %}
    select table_name, batch, file, line, row_key, rule, action, reason, row_json
    from {{ ledger.quarantine }}
    where {{ ledger.here }} and action in ('set_aside', 'hold_batch', 'dismissed')
{% endmacro %}

{# A step's compiled SQL, or a seed's contract. #}
{% macro _definition(node) %}
    {% if node.resource_type == 'seed' %}
        {% set request = airlock._load_request(node) %}
        {% set settings = dict(request.settings | items | rejectattr(0, 'in', ['faults', 'model'])) %}
        {{ return(toyaml([settings, request.columns, node.config.column_types])) }}
    {% endif %}
    {{ return(node.sql or node.unique_id) }}
{% endmacro %}
