{# The account of rows, table by table, for those that this run built or judged. #}
{% macro _steps(dataset, outcomes, by_id, problems) %}
    {% set looked = by_id.values() | selectattr('status', 'in', ['pass', 'warn', 'fail', 'not_judged']) | list %}
    {% set steps = [] %}
    {% for node in dataset.nodes if not airlock._is_ephemeral(node) %}
        {% set own = looked | selectattr('table', 'eq', node.name) | list %}
        {% if own or airlock._was_built(node, outcomes) %}
            {% set counted = airlock._count_rows(node, own | map(attribute='id') | list) %}
            {% if 'error' in counted %}
                {% do problems.append(node.name ~ ' could not be counted: ' ~ airlock._cause(counted.error)) %}
            {% else %}
                {% set rows, held, set_aside = counted.result[:3] %}
                {% set dropped = {} %}
                {% for reason in own | sum(attribute='measurements', start=[]) if reason.measure == 'dropped' %}
                    {% do dropped.update({reason.label: reason.measured | int}) %}
                {% endfor %}
                {% do steps.append({
                    'name': node.name, 'id': node.unique_id, 'rows': rows, 'kept': rows - held - set_aside,
                    'set_aside': set_aside, 'held': held, 'dropped': dropped,
                    'counts': dict(zip(airlock._settings(node).get('counts', {}), counted.result[3:]))}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(steps) }}
{% endmacro %}

{# Rows, rows held, other rows set aside, and then the counts that the table's YAML asks for. #}
{% macro _count_rows(node, looked_ids) %}
    {% if airlock._settings(node).get('counts', {}) is not mapping %}
        {{ return({'error': '`counts` maps each name to a condition.'}) }}
    {% endif %}
    {% set rules = airlock._rules_on(node, ['set_aside', 'hold_batch']) | selectattr('unique_id', 'in', looked_ids) | list %}
    {% set out = airlock._kept_out(node, rules, 'counted', airlock._columns(node.relation_name) if rules else {}) %}
    {% set is_held = out.held | join(' or ') or '1 = 0' %}
    {% set query %}
        select
            count(*),
            count(case when {{ is_held }} then 1 end),
            count(case when ({{ out.set_aside | join(' or ') or '1 = 0' }}) and not ({{ is_held }}) then 1 end)
            {%- for condition in airlock._settings(node).get('counts', {}).values() %},
            count(case when {{ condition }}
                then 1 end)
            {%- endfor %}
        from {{ node.relation_name }} as counted
    {% endset %}
    {{ return(airlock._attempt(query)) }}
{% endmacro %}
