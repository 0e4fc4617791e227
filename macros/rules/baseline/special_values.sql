{# Fails when the share of rows with one of the `values` has moved from the baseline's by more than its threshold.
   Use it because a failing source often shows first as blanks or stand-ins. By default it judges every column.

   Example: {baseline: ref('trusted'), values: [{value: missing, threshold: 0.05}, {value: -999, threshold: 0}]} #}
{% test special_values(model, baseline, values, column_name=none, columns=none, by_batch=false, by_season=true,
                       on_fail='stop') %}
    {%- set items = airlock._as_list(values) %}
    {%- set thresholds = {} %}
    {%- for item in items if item is mapping and item | map('string') | sort == ['threshold', 'value'] %}
        {%- do thresholds.update({'missing' if item.value is none else item.value | string: item.threshold}) %}
    {%- endfor %}
    {%- set names, special = airlock._listed_columns(column_name, columns), thresholds | list %}
    {%- call airlock._measured_rule('the share of %s stays as in the baseline' % special | join(', '), on_fail, by_batch,
        kind='completeness', reads=names or none, needs={'special': special}, looser={'columns': 'shorter'},
        damage={'how': 'share', 'values': special}, unknown=kwargs) %}
        {% if not items or thresholds | length < items | length %}
            {% do airlock._refuse('`values` is a list that names each value once, such as '
                ~ '[{value: missing, threshold: 0.05}, {value: -999, threshold: 0}].') %}
        {% endif %}
        {% set roles = ['measure', 'category', 'key', 'time', 'free_text', 'unused'] %}
        {% set against = airlock._against(model, baseline, names, roles, by_season, special) %}
        {# Rounded, or 0.15 - 0.1 would exceed 0.05 or not by the luck of binary fractions. #}
        {% set change = 'round((cast(hits as %s) / row_count - figure) * 1e12) / 1e12' % airlock._type('double') %}
        with {{ airlock.profile(model, against.readings, airlock._batch_if(by_batch, on_fail), against.season) }},

        {{ airlock._frozen(baseline) }}

        {% for value, threshold in thresholds.items() %}
            {% do airlock._check_number('threshold', threshold, 0, 1) %}
            {% for name in against.readings if (name | lower, 'special', '[%s]' % value) not in against.facts %}
                {% do airlock._needs_freezing(baseline, 'has no share of %s' % value) %}
            {% endfor %}
            select {{ airlock.measurement('share_change', change, min=-threshold, max=threshold, batch='batch',
                column='column_name', label="label || season", not_judged=airlock._cannot_compare('figure', false),
                reason=airlock._sentence([
                    '', 'column_name', ' is %s in ' % value, 'hits', ' of ', 'row_count', ' rows, against ',
                    airlock._percent('figure'),
                    '%% in the baseline; the share may move by %g points' % (100 * threshold)])) }}
            from ({{ airlock._special_counts(value) }}) as special
            left join (select * from frozen where statistic = 'special') as shares using (season, column_name, label)
            {{ 'union all' if not loop.last }}
        {% endfor %}
        {{ airlock._skipped_columns(against, 'share_change') }}
    {% endcall %}
{% endtest %}
