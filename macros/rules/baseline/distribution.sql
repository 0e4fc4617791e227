{# Fails when a column's values are spread differently from the baseline's. Use it because every value can be valid
   while the mix is wrong. A batch of under a few hundred rows can fail by chance, so run a backtest first.

   - `method`: With p for a bin's share in the baseline and q for its share now, `l_infinity` is the largest
     difference, and `psi` is the sum of (q - p) ln(q/p). There a share counts as at least 0.0001.
   - `threshold`: The greatest distance that passes. The default is 0.1, or 0.2 for `psi`.
   - `bins`: Into how many equally full bins a measure is cut. Freeze again after you change it. A very common value
     gets a bin of its own, and categories under 1% share one with unseen values.
   - `by_column`: A `method`, `threshold` or `bins` for single columns.
   - `exclude`: Columns not to judge.
   - `min_rows`: A column with fewer values is not judged. One with none fails.

   Example: {baseline: ref('trusted'), method: psi, by_column: {amount: {bins: 20}}} #}
{% test distribution(model, baseline, column_name=none, columns=none, exclude=[], method='l_infinity', threshold=none,
                     bins=10, by_column={}, min_rows=30, by_batch=false, by_season=true, on_fail='stop') %}
    {%- set names, tuned = airlock._listed_columns(column_name, columns), airlock._as_mapping('by_column', by_column) %}
    {%- set plans = airlock._drift_plans(tuned, method, threshold, bins) %}
    {%- set needs = dict(airlock._needing(names, ['number', 'time', 'category']), columns=names + tuned | map('string') | list,
        excluded=airlock._as_list(exclude), bins=dict(zip(plans, plans.values() | map(attribute='bins')))) %}
    {%- call airlock._measured_rule(
        'the distribution of %s is as in the baseline' % (names | join(', ') or 'each column'), on_fail, by_batch,
        kind='accuracy', reads=names or none, needs=needs, implied={'threshold': plans[''].threshold},
        looser={'threshold': 'higher', 'min_rows': 'higher', 'exclude': 'longer', 'columns': 'shorter'},
        damage={'how': 'shift'},
        dial={'argument': 'threshold', 'tightest': 0, 'fixed_columns': tuned | map('string') | list},
        takes={'min_rows': {'min': 0}}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline, names, ['measure', 'category'], by_season) %}
        {% do airlock._check_drift_columns(against, baseline, tuned | list, airlock._as_list(exclude), needs.bins) %}
        {% set floored = 'case when %s < 0.0001 then 0.0001 else %s end' %}
        {% set p, q = floored % ('p', 'p'), floored % ('q', 'q') %}
        {% set psi = 'case when q is not null then (%s - %s) * ln(%s / %s) end' % (q, p, q, p) %}
        with {{ airlock._paired_shares(
            model, baseline, against.readings, airlock._batch_if(by_batch, on_fail), against.season) }},

        distances as (
            select
                batch, season, column_name, sum(n) as present,
                max(abs(p - q)) as l_infinity, {{ airlock._steady_sum(psi) }} as psi
            from paired
            group by batch, season, column_name
            union all
            select null, '', column_name, 0, null, null
            from ({{ airlock._text_rows(['column_name'], against.readings | batch(1) | list) }}) as every_column
            where not exists (select 1 from value_counts)
        )

        select * from (
            {% for key, plan in plans.items() %}
            select {{ airlock._drift_measurement(plan, min_rows, baseline) }}
            from distances
            left join usual using (season, column_name)
            left join too_coarse using (season, column_name)
            where lower(column_name) {{ 'in' if key else 'not in' }} ({{ airlock.literals([key] if key else plans) }})
            {{ 'union all' if not loop.last }}
            {% endfor %}
        ) as by_method
        {{ airlock._skipped_columns(against, method) }}
    {% endcall %}
{% endtest %}

{% macro _drift_measurement(plan, min_rows, baseline) %}
    {% set reason %}
        case when present = 0 then column_name || ' has no data' else {{ airlock._sentence([
            '', 'column_name', ' has drifted: %s is ' % plan.method, airlock._round(plan.method, 3),
            '; it must be at most %s' % plan.threshold]) }} end
    {% endset %}
    {% set not_judged %}
        case
            when present = 0 then null
            when coalesce(usual_count, 0) = 0 then {{ airlock._cannot_compare('nullif(usual_count, 0)') }}
            when present < {{ min_rows }} or usual_count < {{ min_rows }} then {{ airlock._sentence([
                'Too few rows to judge ', 'column_name', ': ', 'cast(present as integer)', ' against ',
                'cast(usual_count as integer)', ', and both must be at least %s' % min_rows]) }}
            when coarse_edge is not null and {{ plan.method }} <= {{ plan.threshold }} then {{ airlock._sentence([
                baseline.identifier ~ ' cannot tell the commonest values of ', 'column_name',
                ' from those below them. Run `airlock freeze`, and commit the result']) }}
        end
    {% endset %}
    {{ airlock.measurement(plan.method, plan.method, reason, max=plan.threshold, batch='batch', column='column_name',
        label="nullif(season, '')", not_judged=not_judged) }}
{% endmacro %}

{# Method, threshold and bins for each column with settings of its own, and under '' for the rest. #}
{% macro _drift_plans(by_column, method, threshold, bins) %}
    {% set plans = {} %}
    {% for name, own in by_column | items | list + [('', {})] %}
        {% set plan = {'method': method, 'bins': bins} %}
        {% for key, value in airlock._as_mapping(name, own).items() %}
            {% do airlock._check_choice('a setting under by_column', key, ['method', 'threshold', 'bins']) %}
            {% do plan.update({key: value}) %}
        {% endfor %}
        {% do airlock._check_choice('method', plan.method, ['l_infinity', 'psi']) %}
        {% set usual = 0.2 if plan.method == 'psi' else 0.1 %}
        {% do plan.setdefault('threshold', threshold if threshold is not none and plan.method == method else usual) %}
        {% do airlock._check_number('threshold', plan.threshold, 0) %}
        {% do airlock._check_number('bins', plan.bins, 2, 999) %}
        {% do plans.update({name | lower: plan}) %}
    {% endfor %}
    {{ return(plans) }}
{% endmacro %}

{# Leaves out the excluded columns, and refuses names and bins that the baseline does not have. #}
{% macro _check_drift_columns(against, baseline, tuned, excluded, bins) %}
    {% for name in tuned + excluded if against.types and name | lower not in against.types | map('lower') %}
        {% do airlock._needs_freezing(baseline, 'has no column ' ~ name) %}
    {% endfor %}
    {% set left_out = excluded | map('lower') | list %}
    {% for name in against.readings | list %}
        {% if name | lower in left_out %}
            {% do against.readings.pop(name) %}
        {% elif against.readings[name] != 'category'
                and against.facts[(name | lower, 'bins', '')] | int != airlock._bins_for(name, bins) %}
            {% do airlock._needs_freezing(baseline, 'has another number of bins for ' ~ name) %}
        {% endif %}
    {% endfor %}
    {% for name in against.skipped | list if name | lower in left_out %}
        {% do against.skipped.remove(name) %}
    {% endfor %}
{% endmacro %}
