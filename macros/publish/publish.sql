{# Copy the tables aside and deliver the files from those copies. Then swap the copies in, record that and move
   LATEST, in one transaction. Returns {'result': the report}, or {'error': why readers keep what they have}. #}
{% macro _publish(dataset, report, readers) %}
    {% set tables = [] %}
    {% for node in dataset.tables %}
        {% set table = airlock._table_plan(node, dataset) %}
        {% for setting in ('order_by', 'partition_by') %}
            {% for name in airlock._as_list(table[setting]) if name | lower not in table.sortable %}
                {{ return({'error': '%s: %s names %s, which is not one of its columns.' % (node.name, setting, name)}) }}
            {% endfor %}
        {% endfor %}
        {% do tables.append(table) %}
    {% endfor %}

    {% set outcome = airlock._stage(dataset, report, readers, tables) %}
    {% if 'result' in outcome %}
        {% set outcome = airlock._swap_in(dataset, dict(report, **outcome.result), readers, tables) %}
    {% endif %}
    {% if 'error' in outcome %}
        {% do airlock._attempt(airlock._dropping_staged(tables)) %}
    {% endif %}
    {{ return(outcome) }}
{% endmacro %}

{# A published table: its own columns, where it is copied to, and the table that it is to be `like` in its indexes,
   comments and constraints. #}
{% macro _table_plan(node, dataset) %}
    {% set types = airlock._columns(node.relation_name) %}
    {% set columns = [] %}
    {% for name, type in airlock._data_types(types).items() %}
        {% do columns.append({'name': name, 'type': type}) %}
    {% endfor %}
    {{ return({
        'name': node.alias, 'place': node.place, 'id': node.unique_id, 'source': node.relation_name,
        'staged': airlock._staged(node.place) | string, 'columns': columns,
        'like': {'database': node.database, 'schema': node.schema, 'alias': node.alias}, 'has_constraints': true,
        'grants': node.config.get('grants') or {},
        'order_by': airlock._as_list(node.settings.get('order_by')) | map('string') | list,
        'partition_by': node.settings.get('partition_by'), 'comparison': node.get('comparison'),
        'delta': node.settings.get('delta', false),
        'sortable': types | map('lower') | list,
        'rows': (dataset.steps | selectattr('id', 'eq', node.unique_id) | first).rows}) }}
{% endmacro %}

{# Give each table in parts that may be changed in place its `comparison` with what readers have. If that fails,
   publishing meets the same error, and says so. #}
{% macro _compare_parts(dataset, readers) %}
    {% for node in dataset.tables if node.settings.get('partition_by') and node.was_built and not node.is_unreadable %}
        {% set table = airlock._table_plan(node, dataset) %}
        {% set published = airlock._changeable_in_place(table) if table.partition_by | lower in table.sortable %}
        {% if published %}
            {% set request = {'dataset': dataset.name, 'version': readers.version, 'table': dict(table, published=published)} %}
            {% do node.update(comparison=airlock._ask_python('compare_parts', request).get('result')) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# Copy the tables aside, and write their files where there are any. The result names the new version. #}
{% macro _stage(dataset, report, readers, tables) %}
    {% if not airlock._published_relations() %}
        {% do airlock._transact(airlock._new_schema(airlock._published('any'))) %}
    {% endif %}
    {% set plan = airlock._delivery_plan(dataset, report, tables) %}
    {% if airlock._delivers_files() %}
        {{ return(airlock._ask_python('deliver', dict(plan, output=readers.output, files=dataset.files,
            seeds=airlock._seeds_with_files(dataset)))) }}
    {% endif %}
    {% for table in tables %}
        {% set copy = 'create table %s as select %s from %s'
            % (table.staged, airlock._column_list(table.columns | map(attribute='name')), table.source) %}
        {% set copied = airlock._attempt(airlock._dropping_staged([table]) + [copy]) %}
        {% if 'error' in copied %}
            {{ return({'error': '%s could not be copied: %s' % (table.name, copied.error)}) }}
        {% endif %}
    {% endfor %}
    {{ return({'result': airlock._names_without_files(plan)}) }}
{% endmacro %}

{% macro _seeds_with_files(dataset) %}
    {% set seeds = [] %}
    {% for seed in dataset.nodes if seed.was_loaded %}
        {% do seeds.append({'name': seed.name, 'alias': seed.alias, 'keep_files': seed.settings.get('keep_files', false)}) %}
    {% endfor %}
    {{ return(seeds) }}
{% endmacro %}

{% macro _dropping_staged(tables) %}
    {% set statements = [] %}
    {% for table in tables %}
        {% do statements.append('drop table if exists ' ~ table.staged) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{# Where there are no files, the names follow from the tables' content. #}
{% macro _names_without_files(plan) %}
    {% set contents = [] %}
    {% for table in plan.tables %}
        {% set types = dict(zip(table.columns | map(attribute='name'), table.columns | map(attribute='type'))) %}
        {% do contents.append([table.name, airlock._hashes("select '' as name, %s as content from %s as hashed"
            % (airlock._row_json('hashed', types), table.staged))]) %}
    {% endfor %}
    {% set fingerprint = local_md5(tojson(contents)) %}
    {% set made_by = plan.steps | map(attribute='definition') | list + plan.rules %}
    {{ return({'fingerprint': fingerprint, 'version': local_md5(tojson([fingerprint, made_by]))[:12]}) }}
{% endmacro %}

{% macro _swap_in(dataset, report, readers, tables) %}
    {% set ledger = dataset.ledger %}
    {% set still_published = dataset.places.values() | map('lower') | list %}
    {% set retired = [] %}
    {% for name in readers.tables if name | lower not in still_published %}
        {% do retired.append(name) %}
    {% endfor %}
    {% do report.update(tables=[], retired_tables=retired, gone_version=none) %}
    {% for table in tables %}
        {% do report.tables.append({'name': table.place, 'rows': table.rows}) %}
    {% endfor %}

    {# What has taken a retired table's place is not Airlock's to drop. #}
    {% set to_drop = airlock._fetch('select name from (%s) as occupants where is_own' % airlock._occupants(ledger, retired))
        if retired else [] %}
    {% set swap = airlock._swap(dataset, tables, to_drop | map('first') | list) %}
    {% if 'error' in swap %}
        {{ return(swap) }}
    {% endif %}
    {% set statements = swap.result
        + airlock._recording_publications(ledger, report.version, tables, retired)
        + ['insert into %s select %s from %s where %s'
            % (ledger.inputs, airlock._column_list(airlock._ledger_columns('inputs')), ledger.files, ledger.here)]
        + airlock._recording_run(dataset, report, []) %}
    {% set finished = airlock._finish(dataset, report, readers, statements) %}
    {% if 'error' in finished %}
        {{ return({'error': 'the published tables could not be replaced: ' ~ finished.error}) }}
    {% endif %}
    {{ return({'result': dict(report, faults=finished.result)}) }}
{% endmacro %}

{% macro _recording_publications(ledger, version, tables, retired) %}
    {% set schema, rows = airlock._schema_for('published'), [] %}
    {% for name in retired %}
        {% do rows.append([name, 'retired', version, none, target.schema, schema, none]) %}
    {% endfor %}
    {% for table in tables %}
        {% set columns = tojson(table.columns | map(attribute='name') | list) %}
        {% do rows.append([table.place, 'published', version, columns, target.schema, schema, table.name]) %}
    {% endfor %}
    {{ return(airlock._appending(ledger, 'publications', rows)) }}
{% endmacro %}

{# Run the statements, all or none. If they publish, make LATEST name the report's version with them. Then write
   the report. The result lists what went wrong after the statements. #}
{% macro _finish(dataset, report, readers, statements) %}
    {% if not (dataset.name and airlock._has_python() and airlock._is_plain_name(dataset.name)) %}
        {% do airlock._transact(statements) %}
        {{ return({'result': [airlock._keep_ledger(dataset.ledger)] | select | list}) }}
    {% endif %}
    {{ return(airlock._ask_python('finish', {
        'statements': statements, 'report': report, 'output': readers.output,
        'files': dataset.files if report.status == 'published' else none,
        'delivers_files': airlock._delivers_files(), 'forgotten': airlock._forgotten_as_written(),
        'ledger': airlock._relations_of_ledger(dataset.ledger),
        'seeds': airlock._seeds_with_files(dataset),
        'delta': dataset.tables | selectattr('settings.delta') | map(attribute='alias') | list if report.status == 'published'
            else []})) }}
{% endmacro %}

{% macro _publishing_problem(dataset, error) %}
    {{ return(airlock._problem('publishing_failed', dataset.name, error, summary='%s could not be published.' % dataset.name)) }}
{% endmacro %}
