{# Loads a seed that has a contract by column name and strictly typed. Other seeds load as dbt loads them. #}
{% materialization seed, default %}
    {% set seed = graph.nodes[model.unique_id] %}
    {% if not airlock._is_loaded_seed(seed) %}
        {{ return(dbt.materialization_seed_default()) }}
    {% endif %}
    {% if not airlock._has_plugin() %}
        {{ exceptions.raise_compiler_error(
            'Loading files needs the dbt-airlock Python package, and this in the target of profiles.yml: '
            ~ 'plugins: [{module: dbt_airlock.plugin}]') }}
    {% endif %}
    {% set relation = this.incorporate(type='table') %}
    {% set existing = load_cached_relation(this) %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% do airlock._execute(['drop view ' ~ existing if existing and existing.is_view else 'select 1']) %}
    {% set loaded = airlock._ask_plugin('load', airlock._load_request(seed)) %}
    {% if 'error' in loaded %}
        {{ exceptions.raise_compiler_error(loaded.error) }}
    {% endif %}
    {% do store_result('agate_table', response='OK', agate_table=run_query('select * from ' ~ relation ~ ' limit 0')) %}
    {% call noop_statement('main', 'LOAD ' ~ loaded.result, 'LOAD', loaded.result) %}
        -- Loaded by dbt_airlock.plugin.
    {% endcall %}
    {% do persist_docs(relation, model) %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {{ adapter.commit() }}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}
