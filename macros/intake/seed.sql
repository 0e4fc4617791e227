{# Loads a seed that has a contract by column name and strictly typed. Other seeds load as dbt loads them. #}
{% materialization seed, default %}
    {% set seed = graph.nodes[model.unique_id] %}
    {% set existing = load_cached_relation(this) %}
    {% set is_plain_text = airlock._is_own_seed(seed) and not airlock._trusts_stock_seeds() %}
    {% if not airlock._is_loaded_seed(seed) and not is_plain_text %}
        {{ return(dbt.materialization_seed_default()) }}
    {% endif %}
    {% if not airlock._has_plugin() %}
        {{ exceptions.raise_compiler_error(airlock._plugin_message()) }}
    {% endif %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {% if pre_hooks | selectattr('transaction') | list %}
        {{ run_hooks(pre_hooks, inside_transaction=true) }}
        {{ adapter.commit() }}
    {% endif %}
    {% set loaded = airlock._ask_plugin('load', dict(airlock._load_request(seed), from_scratch=should_full_refresh(), as_text=is_plain_text)) %}
    {% if 'error' in loaded %}
        {{ exceptions.raise_compiler_error(loaded.error) }}
    {% endif %}
    {% set relation = this.incorporate(type=loaded.result.type) %}
    {% if existing %}
        {% do adapter.cache_dropped(existing) %}
    {% endif %}
    {% do store_result('agate_table', response='OK', agate_table=run_query('select 1 as loaded')) %}
    {% call noop_statement('main', 'LOAD ' ~ loaded.result.rows, 'LOAD', loaded.result.rows) %}
        -- Loaded by dbt-airlock.
    {% endcall %}
    {% do airlock._begin() %}
    {% do persist_docs(relation, model) %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {{ adapter.commit() }}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{# A baseline or the waivers, which Airlock wrote itself. #}
{% macro _is_own_seed(node) %}
    {{ return('baseline' in airlock._settings(node) or node.name == 'airlock_waivers') }}
{% endmacro %}
