{# A rule on a whole table or batch. The caller selects one row for each thing measured, with `measurement`; the rule
   returns those outside their limits. Further arguments are the rule's declaration. #}
{% macro measured_rule(claim, on_fail, remedy=none, needs=none, limits_fail=false) %}
    {#- Also while dbt parses, so that it sees any ref() in there. #}
    {%- set measurements = caller() %}
    {%- call airlock._measured_rule(claim, on_fail, remedy=remedy, needs=needs, limits_fail=limits_fail, **kwargs) %}
        {{ measurements }}
    {% endcall -%}
{% endmacro %}

{# `scope` is what the rule needs to see, unless it works by batch. #}
{% macro _measured_rule(claim, on_fail, by_batch=false, scope='table', limits_fail=false) %}
    {%- set scope = 'files' if scope != 'build' and (by_batch or on_fail == 'hold_batch') else scope %}
    {%- set measurements = caller %}
    {%- call(rule) airlock._rule(claim, on_fail, returns='measurements', scope=scope, **kwargs) %}
        {{ airlock._with_rows_in_play(airlock._with_outcomes(measurements(), limits_fail), rule) }}
        {{ airlock._before_last_select() }}
        select
            _batch, label, measure, measured, min_allowed, max_allowed,
            column_name as _airlock_column,
            {{ airlock._text('measured') }} as _airlock_value,
            coalesce(not_judged, reason) as _airlock_reason,
            case
                when outcome = 'fail' then {{ airlock._action_in_feed(airlock.literal(rule.on_fail), '_batch') }}
                else outcome
            end as _airlock_action
        from _airlock_measured
        where outcome <> 'pass'
        -- A rule that had nothing to measure has not passed.
        union all
        select null, null, null, null, null, null, null, null, null, 'not_judged'
        from (select count(*) as n from _airlock_measured) as counted
        where n = 0
    {% endcall -%}
{% endmacro %}

{# CTEs that end in `_airlock_measured`: a query's measurements, each with its outcome. With `limits_fail`, a value on a
   limit is outside it. #}
{% macro _with_outcomes(query, limits_fail=false) %}
    {% set below, above = ('<=', '>=') if limits_fail else ('<', '>') %}
    _airlock_figures as (
        {{ query }}
    ),

    _airlock_measured as (
        select
            *,
            case
                when not_judged is not null then 'not_judged'
                when measured is null or measured {{ below }} min_allowed or measured {{ above }} max_allowed then 'fail'
                when max_allowed is null and not {{ airlock._is_finite('measured') }} then 'fail'
                else 'pass'
            end as outcome
        from _airlock_figures
    )
{% endmacro %}

{# The select list of a measured rule. Every argument but `measure`, `min` and `max` is SQL, and `computed` may give SQL
   for those. `not_judged` says why, where so. #}
{% macro measurement(measure, measured, reason, min=none, max=none, batch='null', column='null', label='null',
                     not_judged='null', computed={}) %}
    {{ airlock._text(batch) }} as _batch,
    {{ airlock._text(column) }} as column_name,
    {{ airlock._text(label) }} as label,
    {{ computed.get('measure') or airlock.literal(measure) }} as measure,
    cast({{ measured | trim }} as {{ airlock._type('double') }}) as measured,
    {% for name, limit in {'min': min, 'max': max}.items() %}
    {% set stated = airlock.literal(none if limit is none else limit | string) %}
    cast({{ computed.get(name) or stated }} as {{ airlock._type('double') }}) as {{ name }}_allowed,
    {% endfor %}
    {{ reason | trim }} as reason,
    {{ airlock._text(not_judged | trim) }} as not_judged
{% endmacro %}

{# A rule must work by batch to hold one, and where each batch is a whole table. #}
{% macro _is_by_batch(by_batch, on_fail) %}
    {{ return(by_batch or on_fail == 'hold_batch' or airlock._judged_mode() == 'snapshot') }}
{% endmacro %}

{# SQL for a row's batch if the rule works by batch, and otherwise for no batch. #}
{% macro _batch_if(by_batch, on_fail) %}
    {{ return(airlock._batch_name('_batch') if airlock._is_by_batch(by_batch, on_fail) else airlock._text('null')) }}
{% endmacro %}

{# A share as a percentage, with more places where one would round it to nothing. #}
{% macro _percent(share) -%}
    {%- set places = 'case when %s < 0.00001 then 9 when %s < 0.001 then 4 else 1 end' % (share, share) -%}
    {{ airlock._round('100 * ' ~ share, places) }}
{%- endmacro %}

{# A number for people to read. #}
{% macro _rounded(number) -%}
    {{ airlock._round(number, 'case when abs(%s) < 0.1 then 6 else 2 end' % number) }}
{%- endmacro %}

{# The same, with no more digits than tell its size, and with commas between thousands. #}
{% macro _figure(number) -%}
    case
        when abs({{ number }}) >= 1e15 or abs({{ number }}) between 1e-300 and 0.001 then {{ airlock._text(number) }}
        when abs({{ number }}) >= 10 or abs({{ number }} - round({{ number }})) < 1e-6
            then {{ airlock._in_thousands('cast(round(%s) as %s)' % (number, airlock._type('integer'))) }}
        else {{ airlock._text(airlock._round(number, 'case when abs(%s) < 0.1 then 4 when abs(%s) < 1 then 2 else 1 end' % (number, number))) }}
    end
{%- endmacro %}
