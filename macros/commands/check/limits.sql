{# Those of the gate's reasons to stop that a single file can give. #}

{# In place of the ledger they read tables that the check fills: `files`, `batches`, `steps` and `tables` from each
   node's queries, and `delivered` from the manifest. #}
{% macro _checked_limits(dataset) %}
    {% set reasons = airlock._reasons(dataset, is_check=true,
        given={'losses': 'select * from _airlock_check.tables', 'overwritten': 'select * from _airlock_check.overwritten'}) %}
    {# Any other batch was released, or it would not have been published. #}
    {% set own = 'select unnest([batch, file]) from _airlock_check.failures where is_own' %}
    {% set waivers = [] %}
    {% for waiver in airlock._decisions_on(dataset, 'waivers') %}
        {% do waivers.append([waiver.batch, waiver.rule, waiver.content]) %}
    {% endfor %}
    {% set names = dataset.nodes | map(attribute='name') | list %}
    {% set query %}
        with
            nodes as ({{ airlock._checked_node_rows(dataset) }}),
            results as ({{ airlock._text_rows(['rule_id', 'action'],
                zip(dataset.rules | map(attribute='unique_id'), dataset.rules | map(attribute='on_fail')) | list) }}),
            waivers as ({{ airlock._text_rows(['batch', 'name', 'content'], waivers) }}),
            steps as (select * from _airlock_check.steps where table_name in ({{ airlock.literals(names) }})),
            quarantine as (select * from _airlock_check.failures where table_name in ({{ airlock.literals(names) }})),
            {% for name in ('files', 'batches', 'delivered') %}
            {{ name }} as (select * from _airlock_check.{{ name }}){{ ',' if not loop.last }}
            {% endfor %}

        {% for reason in reasons %}
        select {{ airlock.literal(reason.sentence) }} as sentence, {{ airlock._text('subject') }} as subject,
            {{ airlock._text('item') }} as item, {{ airlock._text('detail') }} as detail
        from ({{ reason.query }}) as found
        where {{ 'item in (%s)' % own if reason.limit == 'max_set_aside' else 'true' }}
        {% if reason.limit %}
            {# As `_after_waivers` matches them. #}
            and not exists (
                select 1 from waivers
                where waivers.batch = coalesce(found.item, '') and waivers.name = {{ airlock.literal(reason.limit) }}
                    and waivers.content = md5(md5({{ reason.terms }})
                        || coalesce((select string_agg(sha256, '') from files where file = found.item), ''))
            )
        {% endif %}
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {{ return(query) }}
{% endmacro %}

{% macro _checked_step(node) %}
    select {{ airlock.literal(node.name) }} as table_name, row_count, set_aside, superseded
    from ({{ airlock._counting(node, {}) }}) as figures (row_count, held, set_aside, superseded)
{% endmacro %}

{% macro _checked_node_rows(dataset) %}
    {% set rows = [] %}
    {% for node in dataset.nodes + dataset.rules %}
        {% set is_published = node.unique_id in dataset.tables | map(attribute='unique_id') %}
        {% do rows.append([node.unique_id, node.name, node.is_loaded, 'files' in node.settings, is_published,
            node.get('subject_id'), node.get('rule_type'), airlock._mode_of(node),
            airlock._max_shrink(node) if node.is_loaded or is_published else none]) %}
    {% endfor %}
    {% set flags = ['is_loaded', 'has_files', 'is_published'] %}
    select * replace (
        {% for name in flags %}cast({{ name }} as boolean) as {{ name }}, {% endfor %}
        cast(max_shrink as double) as max_shrink
    )
    from ({{ airlock._text_rows(['node_id', 'name'] + flags + ['subject_id', 'rule_type', 'mode', 'max_shrink'], rows) }})
{% endmacro %}

{# [name, sentence] for each seed whose files could pass unseen. #}
{% macro _unguarded_in_words(whole) %}
    {% set gate = {'conditions': {'dataset': true}, 'reasons': []} %}
    {% do airlock._stop_for_unguarded_seeds(gate) %}
    {% set reason, found = gate.reasons[0], [] %}
    {% for row in airlock._records('with nodes as (%s) %s' % (airlock._checked_node_rows(whole), reason.query)) %}
        {% do found.append([row.subject, reason.sentence % row]) %}
    {% endfor %}
    {{ return(found | sort) }}
{% endmacro %}
