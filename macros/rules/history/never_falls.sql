{# Fails for each row in which a running total is lower than in both of the last two batches, or than before an
   earlier fall. So one total that is too high puts no blame on the next, and one that has fallen sets no new level.
   A fall that only undoes a leap to over eight times as much passes.

   - `per`: The columns that tell one running total from another.
   - `tolerance`: The share by which a total may fall.
   - `revised_in`: Batches in which the total was revised for good. Releasing such a batch does the same.

   Example: {columns: [odometer], per: [vehicle], tolerance: 0.01} #}
{% test never_falls(model, column_name=none, columns=none, per=none, tolerance=0, revised_in=none, mostly=1, on_fail='stop') %}
    {%- set names, key = airlock._listed_columns(column_name, columns), airlock._listed_columns(none, per) %}
    {%- set scope = (' by more than %g%%' % (100 * tolerance) if tolerance is number and tolerance else '')
        ~ (' for one ' ~ key | join(', ') if key else '') %}
    {%- call(rule) airlock._rule('%s never fall%s%s' % (names | join(', '), 's' if names | length == 1, scope), on_fail,
        mostly=mostly, reads=names, remembers=true, damage={'how': 'fall'},
        looser={'columns': 'shorter', 'per': 'longer', 'tolerance': 'higher', 'revised_in': 'longer'},
        remedy='If a total was revised for good, release the first batch that has it. The later ones then pass.',
        takes={'tolerance': {'min': 0, 'max': 1}}, unknown=kwargs) %}
        {% set cells = [] %}
        {% for name, kind in airlock._kinds_of(model, airlock._named_columns(column_name, columns)).items() %}
            {% if kind not in ('number', 'double', none) %}
                {% do airlock._refuse('%s is not a number.' % name) %}
            {% endif %}
            {% do cells.append([airlock.literal(name), airlock._as_number(airlock.column(name), 'number')]) %}
        {% endfor %}
        {% set whose = airlock._key_text(airlock._kinds_of(model, key)) if key else "''" %}
        {% set revised = airlock._as_list(revised_in) | map('string') | list %}
        {% set series = 'partition by whose, name order by place' %}
        {% set kept = {'place': '_airlock_place', 'whose': '_airlock_whose', 'let_in': '_airlock_let_in'} %}
        {% call airlock._broken_rows(
            model, rule, blind=airlock._has_one_batch(model) ~ ' or ' ~ airlock._lacks_values(model, names)) %}
            with _airlock_placed as (
                select
                    placed.*, {{ whose }} as _airlock_whose,
                    case when {{ airlock._is_among_batches('placed', revised + airlock._released_batches()) }} then 1 else 0 end
                        as _airlock_let_in
                from ({{ airlock._placed_rows(model) }}) as placed
            ),

            _airlock_totals as (
                select place, whose, name, let_in, max(total) as total, row_number() over ({{ series }}) - 1 as earlier
                from ({{ airlock._unpivoted('_airlock_placed', kept, ['name', 'total'], cells) }}) as cells
                where total is not null and place is not null
                group by place, whose, name, let_in
            ),

            _airlock_steps as (
                select pairs.*, case when last_total < total and let_in = 0 then last_total else total end as lower_of_two
                from (
                    select totals.*, lag(total) over ({{ series }}) as last_total from _airlock_totals as totals
                ) as pairs
            ),

            _airlock_returns as ({{ airlock._returns_from_leaps('_airlock_steps', series) }}),

            _airlock_stretches as (
                select
                    whose, name, place, earlier, total, lower_of_two,
                    sum(let_in + coalesce(is_return, 0)) over ({{ series }}) as restarts,
                    case when let_in = 0 and is_return is null then lag(lower_of_two) over ({{ series }}) end as was
                from _airlock_steps left join _airlock_returns using (whose, name, place)
            ),

            {# What the next batch is compared with. #}
            _airlock_levels as (
                select whose, name, earlier + 1 as earlier, case when fell_from > lower_of_two then fell_from else lower_of_two end as reached
                from (
                    select
                        stretches.*,
                        max(case when total < was - {{ tolerance }} * abs(was) then was end)
                            over (partition by whose, name, restarts order by place) as fell_from
                    from _airlock_stretches as stretches
                ) as floors
            ),

            _airlock_falls as (
                select
                    place, whose,
                    {{ airlock._listed('name', ', ') }} as names,
                    min({{ airlock._sentence(['', 'name', ' fell to ', airlock._figure('total'),
                        ' from at least ', airlock._figure('reached')]) }}) as fall
                from _airlock_totals
                inner join _airlock_levels using (whose, name, earlier)
                left join _airlock_returns using (whose, name, place)
                where total < reached - {{ tolerance }} * abs(reached) and is_return is null
                group by place, whose
            )

            select
                judged.*,
                falls.names as _airlock_column,
                falls.fall as _airlock_value,
                falls.names || {{ airlock.literal(' must not fall' ~ scope) }} as _airlock_reason
            from _airlock_placed as judged
            inner join _airlock_falls as falls on _airlock_place = falls.place and _airlock_whose = falls.whose
            where not {{ airlock._is_among_batches('judged', revised) }}
        {% endcall %}
    {% endcall %}
{% endtest %}

{# A query for the steps at which a total comes back from a leap to over eight times as much, as when a wrong unit ends.
   Jumps that undo each other make one swing. Its first jump is the wrong one, so a fall that recurs is no return. #}
{% macro _returns_from_leaps(steps, series) %}
    select whose, name, place, 1 as is_return
    from (
        select swings.*, first_value(times) over (partition by whose, name, swing order by place) as first_times
        from (
            select
                pairs.*,
                sum(case when times * times_before between 1 / 1.5 and 1.5 and (times > 1 or total between leap_from and leap_to)
                    then 0 else 1 end) over ({{ series }}) as swing
            from (
                select
                    whose, name, place, total, total / last_total as times,
                    lag(total / last_total) over ({{ series }}) as times_before,
                    lag(last_total) over ({{ series }}) as leap_from,
                    lag(total) over ({{ series }}) as leap_to
                from {{ steps }}
                where last_total > 0 and total > 0 and (total > 8 * last_total or 8 * total < last_total)
            ) as pairs
        ) as swings
    ) as jumps
    where times < 1 and first_times > 1
{% endmacro %}
