{% macro duckdb__full_match(text, pattern) %}
    {{ return('regexp_full_match(%s, %s)' % (text, airlock.literal(pattern))) }}
{% endmacro %}

{% macro duckdb__row_json(alias, names, cells) %}
    {%- set row = 'json_object(%s)' % airlock._names_and_values(alias, names) -%}
    {%- if cells -%}
        cast(json_merge_patch({{ row }}, coalesce((
            select json_group_object(coalesce(cell.column_name, '_raw_text'), cell.value) {{ airlock._raw_cells(alias, cells) }}
        ), '{}')) as varchar)
    {%- else -%}
        cast({{ row }} as varchar)
    {%- endif -%}
{% endmacro %}

{# A query for a quick hash of a table's rows, whatever their order. It holds for one version of DuckDB. #}
{% macro _content_hash(relation, names) %}
    select md5(concat(count(*), ':', sum(hash({{ airlock._column_list(names) or 1 }})))) from {{ relation }}
{% endmacro %}

{# Sorting hashes takes half the time of grouping keys, and far less memory. #}
{% macro duckdb__may_repeat(relation, columns) -%}
    hash({{ columns }}) in (
        select code from (
            select code, lag(code) over (order by code) as code_before from (select hash({{ columns }}) as code from {{ relation }})
        )
        where code = code_before
    )
{%- endmacro %}
