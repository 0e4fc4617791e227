{# Grants, indexes, constraints and comments of a published table. #}

{# The statements that come `before` and `after` its new rows, so that it has those of the table that it is `like`.
   What a user added to it by hand stays. Only what has changed is touched, since that waits for readers. #}
{% macro _postgres_fitting(table, published, altered) %}
    {% set wanted = airlock._that_fit(table, airlock._postgres_fittings(airlock._relation_of(table.like))) %}
    {% for each in wanted if each.kind not in ('not_null', 'comment') %}
        {% do each.update(name=each.name if table.like.alias == table.place and table.like.schema == published.schema
            else airlock._own_name(table.place, each.kind ~ each.text)) %}
    {% endfor %}
    {% set before, after, stays = [], [], [] %}
    {% for each in airlock._postgres_fittings(published) | sort(attribute='kind') %}
        {% set is_wanted = wanted | selectattr('kind', 'eq', each.kind) | selectattr('name', 'eq', each.name)
            | selectattr('column_name', 'eq', each.column_name) | list %}
        {% if is_wanted and not each.needs | select('in', altered) | list
               and (each.kind != 'comment' or each.text == is_wanted[0].text) %}
            {% do stays.append(is_wanted[0]) %}
        {% elif each.kind == 'not_null' and not airlock._postgres_is_in_users_key(published, each.column_name) %}
            {% do before.append('alter table %s alter column %s drop not null'
                % (published, airlock._quote(each.column_name))) %}
        {% elif each.name.startswith('airlock_') %}
            {% do before.append('alter table %s drop constraint %s' % (published, each.name) if each.kind == 'constraint'
                else 'drop index %s' % published.replace_path(identifier=each.name)) %}
        {% endif %}
    {% endfor %}
    {% set added = wanted | reject('in', stays) | list %}
    {% for each in added %}
        {% if each.kind == 'not_null' %}
            {% do after.append('alter table %s alter column %s set not null'
                % (published, airlock._quote(each.column_name))) %}
        {% elif each.kind == 'constraint' %}
            {% do after.append('alter table %s add constraint %s %s' % (published, airlock._quote(each.name), each.text)) %}
        {% elif each.kind != 'comment' %}
            {% do after.append('create %s if not exists %s on %s %s'
                % (each.kind, airlock._quote(each.name), published, each.text)) %}
        {% endif %}
    {% endfor %}
    {{ return({'before': before, 'after': after + airlock._commenting(published, added)}) }}
{% endmacro %}

{# Each has a `kind`, a `name` or a `column_name`, a `text`, and the columns that it `needs`.
   A foreign key is left out, since it points at a table that dbt replaces. #}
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
        where conrelid = {{ table }} and contype in ('p', 'u', 'c', 'x')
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
