{% macro duckdb__engine_type(name) %}
    {{ return({'text': 'varchar', 'integer': 'bigint'}.get(name, name)) }}
{% endmacro %}

{% macro duckdb__contract_type(name) %}
    {% set name = name | lower | replace(' ', '') | replace('numeric', 'decimal') %}
    {% if modules.re.fullmatch('u?(tiny|small|big|huge)?int(eger)?', name) %}
        {{ return('integer') }}
    {% elif modules.re.match('varchar|character|string|enum', name) %}
        {{ return('text') }}
    {% endif %}
    {{ return({'float': 'double', 'real': 'double', 'timestampwithtimezone': 'timestamptz'}.get(name, name)) }}
{% endmacro %}

{% macro duckdb__describe_columns(relation) %}
    {{ return(airlock._fetch('select column_name, column_type from (describe select * from ' ~ relation ~ ')')) }}
{% endmacro %}

{# Straight from the file, so that no model has to wait for the seed. #}
{% macro duckdb__waiver_rows(seed) %}
    {% set path = modules.re.sub('[*?\\[]', '[\\g<0>]', seed.root_path ~ '/' ~ seed.original_file_path) %}
    select * from read_csv({{ airlock.literal(path) }}, header = true, all_varchar = true, delim = ',', quote = '"', escape = '"',
                           comment = '', skip = 0, hive_partitioning = false)
{% endmacro %}

{% macro duckdb__replace_table(relation, query) %}
    {{ return(['create or replace table ' ~ relation ~ ' as ' ~ query]) }}
{% endmacro %}

{% macro duckdb__failing_statement(message) %}
    {{ return('select error(' ~ airlock.literal(message) ~ ')') }}
{% endmacro %}

{# dbt finds this only when Airlock is the root project, so a project that installs it keeps its own naming. #}
{% macro duckdb__generate_schema_name(custom_schema_name, node) %}
    {{- airlock.plain_schema_name(custom_schema_name) -}}
{% endmacro %}
