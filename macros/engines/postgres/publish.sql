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
            {% do statements.extend([
                'delete from %s' % published,
                'insert into %s select * from %s' % (published, table.staged),
                'drop table %s' % table.staged]) %}
        {% elif airlock._postgres_readers(published) %}
            {{ return({'error': 'the columns of %s changed, and these views read it: %s. '
                % (table.name, airlock._postgres_readers(published) | join(', '))
                ~ 'Drop them, build, and create them again.'}) }}
        {% else %}
            {% do statements.extend(airlock._dropping_published([table.name])) %}
            {% do statements.extend(airlock._renaming(table.staged, table.name)) %}
        {% endif %}
    {% endfor %}
    {% for name in retired if airlock._postgres_readers(airlock._published(name)) %}
        {{ return({'error': '%s has left the dataset, but views still read it. Drop them first.' % name}) }}
    {% endfor %}
    {{ return({'result': statements + airlock._dropping_published(retired)}) }}
{% endmacro %}

{% macro _postgres_columns(relation) %}
    {% set query %}
        select attname, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = to_regclass({{ airlock.literal(relation) }}) and attnum > 0 and not attisdropped
        order by attnum
    {% endset %}
    {{ return(airlock._fetch(query)) }}
{% endmacro %}

{% macro _postgres_readers(relation) %}
    {% set query %}
        select distinct cast(cast(ev_class as regclass) as text)
        from pg_depend inner join pg_rewrite on pg_rewrite.oid = objid
        where refobjid = to_regclass({{ airlock.literal(relation) }})
        order by 1
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}
