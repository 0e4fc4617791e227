{# What a node read when it ran. A source changes without any run, so a hash of the rows is kept beside the turn. #}

{# What one macro has looked up, so that it asks only once. `judged` has the tables whose rows some rule sees. #}
{% macro _survey(datasets=[]) %}
    {% set survey = {'nodes': {}, 'inputs': {}, 'judged': {}, 'contents': {}, 'schemas': {}, 'code': {}} %}
    {% for dataset in datasets if dataset.name %}
        {% do survey.nodes.update(dataset.by_id) %}
        {% for id in dataset.rules | map(attribute='subject_id') | unique(case_sensitive=true) %}
            {% do survey.judged.update(airlock._shown_by(survey, dataset.by_id[id])) %}
        {% endfor %}
    {% endfor %}
    {{ return(survey) }}
{% endmacro %}

{# A node with its `guards`. #}
{% macro _surveyed(survey, id) %}
    {% if id not in survey.nodes %}
        {% set node = dict(airlock._node(id), guards=[]) %}
        {% for rule in ([] if node.resource_type == 'test' else airlock._rules_on(node)) if airlock._keeps_rows_out(rule) %}
            {% do node.guards.append(rule) %}
        {% endfor %}
        {% do survey.nodes.update({id: node}) %}
    {% endif %}
    {{ return(survey.nodes[id]) }}
{% endmacro %}

{% macro _holds_no_rows(node) %}
    {{ return(node.config.get('materialized') in ('view', 'ephemeral')) }}
{% endmacro %}

{# {id: node} for a node's parents, and for all that those show if they are views. #}
{% macro _inputs(survey, node) %}
    {% if node.unique_id not in survey.inputs %}
        {% set inputs = {} %}
        {% for id in node.parents %}
            {% do inputs.update(airlock._shown_by(survey, airlock._surveyed(survey, id))) %}
        {% endfor %}
        {% do survey.inputs.update({node.unique_id: inputs}) %}
    {% endif %}
    {{ return(survey.inputs[node.unique_id]) }}
{% endmacro %}

{% macro _shown_by(survey, node) %}
    {{ return(dict({node.unique_id: node}, **(airlock._inputs(survey, node) if airlock._holds_no_rows(node) else {}))) }}
{% endmacro %}

{# {relation: node} for the tables whose content a node's turn depends on. A rule's are those that it judges, and its
   own failures. A model's are the sources that some rule judges. Both depend on the failures that `passed` leaves out. #}
{% macro _tables_read(survey, node) %}
    {% set tables = [] %}
    {% if node.resource_type == 'test' %}
        {% set subject = airlock._surveyed(survey, node.subject_id) %}
        {% for input in airlock._shown_by(survey, subject).values() %}
            {% do tables.extend([] if airlock._holds_no_rows(input) else [input]) %}
            {% do tables.extend(input.guards if input.unique_id != subject.unique_id else []) %}
        {% endfor %}
        {% do tables.extend([node] if node.config.store_failures and (node.failures or airlock._keeps_rows_out(node)) else []) %}
        {% do tables.extend([airlock._readers_copy(subject)] if node.settings.get('is_releasable') else []) %}
    {% elif not airlock._holds_no_rows(node) %}
        {% for id, input in airlock._inputs(survey, node).items() %}
            {% do tables.extend(([input] if input.resource_type == 'source' and id in survey.judged else []) + input.guards) %}
        {% endfor %}
    {% endif %}
    {{ return(dict(zip(tables | map(attribute='relation_name'), tables))) }}
{% endmacro %}

{# A hash of a table's rows; none if it is missing or cannot be read. #}
{% macro _content_now(survey, table) %}
    {% if table.relation_name not in survey.contents %}
        {% set may_fail = table.resource_type != 'test' and airlock._may_fail_to_read(table) %}
        {% do survey.contents.update({table.relation_name:
            airlock._content(table.relation_name, may_fail) if airlock._is_there(survey, table) else none}) %}
    {% endif %}
    {{ return(survey.contents[table.relation_name]) }}
{% endmacro %}

{# A source is taken to be there: it may stand for a call such as read_csv(...). #}
{% macro _is_there(survey, table) %}
    {% set schema = (table.database, table.schema) %}
    {% if table.resource_type != 'source' and schema not in survey.schemas %}
        {% do survey.schemas.update({schema: airlock._relations_beside(airlock._relation_of(table))}) %}
    {% endif %}
    {{ return(table.resource_type == 'source' or table.alias | lower in survey.schemas[schema]) }}
{% endmacro %}
