{# One row for each batch and statistic that is outside its usual band. `airlock learn` writes the bands into the seed
   `usual`, and each follows the good batches before the one that it judges. `columns` gives each column's role.
   Up to the batch `taught_until`, this rule alone judges a column that is wholly empty. #}
{% test as_usual(model, usual, columns, time=none, taught_until=none, slack=1, on_fail='hold_batch') %}
    {% set roles = airlock._as_mapping('columns', columns) %}
    {% set rule = airlock._declare_measured('each batch is like the good ones before it', on_fail, by_batch=true, kind='accuracy',
        reads=roles | list, remembers=true, looser={'slack': 'higher', 'columns': 'shorter'}, damage={'how': 'unusual'},
        taught_until=taught_until, remedy='If a change is real and lasts, release the first batch that has it. The later ones then pass.',
        unknown=kwargs) %}
    {% if execute %}
        {% do airlock._check_number('slack', slack, 0) %}
        {% do airlock._check_usual(usual) %}
        {% if time %}
            {% do airlock._check_is_time(model, time) %}
        {% endif %}
        {% set subject = airlock._subject() %}
        {% set calendar = airlock._usual_calendar(airlock._released_batches()) %}
        {% set stages = airlock._measuring_stages(model, subject, roles, time, airlock._unparsed_counts(model, subject))
            + [[none, airlock._usual_bands(usual, slack)], [none, calendar]] + airlock._judging_stages() %}
        {% call airlock._outside_limits(rule, is_costly=true) %}
            with {{ airlock._in_stages(stages, rule) }}

            {{ airlock._unusual_measurements(roles, usual) }}
        {% endcall %}
        {% do airlock._drop_stages(stages) %}
    {% endif %}
{% endtest %}

{% macro _check_usual(usual) %}
    {% set name = airlock._name_of(usual, 'usual') %}
    {% if airlock._runs_rules() %}
        {% set query = "select usual from %s where statistic = 'format'" % usual %}
        {% set stated = airlock._fetch(query) if 'pace' in airlock._column_names(usual) else [] %}
        {% if not stated %}
            {% do airlock._refuse('%s is not a seed that `airlock learn` wrote.' % name) %}
        {% elif stated[0][0] != '[1]' %}
            {% do airlock._refuse('%s has a format that this Airlock does not know. Upgrade Airlock.' % name) %}
        {% endif %}
    {% endif %}
{% endmacro %}
