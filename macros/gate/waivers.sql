{# The waivers that `airlock release` wrote for a rule on `subject`. #}
{% macro _waivers_for(rule, subject) %}
    {% set seed = airlock._waivers_seed(rule.package_name) if 'hold_batch' in rule.actions else none %}
    {% set waivers = [] %}
    {% for row in (airlock._waiver_rows(seed) if seed else [])
        if (row.rule, row.table_name) == (rule.name, subject.name) %}
        {% do waivers.append(dict(row, batch=(row.batch or '')[1:-1], reason=(row.reason or '')[1:-1])) %}
    {% endfor %}
    {{ return(waivers) }}
{% endmacro %}

{% macro _waivers_seed(package) %}
    {{ return(airlock._node_if_any('seed.%s.airlock_waivers' % package)) }}
{% endmacro %}

{# A rule's `waivers`, and as `waived` those whose batch still holds exactly the rows that were released. The rows are
   read only if that `matters`. #}
{% macro _waiver_state(rule, subject, matters) %}
    {% set waivers = airlock._waivers_for(rule, subject) %}
    {% set waived = [] %}
    {% if waivers and matters and airlock._command() in ('build', 'test', 'run-operation') %}
        {% set contents = airlock._batch_contents(subject, waivers | map(attribute='batch')) %}
        {% for waiver in waivers if contents.get(waiver.batch) == waiver.content %}
            {% do waived.append(waiver) %}
        {% endfor %}
    {% endif %}
    {{ return({'waivers': waivers, 'waived': waived}) }}
{% endmacro %}

{# {batch: a hash of its rows}, raw text that did not parse included. #}
{% macro _batch_contents(node, batches) %}
    {% set query %}
        select
            {{ airlock._batch_name('_batch') }} as name,
            {{ airlock._whole_row(node, airlock._columns(node.relation_name)) }} as content
        from {{ node.relation_name }} as failure
        where {{ airlock._batch_name('_batch') }} in ({{ airlock.literals(batches) }})
    {% endset %}
    {{ return(airlock._hashes(query)) }}
{% endmacro %}
