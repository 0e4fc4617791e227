{# Grants, indexes, constraints and comments of a published table. #}

{# The statements that come `before` and `after` its new rows, so that it has those of the table that it is `like`.
   What a user added to it by hand stays. Only what has changed is touched, since that waits for readers. #}
{% macro _postgres_fitting(table, published, change) %}
    {% set present = airlock._postgres_fittings(published) | sort(attribute='kind') %}
    {% set wanted = airlock._postgres_wanted(table, published, present) %}
    {% set before, stays = [], [] %}
    {% for each in present %}
        {% set twins = wanted | selectattr('kind', 'eq', each.kind) | selectattr('name', 'eq', each.name)
            | selectattr('column_name', 'eq', each.column_name) | list %}
        {% set is_own = each.name.startswith('airlock_') or (each.kind == 'not_null'
            and airlock._not_null_mark(table, each.column_name).name in present | map(attribute='name')) %}
        {% if twins and not each.needs | select('in', change.altered) | list %}
            {% do stays.extend(twins if each.kind != 'comment' or each.text == twins[0].text else []) %}
        {% elif is_own %}
            {% do before.extend(airlock._postgres_removing(published, each)) %}
        {% elif not twins and each.needs | select('in', change.again) | list %}
            {% do wanted.extend(airlock._that_fit(dict(table, has_constraints=true), [each])) %}
        {% endif %}
    {% endfor %}
    {% set added, after = wanted | reject('in', stays) | list, [] %}
    {% for each in added if each.kind != 'comment' %}
        {% do after.append(airlock._postgres_adding(published, each)) %}
    {% endfor %}
    {{ return({'before': before, 'after': after + airlock._commenting(published, added)}) }}
{% endmacro %}

{# Under Airlock's names. A foreign key is left out, since it points at a table that dbt replaces, and so is a
   constraint that a user has added already. #}
{% macro _postgres_wanted(table, published, present) %}
    {% set is_itself = (table.like.schema, table.like.alias) == (published.schema, table.place) %}
    {% set by_hand = [] %}
    {% for each in present if each.kind == 'constraint' and not each.name.startswith('airlock_') %}
        {% do by_hand.append(each.text) %}
    {% endfor %}
    {% set wanted = [] %}
    {% for each in airlock._that_fit(table, airlock._postgres_fittings(airlock._relation_of(table.like))) %}
        {% if each.kind == 'not_null' %}
            {% do wanted.extend([each, airlock._not_null_mark(table, each.column_name)]) %}
        {% elif each.kind == 'comment' or is_itself %}
            {% do wanted.append(each) %}
        {% elif each.text not in by_hand and not each.text.startswith('FOREIGN KEY') %}
            {% do wanted.append(dict(each, name=airlock._own_name(table.place, each.kind ~ each.text))) %}
        {% endif %}
    {% endfor %}
    {{ return(wanted) }}
{% endmacro %}

{# `not null` has no name, so a check beside it shows that Airlock set it. #}
{% macro _not_null_mark(table, column) %}
    {{ return({'kind': 'constraint', 'name': airlock._own_name(table.place, 'not_null' ~ column), 'column_name': none,
               'text': 'check (%s is not null)' % airlock._quote(column), 'needs': [column]}) }}
{% endmacro %}

{% macro _postgres_adding(relation, fitting) %}
    {% if fitting.kind == 'not_null' %}
        {{ return('alter table %s alter %s set not null' % (relation, airlock._quote(fitting.column_name))) }}
    {% elif fitting.kind == 'constraint' %}
        {{ return('alter table %s add constraint %s %s' % (relation, airlock._quote(fitting.name), fitting.text)) }}
    {% endif %}
    {{ return('create %s if not exists %s on %s %s' % (fitting.kind, airlock._quote(fitting.name), relation, fitting.text)) }}
{% endmacro %}

{% macro _postgres_removing(relation, fitting) %}
    {% if fitting.kind == 'constraint' %}
        {{ return(['alter table %s drop constraint %s' % (relation, fitting.name)]) }}
    {% elif fitting.kind != 'not_null' %}
        {{ return(['drop index %s' % relation.replace_path(identifier=fitting.name)]) }}
    {% endif %}
    {{ return([] if airlock._postgres_is_in_users_key(relation, fitting.column_name)
        else ['alter table %s alter %s drop not null' % (relation, airlock._quote(fitting.column_name))]) }}
{% endmacro %}

{# Each has a `kind`, a `name` or a `column_name`, a `text`, and the columns that it `needs`. #}
{% macro _postgres_fittings(relation) %}
    {% set table = 'to_regclass(%s)' % airlock.literal(relation) %}
    {% set query %}
        with columns as (
            select attnum, cast(attname as text) as name, attnotnull from pg_attribute
            where attrelid = {{ table }} and attnum > 0 and not attisdropped
        )

        select
            'constraint' as kind, cast(conname as text) as name, null as column_name, pg_get_constraintdef(oid) as text,
            array(select name from columns where attnum = any(conkey)) as needs
        from pg_constraint
        where conrelid = {{ table }} and contype in ('p', 'u', 'c', 'x', 'f')
        union all
        select
            case when indisunique then 'unique index' else 'index' end, relname, null,
            substring(pg_get_indexdef(indexrelid) from ' (USING .*)$'),
            array(select name from columns inner join pg_depend on attnum = refobjsubid where objid = indexrelid)
        from pg_index inner join pg_class on pg_class.oid = indexrelid
        where indrelid = {{ table }} and indexrelid not in (select conindid from pg_constraint where conrelid = indrelid)
        union all
        select 'not_null', '', name, null, array[name] from columns where attnotnull
        union all
        select 'comment', '', name, description, array_remove(array[name], null)
        from pg_description left join columns on attnum = objsubid
        where objoid = {{ table }} and classoid = to_regclass('pg_class')
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}

{% macro _postgres_is_in_users_key(relation, column) %}
    {% set query %}
        select 1 from pg_constraint inner join pg_attribute on attrelid = conrelid and attnum = any(conkey)
        where conrelid = to_regclass({{ airlock.literal(relation) }}) and contype = 'p'
            and attname = {{ airlock.literal(column) }} and left(conname, 8) <> 'airlock_'
    {% endset %}
    {{ return(airlock._fetch(query) | length > 0) }}
{% endmacro %}

{# As dbt does for a model: with `grants`, the table has those and no others, and without, it keeps what it has. #}
{% macro _postgres_granting(relation, grants) %}
    {% if not grants %}
        {{ return([]) }}
    {% endif %}
    {% set present = {} %}
    {% for grantee, privilege in airlock._fetch(get_show_grant_sql(relation)) %}
        {% do present.setdefault(privilege, []).append('public' if grantee == 'PUBLIC' else grantee) %}
    {% endfor %}
    {% set missing = diff_of_two_dicts(grants, present) %}
    {% set statements = get_dcl_statement_list(relation, diff_of_two_dicts(present, grants), get_revoke_sql)
        + get_dcl_statement_list(relation, missing, get_grant_sql) %}
    {# The schema is Airlock's, and a grant on its table is of no use without this. #}
    {% for grantee in missing.values() | sum(start=[]) | unique %}
        {% do statements.append('grant usage on schema %s to %s' % (airlock._quote(relation.schema), grantee)) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{# Statements that grant again what is granted on these columns. #}
{% macro _postgres_column_grants(relation, names) %}
    {% set query %}
        select format(
            'grant %s (%I) on %s to %s', privilege_type, attname, cast(attrelid as regclass),
            case when grantee = 0 then 'public' else cast(cast(grantee as regrole) as text) end)
        from pg_attribute, aclexplode(attacl)
        where attrelid = to_regclass({{ airlock.literal(relation) }}) and attname in ({{ airlock.literals(names) }})
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}
