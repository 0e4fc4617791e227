{# A seed is Airlock's to load once anything says so: a seed loaded by dbt has already lost values. #}
{% macro _is_loaded_seed(node) %}
    {% if node.resource_type != 'seed' or 'baseline' in airlock._settings(node) %}
        {{ return(false) }}
    {% elif 'airlock' in node.config.meta or node.name in airlock._other_files() %}
        {{ return(true) }}
    {% endif %}
    {% for rule in airlock._rules_on(node) if airlock._rule_type(rule) in ('matches_header', 'parses') %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{% macro _was_loaded(node, outcomes) %}
    {{ return(airlock._was_built(node, outcomes) and not airlock._is_own_seed(node)
              and outcomes[node.unique_id].adapter_response.get('code') == 'LOAD') }}
{% endmacro %}

{% macro _other_files() %}
    {% set files = var('airlock_files', {}) %}
    {{ return(files if files is mapping else {files | string: none}) }}
{% endmacro %}

{% macro _load_request(seed) %}
    {% set columns = [] %}
    {% for column in seed.columns.values() %}
        {% set settings = airlock._settings({'config': column.config or {}, 'meta': column.meta}) %}
        {% do columns.append({'name': column.name, 'data_type': column.data_type, 'settings': settings}) %}
    {% endfor %}
    {{ return({
        'database': seed.database,
        'schema': seed.schema,
        'name': seed.alias,
        'settings': airlock._settings(seed),
        'columns': columns,
        'contract_path': (seed.patch_path or seed.original_file_path).split('://') | last,
        'own_file': seed.root_path ~ '/' ~ seed.original_file_path,
        'other_files': (airlock._other_files()[seed.name] or []) if seed.name in airlock._other_files() else none,
    }) }}
{% endmacro %}

{# One of the tables beside a loaded seed: `files`, `findings` or `cells`. #}
{% macro _beside(seed, what) %}
    {{ return(api.Relation.create(seed.database, seed.schema, seed.alias ~ '__' ~ what)) }}
{% endmacro %}

{% macro _shim_message(seed) %}
    {{ return(seed.name ~ " was loaded by dbt's own seed loader, which changes values. dbt ignores a package's loader "
        ~ 'until the project hands over to it. Put this in macros/airlock.sql: {% materialization seed, default %}'
        ~ '{{ return(airlock.materialization_seed_default()) }}{% endmaterialization %}') }}
{% endmacro %}

{# The seed that a shape rule is on. #}
{% macro _loaded_subject(model) %}
    {% set seed = airlock._subject() %}
    {% set columns = airlock._columns(model) %}
    {% if seed.resource_type != 'seed' %}
        {{ exceptions.raise_compiler_error('This rule judges the files of a seed. On a model or source, use has_columns.') }}
    {% elif config.get('where') %}
        {{ exceptions.raise_compiler_error('This rule judges whole files, and takes no `where`.') }}
    {% elif columns and '_row_id' not in columns and flags.WHICH in ('build', 'test') %}
        {{ exceptions.raise_compiler_error(airlock._shim_message(seed)) }}
    {% endif %}
    {{ return(seed) }}
{% endmacro %}

{# Whether a row's cell in any of `names` is empty only because its file could not give a value, which
   `parses` or `matches_header` reports and keeps out. Where they only warn or are waived, the cell is plainly missing. #}
{% macro _is_unreadable(names) %}
    {% set seed = airlock._subject() if execute else none %}
    {% if not seed or not airlock._is_loaded_seed(seed) %}
        {{ return('1 = 0') }}
    {% endif %}
    {% set kinds, released = [''], [''] %}
    {% for rule in airlock._rules_on(seed) %}
        {% for kind, action in airlock._settings(rule).get('by_kind', {}).items() if action not in ('warn', 'pass') %}
            {% do kinds.append(kind) %}
            {% do released.extend(airlock._waivers_for(rule) | map(attribute='batch')) %}
        {% endfor %}
    {% endfor %}
    {% set wanted = 'lower(column_name) in (' ~ airlock.literals([''] + names | map('lower') | list) ~ ')' %}
    (_batch not in ({{ airlock.literals(released | unique(case_sensitive=true)) }}) and (
        _row_id in (
            select row_id from {{ airlock._beside(seed, 'cells') }}
            where kind in ({{ airlock.literals(kinds) }}) and (column_name is null or {{ wanted }})
        )
        or {{ airlock._file_of('_row_id') }} in (
            select file from {{ airlock._beside(seed, 'findings') }}
            where kind in ({{ airlock.literals(kinds) }}) and row_id is null and {{ wanted }}
        )
    ))
{% endmacro %}
