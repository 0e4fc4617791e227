{# Loads a seed that has a contract by column name and strictly typed. Other seeds load as dbt loads them. #}
{% materialization seed, default %}
    {% set seed = airlock._this_node() %}
    {% set existing = load_cached_relation(this) %}
    {% set is_plain_text = airlock._is_own_seed(seed) and not airlock._trusts_stock_seeds() %}
    {% if not airlock._is_loaded_seed(seed) and not is_plain_text %}
        {# dbt made the columns of a seed with no rows whole numbers, and would keep them so. #}
        {% if existing and airlock._is_own_seed(seed) and not airlock._fetch('select 1 from %s limit 1' % existing) %}
            {% do adapter.drop_relation(existing) %}
        {% endif %}
        {{ return(dbt.materialization_seed_default()) }}
    {% endif %}
    {% if not airlock._has_python() %}
        {% do airlock._refuse(airlock._how_to_get_python()) %}
    {% elif not is_plain_text %}
        {% do airlock._refuse_taken_side_tables(seed) %}
    {% endif %}

    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {% if pre_hooks | selectattr('transaction') | list %}
        {{ run_hooks(pre_hooks, inside_transaction=true) }}
        {{ adapter.commit() }}
    {% endif %}
    {% set loaded = airlock._ask_python('load', {
        'seed': airlock._load_request(seed), 'delivered': [] if is_plain_text else airlock._delivered_of(seed),
        'datasets': [] if is_plain_text else airlock._delivered_datasets(seed), 'forgotten': airlock._forgotten_files(),
        'forgotten_as_written': airlock._forgotten_as_written(),
        'seed_name': seed.name, 'from_scratch': should_full_refresh(), 'as_text': is_plain_text, 'models': airlock._places_of_views(),
        'without_files': airlock._compiles_checks()}) %}
    {% if 'error' in loaded %}
        {% do airlock._refuse(loaded.error) %}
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
    {% do apply_grants(relation, config.get('grants'), should_revoke=true) %}
    {% do persist_docs(relation, model) %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {{ adapter.commit() }}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{# The loader replaces the tables beside a seed, so each must be its own: no node's, and with the loader's columns. #}
{% macro _refuse_taken_side_tables(seed) %}
    {% set own_columns = {
        'files': ['file', 'origin', 'sha256', 'row_count', 'state'],
        'findings': ['file', 'kind', 'message', 'remedy', 'column_name', 'line', 'row_id'],
        'cells': ['row_id', 'file', 'line', 'column_name', 'kind', 'cause', 'value', 'problem'],
        'rows': ['_airlock_file', '_airlock_line', '_airlock_odd']} %}
    {% set existing = airlock._relations_beside(airlock._relation_of(seed)) %}
    {% for what, columns in own_columns.items() %}
        {% set table = airlock._beside(seed, what) %}
        {% set name = table.identifier | lower %}
        {% set is_a_nodes = airlock._tables_where('alias', [name]) | selectattr('schema', 'eq', seed.schema) | list %}
        {% if is_a_nodes or (name in existing and (
                existing[name] != 'table' or columns | reject('in', airlock._column_names(table)) | list)) %}
            {% do airlock._refuse('Loading %s needs the name %s, and something that Airlock did not make has it. '
                % (seed.name, airlock._as_typed(table)) ~ 'That is left alone: rename it, or the seed.') %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# The datasets whose deliveries say the same, also to a new warehouse. #}
{% macro _delivered_datasets(seed) %}
    {% set has_deliveries = airlock._delivers_files() and not airlock._compiles_checks() %}
    {{ return(airlock._memberships_of([seed.unique_id], airlock._memberships()) | list if has_deliveries else []) }}
{% endmacro %}
