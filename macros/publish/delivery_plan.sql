{# All that goes into a delivery. Nothing in it may depend on the time, the machine or earlier runs.
   Python replaces each `definition`, `path` and `content_query` by its hash. #}
{% macro _delivery_plan(dataset, outcomes, report, tables) %}
    {% set inputs, steps, rules, quality = [], [], [], [] %}
    {% for file in report.files %}
        {% do inputs.append({'seed': file.seed, 'file': file.file, 'origin': file.origin, 'rows': file.row_count, 'sha256': file.sha256}) %}
    {% endfor %}
    {% for step in report.steps %}
        {% set node = airlock._node(step.id) %}
        {% set names = airlock._data_columns(airlock._columns(node.relation_name)) %}
        {% set copied = tables | selectattr('id', 'eq', step.id) | map(attribute='staged') | first | default(node.relation_name) %}
        {% do steps.append(dict(step, definition=airlock._definition(node, outcomes),
                                content_query=airlock._content_hash(copied, names))) %}
        {% if node.resource_type == 'seed' and not airlock._was_loaded(node, outcomes) %}
            {% do inputs.append({'seed': node.name, 'file': node.name ~ '.csv', 'origin': 'seed', 'rows': step.rows,
                                 'path': node.root_path ~ '/' ~ node.original_file_path}) %}
        {% endif %}
    {% endfor %}
    {% for rule in report.rules %}
        {% do rules.append({'name': rule.name, 'table': rule.table, 'action': rule.action,
                            'definition': rule.action ~ outcomes[rule.id].node.compiled_code}) %}
        {# Without findings: they quote rows that were kept from readers. #}
        {% do quality.append(dict(rule | items | selectattr(0, 'in',
            ['name', 'table', 'claim', 'where', 'mostly', 'action', 'status', 'failures', 'failed_batches', 'rows_examined']))) %}
    {% endfor %}
    {{ return({
        'dataset': dataset.name, 'tables': tables, 'inputs': inputs, 'steps': steps, 'rules': rules,
        'about': airlock._about(dataset), 'previous_version': report.previous_version,
        'kept_out_query': airlock._kept_out_query(dataset) if airlock._dataset_setting(dataset, 'deliver_kept_out', false) else none,
        'held_batches': report.held_batches, 'waivers': report.waivers,
        'quality': {'dataset': dataset.name, 'outcome': report.outcome, 'rules': quality},
        'var_names': airlock._vars_read(dataset) if airlock._delivers_files() else [],
        'given_vars': invocation_args_dict.get('vars', {})}) }}
{% endmacro %}

{# What the project's YAML says of the dataset, for its card. #}
{% macro _about(dataset) %}
    {% set about = {'tables': {}, 'steps': {}, 'splits': []} %}
    {% for key in ('source', 'licence', 'limitations') %}
        {% do about.update({key: airlock._as_list(airlock._dataset_setting(dataset, key, none)) | map('string') | list}) %}
    {% endfor %}
    {% for node in dataset.nodes %}
        {% do about.steps.update({node.name: node.description}) %}
    {% endfor %}
    {% for table in dataset.tables %}
        {% set columns = {} %}
        {# A column that is described upstream keeps that description. #}
        {% for id in airlock._lineage([table.unique_id]) %}
            {% for column in airlock._node(id).columns.values() if column.description %}
                {% do columns.setdefault(column.name | lower, column.description) %}
            {% endfor %}
        {% endfor %}
        {% do about.tables.update({table.alias: {'description': table.description, 'columns': columns}}) %}
    {% endfor %}
    {% for rule in dataset.rules if (airlock._rule_type(rule) or '').startswith('splits_') and not about.splits %}
        {% do about.splits.extend(rule['_airlock_arguments'].splits) %}
    {% endfor %}
    {{ return(about) }}
{% endmacro %}

{% macro _kept_out_query(dataset) %}
    select table_name, batch, file, line, row_key, rule, action, reason, row_json
    from {{ airlock.audit_table('quarantine') }}
    where {{ airlock._of_this_run(dataset) }} and action in ('set_aside', 'hold_batch')
{% endmacro %}

{% macro _definition(node, outcomes) %}
    {% if node.resource_type == 'seed' %}
        {% set request = airlock._load_request(node) %}
        {% set settings = dict(request.settings | items | rejectattr(0, 'in', ['faults', 'model'])) %}
        {{ return(toyaml([settings, request.columns, node.config.column_types])) }}
    {% endif %}
    {{ return(outcomes[node.unique_id].node.compiled_code if node.unique_id in outcomes else node.unique_id) }}
{% endmacro %}

{# The names of the vars that the dataset's models and rules read, themselves or through macros. #}
{% macro _vars_read(dataset) %}
    {% set texts, macros = [], [] %}
    {% for node in dataset.nodes + dataset.rules %}
        {% do texts.append(node.get('raw_code', '') ~ node.get('unrendered_config', {}).values() | join
            ~ (node.get('test_metadata') or {}).get('kwargs', {}).values() | join) %}
        {% do macros.extend(node.get('depends_on', {}).get('macros', [])) %}
    {% endfor %}
    {% set seen = {} %}
    {% for id in macros %}
        {% set package, name = id.split('.')[1:3] %}
        {% set callable = context.get(package, {}).get(name) if id not in seen else none %}
        {% do seen.update({id: none}) %}
        {% if callable and callable.macro %}
            {% do texts.append(callable.macro.macro_sql) %}
            {% do macros.extend(callable.macro.depends_on.macros) %}
        {% endif %}
    {% endfor %}
    {% set names = modules.re.findall('\\bvar\\(\\s*\\\\?[\'"](?!airlock_)([^\'"\\\\]+)', texts | join('\n')) %}
    {{ return(names | unique(case_sensitive=true) | list) }}
{% endmacro %}
