{# The names of tables in the published schema. #}

{# {(dataset, alias in lower case): name} for every published table. It is the alias, unless several datasets want
   that: then it is DATASET__ALIAS. A table that is published keeps the name that its readers know. #}
{% macro _places(ledger) %}
    {% set known = {} %}
    {% for dataset, alias, name in (airlock._fetch('select dataset, lower(alias), table_name from (%s) as standing'
           % airlock._standing_publications(ledger)) if ledger else []) %}
        {% do known.update({(dataset, alias): name}) %}
    {% endfor %}
    {% set wanted = {} %}
    {% for node in airlock._published_nodes() %}
        {% for dataset in airlock._datasets_of(airlock._settings(node)) %}
            {% do wanted.setdefault(node.alias | lower, {}).update({dataset: node.alias}) %}
        {% endfor %}
    {% endfor %}
    {% set places = {} %}
    {% for key, aliases in wanted.items() %}
        {% for dataset, alias in aliases.items() %}
            {% set name = alias if aliases | length == 1 else airlock._prefixed(dataset, alias) %}
            {% set before = known.get((dataset, key), name) %}
            {% do places.update({(dataset, key): alias if before | lower == key else before}) %}
        {% endfor %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}

{% macro _give_places(dataset) %}
    {% do dataset.update(places=airlock._places(dataset.ledger)) %}
    {% for table in dataset.tables %}
        {% do table.update(place=dataset.places[(dataset.name, table.alias | lower)]) %}
    {% endfor %}
{% endmacro %}

{# PostgreSQL takes 63 bytes. #}
{% macro _prefixed(dataset, alias) %}
    {% set name = '%s__%s' % (dataset | replace('-', '_'), alias) %}
    {{ return(name if name | length <= 63 else '%s_%s' % (name[:54], local_md5(name)[:8])) }}
{% endmacro %}

{# The readers' table of a model, in the first of its datasets, shaped as a node. It may not exist yet. #}
{% macro _readers_copy(node) %}
    {% set key = (airlock._datasets_of(node.settings) | first | default(none), node.alias | lower) %}
    {% set relation = airlock._published(airlock._places(airlock._ledger_if_any('publications')).get(key, node.alias)) %}
    {{ return({'name': 'the published ' ~ node.name, 'resource_type': 'model', 'config': {'materialized': 'table'},
               'database': relation.database, 'schema': relation.schema, 'alias': relation.identifier,
               'relation_name': relation | string}) }}
{% endmacro %}

{# A published table as readers have it, for a model to select from. Under --defer it may be the deferred target's. #}
{% macro published(name, dataset=none) %}
    {% if not execute %}
        {{ return(airlock._published(name)) }}
    {% endif %}
    {% set ledger = airlock._ledger_if_any('publications') %}
    {% set places = airlock._places(ledger) %}
    {% set datasets = places | selectattr(1, 'eq', name | lower) | map('first') | list %}
    {% if not datasets or dataset not in datasets + [none] %}
        {% do airlock._refuse('There is no published table %r%s (%s).'
            % (name, ' in ' ~ dataset if dataset else '', airlock._nearest(name, places | map('last') | unique | list))) %}
    {% elif dataset is none and datasets | length > 1 %}
        {% do airlock._refuse("%s each have a %s. Name one: airlock.published('%s', dataset='%s')."
            % (datasets | join(' and '), name, name, datasets[0])) %}
    {% endif %}
    {% set dataset = dataset or datasets[0] %}
    {% set relation = airlock._published(places[(dataset, name | lower)]) %}
    {% set standing = airlock._standing_table(ledger, dataset, name)
        or airlock._standing_table(airlock._deferred_ledger(), dataset, name) %}
    {% if not standing and airlock._changes_the_warehouse() %}
        {% do airlock._refuse('%s has not been published yet. Build the dataset %s first, and then this model.'
            % (name, dataset)) %}
    {% elif standing and model.resource_type == 'model' and not airlock._holds_no_rows(model)
           and airlock._command() == 'build' %}
        {% for node in airlock._tables_where('alias', [name | lower]) if node.unique_id in airlock._selection()
               and node.settings %}
            {% do print('%s reads %s as readers have it now. Build it again for the version that this run publishes.'
                % (model.name, name)) %}
        {% endfor %}
    {% endif %}
    {{ return(standing or relation) }}
{% endmacro %}

{% macro _standing_table(ledger, dataset, alias) %}
    {% set query = 'select schema_name, table_name from (%s) as standing where dataset = %s and lower(alias) = %s' %}
    {% for schema, name in (airlock._fetch(query % (airlock._standing_publications(ledger), airlock.literal(dataset),
           airlock.literal(alias | lower))) if ledger else []) %}
        {{ return(ledger.publications.replace_path(schema=schema or airlock._schema_for('published'), identifier=name)) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
