{# SQLite has no type for times. They are ISO text, which compares rightly with text of the same form. #}
{% macro sqlite__moment_literal(moment, kind) %}
    {{ return(airlock.literal((moment | string).removesuffix(' 00:00:00') if kind == 'date' else moment)) }}
{% endmacro %}

{% macro sqlite__seconds_between(earlier, later) %}
    {% set seconds = "(strftime('%%s', %s) + cast('0' || substr(%s, 20) as real))" %}
    {{ return('(%s - %s)' % (seconds % (later, later), seconds % (earlier, earlier))) }}
{% endmacro %}

{% macro sqlite__add_hours(timestamp, hours) %}{{ return("datetime(%s, (%s) || ' hours')" % (timestamp, hours)) }}{% endmacro %}
{% macro sqlite__hour_of(timestamp) %}{{ return("cast(strftime('%%H', %s) as integer)" % timestamp) }}{% endmacro %}
{% macro sqlite__day_text(days) %}{{ return("date(86400 * %s, 'unixepoch')" % days) }}{% endmacro %}
{% macro sqlite__not_distinct(left, right) %}{{ return('%s is %s' % (left, right)) }}{% endmacro %}
{% macro sqlite__is_finite(number) %}{{ return('abs(%s) < 9e999' % number) }}{% endmacro %}
{% macro sqlite__steady_sum(number) %}{{ return('sum(%s)' % number) }}{% endmacro %}
{% macro sqlite__listed(text, separator) %}{{ return('group_concat(%s, %s)' % (text, airlock.literal(separator))) }}{% endmacro %}
{% macro sqlite__is_row_id(text) %}{{ return("%s glob '*:%s'" % (text, '[0-9]' * 10)) }}{% endmacro %}

{% macro sqlite__in_utc(local_time, zone) %}
    {{ exceptions.raise_compiler_error('SQLite knows no time zones. State `time_zone` in the contract, so that times load as UTC.') }}
{% endmacro %}

{# SQLite has no regular expressions, so this connection borrows those that dbt gives to Jinja. #}
{% macro sqlite__full_match(text, pattern) %}
    {% if execute %}
        {% do adapter.add_query('select 1', auto_begin=false)[0].handle.create_function('airlock_sub', 3, modules.re.sub) %}
    {% endif %}
    {% set flags, body = modules.re.fullmatch('(?s)(\\(\\?[a-z]+\\)|)(.*)', pattern).groups() %}
    {% set whole = airlock.literal('(?a)%s\\A(?:%s)\\Z' % (flags, body)) %}
    {{ return("(airlock_sub(%s, '+', coalesce(%s, '')) <> airlock_sub(%s, '-', coalesce(%s, '')))" % (whole, text, whole, text)) }}
{% endmacro %}

{# json_object takes no more than 63 columns. #}
{% macro sqlite__row_json(alias, names, cells) %}
    {%- set row -%}
        '{'{% for name in names %} || {{ airlock.literal(('' if loop.first else ',') ~ tojson(name) ~ ':') }} || json_quote({{ alias }}.{{ airlock._quote(name) }}){% endfor %} || '}'
    {%- endset -%}
    {%- if cells -%}
        json_patch({{ row }}, (
            select json_group_object(coalesce(cell.column_name, '_raw_text'), cell.value) {{ airlock._raw_cells(alias, cells) }}
        ))
    {%- else -%}
        {{ row }}
    {%- endif -%}
{% endmacro %}

{# A name in double quotes that is no column would be taken for text. #}
{% macro sqlite__quote_name(name) %}{{ return('`' ~ name | replace('`', '``') ~ '`') }}{% endmacro %}
