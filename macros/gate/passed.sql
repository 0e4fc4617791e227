{# The rows of `relation` that this run's rules left in. #}
{% macro passed(relation) %}
    {%- if not execute or model.resource_type == 'unit_test' -%}
        {{ return('select * from ' ~ relation) }}
    {%- endif -%}
    {%- set node = airlock._parent_at(relation) -%}
    {%- set guards = airlock._guards_of(node) -%}
    {%- if airlock._command() in ('build', 'run', 'snapshot') and model.resource_type != 'test' -%}
        {%- do airlock._refuse_stale_failures(node, guards) -%}
    {%- endif -%}
    {%- set out = airlock._kept_out(
        node, guards, '_airlock_candidate', airlock._columns(relation) if guards else {}) -%}
    select * from (select * from {{ relation }}) as _airlock_candidate
    where {{ out.neither }}
{% endmacro %}

{% macro _refuse_stale_failures(node, guards) %}
    {% set call = "airlock.passed(ref('" ~ node.name ~ "')) " %}
    {% set upstream = airlock._lineage([model.unique_id]) if guards else {} %}
    {% for rule in guards %}
        {% if airlock._command() != 'build' or airlock._is_retry() or rule.unique_id not in airlock._selection() %}
            {% do airlock._refuse(call ~ "would read an earlier run's failures: the rule " ~ rule.name
                ~ ' is not part of this run. Use `dbt build --select +' ~ model.name ~ '`.') %}
        {% endif %}
        {% for id in rule.parents if id not in upstream or id == model.unique_id %}
            {% set other = airlock._node(id) %}
            {% set reference = "source('%s', '%s')" % (other.source_name, other.name)
                if other.resource_type == 'source' else "ref('%s')" % other.name %}
            {% do airlock._refuse(call ~ 'would race the rule ' ~ rule.name ~ ': that rule also reads ' ~ other.name
                ~ ', so dbt does not make this model wait for it. Add this line to the model: '
                ~ '-- depends_on: {{ ' ~ reference ~ ' }}') %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
