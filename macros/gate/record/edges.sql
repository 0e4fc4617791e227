{# Who reads whom. Below a table whose rules keep rows out there is also an edge to each node further down that names
   the table in its SQL, or has rows that were kept out. What a model kept from earlier runs is for gate/taken_in.sql. #}
{% macro _recording_edges(dataset, steps) %}
    {% set lost_rows = [] %}
    {% for step in steps if step.held or step.set_aside or step.superseded %}
        {% do lost_rows.append(step.id) %}
    {% endfor %}
    {% set counted = steps | rejectattr('error') | map(attribute='id') | list %}
    {% set rows = [] %}
    {% for node in dataset.nodes %}
        {% set parents = node.parents | select('in', dataset.by_id) | list %}
        {% for id in (parents + node.guarded_above | list) | unique(case_sensitive=true) %}
            {% set parent = dataset.by_id[id] %}
            {% set is_watched = dataset.name is not none and node.was_built and id in node.guarded_above %}
            {% set reads_unfiltered = is_watched and id in airlock._read_unfiltered_by(dataset, node) %}
            {% set leaked = airlock._leaked_rows(dataset, node, parent)
                if is_watched and id in lost_rows and node.unique_id in counted and not node.guarded_above[id] else none %}
            {% if id in parents or reads_unfiltered or leaked %}
                {% do rows.append([node.unique_id, id, id in parents, reads_unfiltered, leaked]) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% for rule in dataset.rules %}
        {% for id in rule.parents %}
            {% do rows.append([rule.unique_id, id, true, false, none]) %}
        {% endfor %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'edges', rows)) }}
{% endmacro %}
