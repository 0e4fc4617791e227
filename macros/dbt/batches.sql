{# A source or model may say by `meta.airlock.batch` how it is cut into batches. Airlock then reads it with a column
   `_batch`. A seed's loader has made that column already, and so has a command that fetched a copy of the table. #}
{% macro _batch_expression(node) %}
    {% set batch = airlock._settings(node).get('batch') %}
    {% if not batch or node.resource_type in ('seed', 'test') or airlock._is_fetched(node) %}
        {{ return(none) }}
    {% endif %}
    {{ return(airlock._enclosed(batch)) }}
{% endmacro %}

{# What follows `from` for a node's rows, with their `_batch`. #}
{% macro _rows_of(node) %}
    {% set batch, relation = airlock._batch_expression(node), node.relation_name %}
    {{ return('(select *, %s as _batch from %s) as _airlock_cut' % (batch, relation) if batch else relation) }}
{% endmacro %}

{# A relation or subquery of the current rule, with the batches of the tables in it. #}
{% macro _with_batches(relation) %}
    {% set manifest, found = builtins.ref.manifest, namespace(relation=relation) %}
    {% for id in (model.depends_on.nodes if model.resource_type == 'test' and '_airlock_cut' not in relation | string else []) | unique
           if airlock._batch_expression(manifest.nodes.get(id) or manifest.sources[id]) %}
        {% set node = airlock._node(id) %}
        {% set found.relation = airlock._in_place_of(node, airlock._rows_of(node), found.relation | string) %}
    {% endfor %}
    {{ return(found.relation) }}
{% endmacro %}

{% macro _in_place_of(node, other, sql) %}
    {{ return(modules.re.split('(?<![\\w.])%s(?!\\w)' % modules.re.escape(node.relation_name), sql) | join(other)) }}
{% endmacro %}

{# Whether rows may still be coming for the newest batch. A file is whole when it is read. #}
{% macro _may_be_filling(node) %}
    {{ return(node.resource_type != 'seed' and 'batch' in node.settings and not airlock._loaded_seeds_of(node)) }}
{% endmacro %}

{% macro _no_batches(node, consequence) %}
    {{ return('%s has no _batch column, %s. Say how it is cut into batches in its config, such as ' % (node.name, consequence)
        ~ 'meta: {airlock: {batch: "cast(created_at as date)"}}') }}
{% endmacro %}
