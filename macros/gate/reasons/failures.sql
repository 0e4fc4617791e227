{# Something failed, or did not run. #}

{# Even a rule that only warns stops the dataset if it could not run. Its findings say the rest. #}
{% macro _stop_for_failed_rules(gate) %}
    {% call airlock._reason(gate, none) %}
        select results.rule_id as subject, null as item, null as detail
        from results
        inner join nodes on results.rule_id = nodes.node_id
        where results.status = 'fail' or (results.status = 'error' and nodes.must_run)
    {% endcall %}
{% endmacro %}

{% macro _stop_for_failed_builds(gate) %}
    {% call airlock._reason(gate, '%(subject)s could not be built: %(detail)s',
        summary="%(subject)s could not be built. dbt's output says why.") %}
        select name as subject, null as item, message as detail
        from builds
        where status in ('error', 'fail', 'partial success') and kind <> 'unit_test'
    {% endcall %}
{% endmacro %}

{% macro _stop_for_failed_unit_tests(gate) %}
    {% call airlock._reason(gate, 'the unit test %(subject)s failed.') %}
        select name as subject, null as item, null as detail
        from builds
        where status in ('error', 'fail') and kind = 'unit_test'
    {% endcall %}
{% endmacro %}

{# The last line of defence: each node was built, and each rule has looked. #}
{% macro _stop_for_skipped_nodes(gate) %}
    {% call airlock._reason(gate, 'dbt skipped %(items)s. See its messages above.',
        when='publishing', is_last_resort=true) %}
        select null as subject, name as item, null as detail
        from nodes
        where must_run
            and node_id not in (select node_id from builds where status = 'success')
            and node_id not in (select rule_id from results where status not in ('skipped', 'not_selected'))
    {% endcall %}
{% endmacro %}

{% macro _stop_for_no_rules(gate) %}
    {% call airlock._reason(gate,
        'it has no rules, and nothing unchecked is published. Add a rule to one of its tables.',
        when='publishing', is_last_resort=true) %}
        select null as subject, null as item, null as detail
        from (select count(*) as rules from results) as counted
        where rules = 0
    {% endcall %}
{% endmacro %}

{% macro _stop_for_changing_sources(gate) %}
    {% call airlock._reason(gate, 'the source %(subject)s changed during this run, so its tests may not have seen every row. '
        ~ 'Build again when it is loaded, or copy it to a table, and test that instead.', when='publishing') %}
        select null as subject, null as item, null as detail where 1 = 0
        {% for node in gate.dataset.nodes if gate.dataset.contents.get(node.relation_name) == 'changing' %}
        union all select {{ airlock.literal(node.source_name ~ '.' ~ node.name) }}, null, null
        {% endfor %}
    {% endcall %}
{% endmacro %}

{# Where no lock is sure: a build that began or ended during this one, or one that has not ended yet. #}
{% macro _stop_for_other_builds(gate) %}
    {% if not airlock._is_only_build() %}
        {% call airlock._reason(gate, 'another build has been at %(items)s during this one. Let it finish, and build again.',
            when='publishing') %}
            {{ airlock._nodes_of_other_builds(gate.dataset.ledger, gate.dataset.name) }}
        {% endcall %}
    {% endif %}
{% endmacro %}

{% macro _nodes_of_other_builds(ledger, dataset_name) %}
    select null as subject, nodes.name as item, null as detail
    from {{ ledger.starts }} as starts
    inner join nodes on starts.node_id = nodes.node_id and nodes.kind <> 'test'
    left join {{ ledger.ends }} as ends on starts.run_id = ends.run_id and starts.node_id = ends.node_id
    where starts.run_id <> {{ airlock.literal(invocation_id) }}
        and (
            coalesce(ends.tick, starts.tick) >= (
                select min(tick) from {{ ledger.starts }} where run_id = {{ airlock.literal(invocation_id) }}
            )
            or (
                {{ airlock._other_build_may_live() }}
                and ends.tick is null
                and not exists (
                    select 1 from {{ ledger.publications }} as later
                    where later.dataset = {{ airlock.literal(dataset_name) }} and later.recorded_at > starts.recorded_at
                )
            )
        )
{% endmacro %}

{% macro _stop_for_settings(gate) %}
    {% call airlock._reason(gate, '%(detail)s', when='dataset') %}
        {% set mistakes = airlock._setting_mistakes(gate.dataset, gate.readers.tables) %}
        select null as subject, null as item, detail
        from ({{ airlock._text_rows(['detail'], mistakes | batch(1) | list) }}) as mistakes
    {% endcall %}
{% endmacro %}
