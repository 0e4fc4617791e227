{# A table cannot be published under its name, or the name is not this target's to use. #}

{% macro _stop_for_ephemeral_tables() %}
    {% set query %}
        select name as subject, null as item, null as detail
        from nodes
        where is_published and materialized = 'ephemeral'
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s is ephemeral, so there is no table to publish.'}) }}
{% endmacro %}

{% macro _stop_for_building_among_published() %}
    {% set query %}
        select name as subject, null as item, null as detail
        from nodes
        where is_published and materialized <> 'ephemeral'
            and schema_name = {{ airlock.literal(airlock._published('any').schema) }}
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s is built in the published schema, before its rules run. Give it another.'}) }}
{% endmacro %}

{% macro _stop_for_shared_names(dataset) %}
    {% set schema, rivals = airlock._published('any').schema, [] %}
    {% for table in dataset.tables %}
        {% for other in dataset.tables if other.unique_id != table.unique_id
               and other.place | lower == table.place | lower %}
            {% do rivals.append([table.name, other.name, table.place]) %}
        {% endfor %}
        {% for (name, alias), place in dataset.places.items() if name != dataset.name
               and place | lower == table.place | lower %}
            {% do rivals.append([table.name, '%s of the dataset %s' % (alias, name), table.place]) %}
        {% endfor %}
        {% for node in airlock._tables_where('alias', [table.place | lower])
               if node.unique_id != table.unique_id and node.schema == schema and not node.is_ephemeral %}
            {% do rivals.append([table.name, node.name, table.place]) %}
        {% endfor %}
    {% endfor %}
    {% set query %}
        {{ airlock._text_rows(['subject', 'item', 'detail'], rivals) }}
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s and %(items)s both want the name %(detail)s in the published schema. Rename one.'}) }}
{% endmacro %}

{% macro _stop_for_taken_names(dataset) %}
    {% set schema = airlock._published('any').schema | replace('%', '%%') %}
    {% set query %}
        select name as subject, null as item, kind as detail
        from ({{ airlock._occupants(dataset.ledger, dataset.tables | map(attribute='place')) }}) as occupants
        where not is_own
    {% endset %}
    {{ return({'query': query, 'sentence':
        schema ~ '.%(subject)s is a %(detail)s that Airlock did not publish, so it is left alone. '
        ~ 'Rename or drop it, or give the model another alias.'}) }}
{% endmacro %}

{# Some schema macros give every target the same published schema. #}
{% macro _stop_for_other_targets(dataset) %}
    {% set places = dataset.tables | map(attribute='place') | map('lower') | select('in', airlock._published_relations()) %}
    {% set query %}
        select null as subject, standing.table_name as item, standing.target_schema as detail
        from ({{ airlock._standing_publications(dataset.ledger) }}) as standing
        where standing.target_schema <> {{ airlock.literal(target.schema) }}
            and lower(standing.table_name) in ({{ airlock.literals([''] + places | list) }})
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(items)s was published from the schema %(detail)s, by another target. Have generate_schema_name give each '
        ~ 'target schemas of its own. If this target has moved, drop the published table.'}) }}
{% endmacro %}
