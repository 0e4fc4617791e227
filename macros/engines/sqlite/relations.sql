{% macro sqlite__engine_type(name) %}
    {{ return({'double': 'real', 'timestamp': 'text'}.get(name, name)) }}
{% endmacro %}

{# Columns made by a query have no types, so each is told by its values. One with none is `any`. #}
{% macro sqlite__describe_columns(relation) %}
    {% set names = airlock._column_names(relation) %}
    {% set day = '[0-9]' * 4 ~ '-[0-9][0-9]-[0-9][0-9]' %}
    {% set query %}
        select {% for name in names %}{% set value = airlock._quote(name) %}
            case max(case
                when typeof({{ value }}) = 'integer' then 1
                when typeof({{ value }}) = 'real' then 2
                when {{ value }} glob '{{ day }}' then 3
                when {{ value }} glob '{{ day }} [0-9][0-9]:[0-9][0-9]:[0-9][0-9]*' then 4
                when {{ value }} is not null then 5
            end)
                when 1 then 'integer' when 2 then 'double' when 3 then 'date' when 4 then 'timestamp' when 5 then 'text'
                else 'any'
            end
            {{- ',' if not loop.last }}{% endfor %}
        from {{ relation }}
    {% endset %}
    {{ return(zip(names, airlock._fetch(query)[0]) | list) }}
{% endmacro %}

{% macro sqlite__type_fits(agreed, actual) %}
    {% set kind = agreed.partition('(')[0] %}
    {% set stored_as = {'decimal': ['double', 'integer'], 'double': ['integer'], 'boolean': ['integer'],
                        'text': ['date', 'timestamp'], 'time': ['text']} %}
    {{ return(actual in [kind, 'any'] + stored_as.get(kind, [])) }}
{% endmacro %}

{# SQLite has no hash function, and its rows are on this machine already. #}
{% macro sqlite__hashes(query) %}
    {% set hashes = {} %}
    {% for name, rows in airlock._fetch(query) | groupby(0, case_sensitive=true) %}
        {% do hashes.update({name: local_md5(rows | map('last') | sort(case_sensitive=true) | join('\n'))}) %}
    {% endfor %}
    {{ return(hashes) }}
{% endmacro %}

{% macro sqlite__delivers_files() %}{{ return(airlock._has_python()) }}{% endmacro %}
{% macro sqlite__most_columns() %}{{ return(2000) }}{% endmacro %}

{% macro sqlite__relations_beside(relation) %}
    {% if relation.schema not in airlock._fetch('pragma database_list') | map(attribute=1) %}
        {{ return({}) }}
    {% endif %}
    {{ return(dict(airlock._fetch("select lower(name), type from %s.sqlite_master where type in ('table', 'view')"
        % airlock._quote(relation.schema)))) }}
{% endmacro %}

{# A schema is an attached file. #}
{% macro sqlite__new_schema(relation) %}
    {% if relation.schema not in airlock._fetch('pragma database_list') | map(attribute=1) %}
        {% do adapter.create_schema(relation.without_identifier()) %}
    {% endif %}
    {{ return([]) }}
{% endmacro %}

{# A view that names its own file's schema could not be read by someone who opens that file alone. #}
{% macro sqlite__new_view(relation, query) %}
    {% set local = query | replace(relation.include(database=false).without_identifier() ~ '.', '') %}
    {{ return(['drop view if exists %s' % relation, 'create view %s as %s' % (relation, local)]) }}
{% endmacro %}

{% macro sqlite__swap_tables(dataset, tables, retired) %}
    {% set statements = airlock._dropping_published(tables | map(attribute='place') | list + retired) %}
    {% for table in tables %}
        {% do statements.extend([
            'create table %s as select * from %s' % (airlock._published(table.place), table.staged),
            'drop table %s' % table.staged]) %}
    {% endfor %}
    {{ return({'result': statements}) }}
{% endmacro %}

{% macro sqlite__failing_statement(message) %}
    {{ return('select ' ~ airlock._quote(message)) }}
{% endmacro %}
