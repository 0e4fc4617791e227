{# What a node read when it ran. A source changes without any run, so a hash of the rows is kept beside its end. #}

{# What one macro has looked up, so that it asks only once. `judged` has the tables whose rows some rule sees. #}
{% macro _survey(datasets=[]) %}
    {% set survey = {'nodes': {}, 'inputs': {}, 'judged': {}, 'contents': {}, 'schemas': {}, 'code': {}} %}
    {% for dataset in datasets if dataset.name %}
        {% do survey.nodes.update(dataset.by_id) %}
        {% do dataset.update(contents=survey.contents) %}
        {% for rule in dataset.rules %}
            {% do survey.judged.update(airlock._inputs(survey, rule)) %}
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

{# {relation: what it holds now} for all that a node's result depends on. A view depends only on which rules it heeds. #}
{% macro _contents_read(survey, node, tables=none) %}
    {% set contents = {} %}
    {% for relation, table in (tables or airlock._tables_read(survey, node)).items() %}
        {% do contents.update({relation: table.actions | join(' ') if airlock._holds_no_rows(node)
            else airlock._content_now(survey, table)}) %}
    {% endfor %}
    {{ return(contents) }}
{% endmacro %}

{# {relation: node}. A rule has the tables that it judges, the sources that it reads, and its own failures. A model has
   its own table, and the sources that some rule sees too. Both have the failures that `passed` leaves out. #}
{% macro _tables_read(survey, node) %}
    {% set inputs, tables = airlock._inputs(survey, node).values(), [] %}
    {% set sources = inputs | selectattr('resource_type', 'eq', 'source') | list %}
    {% if node.resource_type == 'test' %}
        {% set subject = airlock._surveyed(survey, node.subject_id) %}
        {% for input in airlock._shown_by(survey, subject).values() %}
            {% do tables.extend([] if airlock._holds_no_rows(input) else [input]) %}
            {% do tables.extend(input.guards if input.unique_id != subject.unique_id else []) %}
        {% endfor %}
        {% do tables.extend(sources) %}
        {% do tables.extend([node] if node.config.store_failures and (node.failures or airlock._keeps_rows_out(node))
            else []) %}
        {% do tables.extend([airlock._readers_copy(subject)] if node.settings.get('is_releasable') else []) %}
    {% else %}
        {% do tables.extend(inputs | sum(attribute='guards', start=[])) %}
        {% if not airlock._holds_no_rows(node) %}
            {% do tables.extend([node] + sources | selectattr('unique_id', 'in', survey.judged) | list) %}
        {% endif %}
    {% endif %}
    {{ return(dict(zip(tables | map(attribute='relation_name'), tables))) }}
{% endmacro %}

{# {relation: hash} for the sources that the tests among these nodes judge, before they look. #}
{% macro _contents_of_sources(nodes) %}
    {% set rules, survey, contents = nodes | selectattr('subject_id') | list, airlock._survey(), {} %}
    {% set has_sources = airlock._manifest().sources
        | select('in', airlock._lineage(rules | map(attribute='unique_id'))) | list %}
    {% for rule in rules if has_sources %}
        {% for table in airlock._shown_by(survey, airlock._surveyed(survey, rule.subject_id)).values()
               if table.resource_type == 'source' %}
            {% do contents.update({table.relation_name: airlock._content_now(survey, table)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(contents) }}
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
