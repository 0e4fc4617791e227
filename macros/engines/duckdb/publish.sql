{# A table is made anew, with the constraints, indexes and comments that dbt gave its model, unless only some of its
   parts have changed. #}
{% macro duckdb__swap_tables(dataset, tables, retired) %}
    {% set in_place = tables | selectattr('comparison') | selectattr('comparison.leaving') | list %}
    {% set anew = tables | reject('in', in_place) | list %}
    {% set statements = airlock._dropping_published(anew | map(attribute='place') | list + retired) %}
    {% for table in in_place %}
        {% set published = airlock._published(table.place) %}
        {% do statements.extend([
            'delete from %s where %s' % (published, table.comparison.leaving),
            'insert into %s select * from %s' % (published, table.staged),
            'drop table %s' % table.staged]) %}
    {% endfor %}
    {% for table in anew %}
        {% set published, fittings = airlock._published(table.place), airlock._duckdb_fittings(table) %}
        {% set constraints = fittings | selectattr('kind', 'in', ['constraint', 'not_null']) | list %}
        {% if constraints %}
            {# DuckDB cannot add a check to a table that exists. #}
            {% do statements.extend([
                airlock._duckdb_table_with(published, airlock._describe(table.staged), constraints),
                'insert into %s select * from %s' % (published, table.staged),
                'drop table %s' % table.staged]) %}
        {% else %}
            {% do statements.extend(airlock._renaming(table.staged, table.place)) %}
        {% endif %}
        {% for index in fittings | selectattr('kind', 'in', ['index', 'unique index']) %}
            {% do statements.append('create %s %s on %s %s'
                % (index.kind, airlock._own_name(table.place, index.kind ~ index.text), published, index.text)) %}
        {% endfor %}
        {% do statements.extend(airlock._commenting(published, fittings)) %}
    {% endfor %}
    {{ return({'result': statements}) }}
{% endmacro %}

{% macro duckdb__changeable_in_place(table) %}
    {% set place = airlock._published(table.place) %}
    {% set as_it_is = dict(table, like={'database': place.database, 'schema': place.schema, 'alias': place.identifier}) %}
    {% set is_as_wanted = airlock._published_relations().get(table.place | lower) == 'table'
        and airlock._duckdb_fittings(as_it_is) | map('string') | sort == airlock._duckdb_fittings(table) | map('string') | sort %}
    {{ return(place | string if is_as_wanted else none) }}
{% endmacro %}

{# What the table that this one is `like` has beside its rows: a `kind`, the `column_name` if it is on one, and a `text`.
   A foreign key is left out, since it points at a table that dbt replaces. #}
{% macro _duckdb_fittings(table) %}
    {% set of_table %}
        lower(database_name) = lower({{ airlock.literal(table.like.database) }})
        and lower(schema_name) = lower({{ airlock.literal(table.like.schema) }})
        and lower(table_name) = lower({{ airlock.literal(table.like.alias) }})
    {% endset %}
    {% set query %}
        select
            if(constraint_type = 'NOT NULL', 'not_null', 'constraint') as kind, constraint_column_names[1] as column_name,
            constraint_text as text, constraint_column_names as needs
        from duckdb_constraints()
        where {{ of_table }} and constraint_type <> 'FOREIGN KEY'
        union all
        select if(is_unique, 'unique index', 'index'), null, regexp_extract(sql, ' ON (?:"[^"]*"|[^("])*(\(.*\));?$', 1), null
        from duckdb_indexes()
        where {{ of_table }}
        union all
        select 'comment', column_name, comment, [column_name] from duckdb_columns() where {{ of_table }} and comment <> ''
        union all
        select 'comment', null, comment, [] from (
            select database_name, schema_name, table_name, comment from duckdb_tables()
            union all
            select database_name, schema_name, view_name, comment from duckdb_views() where not internal
        )
        where {{ of_table }} and comment <> ''
    {% endset %}
    {% set fittings = airlock._records(query) %}
    {% for index in fittings | selectattr('needs', 'none') %}
        {% set names = airlock._column_names(airlock._relation_of(table.like)) %}
        {% do index.update(needs=airlock._columns_in(index.text, names)
            + modules.re.findall('\\b(?:_row_id|_batch)\\b', index.text)) %}
    {% endfor %}
    {{ return(airlock._that_fit(table, fittings)) }}
{% endmacro %}

{% macro _duckdb_table_with(relation, columns, constraints) %}
    {% set required = constraints | selectattr('kind', 'eq', 'not_null') | map(attribute='column_name') | list %}
    {% set parts = [] %}
    {% for name, type in columns %}
        {% do parts.append('%s %s%s' % (airlock._quote(name), type, ' not null' if name in required else '')) %}
    {% endfor %}
    {% do parts.extend(constraints | selectattr('kind', 'eq', 'constraint') | map(attribute='text')) %}
    {{ return('create table %s (%s)' % (relation, parts | join(', '))) }}
{% endmacro %}
