{# The account of rows, table by table, for those that this run built or judged. #}
{% macro _steps(dataset) %}
    {% set judged = dataset.rules | selectattr('has_looked') | map(attribute='subject_id') | list %}
    {% set steps = [] %}
    {% for node in dataset.nodes if not node.is_ephemeral and (node.was_built or node.unique_id in judged) %}
        {% set wanted = node.settings.counts if node.settings.get('counts') is mapping else {} %}
        {% set may_fail = wanted or airlock._may_fail_to_read(node) or node.guards | rejectattr('rule_type') | list %}
        {# Finding its dismissed batches reads the table too. #}
        {% set counted = airlock._first_row('select max(%s) from %s as failure' % (airlock._whole_row(
            node, airlock._columns(node.relation_name)), node.relation_name), true) if node.dismissals and may_fail else {} %}
        {% set counted = counted if 'error' in counted else airlock._first_row(airlock._counting(node, wanted), may_fail) %}
        {% do node.update(is_unreadable='error' in counted) %}
        {% set figures = counted.get('result', [none] * 4) %}
        {% do node.update(superseded=[] if node.is_unreadable else airlock._superseded_batches(node)) %}
        {% do steps.append({
            'name': node.name, 'id': node.unique_id, 'rows': figures[0], 'held': figures[1], 'set_aside': figures[2],
            'superseded': figures[3], 'kept': figures[0] - figures[1:4] | sum if 'result' in counted else none,
            'counts': dict(zip(wanted, figures[4:])),
            'error': airlock._cause(counted.error) if 'error' in counted else none}) %}
    {% endfor %}
    {{ return(steps) }}
{% endmacro %}

{# A query for rows; those held, set aside and superseded, each row once; and the counts that the YAML asks for.
   A deletion counts as superseded. #}
{% macro _counting(node, wanted) %}
    {% set out = airlock._kept_out_in_this_run(node, 'counted') %}
    select
        count(*),
        count(case when {{ out.held }} and not {{ out.superseded }} then 1 end),
        count(case when {{ out.set_aside }} and not {{ out.held }} and not {{ out.superseded }} then 1 end),
        count(case when {{ out.superseded }} or ({{ out.deletion }} and not {{ out.held }} and not {{ out.set_aside }}) then 1 end)
        {%- for condition in wanted.values() %},
        count(case when {{ condition }}
            then 1 end)
        {%- endfor %}
        {#- A held batch is copied whole, so a view that cannot give all of its values must show that here. #}
        {%- if airlock._may_fail_to_read(node) and airlock._may_hold_batches(node) %}
            {%- for name in airlock._column_names(airlock._rows_of(node)) %}, count({{ airlock.column(name) }}){% endfor %}
        {%- endif %}
    from {{ airlock._as(airlock._rows_of(node), 'counted') }}
{% endmacro %}

{# The files of a seed that later ones have wholly replaced. #}
{% macro _superseded_batches(node) %}
    {% set mode = airlock._mode_of(node) %}
    {% if mode not in ('snapshot', 'upsert') or '_row_id' not in airlock._column_names(node.relation_name) %}
        {{ return([]) }}
    {% endif %}
    {{ return(airlock._fetch(airlock._superseded_query(node)) | map('first') | sort(case_sensitive=true)) }}
{% endmacro %}

{% macro _superseded_query(node) %}
    select _batch from (
        select _batch, case when {{ airlock._kept_out_in_this_run(node, 'counted').superseded }} then 1 else 0 end as is_out
        from {{ node.relation_name if airlock._mode_of(node) == 'upsert'
            else '(select file as _batch from %s)' % airlock._beside(node, 'files') }} as counted
    ) as marked
    group by _batch
    having min(is_out) = 1
{% endmacro %}

{% macro _may_hold_batches(node) %}
    {{ return('hold_batch' in node.guards | selectattr('has_looked') | sum(attribute='actions', start=[])) }}
{% endmacro %}

{# As `_kept_out`, by those of a node's rules that have found something in this run and say which rows. #}
{% macro _kept_out_in_this_run(node, alias) %}
    {% set guards = node.guards | selectattr('has_looked') | selectattr('failures') | list %}
    {% set columns = airlock._columns(airlock._rows_of(node)) if guards or airlock._mode_of(node) != 'append' else {} %}
    {% set usable = [] %}
    {% for rule in guards if rule.rule_type or not airlock._lacking_columns(rule, node, columns) %}
        {% do usable.append(rule) %}
    {% endfor %}
    {{ return(airlock._kept_out(node, usable, alias, columns)) }}
{% endmacro %}

{% macro _recording_steps(dataset, steps) %}
    {% set rows = [] %}
    {% for step in steps %}
        {% do rows.append([step.id, step.name, step.rows, step.held, step.set_aside, step.superseded, step.error]) %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'steps', rows)) }}
{% endmacro %}
