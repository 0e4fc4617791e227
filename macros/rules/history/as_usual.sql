{# One row for each batch and statistic that is outside its usual band. `airlock learn` writes the bands into the seed
   `usual`, and each follows the good batches before the one that it judges. `columns` gives each column's role, and
   each value of the `segments` is also judged on its own. Up to the batch `taught_until`, this rule alone judges a
   column that is wholly empty. It measures the whole history in each run, so the ledger keeps only recent passes. #}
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
