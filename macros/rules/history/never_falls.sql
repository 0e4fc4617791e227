{# Rows in which a running total is lower, by more than the share `tolerance`, than in both of the last two batches that had
   its `per`. One wrong value so puts no blame on the next. Nor does a lasting one: a fall that undoes a leap passes. #}
{% test never_falls(model, column_name=none, columns=none, per=none, tolerance=0, mostly=1, on_fail='stop') %}
    {% set names, key = airlock._listed_columns(column_name, columns), airlock._listed_columns(none, per) %}
    {% set scope = (' by more than %g%%' % (100 * tolerance) if tolerance is number and tolerance else '')
        ~ (' for one ' ~ key | join(', ') if key else '') %}
    {% set rule = airlock._declare('%s never fall%s%s' % (names | join(', '), 's' if names | length == 1, scope), on_fail,
        mostly=mostly, reads=names, remembers=true, looser={'columns': 'shorter', 'per': 'longer', 'tolerance': 'higher'},
        damage={'how': 'fall'}, unknown=kwargs) %}
    {% if execute %}
        {% do airlock._check_number('tolerance', tolerance, 0, 1) %}
        {% set cells = [] %}
        {% for name, kind in airlock._kinds_of(model, airlock._named_columns(column_name, columns)).items() %}
            {% if kind not in ('number', 'double', none) %}
                {% do airlock._refuse('%s is not a number.' % name) %}
            {% endif %}
            {% do cells.append([airlock.literal(name), airlock._as_number(airlock.column(name), 'number')]) %}
        {% endfor %}
        {% set whose = airlock._key_text(airlock._kinds_of(model, key)) if key else "''" %}
        {% set series = 'partition by whose, name order by place' %}
        {% set kept = {'place': '_airlock_place', 'counts': '_airlock_counts', 'whose': '_airlock_whose'} %}
        {% call airlock._broken_rows(
            model, rule, blind=airlock._has_one_batch(model) ~ ' or ' ~ airlock._lacks_values(model, names)) %}
            with _airlock_placed as (
                select placed.*, {{ whose }} as _airlock_whose from ({{ airlock._placed_rows(model) }}) as placed
            ),

            _airlock_totals as (
                select place, whose, name, counts, max(total) as total, sum(counts) over ({{ series }}) - counts as earlier
                from ({{ airlock._unpivoted('_airlock_placed', kept, ['name', 'total'], cells) }}) as cells
                where total is not null and place is not null
                group by place, whose, name, counts
            ),

            _airlock_stretches as (
                select
                    steps.*,
                    count(case when total_before > 0 and last_total > 3 * total_before then 1 end) over ({{ series }}) as leaps
                from (
                    select place, whose, name, earlier, total as last_total, lag(total) over ({{ series }}) as total_before
                    from _airlock_totals
                    where counts = 1
                ) as steps
            ),

            {# What the next batch is compared with. #}
            _airlock_past as (
                select
                    whose, name, earlier + 1 as earlier, last_total, total_before, leaps,
                    first_value(total_before) over (partition by whose, name, leaps order by place) as leap_from,
                    first_value(last_total) over (partition by whose, name, leaps order by place) as leap_to
                from _airlock_stretches
            ),

            _airlock_falls as (
                select
                    place, whose,
                    {{ airlock._listed('name', ', ') }} as names,
                    min({{ airlock._sentence(['', 'name', ' fell from ', airlock._figure('last_total'),
                        ' to ', airlock._figure('total')]) }}) as fall
                from _airlock_totals inner join _airlock_past using (whose, name, earlier)
                where total < last_total - {{ tolerance }} * abs(last_total)
                    and (total_before is null or total < total_before - {{ tolerance }} * abs(total_before))
                    and not (
                        leaps > 0 and total >= leap_from
                        and total * leap_to between last_total * leap_from / 1.5 and last_total * leap_from * 1.5
                    )
                group by place, whose
            )

            select
                judged.*,
                falls.names as _airlock_column,
                falls.fall as _airlock_value,
                falls.names || {{ airlock.literal(' must not fall' ~ scope) }} as _airlock_reason
            from _airlock_placed as judged
            inner join _airlock_falls as falls on _airlock_place = falls.place and _airlock_whose = falls.whose
        {% endcall %}
    {% endif %}
{% endtest %}
