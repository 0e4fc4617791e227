{# Something failed, or did not run. #}

{# Even a rule that only warns stops the dataset if it could not run. Its findings say the rest. #}
{% macro _stop_for_failed_rules() %}
    {% set query %}
        select results.rule_id as subject, null as item, null as detail
        from results
        inner join nodes on results.rule_id = nodes.node_id
        where results.status = 'fail' or (results.status = 'error' and nodes.must_run)
    {% endset %}
    {{ return({'query': query, 'sentence': none}) }}
{% endmacro %}

{% macro _stop_for_failed_builds() %}
    {% set query %}
        select name as subject, null as item, message as detail
        from builds
        where status in ('error', 'fail', 'partial success') and kind <> 'unit_test'
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s could not be built: %(detail)s'}) }}
{% endmacro %}

{% macro _stop_for_failed_unit_tests() %}
    {% set query %}
        select name as subject, null as item, null as detail
        from builds
        where status in ('error', 'fail') and kind = 'unit_test'
    {% endset %}
    {{ return({'query': query, 'sentence':
        'the unit test %(subject)s failed.'}) }}
{% endmacro %}

{# The last line of defence: each node was built, and each rule has looked. #}
{% macro _stop_for_skipped_nodes() %}
    {% set query %}
        select null as subject, name as item, null as detail
        from nodes
        where must_run
            and node_id not in (select node_id from builds where status = 'success')
            and node_id not in (select rule_id from results where status not in ('skipped', 'not_selected'))
    {% endset %}
    {{ return({'query': query, 'sentence':
        'dbt skipped %(items)s. See its messages above.'}) }}
{% endmacro %}

{% macro _stop_for_no_rules() %}
    {% set query %}
        select null as subject, null as item, null as detail
        from (select count(*) as rules from results) as counted
        where rules = 0
    {% endset %}
    {{ return({'query': query, 'sentence':
        'it has no rules, and nothing unchecked is published. Add a rule to one of its tables.'}) }}
{% endmacro %}

{% macro _stop_for_changing_sources(dataset) %}
    {% set rows = [] %}
    {% for node in dataset.nodes if dataset.contents.get(node.relation_name) == 'changing' %}
        {% do rows.append(['%s.%s' % (node.source_name, node.name), none, none]) %}
    {% endfor %}
    {{ return({'query': airlock._text_rows(['subject', 'item', 'detail'], rows), 'sentence':
        'the source %(subject)s changed during this run, so its tests may not have seen every row. '
        ~ 'Build again when it is loaded, or copy it to a table, and test that instead.'}) }}
{% endmacro %}

{# Where no lock is sure: a build that began or ended during this one, or one that has not ended yet. #}
{% macro _stop_for_other_builds(dataset) %}
    {% set ledger = dataset.ledger %}
    {% set query %}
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
                        where later.dataset = {{ airlock.literal(dataset.name) }} and later.recorded_at > starts.recorded_at
                    )
                )
            )
    {% endset %}
    {{ return({'query': query, 'sentence':
        'another build has been at %(items)s during this one. Let it finish, and build again.'}) }}
{% endmacro %}
