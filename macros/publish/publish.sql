{# Deliver the files, then replace the tables in a transaction that the caller commits with the run's record.
   Readers see neither until then, since LATEST moves last. Whatever goes wrong first is added to the report. #}
{% macro _publish(dataset, outcomes, report, previous, everything) %}
    {% set tables = [] %}
    {% for node in dataset.tables %}
        {% do tables.append(airlock._table_plan(node, report)) %}
    {% endfor %}
    {% if report.problems %}
        {{ return(none) }}
    {% endif %}

    {% set plan = airlock._delivery_plan(dataset, outcomes, report, tables) %}
    {% set delivered = airlock._ask_plugin('deliver', plan) if airlock._has_plugin() else airlock._names_without_files(plan) %}
    {% if 'error' in delivered %}
        {% do report.problems.append('the delivery could not be written: ' ~ delivered.error) %}
        {{ return(none) }}
    {% endif %}

    {% set statements = ['create schema if not exists ' ~ airlock._published('any').without_identifier()] %}
    {% for table in tables %}
        {% do statements.extend(airlock._replace_table(airlock._published(table.name), table.query)) %}
        {% do report.tables.append({'name': table.name, 'rows': table.rows}) %}
    {% endfor %}
    {% set in_use = everything | sum(attribute='tables', start=[]) | map(attribute='alias') | map('lower') | list %}
    {% for name in previous.tables if name | lower not in in_use %}
        {% do statements.append('drop table if exists ' ~ airlock._published(name)) %}
    {% endfor %}
    {% do airlock._execute(statements) %}
    {% do airlock._record_publication(dataset, report) %}
    {% do report.update(delivered.result, status='published') %}
{% endmacro %}

{# A published table: its own columns, ordered so that no two different rows tie. #}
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
    {% set query -%}
        select {{ airlock._column_list(names) }} from {{ node.relation_name }}
        order by {% for name in (order_by + names) | unique %}{{ airlock.column(name) }} asc nulls last{{ ', ' if not loop.last }}{% endfor %}
    {%- endset %}
    {% set step = report.steps | selectattr('id', 'eq', node.unique_id) | first %}
    {{ return({'name': node.alias, 'query': query, 'columns': columns, 'order_by': order_by, 'rows': step.rows}) }}
{% endmacro %}

{# With no plugin there are no files, and the names follow from the tables' content. #}
{% macro _names_without_files(plan) %}
    {% set contents = [] %}
    {% for table in plan.tables %}
        {% set query = airlock._content_hash('(%s) as ordered' % table.query, table.columns | map(attribute='name') | list) %}
        {% do contents.append([table.name, table.columns, airlock._fetch(query)[0][0]]) %}
    {% endfor %}
    {% set fingerprint = local_md5(tojson(contents)) %}
    {{ return({'result': {'fingerprint': fingerprint, 'version': local_md5(tojson([fingerprint, plan.steps, plan.rules]))[:12]}}) }}
{% endmacro %}
