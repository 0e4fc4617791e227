{% macro duckdb__describe_columns(relation) %}
    {{ return(airlock._fetch('select column_name, column_type from (describe select * from %s)' % relation)) }}
{% endmacro %}

{% macro duckdb__hashes(query) %}
    {{ return(dict(airlock._fetch(airlock._duckdb_hashing(query)))) }}
{% endmacro %}

{% macro _duckdb_hashing(query) -%}
    select name, md5(concat(count(*), ':', sum(md5_number_lower(content)))) as content from ({{ query }}) group by name
{%- endmacro %}

{% macro duckdb__content_of(relation, may_fail) %}
    {{ return(airlock._summed_hashes(relation, 'hash(_airlock_row)', may_fail)) }}
{% endmacro %}

{% macro duckdb__schemas_having(database, names) %}{{ return(airlock._schemas_in_catalog(database, names)) }}{% endmacro %}
{% macro duckdb__trusts_stock_seeds() %}{{ return(true) }}{% endmacro %}

{# DuckDB locks a file for as long as dbt has it open. A service has no file. #}
{% macro duckdb__engine_locks_builds() %}
    {{ return(airlock._keeps_database_open() and not modules.re.match('\\w{2,}:', target.path)) }}
{% endmacro %}

{% macro duckdb__python_locks_builds() %}{{ return(false) }}{% endmacro %}

{% macro duckdb__waiver_rows(seed) %}
    {% set path = modules.re.sub('[*?\\[]', '[\\g<0>]', airlock._path_of(seed)) %}
    {% set query %}
        select * from read_csv(
            {{ airlock.literal(path) }}, header = true, all_varchar = true, delim = ',', quote = '"', escape = '"',
            comment = '', skip = 0, hive_partitioning = false)
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}

{% macro duckdb__failing_statement(message) %}
    {{ return('select error(%s)' % airlock.literal(message)) }}
{% endmacro %}

{# dbt finds this only when Airlock is the root project, so a project that installs it keeps its own naming. #}
{% macro duckdb__generate_schema_name(custom_schema_name, node) %}
    {{- airlock.plain_schema_name(custom_schema_name) -}}
{% endmacro %}
