{% macro duckdb__literal(value) %}
    {% if value is none %}
        {{ return('null') }}
    {% elif value is boolean or value is number %}
        {{ return(value | string | lower) }}
    {% endif %}
    {{ return("'" ~ value | string | replace("'", "''") ~ "'") }}
{% endmacro %}

{% macro duckdb__seconds_between(earlier, later) %}
    {{ return('epoch(cast(' ~ later ~ ' as timestamp) - cast(' ~ earlier ~ ' as timestamp))') }}
{% endmacro %}

{% macro duckdb__add_hours(timestamp, hours) %}
    {{ return('cast(%s as timestamp) + to_hours(%s)' % (timestamp, hours)) }}
{% endmacro %}

{% macro duckdb__hour_of(timestamp) %}
    {{ return('hour(' ~ timestamp ~ ')') }}
{% endmacro %}

{% macro duckdb__quote_name(name) %}
    {{ return('"' ~ name | replace('"', '""') ~ '"') }}
{% endmacro %}

{% macro duckdb__as_text(expression) %}
    {{ return('cast(' ~ expression ~ ' as varchar)') }}
{% endmacro %}

{% macro duckdb__full_match(text, pattern) %}
    {{ return('regexp_full_match(' ~ text ~ ', ' ~ airlock.literal(pattern) ~ ')') }}
{% endmacro %}

{% macro duckdb__is_finite(number) %}
    {{ return('isfinite(' ~ number ~ ')') }}
{% endmacro %}

{% macro duckdb__listed(text, separator) %}
    {{ return('string_agg(distinct ' ~ text ~ ', ' ~ airlock.literal(separator) ~ ' order by ' ~ text ~ ')') }}
{% endmacro %}

{% macro duckdb__steady_sum(number) %}
    {{ return('sum(%s order by %s)' % (number, number)) }}
{% endmacro %}

{% macro duckdb__whole_division(dividend, divisor) %}
    {{ return('((%s) // %s)' % (dividend, divisor)) }}
{% endmacro %}

{% macro duckdb__round_to(number, places) %}
    {{ return('round(%s, %s)' % (number, places)) }}
{% endmacro %}

{% macro duckdb__day_text(days) %}
    {{ return("cast(date '1970-01-01' + cast(%s as integer) as varchar)" % days) }}
{% endmacro %}

{% macro duckdb__in_utc(local_time, zone) %}
    {{ return("timezone('UTC', timezone(%s, cast(%s as timestamp)))" % (airlock.literal(zone), local_time)) }}
{% endmacro %}

{% macro duckdb__hash_of_all(text) %}
    {{ return("md5(concat(count(*), ':', sum(md5_number_lower(%s))))" % text) }}
{% endmacro %}

{% macro duckdb__file_of(row_id) -%}
    nullif(regexp_extract(cast({{ row_id }} as varchar), '(?s)^(.*):\d{10}$', 1), '')
{%- endmacro %}

{% macro duckdb__line_of(row_id) -%}
    try_cast(regexp_extract(cast({{ row_id }} as varchar), ':(\d{10})$', 1) as bigint)
{%- endmacro %}

{% macro duckdb__row_json(alias, names, cells) %}
    {%- set row -%}
        json_object(
            {%- for name in names %}{{ airlock.literal(name) }}, {{ alias }}.{{ airlock._quote(name) }}
            {{- ', ' if not loop.last }}{% endfor -%}
        )
    {%- endset -%}
    {%- if cells -%}
        cast(json_merge_patch({{ row }}, coalesce((
            select json_group_object(coalesce(cell.column_name, '_raw_text'), cell.value)
            from {{ cells }} as cell
            where cell.row_id = {{ alias }}._row_id and cell.kind not in ('decimal_point', 'total_row')
        ), '{}')) as varchar)
    {%- else -%}
        cast({{ row }} as varchar)
    {%- endif -%}
{% endmacro %}
