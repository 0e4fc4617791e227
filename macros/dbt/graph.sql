{# Questions about dbt's graph. Scans go through the manifest: since 1.12, `graph` copies each node that it hands out. #}

{% macro _manifest() %}
    {{ return(builtins.ref.manifest) }}
{% endmacro %}

{# A copy of a node, with what Airlock makes of it: `settings`, `parents`, `is_ephemeral`, and for a test the rest.
   Its place is the one that ref() gives. #}
{% macro _node(id) %}
    {% set manifest = builtins.ref.manifest %}
    {% set node = graph.nodes.get(id) or graph.sources.get(id) or manifest.disabled[id][0].to_dict(omit_none=false) %}
    {% set settings = airlock._settings(node) %}
    {% set written = node.get('depends_on', {}).get('nodes', []) %}
    {% set node = dict(node, settings=settings, alias=node.get('alias') or node.identifier,
        parents=written | select('in', manifest.nodes) | list + written | select('in', manifest.sources) | list,
        is_ephemeral=node.config.get('materialized') == 'ephemeral') %}
    {% if node.get('defer_relation') %}
        {% do node.update(airlock._deferred_place(id)) %}
    {% elif node.resource_type == 'test' %}
        {% set generic = node.get('test_metadata') or {} %}
        {% set subject_id = airlock._subject_id(manifest.nodes.get(id) or manifest.disabled[id][0]) %}
        {% set mode = airlock._settings(manifest.nodes[subject_id]).get('mode') if subject_id in manifest.nodes %}
        {% do node.update(
            generic=generic.get('name'),
            namespace=generic.get('namespace'),
            written=generic.get('kwargs', {}),
            where=node.config.where if generic else none,
            is_rule='on_fail' in settings,
            rule_type=generic.get('name') if 'on_fail' in settings else none,
            on_fail=settings.get('on_fail') or ('warn' if node.config.severity | lower == 'warn' else 'stop'),
            actions=airlock._actions_under_mode(settings, mode) if mode else settings.get('actions', []),
            subject_id=subject_id) %}
    {% endif %}
    {{ return(node) }}
{% endmacro %}

{% macro _this_node() %}
    {{ return(airlock._node(model.unique_id)) }}
{% endmacro %}

{# The node that schemas are named for, so that a macro which looks at it gives the same name in every context. #}
{% macro _hook_node() %}
    {{ return(graph.nodes.get('operation.airlock.airlock-on-run-end-0', model) if execute else model) }}
{% endmacro %}

{# What a node or a column has under `meta.airlock`. #}
{% macro _settings(node) %}
    {% set settings = (node.config.meta or {}).get('airlock') or (node.meta or {}).get('airlock') or {} %}
    {{ return(settings if settings is mapping else {settings | string: none}) }}
{% endmacro %}

{# The models, seeds and snapshots whose `attribute`, in lower case, is among `values`; with none given, all of them. #}
{% macro _tables_where(attribute=none, values=none) %}
    {% set found = [] %}
    {% for node in builtins.ref.manifest.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed', 'snapshot'])
           if attribute is none or node[attribute] | lower in values %}
        {% do found.append(airlock._node(node.unique_id)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# [schema, name] for each model that is a view. #}
{% macro _places_of_views() %}
    {% set views = builtins.ref.manifest.nodes.values()
        | selectattr('config.materialized', 'in', ['view', 'materialized_view']) | list %}
    {{ return(zip(views | map(attribute='schema'), views | map(attribute='alias')) | map('list') | list) }}
{% endmacro %}

{# The model, seed or source (also as `source.table`) of this name. #}
{% macro _node_named(name) %}
    {% set manifest = builtins.ref.manifest %}
    {% for node in manifest.nodes.values() | selectattr('name', 'eq', name)
           if node.resource_type in ('model', 'seed', 'snapshot') %}
        {{ return(airlock._node(node.unique_id)) }}
    {% endfor %}
    {% for source in manifest.sources.values() if name in (source.name, source.source_name ~ '.' ~ source.name) %}
        {{ return(airlock._node(source.unique_id)) }}
    {% endfor %}
    {% do airlock._refuse('There is no model, seed or source called %r.' % name) %}
{% endmacro %}

{% macro _has_table_named(name) %}
    {% set manifest = builtins.ref.manifest %}
    {{ return((manifest.nodes.values() | list + manifest.sources.values() | list) | selectattr('name', 'eq', name) | list) }}
{% endmacro %}

{% macro _files_of_other_seeds(seed) %}
    {% set patterns = [] %}
    {% for node in builtins.ref.manifest.nodes.values() | selectattr('resource_type', 'eq', 'seed')
           if node.unique_id != seed.unique_id %}
        {% do patterns.extend(airlock._as_list(airlock._settings(node).get('files')) | map('string')) %}
    {% endfor %}
    {{ return(patterns) }}
{% endmacro %}

{% macro _node_if_any(id) %}
    {{ return(airlock._node(id) if id in builtins.ref.manifest.nodes else none) }}
{% endmacro %}

{% macro _path_of(seed) %}
    {{ return(seed.root_path ~ '/' ~ seed.original_file_path) }}
{% endmacro %}

{% macro _relation_of(node) %}
    {{ return(api.Relation.create(node.database, node.schema, node.alias)) }}
{% endmacro %}

{# The ids of these nodes and of all that they depend on, nearest first. `also` maps a node to others that come along. #}
{% macro _lineage(ids, also={}) %}
    {% set manifest = builtins.ref.manifest %}
    {% set seen = dict.fromkeys(ids) %}
    {% set waiting = seen | list %}
    {% for _ in range(manifest.nodes | length + manifest.sources | length + manifest.disabled | length) %}
        {% if not waiting %}{% break %}{% endif %}
        {% set id = waiting.pop(0) %}
        {% set node = manifest.nodes.get(id) or manifest.sources.get(id) or manifest.disabled[id][0] %}
        {% for next in node.depends_on_nodes
            if next not in seen and (next in manifest.nodes or next in manifest.sources) %}
            {% do seen.update({next: none}) %}
            {% do waiting.append(next) %}
        {% endfor %}
        {% for next in also.get(id, []) if next not in seen %}
            {% do seen.update({next: none}) %}
            {% do waiting.append(next) %}
        {% endfor %}
    {% endfor %}
    {{ return(seen) }}
{% endmacro %}

{# The parent of the current node that `relation`, a ref() or source(), stands for. #}
{% macro _parent_at(relation) %}
    {% for id in airlock._this_node().parents %}
        {% set node = airlock._node(id) %}
        {% set is_at_its_place = (node.database or '', node.schema, node.alias)
            == (relation.database or '', relation.schema, relation.identifier) %}
        {% set is_inlined = node.is_ephemeral and relation.identifier == '__dbt__cte__' ~ node.alias %}
        {% if is_at_its_place or is_inlined or node.relation_name == relation.render() %}
            {{ return(node) }}
        {% endif %}
    {% endfor %}
    {% do airlock._refuse(relation ~ ' is not a ref() or source() that this target has built.') %}
{% endmacro %}

{% macro _keeps_history(node) %}
    {{ return(node.config.get('materialized') in ('incremental', 'snapshot')) }}
{% endmacro %}

{% macro _holds_no_rows(node) %}
    {{ return(node.config.get('materialized') in ('view', 'ephemeral')) }}
{% endmacro %}
