{# A table stays, and its rows and columns are changed within it, because readers' views and grants hang on it. #}
{% macro postgres__swap_tables(dataset, tables, retired) %}
    {% set statements = [] %}
    {% for table in tables %}
        {% set published = airlock._published(table.place) %}
        {% set old, new = airlock._postgres_columns(published), airlock._postgres_columns(table.staged) %}
        {% set change = airlock._postgres_change_of_columns(published, old, new) %}
        {% set readers = airlock._postgres_readers(published, change.altered) if change.altered else [] %}
        {% if readers %}
            {{ return({'error': 'the columns of %s changed, and these views read them: %s. '
                % (table.place, readers | join(', '))
                ~ 'Drop them, build, and create them again.'}) }}
        {% endif %}
        {% for name in airlock._postgres_cascades(published) %}
            {{ return({'error': 'replacing the rows of %s would delete or change rows of %s, through its foreign key. '
                % (table.place, name) ~ 'Drop that key.'}) }}
        {% endfor %}
        {% set fitting = airlock._postgres_fitting(table, published, change) %}
        {% if old %}
            {% do statements.extend(['delete from %s' % published] + fitting.before + change.statements
                + ['insert into %s select * from %s' % (published, table.staged), 'drop table %s' % table.staged]) %}
        {% else %}
            {% do statements.extend(airlock._renaming(table.staged, table.place)) %}
        {% endif %}
        {% do statements.extend(fitting.after + airlock._postgres_granting(published, table.grants)) %}
    {% endfor %}
    {% for name in retired if airlock._postgres_readers(airlock._published(name)) %}
        {{ return({'error': '%s has left the dataset, but views still read it. Drop them first.' % name}) }}
    {% endfor %}
    {{ return({'result': statements + airlock._dropping_published(retired)}) }}
{% endmacro %}

{# {name: type}, in their order. #}
{% macro _postgres_columns(relation) %}
    {% set query %}
        select attname, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = to_regclass({{ airlock.literal(relation) }}) and attnum > 0 and not attisdropped
        order by attnum
    {% endset %}
    {{ return(dict(airlock._fetch(query))) }}
{% endmacro %}

{# The `statements` that give an emptied table the new columns, and the old ones that are `altered` or dropped.
   A column can only be added at the end, so those that come after a new or moved one are dropped and added `again`. #}
{% macro _postgres_change_of_columns(relation, old, new) %}
    {% set kept = [] %}
    {% for was, is_now in zip(old | select('in', new), new) %}
        {% if was != is_now %}{% break %}{% endif %}
        {% do kept.append(was) %}
    {% endfor %}
    {% set changes, altered = [], [] %}
    {% for name, type in old.items() if name not in kept or new[name] != type %}
        {% do altered.append(name) %}
        {% do changes.append('alter column %s type %s using null' % (airlock._quote(name), new[name]) if name in kept
            else 'drop column ' ~ airlock._quote(name)) %}
    {% endfor %}
    {% for name, type in new.items() if name not in kept %}
        {% do changes.append('add column %s %s' % (airlock._quote(name), type)) %}
    {% endfor %}
    {% set statements = [] %}
    {% for change in changes %}
        {% do statements.append('alter table %s %s' % (relation, change)) %}
    {% endfor %}
    {% set again = altered | select('in', new) | reject('in', kept) | list %}
    {{ return({'statements': statements + (airlock._postgres_column_grants(relation, again) if again else []),
        'altered': altered, 'again': again}) }}
{% endmacro %}

{# The tables that change when rows of this one are deleted. #}
{% macro _postgres_cascades(relation) %}
    {% set query %}
        select cast(cast(conrelid as regclass) as text) from pg_constraint
        where confrelid = to_regclass({{ airlock.literal(relation) }}) and conrelid <> confrelid
            and confdeltype in ('c', 'n', 'd')
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}

{# The views that read a table, or any of these of its columns. #}
{% macro _postgres_readers(relation, columns=none) %}
    {% set query %}
        select distinct cast(cast(ev_class as regclass) as text)
        from pg_depend
        inner join pg_rewrite on pg_rewrite.oid = objid
        left join pg_attribute on attrelid = refobjid and attnum = refobjsubid
        where refobjid = to_regclass({{ airlock.literal(relation) }})
            {{ 'and attname in (%s)' % airlock.literals(columns) if columns }}
        order by 1
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}

{# A delivery has one type for all integers, and text for what Parquet lacks. A column stays as it is if the published
   table's type would change any of its values. #}
{% macro postgres__retyping(table) %}
    {% set present, statements = airlock._postgres_columns(airlock._published(table.place)), [] %}
    {% set kinds = airlock._columns(airlock._published(table.place)) if present else {} %}
    {% set staged = airlock._postgres_columns(table.staged) %}
    {% for column in table.columns if kinds.get(column.name) == column.type
           and staged[column.name] != present[column.name] %}
        {% set name = airlock._quote(column.name) %}
        {% set retyped = 'cast(%s as %s)' % (name, present[column.name]) %}
        {% set back = 'concat(%s)' % retyped if staged[column.name] == 'text' else 'cast(%s as %s)'
            % (retyped, staged[column.name]) %}
        {% set changed = airlock._first_row('select count(*) from %s where %s <> %s' % (table.staged, back, name), true) %}
        {% if changed.get('result') == [0] %}
            {% do statements.append(
                'alter table %s alter column %s type %s using %s' % (table.staged, name, present[column.name], retyped)) %}
        {% endif %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
