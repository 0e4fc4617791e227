{# One row for each column (and batch) whose median is `factor` times the baseline's or more, or as many times
   less. Against a median of zero, any other has no ratio and fails. #}
{% test median_ratio(model, baseline, column_name=none, columns=none, factor=3, by_batch=false, by_season=true,
                     on_fail='stop') %}
    {% set names = airlock._listed_columns(column_name, columns) %}
    {% set claim = "the median of %s is less than %s times off the baseline's"
        % (names | join(', ') or 'each number', factor) %}
    {% set rule = airlock._declare_measured(claim, on_fail, kind='accuracy', reads=names or none, needs={'columns': names},
        looser={'factor': 'higher', 'columns': 'shorter'}, damage={'how': 'scale', 'size': factor},
        dial={'argument': 'factor', 'tightest': 1.01,
              'score': 'case when measured > 0 then 1.001 * greatest(measured, 1 / measured) end'},
        remedy='This is a lead, not proof: ask the sender whether the unit changed.', unknown=kwargs) %}
    {% if execute %}
        {% set against = airlock._against(model, baseline, names, ['measure'], by_season) %}
        {% do airlock._check_number('factor', factor, 1) %}
        {% set ratio = 'case when median = usual_median then 1 else median / nullif(usual_median, 0) end' %}
        {% call airlock._outside_limits(rule, limits_fail=true) %}
            with {{ airlock.profile(model, airlock._numbers_of(against, names),
                airlock._batch_if(by_batch, on_fail), against.season) }},

            {{ airlock._frozen(baseline) }}

            select {{ airlock.measurement('median_ratio', ratio, min=1 / factor, max=factor, batch='batch',
                column='column_name', label="nullif(season, '')", not_judged=airlock._cannot_compare('usual_median'),
                reason=airlock._sentence(['the median of ', 'column_name', ' is ', airlock._rounded('median'), ' against ',
                    airlock._rounded('usual_median'),
                    ' in the baseline; it must be less than %s times off' % factor])) }}
            from (
                select summaries.*, median from summaries
                left join medians
                    on {{ airlock._same_key('summaries', 'medians', ['batch', 'season', 'column_name']) }}
            ) as own
            left join usual using (season, column_name)
            {{ airlock._skipped_columns(against, 'median_ratio') }}
        {% endcall %}
    {% endif %}
{% endtest %}
