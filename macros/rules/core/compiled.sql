{# The form of a compiled rule: its sentence, what a failure does, its CTEs, and last the select of what fails. The end
   of a run reads the sentence and the measurements from that, so that compiling a rule changes nothing. #}

{% macro _heading(sentence, on_fail) %}
    {% set effects = {'stop': 'stops the dataset', 'hold_batch': 'holds its batch', 'set_aside': 'sets its row aside',
                      'warn': 'is a warning'} %}
    {{ return('%s\n-- A failure %s.\n' % (airlock._comment(sentence ~ '.'), effects[on_fail])) }}
{% endmacro %}

{% macro _before_last_select() %}{{ return('-- What fails:\n') }}{% endmacro %}

{# Give each of a dataset's rules what was known only when it ran: its sentence, which may have a value of that run,
   and as `measuring` a query for all its measurements, passes too. #}
{% macro _add_run_time_facts(dataset) %}
    {% do airlock._prepare_connection() %}
    {% set noted = airlock._python_module().declarations if airlock._experiment() is not none else {} %}
    {% for rule in dataset.rules if rule.rule_type and rule.has_looked %}
        {% set heading = modules.re.search('(?s)-- (.*?)\\.\n-- A failure ', rule.sql) %}
        {% if heading and heading[1] | replace('\n-- ', ' ') != airlock._on_one_line(rule.settings.claim) %}
            {% do rule.update(settings=dict(rule.settings, claim=heading[1] | replace('\n-- ', ' '))) %}
        {% endif %}
        {% set ctes = rule.sql.rpartition(airlock._before_last_select()) | first %}
        {% if '_airlock_measured as (' in ctes %}
            {% set recorded = rule.settings.get('recorded') if airlock._experiment() is none %}
            {% set kept = ' where ' ~ recorded if recorded else '' %}
            {% do rule.update(measuring=ctes ~ '\nselect * from _airlock_measured' ~ kept) %}
        {% endif %}
        {% do rule.update(noted.get(rule.unique_id, {})) %}
    {% endfor %}
{% endmacro %}
