{# Periods as whole numbers, so that the next one is always one more. Day 0 is Thursday 1970-01-01. #}

{% macro _period_lengths() %}
    {{ return(['day', 'working day', 'week', 'month', 'quarter', 'year']) }}
{% endmacro %}

{% macro _whole_part(number, divisor) -%}
    cast(({{ number }} - ({{ number }}) % {{ divisor }}) / {{ divisor }} as {{ airlock._type('integer') }})
{%- endmacro %}

{# SQL for the number of a period, from SQL for those of its day and month. A weekend belongs to its Friday. #}
{% macro _period_of(day, month, every) %}
    {% set week, weekday = airlock._whole_part(day ~ ' + 3', 7), '(%s + 3) %% 7' % day %}
    {{ return({
        'day': day,
        'working day': '(5 * %s + case when %s > 4 then 4 else %s end)' % (week, weekday, weekday),
        'week': week,
        'month': month,
        'quarter': airlock._whole_part(month, 3),
        'year': airlock._whole_part(month, 12)}[every]) }}
{% endmacro %}

{% macro _period_number(moment, every) %}
    {% set day = moment.toordinal() - modules.datetime.date(1970, 1, 1).toordinal() %}
    {{ return(airlock._period_of(day | string, (12 * moment.year + moment.month - 1) | string, every)) }}
{% endmacro %}

{# A query for the `number` of the period of each file in `files`. #}
{% macro _numbered_periods(files, every) %}
    select {{ airlock._period_of('day_number', 'month_number', every) }} as number
    from (
        select {{ airlock._day_number('substr(period, 1, 10)') }} as day_number, {{ airlock._month_number('period') }} as month_number
        from {{ files }} as files
        where period is not null
    ) as dated
    {{ 'where (day_number + 3) % 7 < 5' if every == 'working day' }}
{% endmacro %}

{# SQL for a period's name: 2026, 2026-Q1, 2026-01, or its first day. #}
{% macro _period_name(number, every) %}
    {% set monday = '7 * %s - 3' % airlock._whole_part(number, 5) %}
    {{ return({
        'day': airlock._day_text(number),
        'working day': airlock._day_text('%s + %s %% 5' % (monday, number)),
        'week': "'week-of-' || " ~ airlock._day_text('7 * %s - 3' % number),
        'month': "%s || '-' || substr(%s, 2)"
            % (airlock._text(airlock._whole_part(number, 12)), airlock._text('101 + %s %% 12' % number)),
        'quarter': "%s || '-Q' || %s" % (airlock._text(airlock._whole_part(number, 4)), airlock._text('1 + %s %% 4' % number)),
        'year': airlock._text(number)}[every]) }}
{% endmacro %}

{# A query for `n` from 0 to 99,999, with no recursion. #}
{% macro _counting_to_99999() %}
    {% set digits = '(select 0 as d union all select %s)' % range(1, 10) | join(' union all select ') %}
    select ones.d + 10 * tens.d + 100 * hundreds.d + 1000 * thousands.d + 10000 * more.d as n
    from {{ digits }} as ones
    {%- for name in ('tens', 'hundreds', 'thousands', 'more') %}
    cross join {{ digits }} as {{ name }}
    {%- endfor %}
{% endmacro %}
