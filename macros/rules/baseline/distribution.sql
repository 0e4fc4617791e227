{# One row for each column (and batch) whose values are spread over the baseline's bins too differently. #}
{% test distribution(model, baseline, column_name=none, columns=none, exclude=[], method='l_infinity', threshold=none,
                     bins=10, by_column={}, min_rows=30, by_batch=false, by_season=true, on_fail='stop') %}
    {% set names = airlock._as_list(column_name) + airlock._as_list(columns) %}
    {% set plans = airlock._drift_plans(dict(by_column, **{'': {}}), method, threshold, bins) %}
    {% set needs = {'columns': names + by_column | list, 'bins': {}} %}
    {% for name, plan in plans.items() %}
        {% do needs.bins.update({name: plan.bins}) %}
    {% endfor %}
    {% set against = airlock._against(model, baseline, names, ['measure', 'category'], by_season) %}
    {% do airlock._check_drift_columns(against, baseline, by_column | list, airlock._as_list(exclude), needs.bins) %}
    {% set batch = airlock._batch_if(by_batch, on_fail) %}
    {% set floored = 'case when %s < 0.0001 then 0.0001 else %s end' %}
    {% set p, q = floored % ('p', 'p'), floored % ('q', 'q') %}

    {% call airlock.measured_rule((names | join(', ') or 'each column') ~ ' must be distributed as in the baseline', on_fail, needs=needs) %}
        with {{ airlock._paired_shares(model, baseline, against.readings, batch, against.season) }},

        distances as (
            select
                batch, season, column_name, sum(n) as present,
                max(abs(p - q)) as l_infinity,
                {{ airlock._steady_sum('case when q is not null then (%s - %s) * ln(%s / %s) end' % (q, p, q, p)) }} as psi
            from paired
            group by batch, season, column_name
        ),

        judged as (
            select * from distances
            {% for name in against.readings %}
            union all
            select null, '', {{ airlock.literal(name) }}, 0, null, null from (select 1 as one) as one_row
            where not exists (select 1 from value_counts)
            {% endfor %}
        )

        select * from (
        {% for key, plan in plans.items() %}
            {% set measured = airlock._round(plan.method, 3) %}
            select {{ airlock.measurement(plan.method, plan.method, max=plan.threshold, batch='batch', column='column_name',
                label="nullif(season, '')",
                reason="case when present = 0 then column_name || ' has no data' else %s end" % airlock._sentence(
                    ['', 'column_name', ' has drifted: %s is ' % plan.method, measured, '; it must be at most %s' % plan.threshold]),
                not_judged='case when present > 0 then coalesce(%s, case when present < %s or usual_count < %s then %s end) end' % (
                    airlock._cannot_compare('nullif(usual_count, 0)'), min_rows, min_rows, airlock._sentence(
                    ['Too few rows to judge ', 'column_name', ': ', 'cast(present as integer)', ' against ',
                     'cast(usual_count as integer)', ', and both must be at least %s' % min_rows]))) }}
            from judged left join usual using (season, column_name)
            where lower(column_name) {{ 'in' if key else 'not in' }} ({{ airlock.literals([key] if key else plans) }})
            {{ 'union all' if not loop.last }}
        {% endfor %}
        ) as by_method
        {{ airlock._skipped_columns(against, method) }}
    {% endcall %}
{% endtest %}

{# Method, threshold and bins for each column with settings of its own, and under '' for the rest. #}
{% macro _drift_plans(by_column, method, threshold, bins) %}
    {% set plans = {} %}
    {% for name, own in by_column.items() %}
        {% for key in own %}
            {% do airlock._check_choice('a setting under by_column', key, ['method', 'threshold', 'bins']) %}
        {% endfor %}
        {% set plan = dict({'method': method, 'bins': bins}, **own) %}
        {% do airlock._check_choice('method', plan.method, ['l_infinity', 'psi']) %}
        {% set inherited = threshold if threshold is not none and plan.method == method else 0.2 if plan.method == 'psi' else 0.1 %}
        {% do plan.setdefault('threshold', inherited) %}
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
