{# The waivers that `airlock release` wrote for a rule. #}
{% macro _waivers_for(rule) %}
    {% set seed = graph.nodes.get('seed.%s.airlock_waivers' % rule.package_name) %}
    {% if not seed or 'hold_batch' not in airlock._settings(rule).get('actions', []) %}
        {{ return([]) }}
    {% endif %}
    {# Kept on the graph, which lives for this one command. #}
    {% if '_airlock_waivers' not in seed %}
        {% set waivers = airlock._waiver_rows(seed) %}
        {% for waiver in waivers %}
            {% do waiver.update({'batch': (waiver.batch or '')[1:-1], 'reason': (waiver.reason or '')[1:-1]}) %}
        {% endfor %}
        {% do seed.update({'_airlock_waivers': waivers}) %}
    {% endif %}
    {{ return(seed['_airlock_waivers'] | selectattr('rule', 'eq', rule.name)
        | selectattr('table_name', 'eq', airlock._subject(rule).name) | list) }}
{% endmacro %}

{# Those of them whose batch still holds exactly the rows that were released. #}
{% macro _waivers_in_force(rule) %}
    {% set waivers = airlock._waivers_for(rule) if flags.WHICH in ('build', 'test', 'run-operation') else [] %}
    {% if waivers and '_airlock_in_force' not in rule %}
        {% set contents = airlock._batch_contents(airlock._subject(rule), waivers | map(attribute='batch') | list) %}
        {% set in_force = [] %}
        {% for waiver in waivers if contents.get(waiver.batch) == waiver.content %}
            {% do in_force.append(waiver) %}
        {% endfor %}
        {% do rule.update({'_airlock_in_force': in_force}) %}
    {% endif %}
    {{ return(rule['_airlock_in_force'] if waivers else []) }}
{% endmacro %}

{# {batch: a hash of its rows}, raw text that did not parse included. #}
{% macro _batch_contents(node, batches) %}
    {% set query %}
        select {{ airlock._batch_name('_batch') }} as name, {{ airlock._whole_row(node, airlock._columns(node.relation_name)) }} as content
        from {{ node.relation_name }} as failure
        where {{ airlock._batch_name('_batch') }} in ({{ airlock.literals(batches) }})
    {% endset %}
    {{ return(airlock._hashes(query)) }}
{% endmacro %}

{# This run's waivers: `waivers` that let a batch through, and `void_waivers` whose batch has changed and is held. #}
{% macro _waiver_report(dataset, by_id) %}
    {% set used, void = [], [] %}
    {% for rule in dataset.rules if by_id[rule.unique_id].failures %}
        {% for waiver in airlock._waivers_for(rule) if waiver.batch in by_id[rule.unique_id].failed_batches %}
            {% set in_force = airlock._waivers_in_force(rule) %}
            {% if waiver in in_force %}
                {% do used.append(waiver) %}
            {% elif waiver.batch not in in_force | map(attribute='batch') %}
                {% do void.append(waiver) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return({'waivers': used, 'void_waivers': void}) }}
{% endmacro %}
