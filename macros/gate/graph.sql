{# Questions about dbt's graph. #}

{% macro _node(id) %}
    {{ return(graph.nodes.get(id) or graph.sources.get(id)) }}
{% endmacro %}

{# The model, seed or source (as `source.table`) of this name. #}
{% macro _node_named(name) %}
    {% for node in graph.nodes.values() | list + graph.sources.values() | list
           if node.resource_type in ('model', 'seed', 'snapshot', 'source') and name in (node.name, '%s.%s' % (node.get('source_name'), node.name)) %}
        {{ return(node) }}
    {% endfor %}
    {{ exceptions.raise_compiler_error('There is no model, seed or source called %r.' % name) }}
{% endmacro %}

{% macro _settings(node) %}
    {% set settings = node.config.get('meta', {}).get('airlock') or node.get('meta', {}).get('airlock') or {} %}
    {{ return(settings if settings is mapping else {settings | string: none}) }}
{% endmacro %}

{% macro _relation_of(node) %}
    {{ return(api.Relation.create(node.database, node.schema, node.get('alias') or node.identifier)) }}
{% endmacro %}

{% macro _is_ephemeral(node) %}
    {{ return(node.config.get('materialized') == 'ephemeral') }}
{% endmacro %}

{% macro _parents(node) %}
    {% set parents = [] %}
    {% for id in node.get('depends_on', {}).get('nodes', []) if id in graph.nodes or id in graph.sources %}
        {% do parents.append(id) %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}

{# These nodes and all that they depend on. `also` maps a node to others that it brings along. #}
{% macro _lineage(ids, also={}) %}
    {% set queue = ids | unique(case_sensitive=true) | list %}
    {% set seen = dict.fromkeys(queue) %}
    {% for id in queue %}
        {% for next in airlock._parents(airlock._node(id)) + also.get(id, []) %}
            {% if next not in seen %}
                {% do seen.update({next: none}) %}
                {% do queue.append(next) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(seen) }}
{% endmacro %}

{# The parent of the current node that `relation`, a ref() or source(), stands for. #}
{% macro _parent_at(relation) %}
    {% for id in airlock._parents(model) %}
        {% set node = airlock._node(id) %}
        {% set place = airlock._relation_of(node) %}
        {% if (place.schema, place.identifier) == (relation.schema, relation.identifier)
              and (place.database or '') == (relation.database or '')
              or node.relation_name == relation.render()
              or airlock._is_ephemeral(node) and relation.identifier == '__dbt__cte__' ~ node.alias %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {{ exceptions.raise_compiler_error(relation ~ ' is not a ref() or source() that this target has built.') }}
{% endmacro %}

{# The node whose rows a test judges. #}
{% macro _subject(test=none) %}
    {% set test = test or graph.nodes[model.unique_id] %}
    {% if test.get('attached_node') %}
        {{ return(airlock._node(test.attached_node)) }}
    {% endif %}
    {% set parents = airlock._parents(test) %}
    {% set tested = (test.get('test_metadata') or {}).get('kwargs', {}).get('model', '') %}
    {% for id in parents %}
        {% set node = airlock._node(id) %}
        {% if node.name == airlock._settings(test).get('rows_of')
              or "source('%s', '%s')" % (node.get('source_name'), node.name) in tested or "ref('%s'" % node.name in tested %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {{ return(airlock._node(parents[0]) if parents and not tested else none) }}
{% endmacro %}

{# Airlock's rules on a node, by name. With `actions`, only those that may take one of them. #}
{% macro _rules_on(node, actions=none) %}
    {% set rules = [] %}
    {% for test in graph.nodes.values() if test.resource_type == 'test' and node.unique_id in test.depends_on.nodes %}
        {% set possible = airlock._settings(test).get('actions', []) %}
        {% if possible | select('in', actions or possible) | list and (airlock._subject(test) or {}).get('unique_id') == node.unique_id %}
            {% do rules.append(test) %}
        {% endif %}
    {% endfor %}
    {{ return(rules | sort(attribute='unique_id')) }}
{% endmacro %}

{# Which of the package's generic rules a test is, if any. #}
{% macro _rule_type(test) %}
    {% set generic = test.get('test_metadata') %}
    {{ return(generic.name if generic and 'on_fail' in airlock._settings(test) else none) }}
{% endmacro %}

{# The columns that tell a node's rows apart: `_row_id`, or else its declared key. #}
{% macro _key_of(node, columns) %}
    {% set declared = airlock._as_list(airlock._settings(node).get('key')) %}
    {{ return(['_row_id'] if '_row_id' in columns or not (columns or declared) else declared) }}
{% endmacro %}
