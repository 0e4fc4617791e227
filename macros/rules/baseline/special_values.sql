{# One row for each column (and batch) and named value whose share of the rows has moved further from the
   baseline's than its threshold. `values` lists {value, threshold}; the value `missing` stands for no value. #}
{% test special_values(model, baseline, values, column_name=none, columns=none, by_batch=false, by_season=true, on_fail='stop') %}
    {% set thresholds = {} %}
    {% for item in airlock._as_list(values) or [none] %}
        {% if item is not mapping or item | sort != ['threshold', 'value'] %}
            {{ exceptions.raise_compiler_error('`values` is a list such as [{value: missing, threshold: 0.05}, {value: -999, threshold: 0}].') }}
        {% endif %}
        {% do airlock._check_number('threshold', item.threshold, 0, 1) %}
        {% do thresholds.update({'missing' if item.value is none else item.value | string: item.threshold}) %}
    {% endfor %}
    {% set names = airlock._as_list(column_name) + airlock._as_list(columns) %}
    {% set special = thresholds | list %}
    {% set against = airlock._against(model, baseline, names, ['measure', 'category', 'key', 'time', 'free_text'], by_season, special) %}
    {% set change = 'cast(hits as %s) / row_count - figure' % airlock._type('double') %}
    {% call airlock.measured_rule('the share of %s must stay as in the baseline' % special | join(', '), on_fail, needs={'special': special}) %}
        with {{ airlock.profile(model, against.readings, airlock._batch_if(by_batch, on_fail), against.season) }},

        {{ airlock._frozen(baseline) }}

        {% for value, threshold in thresholds.items() %}
            {% for name in against.readings if (name | lower, 'special', '[%s]' % value) not in against.facts %}
                {% do airlock._needs_freezing(baseline, 'has no share of %s' % value) %}
            {% endfor %}
            {# Rounded, or 0.15 - 0.1 would exceed 0.05 or not by the luck of binary fractions. #}
            select {{ airlock.measurement('share_change', 'round((%s) * 1e12) / 1e12' % change, min=-threshold, max=threshold,
                batch='batch', column='column_name', label="label || season", not_judged=airlock._cannot_compare('figure', false),
                reason=airlock._sentence(['', 'column_name', ' is %s in ' % value, 'hits', ' of ', 'row_count', ' rows, against ',
                    airlock._percent('figure'), '%% in the baseline; the share may move by %g points' % (100 * threshold)])) }}
            from ({{ airlock._special_counts(value) }}) as special
            left join (select * from frozen where statistic = 'special') as shares using (season, column_name, label)
            {{ 'union all' if not loop.last }}
        {% endfor %}
        {{ airlock._skipped_columns(against, 'share_change') }}
    {% endcall %}
{% endtest %}
