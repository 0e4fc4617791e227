{# The rows, named `judged`, whose value in `column_name` is present and meets the caller's condition. #}
{% macro row_rule(model, column_name, mostly=1, on_fail='stop', must='be valid') %}
    {% set name = airlock._unquoted(column_name) %}
    {% set condition = caller() %}
    {% call airlock._broken_rows(model, name ~ ' must ' ~ must, mostly, on_fail) %}
        select
            judged.*,
            {{ airlock.literal(name) }} as _airlock_column,
            {{ airlock._text(airlock.column(name)) }} as _airlock_value,
            {{ airlock.literal(name ~ ' must ' ~ must) }} as _airlock_reason
        from (select * from {{ model }}) as judged
        where {{ airlock.column(name) }} is not null and ({{ condition }})
    {% endcall %}
{% endmacro %}

{# Declares a row rule, and gives each row that the caller selects its action. #}
{% macro _broken_rows(model, claim, mostly, on_fail) %}
    {% do airlock._declare(claim, on_fail, ['stop', 'hold_batch', 'set_aside', 'warn'], mostly) %}
    with _airlock_broken as ({{ caller() }})
    {% if mostly == 1 %}
        {{ airlock._with_action(model, airlock.literal(on_fail)) }}
    {% else %}
        {% set batch = airlock._batch_name('_batch') if '_batch' in airlock._columns(model) else "''" %}
        , _airlock_tolerant as (
            select batch
            from (
                select {{ batch }} as batch, 1 as total, 0 as broken from {{ model }}
                union all
                select {{ batch }}, 0, 1 from _airlock_broken
            ) as tally
            group by batch
            having sum(total) - sum(broken) >= {{ mostly }} * sum(total)
        )
        {{ airlock._with_action(model, "case when %s in (select batch from _airlock_tolerant) then 'tolerated' else '%s' end"
            % (batch, on_fail)) }}
    {% endif %}
{% endmacro %}

{# The rows of `_airlock_broken`. With nothing to look at, one empty row that keeps dbt from showing a pass. #}
{% macro _with_action(model, action) %}
    select broken.*, {{ action }} as _airlock_action from _airlock_broken as broken
    union all
    select nothing_to_judge.*, 'not_judged'
    from (select 1 as one) as one_row
    left join (select * from _airlock_broken where 1 = 0) as nothing_to_judge on 1 = 1
    where not exists (select 1 from {{ model }})
{% endmacro %}
