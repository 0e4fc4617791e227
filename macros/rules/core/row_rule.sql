{# The rows, named `judged`, whose value in `column_name` is present and meets the caller's condition. #}
{% macro row_rule(model, column_name, mostly=1, on_fail='stop', must='be valid') %}
    {% set name = airlock._unquoted(column_name) %}
    {% set breach = {'when': '%s is not null and (%s)' % (airlock.column(name), caller() | trim),
                     'reason': airlock.literal(name ~ ' must ' ~ must)} %}
    {% call airlock._broken_rows(model, name ~ ' must ' ~ must, mostly, on_fail) %}
        {{ airlock._breaching_rows(model, {name: breach}) }}
    {% endcall %}
{% endmacro %}

{# The rows, named `judged`, that meet the `when` of any column's breach, with those columns, values and reasons. #}
{% macro _breaching_rows(model, breaches, season=none) %}
    {% set parts = {'column': [], 'value': [], 'reason': []} %}
    {% for name, breach in breaches.items() %}
        {% set texts = {'column': airlock.literal(name), 'value': airlock._text('judged.' ~ airlock.column(name)), 'reason': breach.reason} %}
        {% for part, text in texts.items() %}
            {% do parts[part].append(text if breaches | length == 1 else 'case when %s then %s end' % (breach.when, text)) %}
        {% endfor %}
    {% endfor %}
    select
        judged.*
        {%- for part, texts in parts.items() %},
        {{ airlock._joined(texts, '; ' if part == 'reason' else ', ') }} as _airlock_{{ part }}
        {%- endfor %}
    from (select *{{ ', %s as _airlock_season' % season if season }} from {{ model }}) as judged
    where {% for breach in breaches.values() %}({{ breach.when }}){{ ' or ' if not loop.last }}{% else %}1 = 0{% endfor %}
{% endmacro %}

{# SQL for those of `texts` that are not null, with `separator` between. #}
{% macro _joined(texts, separator) %}
    {%- if texts | length == 1 -%}
        {{ texts[0] }}
    {%- else -%}
        {#- In groups, since engines limit how deep an expression goes. -#}
        substr(''{% for group in texts | batch(50) %} || (''
            {%- for text in group %} || coalesce('{{ separator }}' || {{ text }}, ''){% endfor -%}
        ){% endfor %}, {{ separator | length + 1 }})
    {%- endif -%}
{% endmacro %}

{# Declares a row rule, and gives each row that the caller selects its action. `measuring` is CTEs that end in
   `_airlock_measured`, for a rule that also records figures. #}
{% macro _broken_rows(model, claim, mostly, on_fail, measuring=none, is_blind=false, needs=none) %}
    {% do airlock._declare(claim, on_fail, ['stop', 'hold_batch', 'set_aside', 'warn'], mostly, needs=needs) %}
    {% set blind = '1 = 1' if is_blind else measuring and
        "(select count(*) = 0 or count(not_judged) > 0 from _airlock_measured)" %}
    with {% if measuring %}{{ measuring }} {{ airlock._measured_marker() }},{% endif %}
    _airlock_broken as ({{ caller() }})
    {% if mostly == 1 %}
        {{ airlock._with_action(model, airlock.literal(on_fail), blind) }}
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
            % (batch, on_fail), blind) }}
    {% endif %}
{% endmacro %}

{# The rows of `_airlock_broken`. With nothing to look at, or if `blind` holds, also one empty row that keeps dbt
   from showing a pass. #}
{% macro _with_action(model, action, blind=none) %}
    select broken.*, {{ action }} as _airlock_action from _airlock_broken as broken
    union all
    select nothing_to_judge.*, 'not_judged'
    from (select 1 as one) as one_row
    left join (select * from _airlock_broken where 1 = 0) as nothing_to_judge on 1 = 1
    where not exists (select 1 from {{ model }}){{ ' or ' ~ blind if blind }}
{% endmacro %}
