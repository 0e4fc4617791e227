{# Under --defer, a node that this target has not built stands for another target's table. #}

{# Where ref() finds a node instead, as the keys of a node; empty if it finds it in its own place. #}
{% macro _deferred_place(id) %}
    {% set node = builtins.ref.manifest.nodes.get(id) %}
    {% set other = node.defer_relation if node else none %}
    {% if not other or other.relation_name == node.relation_name or id in selected_resources or id == model.unique_id
          or (not invocation_args_dict.get('favor_state') and adapter.get_relation(node.database, node.schema, node.alias)) %}
        {{ return({}) }}
    {% endif %}
    {{ return({'database': other.database, 'schema': other.schema, 'alias': other.alias,
               'relation_name': other.relation_name, 'is_deferred': true}) }}
{% endmacro %}

{# {relation: its database} for all tables of the target that this run defers to. Empty if there is none. #}
{% macro _deferred_relations() %}
    {% set relations = {} %}
    {% for node in (builtins.ref.manifest.nodes.values() | selectattr('defer_relation')
           if invocation_args_dict.get('defer') else [])
           if node.defer_relation.relation_name != node.relation_name %}
        {% do relations.update({node.defer_relation.relation_name: node.defer_relation.database}) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}
