{# The door through which the `airlock` command asks the package, by `dbt run-operation`. #}
{% macro _answer(questions) %}
    {% set answers = [] %}
    {% for name, arguments in questions %}
        {% do answers.append(airlock[name](*arguments)) %}
    {% endfor %}
    {% do print('airlock answers: ' ~ tojson(answers)) %}
{% endmacro %}

{% macro _dataset_named(name) %}
    {% set datasets = airlock._datasets() | selectattr('name') | list %}
    {% for dataset in datasets if dataset.name == name %}
        {{ return(dataset) }}
    {% endfor %}
    {{ exceptions.raise_compiler_error('There is no dataset %r. The datasets are: %s.' % (name, datasets | map(attribute='name') | join(', '))) }}
{% endmacro %}

{# A dataset's baselines: each seed's name and file, and the nodes to build before it can be frozen. #}
{% macro _baselines_to_freeze(dataset_name) %}
    {% set baselines = [] %}
    {% for seed in airlock._baselines_of(airlock._dataset_named(dataset_name).rules) %}
        {% set declared = airlock._baseline_declaration(seed) %}
        {% set ids, free_rules = [declared.trusted.unique_id], {} %}
        {% for wanted in declared.differences %}
            {% do ids.append(airlock._node_named(wanted.to).unique_id) %}
        {% endfor %}
        {% for rule in airlock._dataset_named(dataset_name).rules if not airlock._baselines_of([rule]) %}
            {% do free_rules.setdefault(airlock._subject(rule).unique_id, []).append(rule.unique_id) %}
        {% endfor %}
        {% set needed = airlock._lineage(ids, free_rules) %}
        {% if seed.unique_id in needed %}
            {{ exceptions.raise_compiler_error('%s is itself filtered by %s. Freeze a table from before its rules.' % (declared.of, seed.name)) }}
        {% endif %}
        {% do baselines.append({'name': seed.name, 'path': seed.root_path ~ '/' ~ seed.original_file_path, 'select': airlock._selectors(needed)}) %}
    {% endfor %}
    {{ return(baselines) }}
{% endmacro %}

{% macro _selectors(ids) %}
    {% set selectors = [] %}
    {% for id in ids if id in graph.nodes %}
        {% do selectors.append('fqn:%s,resource_type:%s' % (graph.nodes[id].fqn | join('.'), graph.nodes[id].resource_type)) %}
    {% endfor %}
    {{ return(selectors) }}
{% endmacro %}

{# The rules that now hold batches, each with the content that it saw, and where the waivers seed is. #}
{% macro _open_holds(dataset_name) %}
    {% set package = airlock._dataset_named(dataset_name).tables[0].package_name %}
    {% set seed = graph.nodes.get('seed.%s.airlock_waivers' % package) %}
    {% set query %}
        select distinct held.batch, held.table_name, held.rule, holds.content
        from {{ airlock.audit_table('quarantine_open') }} as held
        left join {{ airlock.audit_table('holds') }} as holds
            on {{ airlock._same_key('held', 'holds', ['run_id', 'dataset', 'table_name', 'batch']) }}
        where held.dataset = {{ airlock.literal(dataset_name) }} and held.action = 'hold_batch'
        order by 1, 2, 3
    {% endset %}
    {% set holds = airlock._records(query) if load_relation(airlock.audit_table('holds')) else [] %}
    {{ return({'holds': holds, 'path': seed and seed.root_path ~ '/' ~ seed.original_file_path}) }}
{% endmacro %}
