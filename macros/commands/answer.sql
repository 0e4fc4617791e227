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

{# The sources that any dataset or rule depends on. #}
{% macro _sources_read() %}
    {% set sources = {} %}
    {% for id in airlock._lineage(airlock._memberships().values() | map('list') | sum(start=[]))
           if id.startswith('source.') %}
        {% set node = airlock._node(id) %}
        {% do sources.update({node.relation_name: {'relation': node.relation_name, 'schema_name': node.schema,
            'name': node.alias}}) %}
    {% endfor %}
    {{ return(sources.values() | list) }}
{% endmacro %}
