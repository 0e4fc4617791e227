{# The rows, named `judged`, whose value in `column_name` is present and meets the caller's condition. Further
   arguments are the rule's declaration. #}
{% macro row_rule(model, column_name, mostly=1, on_fail='stop', must='be valid', says=none) %}
    {#- The caller is called while dbt parses too, so that it sees any ref() in there. #}
    {%- set name, is_bad = airlock._unquoted(column_name), airlock._enclosed(caller()) %}
    {%- set reason = name ~ ' must ' ~ must %}
    {%- call(rule) airlock._rule(name ~ ' ' ~ says if says else reason, on_fail, mostly=mostly,
        **dict({'kind': 'validity', 'reads': [name]}, **kwargs)) %}
        {% set breach = {'when': '%s is not null and %s' % (airlock.column(name), is_bad), 'reason': airlock.literal(reason)} %}
        {% call airlock._broken_rows(model, rule, blind=airlock._lacks_values(model, [name])) %}
            {{ airlock._breaching_rows(model, {name: breach}) }}
        {% endcall %}
    {% endcall -%}
{% endmacro %}

{# The rows, named `judged`, that meet the `when` of any column's breach, with those columns, values and reasons.
   `joins` bring in what the breaches compare with. #}
{% macro _breaching_rows(model, breaches, joins='', season=none) %}
    {% set text = airlock._type('text') %}
    {% set parts = {'column': [], 'value': [], 'reason': []} %}
    {% for name, breach in breaches.items() %}
        {% set texts = {'column': airlock.literal(name), 'value': 'cast(judged.%s as %s)' % (airlock.column(name), text),
                        'reason': breach.reason} %}
        {% for part, value in texts.items() %}
            {% do parts[part].append(
                value if breaches | length == 1 else 'case when %s then %s end' % (breach.when, value)) %}
        {% endfor %}
    {% endfor %}
    select
        judged.*
        {%- for part, texts in parts.items() %},
        {{ airlock._joined(texts, '; ' if part == 'reason' else ', ') }} as _airlock_{{ part }}
        {%- endfor %}
    from {{ '(select *, %s as _airlock_season from %s) as judged' % (season, model) if season else airlock._as(model, 'judged') }}
    {{ joins }}
    {% set is_broken = airlock._any(breaches.values() | map(attribute='when')) %}
    {#- Wrapped, an `or` is tested in DuckDB's scan, before the other columns are read. #}
    where {{ 'coalesce(%s, false)' % is_broken if 'or ' in is_broken else is_broken }}
{% endmacro %}

{# SQL for whether any of these columns has no value at all, so that a rule on values had nothing to look at. #}
{% macro _lacks_values(model, names) %}
    {% if names | length == 1 %}
        {{ return('not exists (select 1 from %s where %s is not null)' % (model, airlock.column(names[0]))) }}
    {% endif %}
    {% set empty = [] %}
    {% for name in names %}
        {% do empty.append('count(%s) = 0' % airlock.column(name)) %}
    {% endfor %}
    {{ return('(select %s from %s)' % (airlock._any(['count(*) = 0'] + empty), model)) }}
{% endmacro %}

{# Gives each row that the caller selects its action, by the rule's declaration. `earlier` are CTEs that it may read. #}
{% macro _broken_rows(model, rule, blind=none, earlier=none) %}
    {% set action = airlock.literal(rule.on_fail) %}
    {% set query %}
        {{ earlier ~ ',' if earlier }}
        _airlock_broken as (
            {{ caller() }}
        )
        {% if rule.mostly != 1 or rule.spare %}
        {% set batch = airlock._batch_name('_batch') if '_batch' in airlock._columns(model) else "''" %}
        {% set action = "case when %s in (select batch from _airlock_tolerant) then 'tolerated' else %s end" % (batch, action) %},

        _airlock_tolerant as (
            select batch
            from (
                select {{ batch }} as batch, 1 as total, 0 as broken from {{ model }}
                union all
                select {{ batch }}, 0, 1 from _airlock_broken
            ) as tally
            group by batch
            having {{ 'sum(broken) <= %s' % rule.spare if rule.spare else 'sum(total) - sum(broken) >= %s * sum(total)' % rule.mostly }}
        )
        {% endif %}
        {{ airlock._with_action(action, blind or airlock._has_no_rows(model)) }}
    {% endset %}
    {{ airlock._with_rows_in_play(query, rule) }}
{% endmacro %}

{# The rows of `_airlock_broken`. If `blind` holds, also one empty row that keeps dbt from showing a pass. #}
{% macro _with_action(action, blind) %}
    {{ airlock._before_last_select() }}
    select broken.*, {{ airlock._action_in_feed(action | trim, 'broken._batch') }} as _airlock_action
    from _airlock_broken as broken
    -- A rule that had nothing to judge has not passed.
    union all
    select nothing_to_judge.*, 'not_judged'
    from (select 1 as one) as one_row
    left join (select * from _airlock_broken where 1 = 0) as nothing_to_judge on 1 = 1
    where {{ blind }}
{% endmacro %}
