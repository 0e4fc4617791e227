{# Rows with a value below the baseline's minimum or above its maximum, by more than `margin` times that range. #}
{% test within_baseline(model, baseline, column_name=none, columns=none, margin=0, by_season=true, mostly=1, on_fail='stop') %}
    {% do airlock._check_number('margin', margin, 0) %}
    {% set names = airlock._as_list(column_name) + airlock._as_list(columns) %}
    {% set against = airlock._against(model, baseline, names, ['measure'], by_season) %}
    {% set readings = against.readings if names else airlock._numbers_of(against, names) %}
    {% set beyond = 'case when usual_minimum - minimum > maximum - usual_maximum then usual_minimum - minimum else maximum - usual_maximum end' %}
    {% set measuring %}
        {{ airlock.profile(model, readings, airlock._batch_if('_batch' in airlock._columns(model), 'warn'), against.season) }},

        {{ airlock._frozen(baseline) }},

        {% call airlock._measured_ctes() %}
            select {{ airlock.measurement('beyond_range',
                'case when %s = 0 then 0 else %s / nullif(usual_maximum - usual_minimum, 0) end' % (beyond, beyond),
                airlock._text('null'), max=margin, batch='batch', column='column_name', label="nullif(season, '')",
                not_judged=airlock._cannot_compare('usual_minimum')) }}
            from summaries left join usual using (season, column_name)
            where present > 0
            {{ airlock._skipped_columns(against, 'beyond_range') }}
        {% endcall %}
    {% endset %}

    {% set breaches = {} %}
    {% for name, reading in readings.items() %}
        {% set value = 'judged.' ~ airlock.column(name) %}
        {% set number, slack = airlock._as_number(value, reading), '%s * (usual_maximum - usual_minimum)' % margin %}
        {% set usual = 'from usual where usual.column_name = %s and usual.season = judged._airlock_season' % airlock.literal(name) %}
        {% set low, high = '(select max(usual_minimum - %s) %s)' % (slack, usual), '(select max(usual_maximum + %s) %s)' % (slack, usual) %}
        {% do breaches.update({name: {
            'when': '%s is not null and (%s is null or %s < %s or %s > %s)' % (value, number, number, low, number, high),
            'reason': airlock._sentence([name ~ ' must be between ', airlock._rounded(low), ' and ', airlock._rounded(high), ', as in the baseline'])
                if reading == 'number' else airlock.literal(name ~ " must be within the baseline's range")}}) %}
    {% endfor %}
    {% call airlock._broken_rows(model, (names | join(', ') or 'each number') ~ " must be within the baseline's range", mostly, on_fail,
        measuring=measuring, needs={'columns': names}) %}
        {{ airlock._breaching_rows(model, breaches, against.season) }}
    {% endcall %}
{% endtest %}
