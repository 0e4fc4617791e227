{# A seed is Airlock's to load once anything says so: a seed loaded by dbt has already lost values. #}
{% macro _is_loaded_seed(node) %}
    {% if node.resource_type != 'seed' or airlock._is_own_seed(node) %}
        {{ return(false) }}
    {% endif %}
    {{ return('airlock' in node.config.meta or node.name in airlock._other_files()
        or airlock._rules_on(node) | selectattr('settings.by_kind') | list | length > 0) }}
{% endmacro %}

{# A baseline, learnt bands, the waivers or the dismissals, which Airlock wrote itself. #}
{% macro _is_own_seed(node) %}
    {{ return('baseline' in node.settings or 'learnt_from' in node.settings
        or node.name in ('airlock_waivers', 'airlock_dismissals')) }}
{% endmacro %}

{% macro _load_request(seed) %}
    {% set columns = [] %}
    {% for column in seed.columns.values() %}
        {% do columns.append({'name': column.name, 'data_type': column.data_type, 'settings': airlock._settings(column)}) %}
    {% endfor %}
    {% set other_files, rules, dismissals = airlock._other_files(), airlock._rules_on(seed), airlock._dismissals_on(seed) %}
    {{ return({
        'database': seed.database,
        'schema_name': seed.schema,
        'name': seed.alias,
        'settings': seed.settings,
        'columns': columns,
        'contract_path': (seed.patch_path or seed.original_file_path).split('://') | last,
        'own_file': airlock._path_of(seed),
        'other_files': (other_files[seed.name] or []) if seed.name in other_files else none,
        'rival_files': airlock._files_of_other_seeds(seed),
        'key_actions': rules | selectattr('settings.key') | map(attribute='on_fail') | list,
        'dismissed': zip(dismissals | map(attribute='batch'), dismissals | map(attribute='content')) | map('list') | list,
        'taught_until': rules | selectattr('settings.taught_until') | map(attribute='settings.taught_until') | list,
    }) }}
{% endmacro %}

{# By the ledger, the files of a seed that readers have rows of, and those that were left out as copies. #}
{% macro _delivered_of(seed) %}
    {% set ledger = airlock._ledger_if_any(needing='files') %}
    {% if not ledger %}
        {{ return([]) }}
    {% endif %}
    {% set query %}
        select distinct file, sha256, profile, case when fate = 'copy' then 1 else 0 end as is_copy
        from ({{ airlock._delivered_files(ledger, '1 = 1') }}) as delivered
        where seed = {{ airlock.literal(seed.name) }} and (passed > 0 or fate = 'copy')
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}

{# The datasets whose deliveries say the same, also to a new warehouse. #}
{% macro _delivered_datasets(seed) %}
    {% set has_deliveries = airlock._delivers_files() and not airlock._compiles_checks() %}
    {{ return(airlock._memberships_of([seed.unique_id], airlock._memberships()) | list if has_deliveries else []) }}
{% endmacro %}

{# One of the tables beside a loaded seed: `files`, `findings`, `cells` or `rows`. #}
{% macro _beside(seed, what) %}
    {{ return(api.Relation.create(seed.database, seed.schema, seed.alias ~ '__' ~ what)) }}
{% endmacro %}

{# What follows the name of a seed that should have been Airlock's to load. #}
{% macro _shim_message() %}
    {{ return("was loaded by dbt's own seed loader, which changes values. dbt ignores a package's loader "
        ~ 'until the project hands over to it. Put this in macros/airlock.sql: {% materialization seed, default %}'
        ~ '{{ return(airlock.materialization_seed_default()) }}{% endmaterialization %}') }}
{% endmacro %}

{# The seed that a shape rule is on. #}
{% macro _loaded_subject(model) %}
    {% set seed = airlock._subject() %}
    {% if seed.resource_type != 'seed' %}
        {% do airlock._refuse('This rule judges the files of a seed. On a model or source, use has_columns.') %}
    {% elif config.get('where') %}
        {% do airlock._refuse('This rule judges whole files, and takes no `where`.') %}
    {% elif airlock._runs_rules() and '_row_id' not in airlock._column_names(model) %}
        {% do airlock._refuse(seed.name ~ ' ' ~ airlock._shim_message()) %}
    {% endif %}
    {{ return(seed) }}
{% endmacro %}
