{% macro postgres__describe_columns(relation) %}
    {% set known = {16: 'boolean', 20: 'bigint', 21: 'smallint', 23: 'integer', 25: 'text', 700: 'real', 701: 'double',
                    1042: 'text', 1043: 'text', 1082: 'date', 1083: 'time', 1114: 'timestamp', 1184: 'timestamptz'} %}
    {% set columns = [] %}
    {% for column in airlock._driver_columns(relation) %}
        {% if column.type_code == 1700 %}
            {% set is_sized = column.precision and column.precision <= 1000 %}
            {% set type = 'decimal(%s,%s)' % (column.precision, column.scale) if is_sized else 'decimal' %}
        {% else %}
            {% set type = known.get(column.type_code)
                or airlock._fetch('select format_type(%s, null)' % column.type_code)[0][0] %}
        {% endif %}
        {% do columns.append([column.name, type]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# dbt-postgres leaves BEGIN to its driver, which sends none after dbt's own COMMIT: each statement would commit alone. #}
{% macro postgres__begin_work() %}
    {% do airlock._execute(['begin']) %}
{% endmacro %}

{% macro postgres__hashes(query) %}
    {% set number = "cast(cast('x' || substr(md5(content), 1, 15) as bit(60)) as bigint)" %}
    {% set hash = "md5(count(*) || ':' || sum(%s))" % number %}
    {{ return(dict(airlock._fetch('select name, %s from (%s) as hashed group by name' % (hash, query)))) }}
{% endmacro %}

{# information_schema would hide what another role owns. #}
{% macro postgres__relations_beside(relation) %}
    {% set query %}
        select lower(relname), case when relkind in ('r', 'p') then 'table' else 'view' end
        from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
        where nspname = {{ airlock.literal(relation.schema) }} and relkind in ('r', 'p', 'v', 'm', 'f')
    {% endset %}
    {{ return(dict(airlock._fetch(query))) }}
{% endmacro %}

{% macro postgres__schemas_having(database, names) %}{{ return(airlock._schemas_in_catalog(database,
    names)) }}{% endmacro %}

{% macro postgres__content_of(relation, may_fail) %}
    {{ return(airlock._summed_hashes(relation, 'hashtextextended(cast(_airlock_row as text), 0)', may_fail)) }}
{% endmacro %}

{# Even with `if not exists`, it would take the right to create schemas. #}
{% macro postgres__new_schema(relation) %}
    {% set is_there = airlock._fetch('select 1 from pg_namespace where nspname = %s' % airlock.literal(relation.schema)) %}
    {{ return([] if is_there else airlock.default__new_schema(relation)) }}
{% endmacro %}

{% macro postgres__one_at_a_time() %}{{ return(["select pg_advisory_xact_lock(hashtext('airlock'))"]) }}{% endmacro %}
{% macro postgres__delivers_files() %}{{ return(airlock._has_python()) }}{% endmacro %}
{% macro postgres__most_columns() %}{{ return(1600) }}{% endmacro %}

{# dbt's threads each have a connection while they work on a node. #}
{% macro postgres__other_build_may_live() -%}
    exists (
        select 1 from pg_stat_activity
        where pid <> pg_backend_pid() and datname = current_database()
            and application_name = current_setting('application_name')
    )
{%- endmacro %}

{% macro postgres__failing_statement(message) %}
    {{ return('do ' ~ airlock.literal("begin raise exception '%%', %s; end" % airlock.literal(message))) }}
{% endmacro %}
