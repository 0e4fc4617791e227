{% macro duckdb__full_match(text, pattern) %}
    {{ return('regexp_full_match(%s, %s)' % (text, airlock.literal(pattern))) }}
{% endmacro %}

{% macro duckdb__joined(texts, separator) %}
    {{ return('concat_ws(%s)' % airlock._in_a_list(["'%s'" % separator] + texts)) }}
{% endmacro %}

{% macro duckdb__row_json(alias, columns, cells) %}
    {%- set members = [] -%}
    {%- for name, type in columns.items() -%}
        {%- set value = alias ~ '.' ~ airlock._quote(name) -%}
        {%- set is_fraction = type.startswith('decimal') and not type.endswith(',0)') -%}
        {%- do members.extend([airlock.literal(name), airlock._exact_json(value, type) if cells and is_fraction else value]) -%}
    {%- endfor -%}
    {%- if cells -%}
        cast(json_merge_patch(json_object({{ members | join(', ') }}), coalesce((
            select json_group_object(coalesce(cell.column_name, '_raw_text'), cell.value)
            {{ airlock._raw_cells(alias, cells) }}
        ), '{}')) as varchar)
    {%- else -%}
        cast(json_object({{ members | join(', ') }}) as varchar)
    {%- endif -%}
{% endmacro %}

{# Patching JSON turns each fraction into a double. A decimal that would not come back from that is written as text. #}
{% macro _exact_json(value, type) -%}
    case
        when try_cast(cast(cast(cast({{ value }} as varchar) as double) as varchar) as {{ type }}) = {{ value }}
            then to_json({{ value }})
        else to_json(cast({{ value }} as varchar))
    end
{%- endmacro %}

{% macro duckdb__unpivoted(relation, kept, names, cells) %}
    select
        {{ airlock._aliased(kept) }}
        {%- for name in names %},
        unnest([{{ airlock._in_a_list(cells | map(attribute=loop.index0)) }}]) as {{ name }}
        {%- endfor %}
    from {{ relation }}
{% endmacro %}

{# Sorting hashes takes half the time of grouping keys, and far less memory. #}
{% macro duckdb__may_repeat(relation, columns) -%}
    hash({{ columns }}) in (
        select code from (
            select code, lag(code) over (order by code) as code_before
            from (select hash({{ columns }}) as code from {{ relation }})
        )
        where code = code_before
    )
{%- endmacro %}

{# For `exists`, DuckDB would keep the whole outer table in memory. #}
{% macro duckdb__is_in_query(value, query, name) %}
    {{ return('coalesce(%s in (select listed.%s from (%s) as listed), false)' % (value, name, query)) }}
{% endmacro %}
