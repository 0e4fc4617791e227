{# Labels count by their rank. Rows that tie are taken in every order at once. Among many values, the rows of a rare
   one may all be of one customer, so they are guessed from the value before. #}

{# Fails when one column alone predicts the label `column_name` almost perfectly. Use it to catch a leak that has no
   time in it. With the rows sorted by a column, it guesses each row's label from its neighbour's. The score is 0 for
   chance, and 1 for no mistake.

   - `exclude`: Columns not to judge, beside those that the model's `features` names.
   - `max_score`: The highest score that passes. For two equally common labels, 0.8 is one wrong row in twenty.

   Example: {column_name: is_refunded, exclude: [order_id]} #}
{% test no_giveaway(model, column_name, columns=none, exclude=[], max_score=0.8, on_fail='stop') %}
    {%- set label, listed = airlock._unquoted(column_name), airlock._listed_columns(none, columns) %}
    {%- call airlock._measured_rule('no one column gives %s away' % label, on_fail, kind='accuracy', reads=[],
        looser={'max_score': 'higher', 'columns': 'shorter', 'exclude': 'longer'}, damage={'how': 'giveaway'},
        remedy='If the column is no feature, as an id is not, or is known when the prediction is made, add it to the rule\'s `exclude`.',
        takes={'max_score': {'min': 0, 'max': 1}}, unknown=kwargs) %}
        {% set double, batch = airlock._type('double'), airlock._batch_if(false, on_fail) %}
        {% set cells = [] %}
        {% for name, kind in airlock._kinds_of(model, listed or airlock._features_of(model, label, exclude)).items() %}
            {% set value, is_number = airlock.column(name), kind in ('number', 'double') %}
            {% do cells.append([airlock.literal(name), 'cast(%s as %s)' % (value if is_number else 'null', double),
                airlock._text('null' if is_number else value)]) %}
        {% endfor %}
        with labelled as (
            select
                unranked.*, {{ batch }} as _airlock_batch,
                cume_dist() over (partition by {{ batch }} order by {{ airlock.column(label) }}) as _airlock_rank
            from {{ airlock._as(model, 'unranked') }}
            where {{ airlock.column(label) }} is not null
        ),

        by_value as (
            select
                _airlock_batch as batch, _airlock_name as name, _airlock_number as number, _airlock_word as word,
                count(*) as n, avg(_airlock_rank) as mean, avg(_airlock_rank * _airlock_rank) as mean_square,
                min(_airlock_rank) as lowest
            from ({{ airlock._unpivoted('labelled', {'_airlock_batch': '_airlock_batch', '_airlock_rank': '_airlock_rank'},
                ['_airlock_name', '_airlock_number', '_airlock_word'], cells or [["''", 'cast(null as %s)' % double, "''"]]) }}) as cells
            group by 1, 2, 3, 4
        ),

        -- The squared errors of the guesses: among the rows of one value, and from the value before.
        errors as (
            select
                by_value.*,
                2 * n * (mean_square - mean * mean) as among,
                mean_square + lag(mean_square) over in_order - 2 * mean * lag(mean) over in_order as across,
                case when count(*) over of_column > 100 and 100 * n < sum(n) over of_column then 1 else 0 end as is_rare
            from by_value
            window
                of_column as (partition by batch, name),
                in_order as (partition by batch, name order by number nulls first, word nulls first)
        ),

        totals as (
            select
                batch, name, 1 - min(lowest) as widest,
                sum(case when is_rare = 1 then n * coalesce(across, 0) else among + coalesce(across, 0) end) as error,
                2 * (sum(n * mean_square) - sum(n * mean) * sum(n * mean) / sum(n)) as by_chance
            from errors
            where name <> ''
            group by batch, name
        ),

        -- Even a perfect feature errs once, where the label changes.
        scored as (
            select
                batch, name, {{ airlock._round('1 - error / nullif(by_chance, 0)', 4) }} as score,
                case when widest * widest < (1 - {{ max_score }}) * by_chance then 1 else 0 end as can_tell
            from totals
        )

        select {{ airlock.measurement('score', 'score', max=max_score, batch='batch', column='name',
            not_judged='case when can_tell = 0 then %s end' % airlock.literal('Too few rows differ in ' ~ label),
            reason=airlock._sentence(['', 'name', ' alone predicts %s almost perfectly: its score is ' % label,
                airlock._rounded('score'), ', and may be at most %s' % max_score])) }}
        from scored
    {% endcall %}
{% endtest %}

{# All of a table's columns but the label, those that are excluded, and those that its setting `features` names. #}
{% macro _features_of(relation, label, exclude) %}
    {% set stated = airlock._subject().settings.get('features') %}
    {% set others = airlock._kinds_of(relation, airlock._listed_columns(label, exclude)) | list %}
    {% for names in (stated.values() if stated is mapping else []) %}
        {% do others.extend(airlock._as_list(names) | map('string')) %}
    {% endfor %}
    {% set names = [] %}
    {% for name in airlock._data_columns(airlock._columns(relation)) if name | lower not in others | map('lower') %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
