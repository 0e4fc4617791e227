{# Fails for each row whose value is outside the baseline's range. Use it when you do not know a column's limits, and
   expect it to fail on a real record too.

   - `margin`: Widens the range at each end by this share of it.

   Example: {baseline: ref('trusted'), margin: 0.1} #}
{% test within_baseline(model, baseline, column_name=none, columns=none, margin=0, by_season=true, mostly=1,
                        on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- call(rule) airlock._rule("the baseline's range covers " ~ (names | join(', ') or 'each number'), on_fail,
        mostly=mostly, kind='accuracy', reads=names or none, needs=airlock._needing(names, ['number']),
        looser={'margin': 'higher', 'columns': 'shorter'}, damage={'how': 'past_baseline', 'size': margin},
        dial={'argument': 'margin', 'tightest': 0},
        takes={'margin': {'min': 0}}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline, names, ['measure'], by_season) %}
        {% set readings = against.readings if names else airlock._numbers_of(against, names) %}
        {% set measuring = airlock._with_outcomes(airlock._beyond_range(model, baseline, against, readings, margin)) %}

        {% set breaches, limits = {}, [] %}
        {% for name, reading in readings.items() %}
            {% set value, quoted = 'judged.' ~ airlock.column(name), airlock.literal(name) %}
            {% set own, picks = '_airlock_%s_' % loop.index, [] %}
            {% for limit in ('low', 'high', 'words') %}
                {% do picks.append(
                    'max(case when column_name = %s then %s end) as %s' % (quoted, limit, own ~ limit)) %}
            {% endfor %}
            {% do limits.append(picks) %}
            {% set number = airlock._as_number(value, reading) %}
            {% set is_outside = '%s not between %slow and %shigh' % (number, own, own) %}
            {% do breaches.update({name: {
                'when': '%s is not null and coalesce(%s, %s is null)' % (value, is_outside, number),
                'reason': "%s || coalesce(%swords, ' must be a finite number')" % (quoted, own) if reading == 'number'
                    else airlock.literal(name ~ " must be within the baseline's range")}}) %}
        {% endfor %}
        {# One row of limits for each season, in parts, since engines limit how wide a row is. #}
        {% set joins %}
            {% for some in limits | batch(100) %}
            left join (
                select season as _airlock_season_{{ loop.index }}, {{ some | map('join', ', ') | join(', ') }}
                from _airlock_limits
                group by season
            ) as limits_{{ loop.index }} on _airlock_season_{{ loop.index }} = judged._airlock_season
            {% endfor %}
        {% endset %}
        {% set unjudged = '(select count(*) = 0 or count(not_judged) > 0 from _airlock_measured)' %}
        {% call airlock._broken_rows(
            model, rule, blind=unjudged ~ ' or ' ~ airlock._lacks_values(model, readings | list), earlier=measuring) %}
            with {{ airlock._frozen(baseline) }},

            _airlock_limits as (
                select season, column_name, low, high, {{ airlock._sentence([
                    ' must be between ', airlock._rounded('low'), ' and ', airlock._rounded('high'),
                    ', as in the baseline']) }} as words
                from (
                    select
                        season, column_name,
                        usual_minimum - {{ margin }} * (usual_maximum - usual_minimum) as low,
                        usual_maximum + {{ margin }} * (usual_maximum - usual_minimum) as high
                    from usual
                ) as widened
            )

            {{ airlock._breaching_rows(model, breaches, joins, against.season) }}
        {% endcall %}
    {% endcall %}
{% endtest %}

{# How far each batch's values reach beyond the baseline's range, as a share of that range. #}
{% macro _beyond_range(model, baseline, against, readings, margin) %}
    {% set batch = airlock._batch_if('_batch' in airlock._columns(model), 'warn') %}
    with {{ airlock.profile(model, readings, batch, against.season) }},

    {{ airlock._frozen(baseline) }},

    reaches as (
        select
            batch, season, column_name, present, usual_minimum, usual_maximum,
            case
                when usual_minimum - minimum > maximum - usual_maximum then usual_minimum - minimum
                else maximum - usual_maximum
            end as beyond
        from summaries left join usual using (season, column_name)
        where present > 0
    )

    select {{ airlock.measurement('beyond_range',
        'case when beyond = 0 then 0 else beyond / nullif(usual_maximum - usual_minimum, 0) end',
        airlock._text('null'), max=margin, batch='batch', column='column_name', label="nullif(season, '')",
        not_judged=airlock._cannot_compare('usual_minimum')) }}
    from reaches
    {{ airlock._skipped_columns(against, 'beyond_range') }}
{% endmacro %}
