{# SQLite has no type for times. They are ISO text, which compares rightly with text of the same form. #}
{% macro sqlite__moment_literal(moment, kind) %}
    {{ return(airlock.literal((moment | string).removesuffix(' 00:00:00') if kind == 'date' else moment)) }}
{% endmacro %}

{% macro sqlite__seconds_between(earlier, later) %}
    {% set seconds = "(strftime('%%s', %s) + cast('0' || substr(%s, 20) as real))" %}
    {{ return('(%s - %s)' % (seconds % (later, later), seconds % (earlier, earlier))) }}
{% endmacro %}

{% macro sqlite__add_hours(timestamp, hours) %}
    {{ return("datetime(%s, (%s) || ' hours')" % (timestamp, hours)) }}
{% endmacro %}

{% macro sqlite__hour_of(timestamp) %}{{ return("cast(strftime('%%H', %s) as integer)" % timestamp) }}{% endmacro %}
{% macro sqlite__day_text(days) %}{{ return("date(86400 * %s, 'unixepoch')" % days) }}{% endmacro %}
{% macro sqlite__not_distinct(left, right) %}{{ return('%s is %s' % (left, right)) }}{% endmacro %}
{% macro sqlite__is_finite(number) %}{{ return('abs(%s) < 9e999' % number) }}{% endmacro %}
{% macro sqlite__steady_sum(number) %}{{ return('sum(%s)' % number) }}{% endmacro %}
{% macro sqlite__is_row_id(text) %}{{ return("%s glob '*:%s'" % (text, '[0-9]' * 10)) }}{% endmacro %}

{% macro sqlite__listed(text, separator) %}
    {{ return('group_concat(%s, %s)' % (text, airlock.literal(separator))) }}
{% endmacro %}

{% macro sqlite__collected(text, condition) %}
    {{ return('json_group_array(%s) filter (where %s)' % (text, condition)) }}
{% endmacro %}

{% macro sqlite__is_among(text, collection) %}
    {{ return('%s in (select known.value from json_each(%s) as known)' % (text, collection)) }}
{% endmacro %}

{% macro sqlite__values_table(rows, width) %}{{ return('(values %s) as listed' % rows) }}{% endmacro %}

{# In groups, since a `case` takes as long as it has cells. A select for each cell would pass the limit on how often a
   statement may name a table. #}
{% macro sqlite__unpivoted(relation, kept, names, cells) %}
    {% for group in cells | batch(20) %}
        select {{ airlock._aliased(kept) }}
            {%- for name in names %},
            case _airlock_cell
                {% for value in group | map(attribute=loop.index0) %} when {{ loop.index }} then {{ value }} {% endfor %}
            end as {{ name }}
            {%- endfor %}
        from {{ relation }}
        cross join (select column1 as _airlock_cell from (values ({{ range(1, group | length + 1) | join('), (') }})))
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}

{% macro sqlite__in_utc(local_time, zone) %}
    {% do airlock._refuse('SQLite knows no time zones. State `time_zone` in the contract, to load times as UTC.') %}
{% endmacro %}

{# SQLite has no regular expressions and no hash, so the connection borrows those that dbt gives to Jinja. #}
{% macro sqlite__prepare_connection() %}
    {% if execute %}
        {% do airlock._driver_connection().create_function('airlock_sub', 3, modules.re.sub) %}
        {% do airlock._driver_connection().create_function('airlock_md5', 1, local_md5) %}
    {% endif %}
{% endmacro %}

{% macro sqlite__replaced(text, pattern, replacement) %}
    {% do airlock.sqlite__prepare_connection() %}
    {{ return("airlock_sub(%s, coalesce(%s, ''))" % (airlock.literals([pattern, replacement]), text)) }}
{% endmacro %}

{% macro sqlite__md5_of(text) %}
    {% do airlock.sqlite__prepare_connection() %}
    {{ return('airlock_md5(%s)' % text) }}
{% endmacro %}

{% macro sqlite__full_match(text, pattern) %}
    {% set flags, body = modules.re.fullmatch('(?s)(\\(\\?[a-z]+\\)|)(.*)', pattern).groups() %}
    {% set whole = '(?a)%s\\A(?:%s)\\Z' % (flags, body) %}
    {{ return('(%s <> %s)' % (airlock._replaced(text, whole, '+'), airlock._replaced(text, whole, '-'))) }}
{% endmacro %}

{# json_object takes no more than 63 columns, and JSON has 15 digits of a double where `quote` has all. #}
{% macro sqlite__row_json(alias, columns, cells) %}
    {%- set members = [] -%}
    {%- for name in columns -%}
        {%- set value = alias ~ '.' ~ airlock._quote(name) -%}
        {%- set member -%}
            {{ airlock.literal(('' if loop.first else ',') ~ tojson(name) ~ ':') }} || case
                when typeof({{ value }}) = 'real' and cast(json_quote({{ value }}) as real) <> {{ value }}
                    then quote({{ value }})
                else json_quote({{ value }})
            end
        {%- endset -%}
        {%- do members.append(member) -%}
    {%- endfor -%}
    {%- set row = airlock._chain(["'{'"] + members + ["'}'"], '||') -%}
    {%- if cells -%}
        json_patch({{ row }}, (
            select json_group_object(coalesce(cell.column_name, '_raw_text'), cell.value)
            {{ airlock._raw_cells(alias, cells) }}
        ))
    {%- else -%}
        {{ row }}
    {%- endif -%}
{% endmacro %}

{# A name in double quotes that is no column would be taken for text. #}
{% macro sqlite__quote_name(name) %}{{ return('`' ~ name | replace('`', '``') ~ '`') }}{% endmacro %}
