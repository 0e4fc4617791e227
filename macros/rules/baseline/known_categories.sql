{# Rows with a value that the baseline never had, in any season. #}
{% test known_categories(model, baseline, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {% set names = airlock._listed_columns(column_name, columns) %}
    {% set rule = airlock._declare('the baseline has every value of ' ~ (names | join(', ') or 'each category'), on_fail,
        mostly=mostly, kind='validity', reads=names or none, needs={'columns': names}, looser={'columns': 'shorter'},
        damage={'how': 'unknown_category'}, unknown=kwargs) %}
    {% if execute %}
        {% set against = airlock._against(model, baseline, names, ['category'], by_season=false) %}
        {% set breaches, known = {}, [] %}
        {% for name in against.readings %}
            {% set value = 'judged.' ~ airlock.column(name) %}
            {% do known.append('%s as _airlock_known_%s'
                % (airlock._collected(airlock._text('label'), 'column_name = ' ~ airlock.literal(name)), loop.index)) %}
            {% do breaches.update({name: {
                'when': '%s is not null and not %s'
                    % (value, airlock._is_among(airlock._bracketed(value), '_airlock_known_%s' % loop.index)),
                'reason': airlock.literal(name ~ ' must be a value that the baseline has')}}) %}
        {% endfor %}
        {% set joins %}
            {% for some in known | batch(500) %}
            cross join (
                select {{ some | join(', ') }}
                from (select distinct column_name, label from {{ baseline }} where statistic = 'category') as categories
            ) as known_{{ loop.index }}
            {% endfor %}
        {% endset %}
        {% set blind = '1 = 1' if against.skipped or not breaches else airlock._lacks_values(model, breaches | list) %}
        {% call airlock._broken_rows(model, rule, blind) %}
            {{ airlock._breaching_rows(model, breaches, joins) }}
        {% endcall %}
    {% endif %}
{% endtest %}
