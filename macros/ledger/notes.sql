{# A rule's declaration is in its config, as dbt parsed it. What the rule knows only when it runs, it notes in a table
   of one row beside its stored failures: the query for its measurements, and its declaration if that has changed
   since parsing. One table for all rules would not do, as Spark cannot append from several threads. #}

{# For the current rule to call. #}
{% macro _write_notes(declaration, measuring=none) %}
    {% set notes = {'measuring': measuring} if measuring else {} %}
    {% if tojson(declaration, sort_keys=true) != tojson(config.get('meta').airlock, sort_keys=true) %}
        {% do notes.update(declaration=declaration) %}
    {% endif %}
    {% if airlock._experiment() is not none %}
        {% do notes.update(arguments=airlock._plain(airlock._given_arguments())) %}
    {% endif %}
    {% if notes and airlock._runs_rules() %}
        {% do airlock._kept('notes', 'select %s as run_id, %s as notes'
            % (airlock._text(airlock.literal(invocation_id)), airlock._text(airlock.literal(tojson(notes))))) %}
    {% endif %}
{% endmacro %}

{# Give each of a dataset's rules what it noted when it looked. #}
{% macro _read_notes(dataset) %}
    {% for schema, rules in dataset.rules | selectattr('is_rule') | selectattr('has_looked') | groupby('schema') %}
        {% set existing = airlock._relations_beside(airlock._work_table(rules[0], 'notes')) %}
        {% set selects = [] %}
        {% for rule in rules if airlock._work_table(rule, 'notes').identifier in existing %}
            {% do selects.append('select %s, notes from %s where run_id = %s'
                % (airlock.literal(rule.unique_id), airlock._work_table(rule, 'notes'), airlock.literal(rule.run_id))) %}
        {% endfor %}
        {% for some in selects | batch(100) %}
            {% for id, text in airlock._fetch(some | join('\nunion all ')) %}
                {% set rule, notes = dataset.by_id[id], fromjson(text) %}
                {% do rule.update(
                    settings=notes.get('declaration', rule.settings), arguments=notes.get('arguments', {})) %}
                {% if 'measuring' in notes %}
                    {% set inlined = 'with %s ' % rule.inlined | join(', ') if rule.inlined else '' %}
                    {% do rule.update(measuring='%sselect * from (%s) as noted' % (inlined, notes.measuring)) %}
                {% endif %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
