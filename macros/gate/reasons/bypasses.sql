{# Rows that a rule keeps out could still reach a published table. #}

{% macro _stop_for_published_unfiltered(gate) %}
    {% call airlock._reason(gate, "%(subject)s is published as it stands, which bypasses %(items)s. "
        ~ "Publish a model that selects airlock.passed(ref('%(subject)s')).", when='dataset') %}
        select guarded.name as subject, guards.name as item, null as detail
        from nodes as guarded
        inner join ({{ airlock._what_keeps_rows_out() }}) as guards on guarded.node_id = guards.subject_id
        where guarded.is_published
    {% endcall %}
{% endmacro %}

{% macro _stop_for_unfiltered_reads(gate) %}
    {% call airlock._reason(gate,
        '%(subject)s reads %(detail)s directly, which bypasses %(items)s. Read it through airlock.passed().',
        when='dataset') %}
        select reader as subject, guard as item, guarded as detail
        from ({{ airlock._guarded_reads() }}) as guarded_reads
        where reads_unfiltered
    {% endcall %}
{% endmacro %}

{# However the model came by them, and whatever its SQL looks like. #}
{% macro _stop_for_leaked_rows(gate) %}
    {% call airlock._reason(gate,
        '%(subject)s has rows that were kept out of %(detail)s, which bypasses %(items)s. '
        ~ 'Read that table only through airlock.passed().', when='dataset') %}
        select reader as subject, guard as item, guarded as detail
        from ({{ airlock._guarded_reads() }}) as guarded_reads
        where leaked_rows > 0 and not reads_unfiltered
    {% endcall %}
{% endmacro %}

{# Each node that was built, with each rule upstream of it that keeps rows out. #}
{% macro _guarded_reads() %}
    select
        readers.name as reader, guarded.name as guarded, guards.name as guard,
        edges.reads_unfiltered, edges.leaked_rows
    from edges
    inner join nodes as readers on edges.node_id = readers.node_id
    inner join nodes as guarded on edges.parent_id = guarded.node_id
    inner join ({{ airlock._what_keeps_rows_out() }}) as guards on guarded.node_id = guards.subject_id
    where edges.node_id in (select node_id from builds where status = 'success')
{% endmacro %}

{% macro _what_keeps_rows_out() %}
    select subject_id, name from nodes where keeps_rows_out
    union all
    select node_id, 'a dismissal' from nodes where 'dismissal.' || node_id in (select rule_id from quarantine)
{% endmacro %}
