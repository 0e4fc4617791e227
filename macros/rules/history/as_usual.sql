{# Fails when one of a batch's statistics is outside the band that is usual for the feed. Use it to catch a wrong
   unit or half a file. Let `airlock learn` write this rule. The ledger keeps its failures, and its passes of the
   last 90 batches.

   - `usual`: The seed with the bands.
   - `columns`: The columns to judge, each with its role. Take one out to stop judging it.
   - `segments`: Columns whose values are each judged on their own too.
   - `time`: A column that gives a batch its date, if neither `period` nor its name does.
   - `taught_until`: The last batch that was learnt from. Up to there, this rule alone judges a wholly empty column.
   - `slack`: A factor for the width of every band.

   Example: {usual: ref('raw_orders_usual'), columns: {amount: measure}} #}
{% test as_usual(model, usual, columns, segments=[], time=none, taught_until=none, slack=1, on_fail='hold_batch') %}
    {%- set roles, by = airlock._as_mapping('columns', columns), airlock._as_list(segments) | map('string') | list %}
    {%- call airlock._measured_rule('each batch is like the good ones before it', on_fail, by_batch=true, kind='accuracy',
        reads=roles | list, remembers=true, looser={'slack': 'higher', 'columns': 'shorter', 'segments': 'shorter'},
        damage={'how': 'unusual'}, taught_until=taught_until,
        remedy='If a change is real and lasts, ' ~ ('release the first batch that has it. The later ones then pass.'
            if on_fail == 'hold_batch' else 'run `airlock learn` again.'),
        recorded="outcome <> 'pass' or _airlock_age < 90", takes={'slack': {'min': 0}}, unknown=kwargs) %}
        {% do airlock._check_usual(usual) %}
        {% if time %}
            {% do airlock._check_is_time(model, time) %}
        {% endif %}
        {% set subject, readings = airlock._subject(), airlock._usual_readings(model, roles) %}
        {% set unparsed = airlock._unparsed_counts(model, subject) %}
        with {{ airlock._batch_statistics_of(model, subject, roles, readings, time, unparsed) | trim }},
        {{ airlock._usual_bands(usual, slack) }},
        {% if by %}
        {{ airlock._segment_statistics(model, readings, by, airlock._learnt_segments(by), unparsed) }},
        {% endif %}
        {{ airlock._usual_calendar(airlock._released_batches(), taught_until) }},
        {{ airlock._judged_figures(by) }},
        {{ airlock._where_it_changed(model, readings, by) if airlock._shares_ctes() else airlock._nowhere() }},
        {{ airlock._unusual_measurements(roles, by, usual) }}
    {% endcall %}
{% endtest %}

{% macro _check_usual(usual) %}
    {% set name = airlock._name_of(usual, 'usual') %}
    {% if airlock._runs_rules() %}
        {% set query = "select usual from %s where statistic = 'format'" % usual %}
        {% set stated = airlock._fetch(query) if 'pace' in airlock._column_names(usual) else [] %}
        {% if not stated %}
            {% do airlock._refuse('%s is not a seed that `airlock learn` wrote.' % name) %}
        {% elif stated[0][0] not in ('[1]', '[2]') %}
            {% do airlock._refuse('%s has a format that this Airlock does not know. Upgrade Airlock.' % name) %}
        {% endif %}
    {% endif %}
{% endmacro %}
