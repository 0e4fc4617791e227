{# A rule on a whole table or batch. The caller selects one row for each thing measured, with `measurement`; the rule
   returns those outside their limits. Further arguments are the rule's declaration. #}
{% macro measured_rule(claim, on_fail, remedy=none, needs=none, limits_fail=false) %}
    {% set rule = airlock._declare_measured(claim, on_fail, remedy=remedy, needs=needs, **kwargs) %}
    {{ airlock._outside_limits(rule, limits_fail, caller=caller) }}
{% endmacro %}

{# `scope` is what the rule needs to see, unless it works by batch. #}
{% macro _declare_measured(claim, on_fail, by_batch=false, scope='table') %}
    {% set scope = 'files' if scope != 'build' and (by_batch or on_fail == 'hold_batch') else scope %}
    {{ return(airlock._declare(claim, on_fail, returns='measurements', measures=true, scope=scope, **kwargs)) }}
{% endmacro %}

{# Those of the caller's measurements that do not pass. The end of the run records them all, by measuring again.
   Where that `is_costly` they are kept in a table, with no passes whose `age` is 90 batches or more. #}
{% macro _outside_limits(rule, limits_fail=false, is_costly=false) %}
    {% set measuring = airlock._with_outcomes(airlock._on_rows_in_play(caller(), rule), limits_fail) %}
    {% if is_costly and airlock._may_keep_work() %}
        {% set measuring = airlock._kept(
            'figures', "select * from (%s) as every_one where outcome <> 'pass' or age < 90" % measuring) %}
    {% endif %}
    {% if execute %}
        {% do airlock._write_notes(rule, measuring) %}
    {% endif %}
    with _airlock_measured as ({{ measuring }})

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
    union all
    select null, null, null, null, null, null, null, null, null, 'not_judged'
    from (select 1 as one) as one_row
    where not exists (select 1 from _airlock_measured)
{% endmacro %}

{# A query's measurements, each with its outcome. With `limits_fail`, a value on a limit is outside it. #}
{% macro _with_outcomes(query, limits_fail=false) %}
    {% set below, above = ('<=', '>=') if limits_fail else ('<', '>') %}
    select
        *,
        case
            when not_judged is not null then 'not_judged'
            when measured is null or measured {{ below }} min_allowed or measured {{ above }} max_allowed then 'fail'
            when max_allowed is null and not {{ airlock._is_finite('measured') }} then 'fail'
            else 'pass'
        end as outcome
    from ({{ query }}
    ) as _airlock_values
{% endmacro %}

{# The select list of a measured rule. Every argument but `measure`, `min` and `max` is SQL, and `computed` may give SQL
   for those. `not_judged` says why, where so. #}
{% macro measurement(measure, measured, reason, min=none, max=none, batch='null', column='null', label='null',
                     not_judged='null', computed={}) %}
    {{ airlock._text(batch) }} as _batch,
    {{ airlock._text(column) }} as column_name,
    {{ airlock._text(label) }} as label,
    {{ computed.get('measure') or airlock.literal(measure) }} as measure,
    cast({{ measured }} as {{ airlock._type('double') }}) as measured,
    {% for name, limit in {'min': min, 'max': max}.items() %}
    cast({{ computed.get(name) or airlock.literal(none if limit is none else limit | string) }} as {{ airlock._type('double') }})
        as {{ name }}_allowed,
    {% endfor %}
    {{ reason }} as reason,
    {{ airlock._text(not_judged) }} as not_judged
{% endmacro %}

{# A rule must work by batch to hold one, and where each batch is a whole table. #}
{% macro _is_by_batch(by_batch, on_fail) %}
    {{ return(by_batch or on_fail == 'hold_batch' or airlock._judged_mode() == 'snapshot') }}
{% endmacro %}

{# SQL for a row's batch if the rule works by batch, and otherwise for no batch. #}
{% macro _batch_if(by_batch, on_fail) %}
    {{ return(airlock._batch_name('_batch') if airlock._is_by_batch(by_batch, on_fail) else airlock._text('null')) }}
{% endmacro %}

{# SQL that joins text: strings at even places stand for themselves, those at odd places are SQL. #}
{% macro _sentence(parts) %}
    {%- for part in parts -%}
        {{ airlock.literal(part) if loop.index0 is even else "coalesce(" ~ airlock._text(part) ~ ", 'none')" }}
        {{- ' || ' if not loop.last }}
    {%- endfor -%}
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
