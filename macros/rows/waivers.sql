{# The waivers that `airlock release` wrote for a rule on `subject`. #}
{% macro _waivers_for(rule, subject) %}
    {% set can_be_waived = 'hold_batch' in rule.actions or rule.settings.get('is_releasable') %}
    {% set waivers = airlock._waivers_on(subject, rule.package_name) if can_be_waived else [] %}
    {{ return(waivers | selectattr('rule', 'eq', rule.name) | list) }}
{% endmacro %}

{% macro _waivers_on(node, package=none) %}
    {{ return(airlock._decisions('waivers', package or node.package_name) | selectattr('table_name', 'eq', node.name) | list) }}
{% endmacro %}

{# The rows of a package's seed of `waivers` or `dismissals`. #}
{% macro _decisions(kind, package) %}
    {% set seed = airlock._decisions_seed(kind, package) %}
    {% set decisions = [] %}
    {% for row in (airlock._waiver_rows(seed) if seed else []) %}
        {% do decisions.append(dict(row, batch=(row.batch or '')[1:-1], reason=(row.reason or '')[1:-1])) %}
    {% endfor %}
    {{ return(decisions) }}
{% endmacro %}

{% macro _decisions_seed(kind, package) %}
    {{ return(airlock._node_if_any('seed.%s.airlock_%s' % (package, kind))) }}
{% endmacro %}

{% macro _decisions_on(dataset, kind) %}
    {% set decisions = airlock._decisions(kind, dataset.tables[0].package_name) if dataset.tables else [] %}
    {{ return(decisions | selectattr('dataset', 'eq', dataset.name) | list) }}
{% endmacro %}

{# Whether a waiver accepts exactly these failures of the current rule. #}
{% macro _is_released(subject, failures) %}
    {% set contents = airlock._waivers_for(airlock._this_node(), subject) | map(attribute='content') | list %}
    {{ return(contents and airlock._runs_rules() and airlock._failures_content('(%s)' % failures) in contents) }}
{% endmacro %}

{% macro _failures_content(relation) %}
    {% set query = "select '' as name, _airlock_value as content from %s as failure where _airlock_value is not null" %}
    {{ return(airlock._hashes(query % relation).get('')) }}
{% endmacro %}

{# A rule's `waivers`, and as `waived` those whose batch still holds exactly the rows that were released. The rows are
   read only if that `matters`. #}
{% macro _waiver_state(rule, subject, matters) %}
    {% set waivers = airlock._waivers_for(rule, subject) %}
    {% set waived = [] %}
    {% if waivers and airlock._compiles_checks() %}
        {% do waived.append({'batch': airlock._late_list('waived', rule)}) %}
    {% elif waivers and matters and airlock._may_read_tables() %}
        {% set contents = airlock._batch_contents(subject, waivers | map(attribute='batch')) %}
        {% for waiver in waivers if contents.get(waiver.batch) == waiver.content %}
            {% do waived.append(waiver) %}
        {% endfor %}
    {% endif %}
    {{ return({'waivers': waivers, 'waived': waived}) }}
{% endmacro %}

{# {batch: a hash of its rows}, raw text that did not parse included. #}
{% macro _batch_contents(node, batches) %}
    {{ return(airlock._hashes(airlock._rows_of_batches(node, batches))) }}
{% endmacro %}

{% macro _rows_of_batches(node, batches) %}
    select
        {{ airlock._batch_name('_batch') }} as name,
        {{ airlock._whole_row(node, airlock._columns(airlock._rows_of(node))) }} as content
    from {{ airlock._as(airlock._rows_of(node), 'failure') }}
    where {{ airlock._batch_name('_batch') }} in ({{ airlock.literals(batches) }})
{% endmacro %}

{% macro _whole_row(subject, columns) %}
    {% set cells = airlock._beside(subject, 'cells')
        if '_row_id' in columns and airlock._is_loaded_seed(subject) else none %}
    {{ airlock._row_json('failure', airlock._data_types(columns), cells) }}
{% endmacro %}
