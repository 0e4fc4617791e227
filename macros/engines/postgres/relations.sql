{% macro postgres__describe_columns(relation) %}
    {% set known = {16: 'boolean', 20: 'bigint', 21: 'smallint', 23: 'integer', 25: 'text', 700: 'real', 701: 'double',
                    1042: 'text', 1043: 'text', 1082: 'date', 1114: 'timestamp', 1184: 'timestamptz'} %}
    {% set columns = [] %}
    {% for column in adapter.add_query('select * from %s limit 0' % relation, auto_begin=false)[1].description %}
        {% if column.type_code == 1700 %}
            {% set type = 'decimal(%s,%s)' % (column.precision, column.scale) if (column.precision or 1001) <= 1000 else 'decimal' %}
        {% else %}
            {% set type = known.get(column.type_code) or airlock._fetch('select format_type(%s, null)' % column.type_code)[0][0] %}
        {% endif %}
        {% do columns.append([column.name, type]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# dbt-postgres leaves BEGIN to its driver, which sends none after dbt's own COMMIT: each statement would commit alone. #}
{% macro postgres__begin_work() %}
    {% do adapter.add_query('begin', auto_begin=true) %}
{% endmacro %}

{% macro postgres__hashes(query) %}
    {% set number = "cast(cast('x' || substr(md5(content), 1, 15) as bit(60)) as bigint)" %}
    {{ return(dict(airlock._fetch("select name, md5(count(*) || ':' || sum(%s)) from (%s) as hashed group by name" % (number, query)))) }}
{% endmacro %}

{# Rows are replaced within the table wherever it can stay, because readers' views and grants hang on it. #}
{% macro postgres__swap_tables(dataset, tables, retired) %}
    {% set statements = [] %}
    {% for table in tables %}
        {% set published = airlock._published(table.name) %}
        {% set old, new = airlock._postgres_columns(published), airlock._postgres_columns(table.staged) %}
        {% if old and old == new[:old | length] %}
            {% for name, type in new[old | length:] %}
                {% do statements.append('alter table %s add column %s %s' % (published, airlock._quote(name), type)) %}
            {% endfor %}
            {% do statements.extend(['delete from %s' % published, 'insert into %s select * from %s' % (published, table.staged),
                                     'drop table %s' % table.staged]) %}
        {% elif airlock._postgres_readers(published) %}
            {{ return({'error': 'the columns of %s changed, and these views read it: %s. Drop them, build, and create them again.'
                % (table.name, airlock._postgres_readers(published) | join(', '))}) }}
        {% else %}
            {% do statements.extend(['drop table if exists %s' % published,
                                     'alter table %s rename to %s' % (table.staged, airlock._quote(table.name))]) %}
        {% endif %}
    {% endfor %}
    {% for name in retired %}
        {% if airlock._postgres_readers(airlock._published(name)) %}
            {{ return({'error': '%s has left the dataset, but views still read it. Drop them first.' % name}) }}
        {% endif %}
        {% do statements.append('drop table if exists %s' % airlock._published(name)) %}
    {% endfor %}
    {{ return({'result': statements}) }}
{% endmacro %}

{% macro _postgres_columns(relation) %}
    {{ return(airlock._fetch('select attname, format_type(atttypid, atttypmod) from pg_attribute '
        ~ 'where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum' % airlock.literal(relation | string))) }}
{% endmacro %}

{% macro _postgres_readers(relation) %}
    {{ return(airlock._fetch('select distinct cast(cast(ev_class as regclass) as text) from pg_depend inner join pg_rewrite on pg_rewrite.oid = objid '
        ~ 'where refobjid = to_regclass(%s) order by 1' % airlock.literal(relation | string)) | map('first') | list) }}
{% endmacro %}

{% macro postgres__failing_statement(message) %}
    {{ return('do ' ~ airlock.literal("begin raise exception '%%', %s; end" % airlock.literal(message))) }}
{% endmacro %}
