{# Fails for each row with a value that the baseline never had, in any season. Use it because a trained model takes a
   renamed category for unknown.

   Example: {baseline: ref('trusted'), columns: [country]} #}
{% test known_categories(model, baseline, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- call(rule) airlock._rule('the baseline has every value of ' ~ (names | join(', ') or 'each category'), on_fail,
        mostly=mostly, kind='validity', reads=names or none, looser={'columns': 'shorter'},
        needs=dict(airlock._needing(names, ['category']), every_value=true),
        damage={'how': 'unknown_category'}, unknown=kwargs) %}
        {% set against = airlock._against(model, baseline, names, ['category'], by_season=false) %}
        {% set breaches, known = {}, [] %}
        {% set with_digests = airlock._columns_with_digests(baseline) if against.readings else [] %}
        {% for name in against.readings %}
            {# The first format listed every value of every category. #}
            {% if (name | lower, 'listed', '') not in against.facts and against.facts[('', 'format', '')] != '1' %}
                {% do airlock._needs_freezing(baseline, 'does not list every value of ' ~ name) %}
            {% endif %}
            {% set value, labels = 'judged.' ~ airlock.column(name), '_airlock_known_%s' % loop.index %}
            {% set is_known = airlock._is_among(airlock._bracketed(value), labels) %}
            {% if name in with_digests %}
                {% set is_known = is_known ~ ' or ' ~ airlock._is_among(airlock._digest(airlock._bracketed(value)), labels) %}
            {% endif %}
            {% do known.append('%s as %s'
                % (airlock._collected(airlock._text('label'), 'column_name = ' ~ airlock.literal(name)), labels)) %}
            {% do breaches.update({name: {
                'when': '%s is not null and not (%s)' % (value, is_known),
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
    {% endcall %}
{% endtest %}
