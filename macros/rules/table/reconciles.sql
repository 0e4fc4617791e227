{# Rows of `source` that are not in this table, were not set aside or held on the way, and meet none of the
   `dropped` conditions; and one row for each key that this table has more often than it should. #}
{% test reconciles(model, source, dropped={}, key=none, on_fail='stop') %}
    {% set source_name = airlock._name_of(source, 'source') %}
    {% do airlock._declare('every row of %s must be accounted for' % source_name, on_fail, ['stop', 'warn'],
        remedy='Mend the model, or give the reason for dropping such rows under `dropped`.') %}
    {% if execute %}
        {% set key = airlock._as_list(key) or airlock._shared_key(model, source) %}
        with here as (
            select {{ airlock._column_list(key) }}, count(*) as _airlock_copies from {{ model }}
            group by {{ airlock._column_list(key) }}
        ),

        excused as (
            select
                source_row.*,
                case
                    when {{ airlock._kept_out_on_the_way(source, key) }} then 'kept out'
                    {% for reason, condition in dropped.items() %}
                    when {{ condition }}
                        then {{ airlock.literal(reason) }}
                    {% endfor %}
                end as _airlock_excuse
            from (select * from {{ source }}) as source_row
        ),

        {# Of several rows with one key, those with no excuse are the first to count as kept. #}
        ranked as (
            select
                excused.*,
                row_number() over (
                    partition by {{ airlock._column_list(key) }}
                    order by case when _airlock_excuse is null then 0 when _airlock_excuse <> 'kept out' then 1 else 2 end,
                        _airlock_excuse
                ) as _airlock_rank
            from excused
        ),

        lost as (
            select ranked.* from ranked
            left join here on {{ airlock._same_key('here', 'ranked', key) }}
            where ranked._airlock_rank > coalesce(here._airlock_copies, 0)
        ),

        _airlock_measured as (
            select {{ airlock.measurement('dropped', 'count(_airlock_excuse)', 'null', label='reasons.reason') }}, 'pass' as outcome
            from (
                select {{ airlock._text('null') }} as reason
                {% for reason in dropped %} union all select {{ airlock.literal(reason) }} {% endfor %}
            ) as reasons
            left join lost on reasons.reason = lost._airlock_excuse
            where reasons.reason is not null
            group by reasons.reason
        )

        {{ airlock._measured_marker() }}
        {% set names = airlock._columns(source) | list or key %}
        , _airlock_broken as (
            select
                {{ airlock._column_list(names) }},
                {{ airlock._text('null') }} as _airlock_value,
                {{ airlock.literal('a row of %s was dropped for no named reason' % source_name) }} as _airlock_reason
            from lost
            where _airlock_excuse is null
            union all
            select
                {{ airlock._column_list(names, 'due') }},
                {{ airlock._key_text(key, 'here') }},
                {{ airlock.literal('a row is here more often than %s passed it on' % source_name) }}
            from here
            left join (
                select *, count(*) over (partition by {{ airlock._column_list(key) }}) as _airlock_due from ranked
                where coalesce(_airlock_excuse, '') <> 'kept out'
            ) as due on {{ airlock._same_key('here', 'due', key) }} and due._airlock_rank = 1
            where here._airlock_copies > coalesce(due._airlock_due, 0)
        )

        {{ airlock._with_action('(select 1 as one from excused union all select 1 from here) as either', airlock.literal(on_fail)) }}
    {% endif %}
{% endtest %}

{% macro _shared_key(model, source) %}
    {% set own, theirs = airlock._columns(model), airlock._columns(source) %}
    {% set key = airlock._key_of(airlock._subject(), own if '_row_id' in theirs else airlock._data_columns(own)) %}
    {% if not key %}
        {{ exceptions.raise_compiler_error('reconciles needs _row_id in both tables, or a `key`.') }}
    {% endif %}
    {{ return(key) }}
{% endmacro %}

{# Whether `source_row` was set aside or held at the source, or at any table between it and this one. #}
{% macro _kept_out_on_the_way(source, key) %}
    {% set start = airlock._parent_at(source) %}
    {% set conditions = [] %}
    {% for id in airlock._lineage(airlock._parents(airlock._subject())) | sort if start.unique_id in airlock._lineage([id]) %}
        {% set node = airlock._node(id) %}
        {% set rules = airlock._rules_on(node, ['set_aside', 'hold_batch']) %}
        {% if rules %}
            {% set columns = airlock._columns(airlock._relation_of(node) if node.resource_type != 'source' else source) %}
            {% set out = airlock._kept_out(node, rules, 'source_row' if id == start.unique_id else 'step', columns) %}
            {% set is_out = (out.held + out.set_aside) | join(' or ') %}
            {% do conditions.append(is_out if id == start.unique_id else
                'exists (select 1 from %s as step where %s and (%s))'
                % (node.relation_name, airlock._same_key('step', 'source_row', key), is_out)) %}
        {% endif %}
    {% endfor %}
    {{ return(conditions | join(' or ') or '1 = 0') }}
{% endmacro %}
