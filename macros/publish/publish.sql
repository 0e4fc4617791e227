{# Copy the tables aside, deliver the files from those copies, and swap them in, in a transaction that the caller commits
   with the run's record. Readers see nothing until then, since LATEST moves last. What goes wrong is added to the report. #}
{% macro _publish(dataset, outcomes, report, previous, everything) %}
    {% set tables = [] %}
    {% for node in dataset.tables %}
        {% do tables.append(airlock._table_plan(node, report)) %}
    {% endfor %}
    {% set in_use = everything | sum(attribute='tables', start=[]) | map(attribute='alias') | map('lower') | list %}
    {% set retired = [] %}
    {% for name in previous.tables if name | lower not in in_use %}
        {% do retired.append(name) %}
    {% endfor %}

    {% do airlock._stage(tables, report) %}
    {% set swap = {} if report.problems else airlock._swap(dataset, tables, retired) %}
    {% set delivered = airlock._deliver(dataset, outcomes, report, tables) if 'result' in swap else swap %}
    {% if 'result' not in delivered %}
        {% do report.problems.extend(['the delivery could not be written: ' ~ delivered.error] if delivered else []) %}
        {% for table in tables %}
            {% do airlock._attempt('drop table if exists ' ~ table.staged) %}
        {% endfor %}
        {{ return(none) }}
    {% endif %}

    {% do airlock._begin() %}
    {% do airlock._execute(swap.result) %}
    {% for table in tables %}
        {% do report.tables.append({'name': table.name, 'rows': table.rows}) %}
    {% endfor %}
    {% do airlock._record_publication(dataset, report) %}
    {% do report.update(delivered.result, status='published', retired_tables=retired) %}
{% endmacro %}

{% macro _stage(tables, report) %}
    {% do airlock._execute(airlock._new_schema(airlock._published('any'))) %}
    {% do airlock._begin() %}
    {% do adapter.commit() %}
    {% for table in tables if not report.problems %}
        {% set names = table.columns | map(attribute='name') | list %}
        {% set order = (table.order_by or names) if airlock._delivers_files() else [] %}
        {% set staged = airlock._copy_aside(table, names, order) %}
        {# Sorting on every column takes several times as long, so the others break ties only if there are any. #}
        {% if order and order != names and 'error' not in staged and airlock._has_ties(table, names) %}
            {% set staged = airlock._copy_aside(table, names, (order + names) | unique | list) %}
        {% endif %}
        {% if 'error' in staged %}
            {% do report.problems.append('%s could not be copied: %s' % (table.name, staged.error)) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{% macro _copy_aside(table, names, order) %}
    {% set query %}
        create table {{ table.staged }} as select {{ airlock._column_list(names) }} from {{ table.source }}
        {% for name in order %}{{ 'order by ' if loop.first else ', ' }}{{ airlock.column(name) }} asc nulls last{% endfor %}
    {% endset %}
    {% do airlock._attempt('drop table if exists ' ~ table.staged) %}
    {{ return(airlock._attempt(query)) }}
{% endmacro %}

{% macro _has_ties(table, names) %}
    {% set columns = airlock._column_list(table.order_by) %}
    {% set relation = table.source if table.order_by | map('lower') | reject('in', names | map('lower') | list) | list else table.staged %}
    {{ return(airlock._attempt('select count(*) from %s where %s' % (relation, airlock._may_repeat(relation, columns))).get('result') != [0]) }}
{% endmacro %}

{% macro _deliver(dataset, outcomes, report, tables) %}
    {% set plan = airlock._delivery_plan(dataset, outcomes, report, tables) %}
    {{ return(airlock._ask_plugin('deliver', plan) if airlock._delivers_files() else airlock._names_without_files(plan)) }}
{% endmacro %}

{# A published table: its own columns, and where it is copied to. #}
{% macro _table_plan(node, report) %}
    {% set types = airlock._columns(node.relation_name) %}
    {% set names = airlock._data_columns(types) %}
    {% set order_by = airlock._as_list(airlock._settings(node).get('order_by')) | map('string') | list %}
    {% for name in order_by if name | lower not in types | map('lower') %}
        {% do report.problems.append('%s: order_by names %s, which is not one of its columns.' % (node.name, name)) %}
    {% endfor %}
    {% set columns = [] %}
    {% for name in names %}
        {% do columns.append({'name': name, 'type': types[name]}) %}
    {% endfor %}
    {% set step = report.steps | selectattr('id', 'eq', node.unique_id) | first %}
    {{ return({'name': node.alias, 'source': node.relation_name, 'id': node.unique_id, 'staged': airlock._staged(node.alias) | string, 'columns': columns, 'order_by': order_by, 'rows': step.rows}) }}
{% endmacro %}

{# Where there are no files, the names follow from the tables' content. #}
{% macro _names_without_files(plan) %}
    {% set contents = [] %}
    {% for table in plan.tables %}
        {% set row = airlock._row_json('hashed', table.columns | map(attribute='name') | list) %}
        {% do contents.append([table.name, airlock._hashes("select '' as name, %s as content from %s as hashed" % (row, table.staged))]) %}
    {% endfor %}
    {% set fingerprint = local_md5(tojson(contents)) %}
    {{ return({'result': {'fingerprint': fingerprint, 'version': local_md5(tojson([fingerprint, plan.steps, plan.rules]))[:12]}}) }}
{% endmacro %}
