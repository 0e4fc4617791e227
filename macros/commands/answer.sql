{# The door through which the `airlock` command asks the package, by `dbt run-operation`. #}
{% macro _answer(questions) %}
    {% do airlock._meet_the_store() %}
    {% set answers = [] %}
    {% for name, arguments in questions %}
        {% do answers.append(airlock[name](*arguments)) %}
    {% endfor %}
    {% do airlock._reply(answers) %}
{% endmacro %}

{% macro _dataset_names() %}
    {{ return(airlock._outline().published | sort) }}
{% endmacro %}

{% macro _dataset_named(name) %}
    {% set members = airlock._memberships() %}
    {% if name is none or name not in members %}
        {% do airlock._refuse('There is no dataset %r. The datasets are: %s.'
            % (name, members | select | join(', '))) %}
    {% endif %}
    {{ return(airlock._dataset(name, members[name])) }}
{% endmacro %}

{% macro _loaded_seed_names() %}
    {% set names = [] %}
    {% for seed in airlock._tables_where('resource_type', ['seed']) if airlock._is_loaded_seed(seed) %}
        {% do names.append(seed.name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# What a scratch copy needs from another engine: the sources of all datasets and rules, or what learning one table
   takes. Those of its models that no files go into are copied as they are, since their SQL may be the engine's own. #}
{% macro _tables_to_fetch(table) %}
    {% set fetched, to_build = {}, [] %}
    {% for id in (airlock._read_to_learn(table) if table else []) %}
        {% set node = airlock._node(id) %}
        {% if node.resource_type in ('model', 'snapshot') and not node.is_ephemeral and not airlock._loaded_seeds_of(node) %}
            {% do fetched.update({id: node}) %}
        {% else %}
            {% do to_build.append(id) %}
        {% endif %}
    {% endfor %}
    {% set members = to_build if table else airlock._memberships().values() | map('list') | sum(start=[]) %}
    {% for id in airlock._lineage(members) if id.startswith('source.') %}
        {% do fetched.update({id: airlock._node(id)}) %}
    {% endfor %}
    {% set tables = [] %}
    {% for node in fetched.values() | unique(true, attribute='relation_name') %}
        {% do tables.append({'id': node.unique_id, 'rows': airlock._rows_of(node), 'schema_name': node.schema,
            'name': node.alias, 'types': airlock._data_types(airlock._columns(node.relation_name))}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}
