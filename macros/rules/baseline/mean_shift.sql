{# Fails when a batch's mean is more than `max_z` standard deviations from the mean of the baseline's batch means.
   Use it to catch an offset that leaves each value plausible. A baseline of one batch lends the spread of its values
   instead.

   Example: {baseline: ref('trusted'), max_z: 3} #}
{% test mean_shift(model, baseline, column_name=none, columns=none, max_z=3, by_batch=true, by_season=true,
                   on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- set claim = 'the mean of %s is within %s standard deviations of the baseline'
        % (names | join(', ') or 'each number', max_z) %}
    {%- call airlock._measured_rule(claim, on_fail, by_batch, kind='accuracy', reads=names or none,
        needs=airlock._needing(names, ['number']), looser={'max_z': 'higher', 'columns': 'shorter'}, damage={'how': 'shift'},
        dial={'argument': 'max_z', 'score': 'abs(measured)', 'tightest': 0},
        takes={'max_z': {'min': 0}}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline, names, ['measure'], by_season) %}
        {% set distance = "'. That is ' || %s || ' times as far off as is usual, and the limit is %s'"
            % (airlock._text(airlock._rounded('abs(z)')), max_z) %}
        with {{ airlock.profile(model, airlock._numbers_of(against, names),
            airlock._batch_if(by_batch and '_batch' in airlock._columns(model), on_fail), against.season) }},

        {{ airlock._frozen(baseline) }},

        scored as (
            select
                batch, season, column_name, present, mean, usual_batch_mean,
                case
                    when abs(mean - usual_batch_mean) <= 1e-12 * abs(usual_batch_mean) then 0
                    else (mean - usual_batch_mean) / nullif(coalesce(usual_batch_spread, usual_spread), 0)
                end as z
            from summaries left join usual using (season, column_name)
        )

        select {{ airlock.measurement('z_score', 'z', min=-max_z, max=max_z, batch='batch', column='column_name',
            label="nullif(season, '')", not_judged=airlock._cannot_compare('usual_batch_mean'),
            reason=airlock._sentence(['the mean of ', 'column_name', ' is ', airlock._rounded('mean'), ', against ',
                airlock._rounded('usual_batch_mean'), ' in the baseline', "coalesce(%s, ', where it never varied')" % distance])) }}
        from scored
        {{ airlock._skipped_columns(against, 'z_score') }}
    {% endcall %}
{% endtest %}
