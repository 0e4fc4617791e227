{# Fails for each row whose value is not the one that first came with its `by` columns. Use it to catch a shuffled
   column, which changes no statistic. If you release a batch, its values pass from then on too.

   - `taught_until`: The right value is the one that most batches up to this one have.

   Example: {column_name: region, by: [store_id]} #}
{% test fixed_by(model, column_name, by, taught_until=none, mostly=1, on_fail='stop') %}
    {%- set name, key = airlock._unquoted(column_name), airlock._listed_columns(none, by) %}
    {%- call(rule) airlock._rule('%s is fixed by %s' % (name, key | join(', ')), on_fail, mostly=mostly,
        reads=[name] + key, remembers=true, looser={'by': 'longer'}, damage={'how': 'other_value'}, unknown=kwargs) %}
        {% set keys = airlock._column_list(airlock._kinds_of(model, key)) %}
        {% set value = airlock._column_list(airlock._kinds_of(model, [name])) %}
        {% set blind = airlock._has_one_batch(model) ~ ' or ' ~ airlock._lacks_values(model, [name] + key) %}
        {% set best_first = 'partition by %s order by _airlock_votes desc, _airlock_first' % keys %}
        {% call airlock._broken_rows(model, rule, blind=blind) %}
            with _airlock_placed as ({{ airlock._placed_rows(model) }}),

            _airlock_pairs as (
                select
                    {{ keys }}, {{ value }},
                    count(distinct case when _airlock_place <= _airlock_taught then _airlock_place end) as _airlock_votes,
                    min(_airlock_place) as _airlock_first,
                    min(case when {{ airlock._is_among_batches('placed', airlock._released_batches()) }}
                        then _airlock_place end) as _airlock_released
                from _airlock_placed as placed
                cross join (
                    select max(_airlock_place) as _airlock_taught from _airlock_placed
                    where {{ airlock._text('_batch') }} = {{ airlock.literal((taught_until or '') | string) }}
                ) as taught
                where {{ value }} is not null and _airlock_place is not null
                group by {{ keys }}, {{ value }}
            ),

            _airlock_ranked as (
                select
                    pairs.*,
                    rank() over ({{ best_first }}) as _airlock_rank,
                    first_value({{ value }}) over ({{ best_first }}, {{ value }}) as _airlock_usual,
                    count(*) over (partition by {{ keys }}, _airlock_votes, _airlock_first) as _airlock_rivals
                from _airlock_pairs as pairs
            )

            select
                judged.*,
                {{ airlock.literal(name) }} as _airlock_column,
                {{ airlock._key_text(key + [name], 'judged') }}
                    || case when _airlock_rank > 1 then ', and not ' || {{ airlock._text('_airlock_usual') }} else '' end
                    as _airlock_value,
                {{ airlock.literal('%s must be the usual one for its %s' % (name, key | join(', '))) }} as _airlock_reason
            from _airlock_placed as judged
            inner join (select * from _airlock_ranked where _airlock_rank > 1 or _airlock_rivals > 1) as pair
                on {% for each in key + [name] -%}
                    judged.{{ airlock.column(each) }} = pair.{{ airlock.column(each) }}{{ ' and ' if not loop.last }}
                {%- endfor %}
            where (_airlock_rank > 1 or _airlock_place = _airlock_first)
                and (_airlock_released is null or _airlock_place <= _airlock_released)
        {% endcall %}
    {% endcall %}
{% endtest %}
