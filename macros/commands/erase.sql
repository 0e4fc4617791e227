{# Where a dataset's rows may be, for `airlock erase`. A dataset that shares a loaded seed or a published table has the
   same rows, and so is taken in. `dbt_airlock.erasure.scope` has the same shape as types. #}
{% macro _erasure_scope(dataset_name) %}
    {% set ledger = airlock._ledger_for_upkeep(dataset_name) %}
    {% set members = airlock._memberships() %}
    {% set asked = airlock._dataset_named(dataset_name) %}
    {% set shared = asked.nodes | selectattr('is_loaded') | list + asked.tables %}
    {% set names, nodes = [], {} %}
    {% for name, ids in members.items()
           if name == dataset_name or (name and shared | selectattr('unique_id', 'in', ids) | list) %}
        {% do names.append(name) %}
        {% set dataset = airlock._dataset(name, ids) %}
        {% do nodes.update(zip(dataset.nodes | map(attribute='unique_id'), dataset.nodes)) %}
        {% do nodes.update(dataset.by_id) %}
    {% endfor %}

    {% set scope = {'datasets': names, 'seeds': [], 'unloaded': [], 'tables': [], 'published': [], 'lasting': [], 'stored_failures': [],
                    'published_models': [], 'sources': [], 'ledger_places': {}, 'layouts': [], 'staged': [],
                    'project': airlock._places_of_tables(), 'lineage': {}} %}
    {% for node in nodes.values() if not node.is_ephemeral and not airlock._is_own_seed(node) %}
        {% set place = {'schema_name': node.schema, 'name': node.alias} %}
        {% set above = airlock._loaded_seeds_of(node) | map(attribute='name') | list %}
        {% do scope.lineage.update({node.name: above, node.alias or node.name: above}) %}
        {% do scope.lasting.extend([place] if airlock._keeps_history(node) else []) %}
        {% do scope.layouts.extend([airlock._layout_start(node)] if node.guards else []) %}
        {% do scope.published_models.extend([node.name] if node.settings.get('publish') else []) %}
        {% if node.is_loaded %}
            {% do scope.seeds.append(airlock._load_request(node)) %}
            {% do scope.unloaded.extend([] if airlock._is_there(airlock._survey(), node) else [node.name]) %}
        {% elif node.resource_type == 'source' or node.config.materialized == 'external' %}
            {% do scope.sources.append(node.name) %}
        {% elif node.resource_type == 'test' %}
            {% do scope.stored_failures.append(place) %}
        {% else %}
            {% do scope.tables.append(place) %}
        {% endif %}
    {% endfor %}
    {% for (name,) in airlock._fetch('select table_name from (%s) as standing where dataset in (%s)'
           % (airlock._standing_publications(ledger), airlock.literals(names))) %}
        {% do scope.published.append({'schema_name': airlock._published(name).schema, 'name': name}) %}
    {% endfor %}
    {% for (name, _), place in airlock._places(ledger).items() if name in names %}
        {% do scope.staged.append({'schema_name': airlock._staged(place).schema, 'name': airlock._staged(place).identifier}) %}
    {% endfor %}
    {% for name in airlock._ledger_tables() %}
        {% do scope.ledger_places.update({name: {'schema_name': ledger[name].schema, 'name': ledger[name].identifier}}) %}
    {% endfor %}
    {% set past_rules = 'select distinct rule from %s where dataset in (%s)' % (ledger.results, airlock.literals(names)) %}
    {% do scope.update(past_rules=airlock._fetch(past_rules) | map('first') | list) %}
    {% do airlock._keep_histories(names, ledger) %}
    {% do airlock._let_other_builds_in() %}
    {{ return(scope) }}
{% endmacro %}

{# Of every model, seed, snapshot and source of the project. #}
{% macro _places_of_tables() %}
    {% set places = [] %}
    {% for node in airlock._tables_where() + airlock._manifest().sources.values() | list %}
        {% do places.append({'schema_name': node.schema, 'name': node.alias or node.identifier}) %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}
