{# A dataset's baselines: each seed's name and file, and the nodes to build before it can be frozen. #}
{% macro _baselines_to_freeze(dataset_name) %}
    {% set rules = airlock._dataset_named(dataset_name).rules %}
    {% set free_rules = {} %}
    {% for rule in rules if not airlock._baselines_of([rule]) %}
        {% do free_rules.setdefault(rule.subject_id, []).append(rule.unique_id) %}
    {% endfor %}
    {% set baselines = [] %}
    {% for seed in airlock._baselines_of(rules) %}
        {% set declared = airlock._baseline_declaration(seed) %}
        {% set ids = [declared.trusted.unique_id] %}
        {% for wanted in declared.differences %}
            {% do ids.append(airlock._node_named(wanted.to).unique_id) %}
        {% endfor %}
        {% set needed = airlock._lineage(ids, free_rules) %}
        {% if seed.unique_id in needed %}
            {% do airlock._refuse(
                '%s is itself filtered by %s. Freeze a table from before its rules.' % (declared.of, seed.name)) %}
        {% endif %}
        {% set selectors = {} %}
        {% for id in needed %}
            {% do selectors.update({id: airlock._selector(airlock._node(id))}) %}
        {% endfor %}
        {% do baselines.append(
            {'name': seed.name, 'path': airlock._path_of(seed), 'needs': selectors, 'of': declared.trusted.name}) %}
    {% endfor %}
    {{ return(baselines) }}
{% endmacro %}

{# Why these nodes, as this target last built them, cannot be trusted; empty if they can. #}
{% macro _reasons_to_distrust(ids) %}
    {% set ledger = airlock._ledger_if_any(needing='ends') %}
    {% if not ledger %}
        {{ return(['Nothing has been built yet.']) }}
    {% endif %}
    {% set standing, reasons = airlock._as_it_stands(ledger, 'trusted', ids), [] %}
    {% for why, names in standing.stale.items() %}
        {% do reasons.append('%s %s.' % (names[0], why)) %}
    {% endfor %}
    {% for node in standing.nodes + standing.rules if node.status in ('error', 'fail') %}
        {% do reasons.append(node.name ~ ' failed.') %}
    {% endfor %}
    {{ return(reasons) }}
{% endmacro %}

{# A query for the rows that a baseline is frozen from. #}
{% macro _trusted_query(seed_name) %}
    {% set declared = airlock._baseline_settings(airlock._node_named(seed_name)) %}
    {{ return('select * from ' ~ airlock._trusted_rows(airlock._node_named(declared.of), declared.get('where'))) }}
{% endmacro %}
