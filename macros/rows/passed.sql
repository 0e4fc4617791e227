{# The rows of `relation` that its rules left in, with their `_batch` if it has batches. #}
{% macro passed(relation) %}
    {%- if not execute or model.resource_type == 'unit_test' -%}
        {{ return('select * from ' ~ relation) }}
    {%- endif -%}
    {%- set node = airlock._parent_at(relation) -%}
    {%- set is_building = airlock._command() in ('build', 'run', 'snapshot') and model.resource_type != 'test' -%}
    {%- set guards = airlock._guards_with_failures(node, is_building) -%}
    {%- if is_building -%}
        {%- do airlock._refuse_stale_failures(node, guards) -%}
    {%- endif -%}
    {%- set batch = airlock._batch_expression(node) -%}
    {%- set columns = airlock._columns(airlock._rows_of(node) if batch else relation) if guards else {} -%}
    {%- set out = airlock._kept_out(node, guards, '_airlock_candidate', columns) -%}
    select * from (select *{{ ', %s as _batch' % batch if batch }} from {{ relation }}) as _airlock_candidate
    where {{ out.neither }}
{% endmacro %}

{# A node's guards, each with the `relation_name` of its failures: this target's, or else those of the target that the
   run defers to. One that `is_checked` has a `doubt` if they may not be those of the table as it now stands. #}
{% macro _guards_with_failures(node, is_checked=false) %}
    {% set guards, earlier = airlock._guards_of(node), [] %}
    {% set may_defer = node.is_deferred or (node.resource_type == 'source' and airlock._deferred_relations()) %}
    {% for rule in guards if (is_checked or may_defer) and not airlock._looks_in_this_run(rule.unique_id) %}
        {% do earlier.append(rule) %}
    {% endfor %}
    {% if not earlier %}
        {{ return(guards) }}
    {% endif %}

    {% set survey, ids = airlock._survey(), airlock._lineage(earlier | map(attribute='unique_id')) %}
    {% set ledger = airlock._ledger_if_any(needing='ends') if airlock._experiment() is none else none %}
    {# A retry has recorded a start for every node, since it cannot tell which it will run. #}
    {% set node_runs = airlock._last_node_runs(ledger, ids, with_this_run=not airlock._is_retry()) if ledger else {} %}
    {% for rule in earlier %}
        {% do rule.update(doubt=airlock._staleness(survey, rule, node_runs) or airlock._blindness(node_runs[rule.unique_id])) %}
    {% endfor %}
    {% set theirs = airlock._deferred_ledger() if may_defer and earlier | selectattr('doubt') | list else none %}
    {% set node_runs = airlock._last_node_runs(theirs, ids, theirs.target_schema) if theirs else {} %}
    {% for rule in earlier if theirs and rule.doubt %}
        {% set doubt = airlock._doubt_about(survey, rule, node_runs) or airlock._blindness(node_runs[rule.unique_id]) %}
        {% do rule.update({'doubt': doubt ~ ' in the deferred target'} if doubt
            else {'doubt': none, 'relation_name': node_runs[rule.unique_id].relation}) %}
    {% endfor %}
    {{ return(guards) }}
{% endmacro %}

{% macro _blindness(node_run) %}
    {{ return({'error': 'could not run', 'fail': 'failed'}.get(node_run.status)) }}
{% endmacro %}

{% macro _refuse_stale_failures(node, guards) %}
    {% set call = "airlock.passed(%s) " % airlock._reference_to(node) %}
    {% set upstream = airlock._lineage([model.unique_id]) if guards else {} %}
    {% set selector = 'source:%s.%s' % (node.source_name, node.name) if node.resource_type == 'source' else node.name %}
    {% for rule in guards %}
        {% if rule.doubt %}
            {% do airlock._refuse(call ~ 'cannot tell which rows pass: the rule %s %s. ' % (rule.name, rule.doubt)
                ~ 'Run `dbt test --select %s` first, or use `dbt build --select +%s`.' % (selector, model.name)) %}
        {% endif %}
        {% for id in rule.parents if id not in upstream or id == model.unique_id %}
            {% set other = airlock._node(id) %}
            {% do airlock._refuse(call ~ 'would race the rule ' ~ rule.name ~ ': that rule also reads ' ~ other.name
                ~ ', so dbt does not make this model wait for it. Add this line to the model: '
                ~ '-- depends_on: {{ ' ~ airlock._reference_to(other) ~ ' }}') %}
        {% endfor %}
    {% endfor %}
{% endmacro %}

{% macro _reference_to(node) %}
    {{ return("source('%s', '%s')" % (node.source_name, node.name) if node.resource_type == 'source'
        else "ref('%s')" % node.name) }}
{% endmacro %}
