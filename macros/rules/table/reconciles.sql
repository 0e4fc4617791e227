{# Fails when a model has lost or doubled rows of the table `source`, as a join or a filter can. Each row must be in
   the model once, have been kept out by a rule, or be dropped for a named reason.

   - `dropped`: A SQL condition for each such reason. The manifest and the page count the rows under its name.
   - `key`: The columns by which rows are matched. The default is `_row_id`.

   Example: {source: ref('raw_orders'), dropped: {too_old: "ordered_on < '2020-01-01'"}} #}
{% test reconciles(model, source, dropped={}, key=none, on_fail='stop') %}
    {%- set source_name = airlock._name_of(source, 'source') %}
    {%- call(rule) airlock._rule('every row of %s is accounted for' % source_name, on_fail, returns='other_rows',
        kind='completeness', reads=[], looser={'dropped': 'longer'}, damage={'how': 'lose_row'},
        remedy='Mend the model, or give the reason for dropping such rows under `dropped`.', unknown=kwargs) %}
        {% set key = airlock._as_list(key) or airlock._shared_key(model, source) %}
        {% set names = airlock._columns(source) | list or key %}
        with {{ airlock._account_of_rows(model, source, key, airlock._as_mapping('dropped', dropped)) | trim }},

        {% if dropped %}
        _airlock_measured as (
            select
                {{ airlock.measurement('dropped', 'count(_airlock_excuse)', airlock._text('null'), label='reasons.reason') }},
                'pass' as outcome
            from ({{ airlock._text_rows(['reason'], dropped | batch(1) | list) }}) as reasons
            left join lost on reasons.reason = lost._airlock_excuse
            group by reasons.reason
        ),
        {% endif %}

        _airlock_broken as (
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

        {{ airlock._with_action(
            airlock.literal(on_fail), airlock._has_no_rows('excused') ~ ' and ' ~ airlock._has_no_rows('here')) }}
    {% endcall %}
{% endtest %}

{# CTEs that end in `lost`: the rows of the source that are not `here`, each with its excuse if it has one. #}
{% macro _account_of_rows(model, source, key, dropped) %}
    here as (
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
                    then {{ airlock.literal(reason | string) }}
                {% endfor %}
            end as _airlock_excuse
        from {{ airlock._as(source, 'source_row') }}
    ),

    {# Of several rows with one key, those with no excuse are the first to count as kept. #}
    ranked as (
        select
            excused.*,
            row_number() over (
                partition by {{ airlock._column_list(key) }}
                order by
                    case when _airlock_excuse is null then 0 when _airlock_excuse <> 'kept out' then 1 else 2 end,
                    _airlock_excuse
            ) as _airlock_rank
        from excused
    ),

    lost as (
        select ranked.* from ranked
        left join here on {{ airlock._same_key('here', 'ranked', key) }}
        where ranked._airlock_rank > coalesce(here._airlock_copies, 0)
    )
{% endmacro %}

{% macro _shared_key(model, source) %}
    {% set own, theirs = airlock._columns(model), airlock._columns(source) %}
    {% set key = airlock._key_of(airlock._subject(), own if '_row_id' in theirs else airlock._data_columns(own)) %}
    {% if not key %}
        {% do airlock._refuse('reconciles needs _row_id in both tables, or a `key`.') %}
    {% endif %}
    {{ return(key) }}
{% endmacro %}

{# Whether `source_row` was set aside or held at the source, or at any table between it and this one. #}
{% macro _kept_out_on_the_way(source, key) %}
    {% set start = airlock._parent_at(source).unique_id %}
    {% set conditions = [] %}
    {% for id in airlock._lineage(airlock._subject().parents) | sort if start in airlock._lineage([id]) %}
        {% set node = airlock._node(id) %}
        {% set guards = airlock._guards_with_failures(node) %}
        {% set loses_rows = guards or airlock._dismissed_batches(node) %}
        {% if loses_rows and id == start %}
            {% do conditions.append(airlock._kept_out(node, guards, 'source_row', airlock._columns(source)).either) %}
        {% elif loses_rows %}
            {% set out = airlock._kept_out(node, guards, 'step', airlock._columns(airlock._rows_of(node))) %}
            {% do conditions.append('exists (select 1 from %s where %s and %s)'
                % (airlock._as(airlock._rows_of(node), 'step'), airlock._same_key('step', 'source_row', key), out.either)) %}
        {% endif %}
    {% endfor %}
    {{ return(conditions | join(' or ') or '1 = 0') }}
{% endmacro %}
