{# Fails when a column's median is at least `factor` times larger or smaller than the baseline's. Use it as a lead on
   a changed unit. Against a median of zero, any other fails. Where the baseline lies around zero, a median may be
   near zero by chance, so the root mean square must be as far off too.

   Example: {baseline: ref('trusted'), factor: 3, by_batch: true} #}
{% test median_ratio(model, baseline, column_name=none, columns=none, factor=3, by_batch=false, by_season=true,
                     on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- set claim = "the median of %s is less than %s times off the baseline's"
        % (names | join(', ') or 'each number', factor) %}
    {%- call airlock._measured_rule(claim, on_fail, by_batch, kind='accuracy', reads=names or none,
        needs=airlock._needing(names, ['number']),
        looser={'factor': 'higher', 'columns': 'shorter'}, damage={'how': 'scale', 'size': factor},
        dial={'argument': 'factor', 'tightest': 1.01,
              'score': 'case when measured > 0 then 1.001 * greatest(measured, 1 / measured) end'},
        limits_fail=true, remedy='This is a lead, not proof: ask the sender whether the unit changed.',
        takes={'factor': {'min': 1}}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline, names, ['measure'], by_season) %}
        {% set ratio %}
            case
                when size_ratio is null then median_ratio
                when median_ratio is null or median_ratio <= 0 then size_ratio
                when size_ratio > 1 then {{ airlock._clamped('median_ratio', 1, 'size_ratio') }}
                else {{ airlock._clamped('median_ratio', 'size_ratio', 1) }}
            end
        {% endset %}
        with {{ airlock.profile(model, airlock._numbers_of(against, names),
            airlock._batch_if(by_batch, on_fail), against.season) }},

        {{ airlock._frozen(baseline) }},

        sizes as (
            select batch, season, column_name, sqrt({{ airlock._steady_sum('n * number * number') }} / sum(n) / max(square)) as size_ratio
            from value_counts
            inner join (
                select season, column_name, usual_mean * usual_mean + usual_spread * usual_spread as square
                from usual inner join frozen using (season, column_name)
                where statistic = 'edge' and abs(usual_median) < usual_spread
                group by season, column_name, usual_mean, usual_spread
                having min(figure) < 0 and max(figure) > 0
            ) as on_both_sides using (season, column_name)
            where number is not null
            group by batch, season, column_name
        )

        select {{ airlock.measurement('median_ratio', ratio, min=1 / factor, max=factor, batch='batch',
            column='column_name', label="nullif(season, '')", not_judged=airlock._cannot_compare('usual_median'),
            reason=airlock._sentence(['the median of ', 'column_name', ' is ', airlock._rounded('median'), ' against ',
                airlock._rounded('usual_median'),
                ' in the baseline; it must be less than %s times off' % factor])) }}
        from (
            select
                summaries.*, median, usual_median, size_ratio,
                case when median = usual_median then 1 else median / nullif(usual_median, 0) end as median_ratio
            from summaries
            left join medians on {{ airlock._same_key('summaries', 'medians', ['batch', 'season', 'column_name']) }}
            left join sizes on {{ airlock._same_key('summaries', 'sizes', ['batch', 'season', 'column_name']) }}
            left join usual on summaries.season = usual.season and summaries.column_name = usual.column_name
        ) as own
        {{ airlock._skipped_columns(against, 'median_ratio') }}
    {% endcall %}
{% endtest %}
