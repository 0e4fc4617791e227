{# A table cannot be published under its name, or the name is not this target's to use. #}

{% macro _stop_for_ephemeral_tables(gate) %}
    {% call airlock._reason(gate, '%(subject)s is ephemeral, so there is no table to publish.', when='dataset') %}
        select name as subject, null as item, null as detail
        from nodes
        where is_published and materialized = 'ephemeral'
    {% endcall %}
{% endmacro %}

{% macro _stop_for_built_among_published(gate) %}
    {% call airlock._reason(gate,
        '%(subject)s is built in the published schema, before its rules run. Give it another.', when='dataset') %}
        select name as subject, null as item, null as detail
        from nodes
        where is_published and materialized <> 'ephemeral'
            and schema_name = {{ airlock.literal(airlock._schema_for('published')) }}
    {% endcall %}
{% endmacro %}

{% macro _stop_for_shared_names(gate) %}
    {% call airlock._reason(gate, '%(subject)s and %(items)s both want the name %(detail)s in the published schema. Rename one.',
        when='dataset') %}
        {% set dataset, schema, wanted = gate.dataset, airlock._schema_for('published'), [] %}
        {% for table in dataset.tables %}
            {% do wanted.append([table.unique_id, table.name, table.place, 'own']) %}
        {% endfor %}
        {% for (name, alias), place in dataset.places.items() if name != dataset.name %}
            {% do wanted.append(['', '%s of the dataset %s' % (alias, name), place, 'other']) %}
        {% endfor %}
        {% for node in airlock._tables_where('schema', [schema | lower]) if not node.is_ephemeral %}
            {% do wanted.append([node.unique_id, node.name, node.alias, 'other']) %}
        {% endfor %}
        {% set claims = airlock._text_rows(['id', 'name', 'place', 'whose'], wanted) %}
        select own.name as subject, rival.name as item, own.place as detail
        from ({{ claims }}) as own
        inner join ({{ claims }}) as rival on lower(own.place) = lower(rival.place) and own.id <> rival.id
        where own.whose = 'own'
    {% endcall %}
{% endmacro %}

{% macro _stop_for_taken_names(gate) %}
    {% call airlock._reason(gate, airlock._schema_for('published') | replace('%', '%%')
        ~ '.%(subject)s is a %(detail)s that Airlock did not publish, so it is left alone. '
        ~ 'Rename or drop it, or give the model another alias.', when='publishing') %}
        select name as subject, null as item, kind as detail
        from ({{ airlock._occupants(gate.dataset.ledger, gate.dataset.tables | map(attribute='place')) }}) as occupants
        where not is_own
    {% endcall %}
{% endmacro %}

{# Some schema macros give every target the same published schema. #}
{% macro _stop_for_other_targets(gate) %}
    {% call airlock._reason(gate, '%(items)s was published from the schema %(detail)s, by another target. Have '
        ~ 'generate_schema_name give each target schemas of its own. If this target has moved, drop the published table.',
        when='publishing') %}
        {% set places = gate.dataset.tables | map(attribute='place') | map('lower') | select('in', airlock._published_relations()) %}
        select null as subject, standing.table_name as item, standing.target_schema as detail
        from ({{ airlock._standing_publications(gate.dataset.ledger) }}) as standing
        where standing.target_schema <> {{ airlock.literal(target.schema) }}
            and lower(standing.table_name) in ({{ airlock.literals([''] + places | list) }})
    {% endcall %}
{% endmacro %}
