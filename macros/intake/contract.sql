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
    {% set faults = airlock._reading_faults() %}
    {% if not faults %}
        {{ return('1 = 0') }}
    {% endif %}
    ({{ faults.is_unreleased }} and (
        _row_id in (select row_id {{ faults.of_rows }} and {{ airlock._is_fault_of(names) }})
        or {{ airlock._file_of('_row_id') }} in (select file {{ faults.of_files }} and {{ airlock._is_fault_of(names) }})
    ))
{% endmacro %}

{# The same for each of `names` apart: a condition by name, and the joins that they read. Subqueries for each
   column would be more than an engine can plan. #}
{% macro _each_is_unreadable(names) %}
    {% set faults, conditions, flags = airlock._reading_faults(), {}, [] %}
    {% for name in names %}
        {% set flag = '_airlock_fault_' ~ loop.index %}
        {% do flags.append('max(case when %s then 1 end) as %s' % (airlock._is_fault_of([name]), flag)) %}
        {% do conditions.update({name: '(%s and coalesce(row_faults.%s, file_faults.%s) is not null)'
            % (faults.is_unreleased, flag, flag) if faults else '1 = 0'}) %}
    {% endfor %}
    {% set joins %}
        {% if faults %}
            left join (select row_id as _airlock_row, {{ flags | join(', ') }} {{ faults.of_rows }} group by row_id)
                as row_faults on row_faults._airlock_row = _row_id
            left join (select file as _airlock_file, {{ flags | join(', ') }} {{ faults.of_files }} group by file)
                as file_faults on file_faults._airlock_file = {{ airlock._file_of('_row_id') }}
        {% endif %}
    {% endset %}
    {{ return((conditions, joins)) }}
{% endmacro %}

{% macro _is_fault_of(names) -%}
    (column_name is null or lower(column_name) in ({{ airlock.literals([''] + names | map('lower') | list) }}))
{%- endmacro %}

{# Where to find the faults of reading that the subject's rules act on, if it is a loaded seed. #}
{% macro _reading_faults() %}
    {% set seed = airlock._subject() if execute else none %}
    {% if not seed or not airlock._is_loaded_seed(seed) %}
        {{ return(none) }}
    {% endif %}
    {% set kinds, released = [''], [''] %}
    {% for rule in airlock._rules_on(seed) %}
        {% for kind, action in airlock._settings(rule).get('by_kind', {}).items() if action not in ('warn', 'pass') %}
            {% do kinds.append(kind) %}
            {% do released.extend(airlock._waivers_for(rule) | map(attribute='batch')) %}
        {% endfor %}
    {% endfor %}
    {{ return({
        'is_unreleased': '_batch not in (%s)' % airlock.literals(released | unique(case_sensitive=true)),
        'of_rows': 'from %s where kind in (%s)' % (airlock._beside(seed, 'cells'), airlock.literals(kinds)),
        'of_files': 'from %s where kind in (%s) and row_id is null and column_name is not null'
            % (airlock._beside(seed, 'findings'), airlock.literals(kinds)),
    }) }}
{% endmacro %}
