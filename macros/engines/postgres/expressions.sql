{# Unlike `is not distinct from`, this can be a hash join. #}
{% macro postgres__not_distinct(left, right) %}
    {{ return('array[cast(%s as text)] = array[cast(%s as text)]' % (left, right)) }}
{% endmacro %}

{% macro postgres__full_match(text, pattern) %}
    {% set flags, body = modules.re.fullmatch('(?s)(\\(\\?[a-z]+\\)|)(.*)', pattern).groups() %}
    {{ return('(%s ~ %s)' % (text, airlock.literal('%s^(?:%s)$' % (flags, body)))) }}
{% endmacro %}

{% macro postgres__round_to(number, places) %}
    {{ return('trim_scale(round(cast(%s as numeric), %s))' % (number, places)) }}
{% endmacro %}

{% macro postgres__row_json(alias, columns, cells) %}
    {%- set row = '(select row_to_json(whole) from (select %s) as whole)' % airlock._column_list(columns, alias) -%}
    {%- if cells -%}
        cast(cast({{ row }} as jsonb) || coalesce((
            select jsonb_object_agg(coalesce(cell.column_name, '_raw_text'), cell.value)
            {{ airlock._raw_cells(alias, cells) }}
        ), '{}') as text)
    {%- else -%}
        cast({{ row }} as text)
    {%- endif -%}
{% endmacro %}

{% macro postgres__is_among(text, collection) %}
    {{ return('coalesce(%s = any(%s), false)' % (text, collection)) }}
{% endmacro %}

{% macro postgres__unpivoted(relation, kept, names, cells) %}
    select
        {{ airlock._aliased(kept) }}
        {%- for name in names %},
        unnest(array[{{ airlock._in_a_list(cells | map(attribute=loop.index0)) }}]) as {{ name }}
        {%- endfor %}
    from {{ relation }}
{% endmacro %}

{% macro postgres__in_thousands(number) %}{{ return("to_char(%s, 'FM9,999,999,999,999,990')" % number) }}{% endmacro %}
